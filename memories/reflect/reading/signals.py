"""What speaks for a passage as the answer, and for there being an answer at all. Pure functions."""

import math
from collections.abc import Iterable, Sequence

import regex

from documents.splitting.tools import is_call
from memories.derived.observations.changes import Status
from memories.language.dates import words as vocabulary
from memories.language.inference.bert import LONGEST_INPUT
from memories.language.inference.reader import Span
from memories.language.questions import opens_as_a_question
from memories.language.words import terms
from memories.recall.changes import time_asked_about
from memories.recall.chat_order import UNREAD_LOGIT
from memories.reflect.evidence import caption
from memories.reflect.question import Form
from memories.reflect.reading.readings import Reading, Readings
from memories.reflect.reading.times import LENGTH, times_in
from memories.reflect.reading.voices import AGENT, USER, is_said_of_oneself, speaks_to_another

Signals = dict[str, float]
NUMBER = regex.compile(
    rf"\d[\d.,]*|\b(?:once|twice|{vocabulary.any_of({*vocabulary.NUMBERS, *vocabulary.ORDINALS} - {'a', 'an'})})\b",
    regex.I,
)
_FRAME = frozenset(terms("many long often name called kind type"))  # as in "how many" and "what kind of"
CLEAR_LEAD = 6  # then it is no matter that someone else has an answer too
RARE = 0.01  # a chance
NO_OPINION = Span(0, 0, score=0, lead=0)  # on another language, where recall's scores must decide
UNSPANNED = (Form.YES_OR_NO, Form.OPEN)  # forms that no span answers, so the reader's opinion says less


def of_a_passage(readings: Readings, reading: Reading) -> Signals:
    found, form, passage = readings.found, readings.question.form, reading.passage
    span = reading.span if reading.marks else NO_OPINION
    match, is_chat = passage.match, _is_chat(reading)
    change, time = found.changes.get(reading.part.memory.pk), time_asked_about(found.query)
    rank = math.log(1 + readings.each.index(reading))
    others = [each for each in readings.each if each.terms & reading.terms and each is not reading]
    return {
        "span": span.score / 5,
        "lead": span.lead / 5,
        "span_unwanted": span.score / 5 * (form in UNSPANNED),
        "span_in_a_chat": span.score / 5 * is_chat,
        "answered_before": max(reading.span_before.score - span.score, 0) / 5,
        "repeats_the_question": float(bool(reading.marks) and reading.terms <= set(terms(readings.asked))),
        "said_again": max((each.span.score for each in others), default=0) / 5,
        "rank": rank,
        "rank_in_a_chat": rank * is_chat,
        "behind": min(match.behind, 10) / 3,
        "behind_in_a_chat": min(match.behind, 10) / 3 * is_chat,
        "logit": logit_of(reading) / 4,
        "logit_in_a_chat": logit_of(reading) / 4 * is_chat,
        "chat_logit": passage.chat_logit / 2,
        "chat_logit_in_a_chat": passage.chat_logit / 2 * is_chat,
        "chance": math.log(passage.chance + RARE) - math.log(RARE) if passage.chance else 0,
        "relevance": 4 * match.relevance,
        "relevance_in_a_chat": 4 * match.relevance * is_chat,
        "coverage_in_a_chat": coverage(readings, reading) * is_chat,
        "is_call": float(is_call(reading.part.words)),
        "coverage": coverage(readings, reading),
        "lacks_the_name": _lacks_the_name(readings, reading),
        "by_another": float(readings.is_by_another(passage)),
        "said_to_them": float(readings.is_by_another(passage) and speaks_to_another(reading.part.words)),
        "by_agent": float(passage.speaker == AGENT),
        "asks": asks(reading),
        "unread": float(reading.marks is None),
        "unread_logit": logit_of(reading) / 4 * (reading.marks is None),
        "unread_relevance": 4 * match.relevance * (reading.marks is None),
        "unread_behind": min(match.behind, 10) / 3 * (reading.marks is None),
        "replaced": float(bool(change and change.status == Status.REPLACED and time == "now" and is_chat)),
        "beside_a_change": float(
            time == "now" and is_chat and any(_is_changed(readings, reading, each) for each in readings.each)
        ),
        "may_have_changed": float(bool(change and time == "now" and is_chat)),
        "lead_for_a_task": span.lead / 5 * (not readings.question.asks),
        "fits_the_form": float(_fits(form, reading)),
        "length": math.log(len(passage.words) + 10),
    }


