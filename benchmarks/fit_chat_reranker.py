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

from benchmarks.labelled import read_questions, read_stories

FILES = ("stories.txt", "asked-stories.txt")
RANK, EPOCHS, RATE, QUESTIONS_A_STEP = 8, 2, 2e-3, 16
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


class Adapted(torch.nn.Module):
    """A frozen layer with a low-rank addition (LoRA), which is small enough to ship."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.layer = layer.bfloat16()
        self.down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.layer(states) + states @ self.down.T @ self.up.T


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


def tune(name: str, revision: str, examples: Sequence[Example]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = AutoModelForSequenceClassification.from_pretrained(name, revision=revision).eval().requires_grad_(False)
    for path, layer in list(model.bert.encoder.named_modules()):
        if isinstance(layer, torch.nn.Linear):
            model.bert.encoder.set_submodule(path, Adapted(layer))
    tuned = {path: each for path, each in model.bert.named_parameters() if each.requires_grad}

    def logits(pairs: list[tuple[str, str]]) -> torch.Tensor:
        order, parts = np.argsort([len(one + other) for one, other in pairs]), []  # like lengths need less padding
        for at in range(0, len(pairs), PAIRS_AT_ONCE):
            batch = [pairs[each] for each in order[at : at + PAIRS_AT_ONCE]]
            inputs = tokenizer(batch, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16):
                parts.append(model(**inputs).logits[:, 0].float())
        return torch.cat(parts)[order.argsort()]

    random = Random(0)
    queue = [each for _ in range(EPOCHS) for each in random.sample(examples, len(examples))]
    starts, optimiser = range(0, len(queue), QUESTIONS_A_STEP), torch.optim.AdamW(tuned.values(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(starts), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for step, start in enumerate(starts):
        batch = [(each, each.draw(random)) for each in queue[start : start + QUESTIONS_A_STEP]]
        scores = logits([(each.question, line) for each, lines in batch for line in lines])
        groups = zip(batch, scores.split([len(lines) for _, lines in batch]), strict=True)
        loss = torch.stack([_loss(group, has_answer=bool(each.right)) for (each, _), group in groups]).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tuned.values(), 1)
        optimiser.step()
        schedule.step()
        if step % 50 == 0:
            print(f"Step {step} of {len(starts)}: loss {loss.item():.2f}", flush=True)
    return {path: each.detach().numpy().astype(np.float16) for path, each in tuned.items()}


def _loss(scores: torch.Tensor, *, has_answer: bool) -> torch.Tensor:
    """Reward the order, and each score by itself too, since that must also tell when nothing answers."""
    labels = torch.zeros(len(scores))
    labels[0] = has_answer
    return torch.nn.functional.binary_cross_entropy_with_logits(scores, labels) - has_answer * scores.log_softmax(0)[0]


def main() -> None:
    import hindsight_web  # noqa: F401

    django.setup()
    from memories.language.chat_reranker import ADAPTER, BASE
    from memories.language.inference.checkpoints import PINNED_REVISIONS

    np.savez(ADAPTER, **tune(BASE, PINNED_REVISIONS[BASE], list(examples())))


if __name__ == "__main__":
    main()
