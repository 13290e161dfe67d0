"""Tunes the reader to the model-labelled turns, and writes memories/reflect/reading/reader.npz.

It needs the `torch` extra, and about 25 minutes on two cores. It reads none of the chats and none of LoCoMo, so that
the weights which are then fitted to those see it as it does on new text.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random
from types import SimpleNamespace
from typing import NamedTuple

import django
import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from benchmarks.adapters import by_length, choice_loss, tune
from benchmarks.labelled import Turn, read_turns

RATE, QUESTIONS_A_STEP = 8e-4, 20
LEFT_ALONE = 3  # of the first layers, which saves time
SWAPPED = 0.5  # of the questions about a named speaker are also asked about the other one
NEAREST = 4  # of a story's other turns, from which the wrong ones are drawn
MOST_TOKENS, PAIRS_AT_ONCE = 128, 16
SPAN_COUNTS = 0.4


class Example(NamedTuple):
    question: str
    texts: list[str]  # as the reader is given them. If there is an answer, the first has it
    has_answer: bool
    span: tuple[int, int] | None = None


def as_read(turn: Turn, speakers: Sequence[str]) -> tuple[str, dict[str, tuple[int, int]]]:
    """Return the turn as reflect gives it to the reader, and where its answers then stand."""
    from memories.reflect.reading.passages import Part, Passage
    from memories.reflect.reading.voices import name_of, retell

    memory = SimpleNamespace(speaker="" if turn.speaker == "note" else turn.speaker)
    speaker, listener = name_of(memory.speaker), next((name_of(it) for it in speakers if it != turn.speaker), None)
    parts = [Part(memory, turn.before, is_lead=True)] * bool(turn.before) + [Part(memory, turn.text)]
    text, told = Passage(None, parts, speaker, listener).retold(), retell(turn.text, speaker, listener)
    spans, opening = {}, len(text) - len(told.text)
    for question, answer in turn.answers.items():
        if answer and (found := re.search(rf"(?<!\w){re.escape(answer)}", turn.text)):
            spans[question] = tuple(opening + int(at) for at in np.searchsorted(told.origins, found.span()))
    return text, spans


def as_asked(question: str) -> str:
    from memories.reflect.reading.voices import USER, retell_question

    return retell_question(question, USER, (), names_someone=bool(re.search(r" [A-Z][a-z]", question)))


def examples(random: Random) -> Iterator[Example]:
    from memories.language.inference.registry import embedder

    for story in read_turns("turns.txt"):
        speakers = list(dict.fromkeys(each.speaker for each in story))
        texts, spans = zip(*(as_read(each, speakers) for each in story), strict=True)
        vectors = embedder().passages(texts)
        for at, turn in enumerate(story):
            for question, answer in turn.answers.items():
                asked = as_asked(question)
                if not answer:
                    yield Example(asked, [texts[at]], has_answer=False)
                    continue
                nearest = [texts[it] for it in np.argsort(-vectors @ embedder().queries([asked])[0]) if it != at]
                yield Example(asked, [texts[at], random.choice(nearest[:NEAREST])], True, spans[at].get(question))
                if [name for name in speakers if name in asked] == [turn.speaker.title()] and random.random() < SWAPPED:
                    other = next(name for name in speakers if name != turn.speaker)
                    yield Example(asked.replace(turn.speaker, other), [texts[at]], has_answer=False)


def adapter_for(name: str, revision: str, queue: Sequence[Example]) -> dict[str, np.ndarray]:
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = AutoModelForQuestionAnswering.from_pretrained(name, revision=revision)

    def loss_of(batch: Sequence[Example]) -> torch.Tensor:
        pairs = [(each.question, text) for each in batch for text in each.texts]
        spans = [None if at else each.span for each in batch for at in range(len(each.texts))]
        scores, loss = torch.zeros(len(pairs)), torch.zeros(())
        for places in by_length(pairs, PAIRS_AT_ONCE):
            texts = [pairs[at] for at in places]
            inputs = tokenizer(texts, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt")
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
        groups = zip(batch, scores.split([len(each.texts) for each in batch]), strict=True)
        return (loss + sum(choice_loss(group, has_answer=each.has_answer) for each, group in groups)) / len(batch)

    return tune(model, queue, loss_of, RATE, QUESTIONS_A_STEP, LEFT_ALONE)


def main() -> None:
    import hindsight_web  # noqa: F401

    django.setup()
    from django.conf import settings

    from memories.language.inference.checkpoints import PINNED_REVISIONS
    from memories.reflect.reading.models import ADAPTER

    random = Random(0)
    queue = list(examples(random))
    random.shuffle(queue)
    np.savez(ADAPTER, **adapter_for(settings.READER_MODEL, PINNED_REVISIONS[settings.READER_MODEL], queue))


if __name__ == "__main__":
    main()
