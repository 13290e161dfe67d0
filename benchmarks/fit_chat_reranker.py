"""Tunes the English reranker to the model-labelled stories, and writes memories/language/chat_reranker.npz.

It needs the `torch` extra, and about ten minutes on two cores. It reads none of the chats, so that the weights which
are then fitted to those see it as it does on new text.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import django
import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.adapters import choices_loss, tokenised, tune
from benchmarks.labelled import read_questions, read_stories

FILES = ("stories.txt", "asked-stories.txt")
EPOCHS, RATE, QUESTIONS_A_STEP = 2, 2e-3, 16
NEAREST, NEAR = 5, 20  # of a story's other lines: three are drawn from the first kind, and two from the rest
MOST_TOKENS, PAIRS_AT_ONCE = 96, 32


class Example(NamedTuple):
    question: str
    right: list[str]  # an outdated answer too: which of two holds is not for one line to tell
    wrong: list[str]  # the likeliest first

    def draw(self, random: Random) -> list[str]:
        """Return a right line if there is one, and then a few wrong ones."""
        kinds = ((self.right, 1), (self.wrong[:NEAREST], 3), (self.wrong[NEAREST:NEAR], 2))
        return [line for lines, count in kinds for line in random.sample(lines, min(count, len(lines)))]


def examples() -> Iterator[Example]:
    from memories.language.inference.registry import embedder
    from memories.language.relevance import Relevance

    relevance = Relevance(model := embedder())
    for name in FILES:
        for story, questions in zip(read_stories(name), read_questions(name), strict=True):
            lines = model.passages([line.stored for line in story])
            for question in questions:
                asked = model.queries([question.text])[0]
                likeness = sum(each / each.std() for each in (lines @ asked, relevance.to_question(asked, lines)))
                ranked = [story[at] for at in np.argsort(-likeness)]
                right = [each.stored for each in ranked if each.number in question.current + question.stale]
                yield Example(question.text, right, [each.stored for each in ranked if each.stored not in right])


def adapter_for(name: str, revision: str, examples: Sequence[Example]) -> dict[str, np.ndarray]:
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model, random = AutoModelForSequenceClassification.from_pretrained(name, revision=revision), Random(0)

    def loss_of(batch: Sequence[Example]) -> torch.Tensor:
        drawn = [each.draw(random) for each in batch]
        pairs = [(each.question, line) for each, lines in zip(batch, drawn, strict=True) for line in lines]
        scores = torch.zeros(len(pairs))
        for places, inputs in tokenised(tokenizer, pairs, PAIRS_AT_ONCE, MOST_TOKENS):
            scores[places] = model(**inputs).logits[:, 0].float()
        return choices_loss(scores, list(map(len, drawn)), [bool(each.right) for each in batch])

    queue = [each for _ in range(EPOCHS) for each in random.sample(examples, len(examples))]
    return tune(model, queue, loss_of, RATE, QUESTIONS_A_STEP)


def main() -> None:
    import hindsight_web  # noqa: F401

    django.setup()
    from memories.language.chat_reranker import ADAPTER, BASE
    from memories.language.inference.checkpoints import PINNED_REVISIONS

    np.savez(ADAPTER, **adapter_for(BASE, PINNED_REVISIONS[BASE], list(examples())))


if __name__ == "__main__":
    main()
