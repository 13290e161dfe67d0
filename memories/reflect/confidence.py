"""How far the evidence can be trusted to answer. Pure functions; `benchmarks/reflect.py` measures the result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from memories.reflect.evidence import Finding, Search

UNREAD_LOGITS = (-9.0, 3.0)  # stand in for the reranker where it cannot read: with none of the words, and with all


@dataclass(frozen=True, slots=True)
class Confidence:
    value: float
    basis: str

    @property
    def is_low(self) -> bool:
        return self.value < 0.5


def support(found: Search, cited: Sequence[Finding]) -> float:
    """Above 0, these memories are worth giving as an answer."""
    if found.is_broad:
        return 3.0
    return 0.3 * _best_logit(cited) + 3 * _coverage(cited)


def assess(found: Search, cited: Sequence[Finding]) -> Confidence:
    if not cited:
        return Confidence(0.0, why_not_known(found))
    return Confidence(round(1 / (1 + math.exp(-support(found, cited))), 3), "")


def why_not_known(found: Search) -> str:
    if found.is_empty:
        return "There are no memories to answer from."
    if found.strangers:
        return f"No memory mentions {found.strangers[0]}."
    return "No memory answers this well enough." if found.findings else "No memory bears on this."


def _best_logit(cited: Sequence[Finding]) -> float:
    least, most = UNREAD_LOGITS
    return max(
        (each.logit for each in cited if each.logit is not None), default=least + (most - least) * _coverage(cited)
    )


def _coverage(cited: Sequence[Finding]) -> float:
    return max(each.coverage for each in cited)