def of_the_question(readings: Readings, best: Reading) -> Signals:
    found, question, form = readings.found, readings.question, readings.question.form
    theirs = [each for each in readings.each if not readings.is_by_another(each.passage)] or [best]
    others = [each for each in readings.each if readings.is_by_another(each.passage)]
    lead = max(each.span.lead for each in theirs[:4])
    swapped = readings.if_swapped and readings.if_swapped.best_span(0, LONGEST_INPUT)
    wanted, unknown = _wanted(readings), found.unknown.difference(terms(caption(best.part.memory)))
    plain = {
        "lead": best.span.lead / 5,
        "span": best.span.score / 5,
        "best_lead": lead / 5,
        "logit": max(map(logit_of, theirs)) / 4,
        "its_logit": logit_of(best) / 4,
        "chat_logit": max(each.passage.chat_logit for each in theirs) / 2,
        "its_chat_logit": best.passage.chat_logit / 2,
        "its_relevance": 4 * best.passage.match.relevance,
        "relevance": 4 * max(each.passage.match.relevance for each in theirs),
        "coverage": coverage(readings, best),
        "best_coverage": max(coverage(readings, each) for each in theirs),
        "unknown_words": sum(wanted.get(term, 0) for term in unknown) / (sum(wanted.values()) or 1),
        "even": 1.0,
    }
    cautions = {
        "unknown_name": float(any(name not in readings.own_names for name in found.unknown_names)),
        "lacks_the_name": _lacks_the_name(readings, best),
        "of_someone_else": _of_someone_else(readings, best),
        "unread": float(any(each.marks is None for each in theirs[:2])),
        "unspanned": float(form in UNSPANNED),
        "when": float(form == Form.WHEN),
        "asks_why_or_how": float(bool(regex.match(r"why|how (?:do|did|does|should)", question.clause, regex.I))),
    }
    return (
        plain
        | cautions
        | {f"{name}_in_a_chat": value * _is_chat(best) for name, value in (plain | cautions).items()}
        # The reader finds no answer to what asks nothing, however much a memory bears on it.
        | {f"{name}_for_a_task": value * (not question.asks) for name, value in plain.items()}
        | {
            "by_another": float(readings.is_by_another(best.passage)),
            "another_reads_better": max(swapped.lead - lead, 0) / 5 if swapped else 0,
            "another_would_answer": max(swapped.lead + 5, 0) / 5
            if swapped and lead < max(swapped.lead - 3, CLEAR_LEAD)
            else 0,
            "another_matches_better": _excess(map(logit_of, others), map(logit_of, theirs)) / 4,
            "another_covers_more": _excess(*([coverage(readings, it) for it in each] for each in (others, theirs))),
            "repeats_the_question": float(best.terms <= set(terms(readings.asked))),
        }
    )


def of_an_answer(readings: Readings, best: Reading, share: float, support: float, *, is_span: bool) -> Signals:
    """`share` is the best passage's of the passages' chances."""
    form = readings.question.form
    return {
        "share": math.log(share),
        "support": min(support, 5),
        "span": best.span.score / 5 * is_span,
        "lead": best.span.lead / 5 * is_span,
        "chat_logit": best.passage.chat_logit / 2,
        "is_span": float(is_span),
        "is_an_update": float(best not in readings.each),
        "fits_the_form": float(_fits(form, best)),
        "several": float(form in (Form.LIST, Form.COUNT)),
        "in_a_chat": float(_is_chat(best)),
        "even": 1.0,
    }


def asks(reading: Reading) -> float:
    """Return the share of its statement that is a question."""
    return max(reading.part.memory.question_share, opens_as_a_question(reading.part.words))


def _is_changed(readings: Readings, reading: Reading, other: Reading) -> bool:
    """Tell whether the other gives the same answer, and is known to have changed."""
    return bool(reading.terms & other.terms) and other.part.memory.pk in readings.found.changes


def _is_chat(reading: Reading) -> bool:
    return reading.passage.speaker in (USER, AGENT) and bool(reading.part.memory.speaker)


def logit_of(reading: Reading) -> float:
    return UNREAD_LOGIT if reading.passage.match.logit is None else reading.passage.match.logit


def coverage(readings: Readings, reading: Reading) -> float:
    """Return the share of the question's words in the passage, whomever they are said of."""
    found, words = readings.found, " ".join(caption(part.memory) + part.words for part in reading.passage.parts)
    held = set(terms(words))
    held |= {found.spellings[term] for term in held & found.spellings.keys()}
    wanted = _wanted(readings)
    return sum(weight for term, weight in wanted.items() if term in held) / (sum(wanted.values()) or 1)


def _own_terms(readings: Readings) -> set[str]:
    return set(terms(" ".join(readings.own_names)))


def _lacks_the_name(readings: Readings, reading: Reading) -> float:
    """Tell whether the question names someone or something, other than a speaker, of which the passage says nothing."""
    named = readings.found.names - _own_terms(readings) - set(terms(" ".join(readings.about)))
    return float(bool(named) and named.isdisjoint(terms(reading.passage.retold())))


def _of_someone_else(readings: Readings, reading: Reading) -> float:
    """Tell whether the speaker says of another what was asked of them, or of themselves what was asked of another."""
    is_asked_of_them = reading.passage.speaker in readings.about
    if reading.passage.speaker == AGENT or reading.passage.users_name or not (is_asked_of_them or readings.found.names):
        return 0
    if readings.is_a_note_on_another(reading):
        return 1
    others = () if is_asked_of_them else readings.found.names - _own_terms(readings)
    said_of_them = is_said_of_oneself(_wanted(readings), reading.passage.words, others)
    return float(said_of_them is not None and said_of_them != is_asked_of_them)


def _wanted(readings: Readings) -> dict[str, float]:
    unwanted = _own_terms(readings) | _FRAME
    return {term: weight for term, weight in readings.found.wanted.items() if term not in unwanted}


def _fits(form: Form, reading: Reading) -> bool:
    if form == Form.WHEN:
        return any(times_in(part) for part in reading.passage.own)
    pattern = {Form.COUNT: NUMBER, Form.HOW_LONG: LENGTH}.get(form)
    return bool(pattern and pattern.search(reading.words))


def _excess(theirs: Iterable[float], ours: Sequence[float] | Iterable[float]) -> float:
    best = max(ours)
    return max(max(theirs, default=best) - best, 0)
