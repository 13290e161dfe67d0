"""Finds the words of an English passage that answer a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memories.language.inference.bert import Bert, Floats, in_parallel

MOST_TOKENS = 320
LONGEST_SPAN = 30  # tokens
COMPARED, DOUBT = 24, 1.5  # spans; how much their scores are flattened, since it is too sure of where one ends
STAYS = 10  # minutes in memory without use


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    score: float
    lead: float  # over "the passage holds no answer", as a logit


NO_SPAN = Span(0, 0, score=-10, lead=-15)


@dataclass(frozen=True, slots=True)
class Marks:
    """What the reader made of a passage. Each array has a row for each of its tokens."""

    offsets: NDArray[np.int64]
    starts: Floats  # how likely the answer is to start there
    ends: Floats
    no_answer: float

    def best_span(self, start: int, end: int) -> Span:
        """Return the likeliest answer between these characters."""
        (inside,) = np.nonzero((self.offsets[:, 0] >= start) & (self.offsets[:, 1] <= end))
        lengths = inside - inside[:, None]
        scores = self.starts[inside, None] + self.ends[inside]
        scores[(lengths < 0) | (lengths >= LONGEST_SPAN)] = -np.inf
        if not np.isfinite(scores).any():
            return NO_SPAN
        score = float(scores.max())
        first, last = inside[_most_agreed(scores - score)]
        return Span(int(self.offsets[first, 0]), int(self.offsets[last, 1]), score, score - self.no_answer)


def _most_agreed(scores: Floats) -> NDArray[np.int64]:
    """Choose among the likeliest spans the one that overlaps the others most. The very likeliest is often too short."""
    likeliest = np.argsort(-scores, axis=None)[:COMPARED]
    firsts, lasts = np.unravel_index(likeliest[np.isfinite(scores.flat[likeliest])], scores.shape)
    shared = np.maximum(np.minimum(lasts, lasts[:, None]) - np.maximum(firsts, firsts[:, None]) + 1, 0)
    lengths = lasts - firsts + 1
    best = np.argmax(shared / (lengths + lengths[:, None]) @ np.exp(scores[firsts, lasts] / DOUBT))
    return np.array([firsts[best], lasts[best]])


class Reader:
    def __init__(self, folder: Path) -> None:
        self._bert = Bert(folder, MOST_TOKENS, STAYS)

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Marks]:
        """Read each question with its passage."""
        return in_parallel(self._marks, pairs)

    def _marks(self, pair: tuple[str, str]) -> Marks:
        encoding, states = self._bert.read(*pair)
        starts, ends = self._bert.linear(states, "qa_outputs").T
        offsets, words = np.array(encoding.offsets), encoding.word_ids
        inside = [at for at, part in enumerate(encoding.sequence_ids) if part == 1 and offsets[at, 0] < offsets[at, 1]]
        return Marks(
            offsets[inside],
            np.where([words[at - 1] != words[at] for at in inside], starts[inside], -np.inf),  # whole words only
            np.where([words[at + 1] != words[at] for at in inside], ends[inside], -np.inf),
            float(starts[0] + ends[0]),
        )
