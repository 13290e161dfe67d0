"""Tunes the reader to the model-labelled turns, and writes memories/reflect/reading/reader.npz.

The first round teaches it to read a turn, and the second also to tell whether one changes a known answer. Their
answers are mostly oblique, so it comes to distrust a text in the question's own words. The third round undoes that.

It needs the `torch` extra, and about 75 minutes on two cores. It reads none of the chats and none of LoCoMo, so that
the weights which are then fitted to those see it as it does on new text.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import django
import numpy as np
import torch
from django.conf import settings
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from benchmarks.adapters import choices_loss, tokenised, tune
from benchmarks.labelled import Turn, read_questions, read_stories, read_turns

RATE, QUESTIONS_A_STEP = 8e-4, 20
LEFT_ALONE = 3  # of the first layers, which saves time
SWAPPED = 0.5  # of the questions about a named speaker are also asked about the other one
NEAREST = 4  # of a story's other turns, from which the wrong ones are drawn
MOST_TOKENS, PAIRS_AT_ONCE = 128, 16
SPAN_COUNTS = 0.4
REPEATED = 0.35  # of the first round's stories come again in the second, so that named speakers and notes are not lost
KEPT_IN_MIND = {"turns.txt": 8, "later-turns.txt": 22}  # stories that come again in the third


class Example(NamedTuple):
    question: str
    texts: list[str]  # as the reader is given them. If there is an answer, the first has it
    has_answer: bool
    span: tuple[int, int] | None = None


def as_read(turn: Turn, speakers: Sequence[str]) -> tuple[str, dict[str, tuple[int, int]]]:
    """Return the turn as reflect gives it to the reader, and where its answers then stand."""
    from memories.models import Memory
    from memories.reflect.reading.passages import Part, Passage
    from memories.reflect.reading.voices import name_of, retell

    memory = Memory(speaker="" if turn.speaker == "note" else turn.speaker)
    speaker, listener = name_of(memory.speaker), next((name_of(it) for it in speakers if it != turn.speaker), None)
    parts = [Part(memory, turn.before, is_lead=True)] * bool(turn.before) + [Part(memory, turn.text)]
    text, told = Passage(None, parts, speaker, listener).retold(), retell(turn.text, speaker, listener)
    spans, opening = {}, len(text) - len(told.text)
    for question, answer in turn.answers.items():
        if answer and (found := re.search(rf"(?<!\w){re.escape(answer)}", turn.text)):
            spans[question] = tuple(opening + int(at) for at in np.searchsorted(told.origins, found.span()))
    return text, spans


def as_asked(question: str) -> str:
    """Retell a question. It may end with the answer known so far, in brackets."""
    from memories.reflect.reading.updates import given_the_answer
    from memories.reflect.reading.voices import AGENT, USER, retell, retell_question

    question, _, known = question.removesuffix("]").partition(" [")
    asked = retell_question(question, USER, (), names_someone=bool(re.search(r" [A-Z][a-z]", question)))
    return given_the_answer(asked, retell(known, USER, AGENT).text) if known else asked


def by_nearness(asked: str, texts: Sequence[str], vectors: np.ndarray) -> list[str]:
    from memories.language.inference.registry import embedder

    return [texts[at] for at in np.argsort(-vectors @ embedder().queries([asked])[0])]


def of_turns(stories: Sequence[Sequence[Turn]], random: Random) -> Iterator[Example]:
    from memories.language.inference.registry import embedder

    for story in stories:
        speakers = list(dict.fromkeys(each.speaker for each in story))
        texts, spans = zip(*(as_read(each, speakers) for each in story), strict=True)
        vectors = embedder().passages(texts)
        for at, turn in enumerate(story):
            for question, answer in turn.answers.items():
                asked = as_asked(question)
                if not answer:
                    yield Example(asked, [texts[at]], has_answer=False)
                    continue
                nearest = [each for each in by_nearness(asked, texts, vectors) if each != texts[at]]
                yield Example(asked, [texts[at], random.choice(nearest[:NEAREST])], True, spans[at].get(question))
                if [name for name in speakers if name in asked] == [turn.speaker.title()] and random.random() < SWAPPED:
                    other = next(name for name in speakers if name != turn.speaker)
                    yield Example(asked.replace(turn.speaker, other), [texts[at]], has_answer=False)


def of_stories(random: Random) -> Iterator[Example]:
    """Ask again for each fact that changed. These mark no words, so the whole earlier line is the answer so far."""
    from memories.language.inference.registry import embedder

    for story, questions in zip(read_stories("stories.txt"), read_questions("stories.txt"), strict=True):
        lines = {each.number: each for each in story}
        texts = {at: as_read(Turn(it.speaker, it.text, "", {}), ("user", "assistant"))[0] for at, it in lines.items()}
        vectors = embedder().passages([*texts.values()])
        for question in filter(lambda each: each.stale, questions):
            earlier = max(question.stale)
            if changes := [at for at in question.current if earlier in lines[at].replaces]:
                asked = as_asked(f"{question.text} [{lines[earlier].text}]")
                answers = {texts[at] for at in question.current + question.stale}
                nearest = [each for each in by_nearness(asked, [*texts.values()], vectors) if each not in answers]
                yield Example(asked, [texts[changes[0]], random.choice(nearest[:NEAREST])], has_answer=True)


def first_round() -> list[Example]:
    random = Random(0)
    queue = list(of_turns(read_turns("turns.txt"), random))
    random.shuffle(queue)
    return queue


def second_round() -> list[Example]:
    random, known = Random(1), read_turns("turns.txt")
    stories = read_turns("later-turns.txt") + random.sample(known, round(REPEATED * len(known)))
    queue = [*of_turns(stories, random), *of_stories(random)]
    random.shuffle(queue)
    return queue


def third_round() -> list[Example]:
    random = Random(2)
    stories = read_turns("plain-turns.txt")
    for name, count in KEPT_IN_MIND.items():
        stories += random.sample(read_turns(name), count)
    queue = list(of_turns(stories, random))
    random.shuffle(queue)
    return queue


def adapter_for(
    queue: Sequence[Example], start: dict[str, np.ndarray] | None = None, rate: float = RATE
) -> dict[str, np.ndarray]:
    from memories.language.inference.checkpoints import PINNED_REVISIONS

    name, revision = settings.READER_MODEL, PINNED_REVISIONS[settings.READER_MODEL]
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = AutoModelForQuestionAnswering.from_pretrained(name, revision=revision)

    def loss_of(batch: Sequence[Example]) -> torch.Tensor:
        pairs = [(each.question, text) for each in batch for text in each.texts]
        spans = [None if at else each.span for each in batch for at in range(len(each.texts))]
        scores, loss = torch.zeros(len(pairs)), torch.zeros(())
        for places, inputs in tokenised(tokenizer, pairs, PAIRS_AT_ONCE, MOST_TOKENS):
            output = model(**inputs)
            edges = torch.stack([output.start_logits, output.end_logits], 1).float()
            is_inside = torch.tensor([[part == 1 for part in each.sequence_ids] for each in inputs.encodings])
            inside = edges.masked_fill(~is_inside[:, None], -1e4)
            scores[places] = (inside.logsumexp(2) - edges[:, :, 0]).mean(1)  # the first token stands for no answer
            for row, at in enumerate(places):
                tokens = (
                    [inputs.char_to_token(row, it, 1) for it in (spans[at][0], spans[at][1] - 1)] if spans[at] else []
                )
                if tokens and None not in tokens:
                    loss += SPAN_COUNTS * torch.nn.functional.cross_entropy(inside[row], torch.tensor(tokens))
        sizes, answered = [len(each.texts) for each in batch], [each.has_answer for each in batch]
        return loss / len(batch) + choices_loss(scores, sizes, answered)

    return tune(model, queue, loss_of, rate, QUESTIONS_A_STEP, LEFT_ALONE, start)


def main() -> None:
    import hindsight_web  # noqa: F401

    django.setup()
    from memories.reflect.reading.models import ADAPTER

    adapter = adapter_for(second_round(), adapter_for(first_round()))
    np.savez(ADAPTER, **adapter_for(third_round(), adapter, RATE / 2))


if __name__ == "__main__":
    main()
