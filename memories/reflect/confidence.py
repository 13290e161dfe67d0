"""How far the evidence can be trusted to answer: two small logistic models, measured by `benchmarks/reflect.py`."""

from collections.abc import Sequence
from dataclasses import dataclass

from banks.languages import ENGLISH
from memories.language.detection import detect
from memories.recall.signals import sigmoid
from memories.reflect.evidence import Finding, Search

# Whether the bank holds an answer. Fitted on LoCoMo, and cut where it still answers over 90% of a bank's own questions.
LOGIT, COVERAGE, CUT = 0.4, 2.0, -0.5  # the reranker's best logit, and the most of the question's words in one memory
UNKNOWN_NAME = -2.0  # the question gives a name that no memory holds: too rare there to fit
ON_SUBJECT = 0.1  # just enough to answer, with a low confidence
ODDS_AT_THE_CUT = 1.0  # as a logit: most questions are put to the right bank
# Whether the citations include it, if so.
MARGIN, NO_MARGIN = 0.45, 0.2

UNREAD_LOGITS = (-6.0, 6.0)  # stand in where the reranker cannot read: with none of the question's words, and with all
CLOSE_LOGIT, RELATED_LOGIT = 3, -1
BROAD_SUPPORT, BROAD_CONFIDENCE = 3.0, 0.8  # any memory answers "what do you know?", though perhaps not the best one
NARROW_MARGIN = 3
LOW_CONFIDENCE = 0.5


@dataclass(frozen=True, slots=True)
class Confidence:
    value: float
    basis: str

    @property
    def is_low(self) -> bool:
        return self.value < LOW_CONFIDENCE


def support(found: Search, cited: Sequence[Finding]) -> float:
    """Score the evidence. Above 0, it is worth giving as an answer."""
    if found.is_broad:
        return BROAD_SUPPORT
    if found.support is not None:
        return found.support
    score = LOGIT * _best_logit(found, cited) + COVERAGE * _coverage(cited) + CUT
    if any(each.is_on_subject for each in cited):
        score = max(score, ON_SUBJECT)
    return score + UNKNOWN_NAME * bool(found.unknown_names)


def assess(found: Search, cited: Sequence[Finding]) -> Confidence:
    if not cited:
        return Confidence(0.0, why_not_known(found))
    if found.is_broad:
        return Confidence(BROAD_CONFIDENCE, "The question is broad, so these are a sample of what is remembered.")
    value = sigmoid(support(found, cited) + ODDS_AT_THE_CUT) * sigmoid(MARGIN * found.margin + NO_MARGIN)
    return Confidence(round(value, 3), _basis(found, cited))


def why_not_known(found: Search) -> str:
    if found.is_empty:
        return "There are no memories to answer from."
    if found.unknown_names:
        return f"No memory mentions {next(iter(found.unknown_names.values()))}."
    return "No memory answers this well enough." if found.findings else "No memory bears on this."


def _best_logit(found: Search, cited: Sequence[Finding]) -> float:
    least, most = UNREAD_LOGITS
    logits = [each.logit for each in cited if each.logit is not None]
    by_words = least + (most - least) * _coverage(cited)
    is_english = detect(found.question) == ENGLISH
    if found.reranker and found.reranker.multilingual and not is_english:  # it scores many short answers as unrelated
        logits.append(by_words)
    return max(logits, default=by_words)


def _coverage(cited: Sequence[Finding]) -> float:
    return max(each.coverage for each in cited)


def _basis(found: Search, cited: Sequence[Finding]) -> str:
    logit, coverage = _best_logit(found, cited), _coverage(cited)
    match = "a close" if logit >= CLOSE_LOGIT else "a fair" if logit >= RELATED_LOGIT else "a weak"
    share = "all" if coverage > 0.99 else "most" if coverage > 0.5 else "some" if coverage else "none"
    basis = f"The best memory is {match} match, and holds {share} of the question's key words."
    if found.margin < NARROW_MARGIN:
        basis += " Many other memories match nearly as well."
    return f"{basis} {why_not_known(found)}" if found.unknown_names else basis
