"""Asks the reader whether a later turn of a chat changed an answer.

An old fact is mostly put more plainly than its change, and so reads as the better answer. "He doubled it" gives a dose
only to one who knows that there was one.
"""

import math

from documents.splitting.tools import is_call
from memories.language.inference.reader import Reader
from memories.recall.changes import asks_for_a_state, time_asked_about
from memories.reflect.question import Form
from memories.reflect.reading.readings import Reading, Readings, marks_of
from memories.reflect.reading.signals import RARE, Signals, logit_of
from memories.reflect.reading.voices import AGENT

READ_AGAIN = 4  # passages
LEAST_SCORE = 2  # of a span: a turn with none only tells of some other change


def given_the_answer(asked: str, known: str) -> str:
    return f"{asked} Until now: {known}"


def read_later(reader: Reader, readings: Readings, match: Reading) -> list[Reading]:
    """Read the likeliest of the turns that came after the match, with its answer added to the question."""
    has_one_answer = readings.question.form not in (Form.LIST, Form.ORDER, Form.BETWEEN)
    if not (match.words and match.passage.chance and has_one_answer) or time_asked_about(readings.found.query) != "now":
        return []
    later = [each for each in readings.passages if (each.chance or 0) > RARE and each.follows(match.passage)]
    asked = given_the_answer(readings.asked, match.passage.retold()[match.span.start : match.span.end])
    read = map(Reading, later, marks_of(reader, [(asked, each) for each in later[:READ_AGAIN]]))
    return [each for each in read if each.marks is None or each.span.score > LEAST_SCORE]


def of_an_update(readings: Readings, match: Reading, later: Reading) -> Signals:
    """Return what speaks for the later turn as the answer, in place of the match."""
    passage = later.passage
    alone = next((each for each in readings.each if each.passage is passage and each.marks), None)
    return {
        "even": 1.0,
        "span": later.span.score / 5 if later.marks else 0,
        "unread": float(later.marks is None),
        "unread_logit": logit_of(later) / 4 * (later.marks is None),
        "was_read_alone": float(alone is not None),
        "lead_alone": alone.span.lead / 5 if alone else 0,
        "chance": math.log((passage.chance or 0) + RARE),
        "chat_logit": passage.chat_logit / 2,
        "relevance": 4 * passage.match.relevance,
        "by_agent": float(passage.speaker == AGENT),
        "is_call": float(is_call(later.part.words)),
        "repeats": float(bool(later.terms) and later.terms <= match.terms),
        "succeeds": float(readings.succeeds(later, match)),
        "same_sitting": float(passage.match.memory.episode == match.passage.match.memory.episode),
        "earlier_chance": math.log((match.passage.chance or 0) + RARE),
        "earlier_lead": match.span.lead / 5,
        "earlier_chat_logit": match.passage.chat_logit / 2,
        "earlier_changed": float(match.part.memory.pk in readings.found.changes),
        "of_a_state": float(asks_for_a_state(readings.found.question)),
        "for_a_task": float(not readings.question.asks),
    }
