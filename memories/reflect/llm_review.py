"""Sets a language model's answer beside the local one, and keeps only as much of it as is no worse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from documents.splitting.statement import IN_REPLY
from memories.language.changes import Subjects
from memories.language.detection import is_foreign
from memories.language.grounding.checker import Checker, Fault, is_copy
from memories.language.grounding.literals import Known, names_in, numbers_in
from memories.language.grounding.sources import USER, Source, for_first_person, for_second_person
from memories.language.llm.reflection import Step
from memories.language.words import count_tokens, cut_to_tokens, terms
from memories.recall.changes import SAME_SUBJECT
from memories.reflect.answer import Answer
from memories.reflect.evidence import Finding, Search
from memories.reflect.inquiry import Inquiry
from memories.reflect.llm_claims import AnswerChecker, Claim, source_of, without_faults, yes_or_no
from memories.reflect.markup import escape_markdown, markers, renumbered
from memories.reflect.question import Form, parse
from memories.reflect.reading.models import READER

RELEVANT_LOGIT, LEAST_LEAD = 2, -3
MORE_LIKELY_THAN_NOT = 0.5
CLASHES = 0.5
_BETWEEN_MARKERS = re.compile(r"(?<=\d\]), ?(?=\[\d)")
_ASKS_WHETHER = re.compile(
    r"(am|is|are|was|were|do|does|did|has|have|had) (i|we|you|he|she|they|(?-i:[A-Z])\w+) (.+)\?", re.I
)


class Rejected(Exception):
    """The model's answer gives way to the local one. The message says why, and quotes neither."""


@dataclass(frozen=True, slots=True)
class Reviewed:
    text: str = ""  # empty if it declines
    citations: list[Finding] = field(default_factory=list)
    short: str | None = None
    fallback_reason: str | None = None


def review_decline(local: Answer) -> Reviewed:
    if _is_sure(local) or (local.inquiry.thorough and len(local.citations) > 1 and not local.confidence.is_low):
        raise Rejected("The language model declined, though the memories answer the question.")
    return Reviewed()


def review(inquiry: Inquiry, step: Step, shown: Sequence[Finding], local: Answer) -> Reviewed:
    """Return the answer less its failed claims, with its citations renumbered. Raise Rejected if too much fails."""
    request, text = inquiry.request, _BETWEEN_MARKERS.sub("", step.answer)
    if count_tokens([text])[0] > request.token_budget:
        text = cut_to_tokens(text, request.token_budget - 1) + "…"
    subjects = {each.memory.subject for each in shown} - {None}
    asked_at = request.as_recall("now").asked_at()
    checker = Checker([source_of(each) for each in shown], asked_at, subjects.pop() if len(subjects) == 1 else None)
    best = [each.memory.pk for each in local.citations[:1]]
    replaced = {n for n, it in enumerate(shown, 1) if (it.outdated or it.may_have_changed) and it.memory.pk not in best}
    claims = AnswerChecker(checker, request.question, replaced).check(text, step.citations)
    failed, stated = [each for each in claims if each.verdict.fault], [each for each in claims if each.verdict.states]
    opens_badly = not inquiry.thorough and bool(failed) and (not stated or failed[0].start < stated[0].start)
    if opens_badly or not stated or len(failed) > len(stated):
        raise _rejected(failed[0].verdict.fault if failed else Fault.BESIDE_THE_POINT)

    passed = [each for each in claims if not each.verdict.fault]
    # With no brackets, a directive may have forbidden them.
    has_markers = renumbered(text, lambda _: None) != text or not step.citations
    numbers = [number for each in passed for number in each.cites]
    if any(not each.cites for each in stated):
        numbers += [n for n in (*step.citations, *(n for it in failed for n in it.cites)) if 0 < n <= len(shown)]
    order = {number: place for place, number in enumerate(dict.fromkeys(numbers), 1)}
    text = renumbered(without_faults(text, claims, adds_markers=has_markers), order.get).strip()
    citations = [shown[number - 1] for number in order]
    if not inquiry.thorough and not _is_to_the_point(inquiry, checker, passed, citations, local):
        raise _rejected(Fault.BESIDE_THE_POINT)

    reason = None
    if failed:
        reason = f"{len(failed)} of the language model's statements failed a check against the memories, and gave way."
    if failed or inquiry.thorough:
        text, citations = _with_skipped(inquiry, text, citations, local)
    return Reviewed(text, citations, _short(step, passed, local, request.query), reason)


def _rejected(fault: Fault | None) -> Rejected:
    return Rejected(f"The language model {(fault or Fault.UNSUPPORTED).value}.")


def _is_sure(local: Answer) -> bool:
    return bool(local.short) and local.confidence.value >= MORE_LIKELY_THAN_NOT


