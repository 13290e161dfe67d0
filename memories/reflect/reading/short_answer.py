"""Answers a question in a few words: search, read, rank, and work out what needs more than one memory."""

from dataclasses import replace

import regex

from memories.language.detection import is_foreign
from memories.language.questions import AUXILIARY
from memories.recall.prompts import focus_of, goal_of
from memories.reflect.evidence import readable
from memories.reflect.inquiry import Inquiry
from memories.reflect.question import Form, Question, parse
from memories.reflect.reading.models import READER
from memories.reflect.reading.passages import load_turns
from memories.reflect.reading.ranking import Ranking, rank, updated
from memories.reflect.reading.readings import Reply, names_in, read
from memories.reflect.reading.replies import SURE_LEAD, counted, reply_to, with_its_update
from memories.reflect.reading.times import LENGTH, Time, distance_in_words, time_of
from memories.reflect.reading.updates import read_later
from memories.reflect.reading.verdicts import yes_or_no
from memories.reflect.reading.voices import end_users_of, is_the_users_name
from memories.reflect.traits import SUPPORT_NEEDED

PATIENCE = 25  # seconds for the reader's first download: Hindsight's integrations give up at 30
SURELY_OPEN = 0.9


def consult(inquiry: Inquiry, asked: str) -> Ranking | None:
    """Read the memories that a search finds. Return None if there are none, or if quotations would serve better."""
    found, request = inquiry.search(asked), inquiry.request
    if not found.facts or is_foreign(found.question):
        return None
    question = parse(focus_of(goal_of(request.query if asked == request.question else asked)))
    is_wordless = found.is_broad and not found.query.window  # as "Where is Lucia from?" is, but for a name
    if is_wordless and not question.is_specific:
        return None
    if not (reader := READER.get(PATIENCE)):
        return None
    memories = readable(inquiry.access, request).filter(type__in=request.searched_types())
    callers = end_users_of(inquiry.access, request.tags or ())
    own_names = [name for name in names_in(found) if is_the_users_name(name, callers, memories)]
    ranking = rank(read(reader, question, found, load_turns(memories, found.facts), own_names, callers))
    is_sure = ranking.order[0].span.lead >= (SURE_LEAD if found.names else 0)  # a name alone matches much
    if is_wordless and (ranking.support < 0 or not is_sure):
        return None
    if ranking.support < SUPPORT_NEEDED[inquiry.traits["skepticism"]] and not inquiry.thorough:
        return ranking  # it will be declined
    return updated(ranking, read_later(reader, ranking.readings, ranking.match))


def short_answer(inquiry: Inquiry, ranking: Ranking) -> Reply | None:
    """Return None for an open request, which no few words answer."""
    question, best = ranking.readings.question, ranking.order[0]
    if question.form == Form.OPEN and (question.openness > SURELY_OPEN or best.span.lead < SURE_LEAD):
        return None
    if question.form == Form.YES_OR_NO:
        return with_its_update(ranking, yes_or_no(ranking))
    if question.form == Form.ORDER:
        return _order(inquiry, question) or Reply(None, [best])
    if question.form == Form.BETWEEN and not (LENGTH.search(best.words) and len(question.events) > 1):
        return _between(inquiry, question) or reply_to(ranking)
    reply = reply_to(ranking)
    is_settled = question.form != Form.COUNT or (reply.words and ranking.support >= 0)
    return reply if is_settled else _count(inquiry, ranking, reply) or reply


def _when(inquiry: Inquiry, event: str) -> tuple[Time, Reply] | None:
    ranking = consult(
        inquiry, f"When {event}?" if regex.match(rf"{AUXILIARY} ", event, regex.I) else f"When was {event}?"
    )
    if not ranking or ranking.support < 0 or not (time := time_of(best := ranking.order[0])):
        return None
    return time, Reply(time.words, [best], [time.excerpt] if time.excerpt else [], support=ranking.support)


def _dated(inquiry: Inquiry, question: Question) -> tuple[list[Time], Reply] | None:
    """Date each event that the question names. The reply has all their evidence, and no words yet."""
    found = [each for event in question.events if (each := _when(inquiry, event))]
    basis = [reply.basis[0] for _, reply in found]
    if len({each.part.memory.pk for each in basis}) < len(question.events):
        return None
    excerpts = [each for _, reply in found for each in reply.excerpts]
    support = min(reply.support or 0 for _, reply in found)
    return [time for time, _ in found], Reply(None, basis, excerpts, support=support)


def _between(inquiry: Inquiry, question: Question) -> Reply | None:
    if not (dated := _dated(inquiry, question)):
        return None
    times, reply = dated
    today = inquiry.request.as_recall("now").asked_at().date()
    words = distance_in_words(times[0], times[1] if times[1:] else Time(today, today, ""), question.detail)
    ago = " ago" * bool(regex.search(r"\bago\b", question.clause, regex.I))
    return replace(reply, words=words + ago, remark=f" ({_dates(sorted(times, key=lambda each: each.middle))})")


def _order(inquiry: Inquiry, question: Question) -> Reply | None:
    if not (dated := _dated(inquiry, question)):
        return None
    (one, other), reply = dated
    if one.first <= other.last and other.first <= one.last:  # the dates cannot tell
        return reply
    is_before, side = one.last < other.first, question.detail
    if side in ("first", "last"):
        words = question.events[is_before != (side == "first")]
    else:
        words = (
            ("Before" if is_before else "After")
            if " or " in side
            else "Yes"
            if is_before == (side == "before")
            else "No"
        )
    return replace(reply, words=words, remark=f" ({_dates([one, other] if is_before else [other, one])})")


def _dates(times: list[Time]) -> str:
    return ", then ".join(regex.sub(r"^(?:The|Around)\b", lambda word: word[0].lower(), each.words) for each in times)


def _count(inquiry: Inquiry, ranking: Ranking, said: Reply) -> Reply | None:
    """Count by asking for each one, unless that leads to the very memory that gave a number."""
    things = ranking.readings.question.detail
    occasions = things.lower().startswith("times ")
    asked = consult(inquiry, f"When {things[6:]}?" if occasions else f"Which {things}?")
    if not asked or asked.support < 0:
        return None
    is_confirmed = said.words and said.basis[0].part.memory == asked.order[0].part.memory
    reply = said if is_confirmed else counted(asked, occasions=occasions)
    return reply and replace(reply, support=max(asked.support, ranking.support))
