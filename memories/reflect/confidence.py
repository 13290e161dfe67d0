"""How far the evidence can be trusted to answer: two small logistic models, measured by `benchmarks/reflect.py`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memories.reflect.evidence import Finding, Search


class Weights(NamedTuple):
    reading: float  # the reranker's best logit
    coverage: float  # the largest share of the question's words in one memory
    stranger: float  # the question gives a name that no memory holds
    constant: float


# Fitted on LoCoMo: whether the bank holds an answer at all, cut where it still answers most of its own questions.
ANSWERABLE = Weights(0.3, 2.5, -2.0, -0.3)
# And whether the citations include it.
CITED = Weights(0.25, 1.5, 0, 0.9)

UNREAD_LOGITS = (-6.0, 6.0)  # stand in where the reranker cannot read: with none of the question's words, and with all
CLOSE_LOGIT, RELATED_LOGIT = 3, -1
BROAD_SUPPORT, BROAD_CONFIDENCE = 3.0, 0.7  # any memory answers "what do you know?", though perhaps not the best one
LOW_CONFIDENCE = 0.6


@dataclass(frozen=True, slots=True)
class Confidence:
    value: float
    basis: str

    @property
    def is_low(self) -> bool:
        return self.value < LOW_CONFIDENCE


def support(found: Search, cited: Sequence[Finding]) -> float:
    """Above 0, these memories are worth giving as an answer."""
    return BROAD_SUPPORT if found.is_broad else _score(ANSWERABLE, found, cited)


def assess(found: Search, cited: Sequence[Finding]) -> Confidence:
    if not cited:
        return Confidence(0.0, why_not_known(found))
    if found.is_broad:
        return Confidence(BROAD_CONFIDENCE, "The question is broad, so these are a sample of what is remembered.")
    return Confidence(round(1 / (1 + math.exp(-_score(CITED, found, cited))), 3), _basis(found, cited))


def why_not_known(found: Search) -> str:
    if found.is_empty:
        return "There are no memories to answer from."
    if found.strangers:
        return f"No memory mentions {found.strangers[0]}."
    return "No memory answers this well enough." if found.findings else "No memory bears on this."


def _score(weights: Weights, found: Search, cited: Sequence[Finding]) -> float:
    signals = (_reading(cited), _coverage(cited), bool(found.strangers), 1)
    return sum(weight * signal for weight, signal in zip(weights, signals, strict=True))


def _reading(cited: Sequence[Finding]) -> float:
    least, most = UNREAD_LOGITS
    logits = [each.logit for each in cited if each.logit is not None]
    return max(logits, default=least + (most - least) * _coverage(cited))


def _coverage(cited: Sequence[Finding]) -> float:
    return max(each.coverage for each in cited)


def _basis(found: Search, cited: Sequence[Finding]) -> str:
    reading, coverage = _reading(cited), _coverage(cited)
    match = "a close" if reading >= CLOSE_LOGIT else "a fair" if reading >= RELATED_LOGIT else "a weak"
    share = "all" if coverage > 0.99 else "most" if coverage > 0.5 else "some" if coverage else "none"
    basis = f"The best memory is {match} match, and holds {share} of the question's key words."
    return f"{basis} {why_not_known(found)}" if found.strangers else basis