def _is_to_the_point(
    inquiry: Inquiry, checker: Checker, claims: Sequence[Claim], cited: Sequence[Finding], local: Answer
) -> bool:
    """Tell whether true claims are also the answer, as "Ada lives in Cork" is not to "What does Ada drive?"."""
    question, words = inquiry.request.query, " ".join(each.words for each in claims if not each.is_label)
    sources = [source_of(each) for each in cited]
    if verdict := yes_or_no(words):
        if local.short and yes_or_no(local.short) and _is_sure(local):
            return verdict == yes_or_no(local.short)
        return _is_right(verdict, question, checker, cited)
    reasons = any(each.verdict.reasons for each in claims)
    if not reasons and _is_a_doubtful_translation(checker, claims, sources, local):
        return False
    drawn_on = [each for each in cited if _draws_on(words, each)]
    if _is_sure(local) and not reasons:
        shares_its_source = any(set(each.sources) & set(local.citations[0].sources) for each in drawn_on)
        return shares_its_source or _holds(words, local.short or "")
    found = inquiry.search(inquiry.request.question)
    if local.short and not reasons and _is_newer_on_the_subject(local.citations[0], cited, found):
        return False
    known = Known.of([text for each in sources for text in (each.text, each.speaker)])
    asked_of = [name for name in names_in(question) if found.names.intersection(terms(name))]
    if asked_of and not reasons and not any(known.has_name(name) or checker.is_users_name(name) for name in asked_of):
        return False
    agrees = any(set(each.sources) & set(other.sources) for each in drawn_on for other in local.citations[:3])
    if reasons or agrees or found.is_broad or found.reranker is None:
        return True
    if is_foreign(words):  # the reranker cannot judge it, but a mere copy is not even in the question's language
        return is_foreign(question) or not all(is_copy(each.words, sources) for each in claims if not each.is_label)
    asked, answered = (checker.as_user(for_second_person(for_first_person(it, USER), USER)) for it in (question, words))
    return found.reranker.score(asked, [answered])[0] >= RELEVANT_LOGIT and _holds_an_answer(asked, answered)


def _holds_an_answer(question: str, words: str) -> bool:
    """Ask the reader. To the reranker, "needs a dentist" is relevant enough to "Which dentist?"."""
    asked = parse(question)
    wants_words = asked.is_specific and asked.form != Form.YES_OR_NO and not is_foreign(question)
    if not (reader := READER.get() if wants_words else None):
        return True
    return reader.read([(question, words)])[0].best_span(0, len(words)).lead > LEAST_LEAD


def _is_a_doubtful_translation(
    checker: Checker, claims: Sequence[Claim], sources: Sequence[Source], local: Answer
) -> bool:
    """Tell whether it takes a number from a memory in another language, and the local answer does not rest on that.

    The multilingual NLI model lets a number pass under the wrong name, so its word alone is not enough.
    """
    answer = next(each.words for each in claims if each.verdict.states)
    if is_foreign(answer) or not numbers_in(answer) or not any(each.is_foreign for each in sources):
        return False
    witnesses = ([each for each in sources if not each.is_foreign], [source_of(each) for each in local.citations[:1]])
    return all(not each or checker.fault(answer, each) for each in witnesses)


def _draws_on(words: str, cited: Finding) -> bool:
    """Tell whether the answer has a word of this memory, or may translate it. Small models cite all they are shown."""
    source = source_of(cited)
    said = source.words.replace(IN_REPLY, " ")
    return is_foreign(words) or source.is_foreign or not set(terms(words)).isdisjoint(terms(said))


def _is_newer_on_the_subject(best: Finding, cited: Sequence[Finding], found: Search) -> bool:
    """Tell whether the local answer's memory may have replaced all that the model cites, unnoticed by consolidation."""
    said_at = best.memory.mentioned_at
    if not said_at or any(not each.memory.mentioned_at or each.memory.mentioned_at >= said_at for each in cited):
        return False
    vectors = found.embedder.passages([each.memory.text for each in (best, *cited)])
    return bool((Subjects(found.embedder).nearness(vectors[:1], vectors[1:]) >= SAME_SUBJECT).any())


def _is_right(verdict: str, question: str, checker: Checker, cited: Sequence[Finding]) -> bool:
    """Check a yes or a no against the question, put as a statement. One to "should" or "can" rests on its reasons."""
    if not (asked := _ASKS_WHETHER.fullmatch(question.strip())):
        return True
    verb, who, rest = asked.groups()
    sources = [source_of(each) for each in cited]
    statement = f"{who} {verb.lower()} {rest}"
    if verdict == "Yes":
        return checker.fault(statement, sources) is None
    return checker.relation(statement, sources).contradicts >= CLASHES


def _with_skipped(inquiry: Inquiry, text: str, citations: list[Finding], local: Answer) -> tuple[str, list[Finding]]:
    """Add what the local answer quotes and the model's lacks, unless the owner has rules that a quotation may break."""
    if inquiry.directives:
        return text, citations
    found, heading = inquiry.search(inquiry.request.question), "\n\nAlso remembered:\n"
    told = {fact for each in citations for fact in each.sources}
    for finding in local.citations:
        if told.isdisjoint(finding.sources) and not (finding.outdated or finding.may_have_changed):
            quote = (
                f"{heading}\n- “{escape_markdown(found.excerpt(finding.memory.text))}” {markers([len(citations) + 1])}"
            )
            if count_tokens([text + quote])[0] <= inquiry.request.token_budget:
                text, citations, heading = text + quote, [*citations, finding], ""
    return text, citations


def _short(step: Step, claims: Sequence[Claim], local: Answer, question: str) -> str | None:
    """Return a bare answer that is part of what was checked: the model's own, or else the local one."""
    words = " ".join(each.words for each in claims)
    candidates = [renumbered(step.short, lambda _: None), local.short or ""]
    candidates = [each.strip(" .") for each in candidates if " or " in question or not _holds(question, each)]
    return yes_or_no(words) or next((each for each in candidates if _holds(words, each)), None)


def _holds(text: str, part: str) -> bool:
    return bool(terms(part)) and set(terms(part)) <= set(terms(text)) and numbers_in(part) <= numbers_in(text)
