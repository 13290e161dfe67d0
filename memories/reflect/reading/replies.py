"""Puts the answer to each form of question in words, from the passages as they rank."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import regex

from documents.splitting.replies import picked_from
from documents.splitting.statement import quotation_in
from memories.derived.observations.changes import Status
from memories.language.changes import compare
from memories.language.dates import words as vocabulary
from memories.language.words import terms
from memories.recall.changes import asks_for_a_state, time_asked_about
from memories.reflect.question import Form
from memories.reflect.reading.models import NLI
from memories.reflect.reading.passages import Excerpt
from memories.reflect.reading.ranking import Ranking
from memories.reflect.reading.readings import Reading, Readings, Reply
from memories.reflect.reading.signals import NUMBER
from memories.reflect.reading.times import LENGTH, Time, distance_in_words, time_of, times_in
from memories.reflect.reading.voices import AGENT, USER, retell, speaks_of_oneself

LEAST_SCORE, LEAST_SCORE_IN_A_CHAT = -3.0, 2.0  # of a span. Under it, the whole statement is the safer answer
LEAST_LEAD_IN_A_CHAT = -4.0
SURE_LEAD, LIST_LEAD = 2.0, -1.0
SURE = 0.7  # an update's chance
LIST_SHARE, LIST_SCORE, LONGEST_LIST, LONGEST_ITEM = 0.1, 3.0, 6, 8  # of the best's share; …; items; words
_ITEMS = regex.compile(r",\s+(?:and\s+)?|\s+and\s+")


def reply_to(ranking: Ranking) -> Reply:
    forms: dict[Form, Callable[[Ranking], Reply | None]] = {
        Form.WHEN: _when,
        Form.HOW_LONG: _how_long,
        Form.BETWEEN: _how_long,
        Form.LIST: _list,
        Form.COUNT: _count,
    }
    special = forms.get(ranking.readings.question.form)
    if not special and (picked := _picked(ranking)):
        return picked
    reply = special and special(ranking)
    if not reply:
        reply = Reply(None, ranking.order[:1]) if special is _count else _fact(ranking)
    return with_its_update(ranking, _with_its_history(ranking, reply)) if len(reply.basis) == 1 else reply


def _fact(ranking: Ranking) -> Reply:
    best = _of_the_time_asked(ranking)
    excerpt = _usable(ranking.readings, best)
    if not excerpt and (successor := _after_a_clear_answer(ranking)):
        best, excerpt = successor, _usable(ranking.readings, successor)
    return Reply(_in_words(ranking.readings, best, excerpt), [best], [excerpt]) if excerpt else Reply(None, [best])


def _picked(ranking: Ranking) -> Reply | None:
    """Give the option that "the second one" took, where the list of options matches best."""
    offer = ranking.match
    for passage in ranking.readings.passages:
        quoted = quotation_in(passage.match.memory.text)
        entry = picked_from(quoted, passage.words)
        if entry and offer.words and offer.words in quoted and passage.follows(offer.passage):
            return Reply(entry, [Reading(passage, None)], other=offer)
    return None


def _after_a_clear_answer(ranking: Ranking) -> Reading | None:
    """Return what replaced a clear answer, which is the answer now however obliquely it was put."""
    readings = ranking.readings
    if time_asked_about(readings.found.query) != "now":
        return None
    clear = [each for each in ranking.order if each.span.lead > 0]
    return next((later for each in clear for later in ranking.order[:3] if readings.succeeds(later, each)), None)


def _of_the_time_asked(ranking: Ranking) -> Reading:
    """Return the best passage, unless the other side of a known change answers clearly and is the one wanted."""
    best, readings = ranking.order[0], ranking.readings
    time = time_asked_about(readings.found.query)
    for _ in ranking.order if time else ():
        others = (
            each for each in ranking.order if readings.succeeds(*((each, best) if time == "now" else (best, each)))
        )
        other = next((each for each in others if each.span.lead > 0 and _usable(readings, each)), None)
        if other is None or time == "before":
            return other or best
        best = other
    return best


def _usable(readings: Readings, reading: Reading) -> Excerpt | None:
    """Return the span if it is likely enough and says something new, with no word or piece of code cut in two."""
    is_chat = reading.passage.speaker in (USER, AGENT) and reading.part.memory.speaker
    excerpt = reading.excerpt
    if not excerpt or reading.span.score < (LEAST_SCORE_IN_A_CHAT if is_chat else LEAST_SCORE):
        return None
    if is_chat and reading.span.lead < LEAST_LEAD_IN_A_CHAT:
        return None
    is_choice = " or " in readings.asked
    if not (reading.terms or speaks_of_oneself(excerpt.words) or is_choice):
        return None
    if reading.terms and reading.terms <= set(terms(readings.asked)) and not is_choice:
        return None
    start, end, words = excerpt.start, excerpt.end, excerpt.part.words
    for code in regex.finditer(r"`[^`]+`|\w+(?:[-./:@=_]+\w+)+|\p{Sc}\d[\d.,]*\w*", words):
        if code.start() < end and start < code.end():
            start, end = min(start, code.start()), max(end, code.end())
    return Excerpt(excerpt.part, start, end)


def _in_words(readings: Readings, reading: Reading, excerpt: Excerpt) -> str:
    """Give a span as the asker would be told it: their own "my sister" is "your sister"."""
    passage, words = reading.passage, excerpt.words
    if "`" not in words and passage.speaker != AGENT:
        is_asker = passage.speaker == readings.asker and speaks_of_oneself(readings.question.text)
        is_meant = passage.speaker in readings.about
        words = retell(words, "you" if is_asker else "they" if is_meant else passage.speaker, None).text
    words = words.replace("`", "").strip(" ,;:.!")
    for opening, closing in ('""', "“”", "()"):
        if words.count(opening) % 2 if opening == closing else words.count(opening) != words.count(closing):
            words = words.replace(opening, "").replace(closing, "")
    return words


def _when(ranking: Ranking) -> Reply | None:
    best = _of_the_time_asked(ranking)
    time = time_of(best)
    is_undated = not time or not time.excerpt
    if not time or (is_undated and not _is_of_the_past(ranking.readings)):
        return None  # such as "every Tuesday"
    remark = ", the day on which it was mentioned" if is_undated else ""
    return Reply(time.words, [best], [time.excerpt] if time.excerpt else [], remark)


def _is_of_the_past(readings: Readings) -> bool:
    return bool(regex.search(r"\b(?:did|was|were|had|has|have)\b", readings.question.clause, regex.I))


def _how_long(ranking: Ranking) -> Reply | None:
    """Give the length that was said, or else work it out from when the thing began."""
    best, readings = ranking.order[0], ranking.readings
    if LENGTH.search(best.words) or not regex.search(r"\b(?:has|have)\b", readings.question.clause, regex.I):
        return None
    if length := LENGTH.search(best.part.words):
        return Reply(length[0], [best], [Excerpt(best.part, *length.span())])
    today = readings.found.query.asked_at.date()
    began = next((time for time in times_in(best.part) if time.last < today and time.excerpt), None)
    if not (began and began.excerpt):
        return None
    return Reply(f"{distance_in_words(began, Time(today, today, ''))}, since {began.words}", [best], [began.excerpt])


def _list(ranking: Ranking) -> Reply | None:
    reply = listed(ranking)[1]
    return reply if len(reply.basis) > 1 else None


def listed(ranking: Ranking) -> tuple[list[str], Reply]:
    items = _items(ranking)
    names = [_in_words(ranking.readings, *item) for item in items]
    basis = list(dict.fromkeys(reading for reading, _ in items))
    return names, Reply(", ".join(names), basis, [excerpt for _, excerpt in items])


def _items(ranking: Ranking) -> list[tuple[Reading, Excerpt]]:
    """Collect the different short answers of the likely passages, but for those that have changed."""
    readings, items = ranking.readings, []
    seen = set(terms(readings.asked))
    for reading, share in zip(ranking.order, ranking.shares, strict=True):
        excerpt, is_first = _usable(readings, reading), reading is ranking.order[0]
        is_likely = (
            share >= LIST_SHARE * ranking.shares[0]
            and reading.span.score >= LIST_SCORE
            and reading.span.lead > LIST_LEAD
        )
        change = readings.found.changes.get(reading.part.memory.pk)
        is_out = readings.is_by_another(reading.passage) or (change and change.status == Status.REPLACED)
        if excerpt and (is_first or (is_likely and not is_out)):
            for item in _split(excerpt):
                new = set(terms(item.words))
                if len(new - seen) > len(new) / 2 and (is_first or len(item.words.split()) <= LONGEST_ITEM):
                    items.append((reading, item))
                    seen |= new
    return items[:LONGEST_LIST]


def _split(excerpt: Excerpt) -> list[Excerpt]:
    edges = [edge for gap in _ITEMS.finditer(excerpt.part.words, excerpt.start, excerpt.end) for edge in gap.span()]
    edges = [excerpt.start, *edges, excerpt.end]
    return [Excerpt(excerpt.part, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _count(ranking: Ranking) -> Reply | None:
    """Give a number that was said. "A second cat" makes two."""
    best = _of_the_time_asked(ranking)
    excerpt = best.excerpt if NUMBER.search(best.words) else _number_of(ranking.readings.question.detail, best)
    if not (excerpt and (number := NUMBER.search(excerpt.words))):
        return None
    place = vocabulary.ORDINALS.get(number[0].lower())
    if place is None and excerpt is best.excerpt:
        excerpt = _usable(ranking.readings, best) or excerpt
    return Reply(_in_words(ranking.readings, best, excerpt) if place is None else str(place + 1), [best], [excerpt])


def _number_of(things: str, reading: Reading) -> Excerpt | None:
    """Find a number that stands just before the things counted."""
    noun, numbers = terms(things)[:1], NUMBER.finditer(words := reading.part.words)
    found = next((each for each in numbers if noun and terms(" ".join(words[each.end() :].split()[:1])) == noun), None)
    return Excerpt(reading.part, *found.span()) if found else None


def counted(ranking: Ranking, *, occasions: bool) -> Reply | None:
    """Count the things that a list question finds, or the different times at which they happened."""
    if not occasions:
        names, reply = listed(ranking)
        return replace(reply, words=str(len(names)), remark=f": {reply.words}") if names else None
    likely = [
        each
        for each, share in zip(ranking.order, ranking.shares, strict=True)
        if share >= LIST_SHARE * ranking.shares[0]
    ]
    dated = {time.middle: each for each in reversed(likely) if each.span.lead > 0 and (time := time_of(each))}
    return Reply(str(len(dated)), list(dated.values())[::-1], remark=" that I know of") if dated else None


def _with_its_history(ranking: Ranking, reply: Reply) -> Reply:
    """Add the value that this one replaced, or say that it clashes with another or has itself changed."""
    readings, best = ranking.readings, reply.basis[0]
    if time_asked_about(readings.found.query) != "now":
        return reply
    if change := readings.found.changes.get(best.part.memory.pk):
        later = next((each for each in ranking.order if readings.succeeds(each, best)), None)
        if later and change.status == Status.REPLACED:
            return Reply(None, [later], other=best)
        how = "has" if change.status == Status.REPLACED else "may have"
        likely = (each for each in ranking.order if ranking.share_of(each) >= LIST_SHARE * ranking.shares[0])
        # What was said since is quoted first, if it may answer. A doubt can rest on a remark that is beside the point.
        since = (each for each in likely if each is later or _is_later(each, best))
        basis = [*islice(since, 1), best]
        return replace(reply, basis=basis, remark=f"{reply.remark}, but that {how} changed")
    if reply.words is None:
        return reply
    for other in ranking.order:
        value = other is not best and other.span.lead > 0 and _value(readings, other)
        if not value or set(terms(value)) <= set(terms(reply.words)) or set(terms(reply.words)) <= set(terms(value)):
            continue
        if readings.succeeds(best, other):
            if readings.found.changes[other.part.memory.pk].status != Status.REPLACED:
                return replace(reply, remark=f" (or still {value}: nobody has settled which)", other=other)
            began = best.part.memory.occurred_start or best.part.memory.mentioned_at
            start = f", since {began:%B %Y}" if began and readings.question.form != Form.WHEN else ""
            return replace(reply, remark=f"{start} (before that, {value})", other=other)
        if _differ_only_in_the_answer(ranking, best, other):
            if _cannot_both_hold(best, other):
                return replace(reply, remark=f" (or {value}: nobody has settled which)", other=other)
            excerpts = reply.excerpts + ([other.excerpt] if other.excerpt else [])
            return Reply(f"{reply.words}, {value}", [best, other], excerpts)
    return reply


def with_its_update(ranking: Ranking, reply: Reply) -> Reply:
    """Tell of a change that only the reader saw. Unless the earlier turn answered clearly, both are just quoted."""
    update, readings = ranking.update, ranking.readings
    if not update or reply.other or reply.basis not in ([update.earlier], [update.later]):
        return reply
    value = _value(readings, update.earlier)
    is_a_change = update.earlier.span.lead > 0 and asks_for_a_state(readings.found.question) and not reply.remark
    differs = not (update.later.terms and update.later.terms <= update.earlier.terms)
    if reply.basis == [update.later]:
        is_told = is_a_change and differs and value and reply.words not in (None, "Yes", "No") and update.chance > SURE
        return replace(reply, remark=f" (before that, {value})" if is_told else reply.remark, other=update.earlier)
    if is_a_change and differs and reply.words:
        return replace(reply, basis=[update.later, update.earlier], remark=", but that may have changed")
    return replace(reply, other=update.later)


def _is_later(one: Reading, other: Reading) -> bool:
    ours, theirs = (each.part.memory.mentioned_at for each in (one, other))
    return bool(ours and theirs and ours > theirs)


def _value(readings: Readings, reading: Reading) -> str | None:
    if readings.question.form == Form.WHEN and (time := time_of(reading)) and time.excerpt:
        return time.words
    excerpt = _usable(readings, reading)
    return _in_words(readings, reading, excerpt) if excerpt else None


def _cannot_both_hold(*readings: Reading) -> bool:
    """Ask the judge of changes, which consolidation has not yet done, or did not do for two people's words."""
    earlier, later = (each.part.words for each in sorted(readings, key=lambda each: each.part.memory.pk))
    return not NLI.get() or compare([(earlier, later)])[0].replaces > 0.5


def _differ_only_in_the_answer(ranking: Ranking, one: Reading, other: Reading) -> bool:
    """Tell whether two statements say the same but for their answers, to a question that has one answer."""
    frames = [set(terms(each.part.words)) - each.terms for each in (one, other)]
    is_alike = len(frames[0] & frames[1]) >= 0.6 * len(frames[0] | frames[1]) > 0
    is_single = ranking.readings.question.form in (Form.FACT, Form.WHEN, Form.COUNT)
    is_alike = is_alike and one.terms.isdisjoint(other.terms)
    return is_alike and is_single and other.span.lead > SURE_LEAD and not ranking.readings.is_by_another(other.passage)
