"""Has the reader read each passage for a question, with every pronoun resolved."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import regex

from memories.language.detection import is_foreign
from memories.language.inference.bert import LONGEST_INPUT
from memories.language.inference.reader import NO_SPAN, Marks, Reader, Span
from memories.language.words import terms
from memories.reflect.evidence import Search
from memories.reflect.question import Form, Question
from memories.reflect.reading.passages import Excerpt, Part, Passage, Turns, passages_of
from memories.reflect.reading.voices import (
    AGENT,
    USER,
    capitalised_in,
    name_of,
    opens_with_a_pronoun,
    retell_question,
    speaks_of_oneself,
    speaks_to_another,
    tells_only_of_others,
)

KEPT, PASSAGES, LIKELY = 14, 9, 4  # the last few are read only as updates
# Reading is most of the time that reflect takes. It stops after so many passages, if one has such a lead.
STAGES = ((2, 0.0), (LIKELY, -2.0), (PASSAGES, 0.0))
RIVAL = 0.07  # a turn's chance of being the answer
_EARLIER = regex.compile(
    r" (?:previously|originally|formerly|(?:before|earlier|at first)(?=\?|$))"
)  # no memory says it


@dataclass(frozen=True, eq=False)
class Reading:
    passage: Passage
    marks: Marks | None  # none if it is in another language

    @cached_property
    def span(self) -> Span:
        """Return the best answer in the speaker's own words. It must also lead one in the words that they reply to."""
        if not self.marks:
            return NO_SPAN
        own = self.marks.best_span(self.passage.lead_length, LONGEST_INPUT)
        return replace(own, lead=min(own.lead, own.score - self.span_before.score)) if self.passage.lead_length else own

    @cached_property
    def span_before(self) -> Span:
        return self.marks.best_span(0, self.passage.lead_length) if self.marks else NO_SPAN

    @cached_property
    def excerpt(self) -> Excerpt | None:
        return self.passage.excerpt(self.span.start, self.span.end)

    @cached_property
    def words(self) -> str:
        return self.excerpt.words if self.excerpt else ""

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.words))

    @property
    def part(self) -> Part:
        """Return the part of the passage that answers: the one with the span, or else the one that was found."""
        if self.excerpt and not self.excerpt.part.is_lead:
            return self.excerpt.part
        return next(part for part in self.passage.own if part.memory == self.passage.match.memory)


@dataclass(frozen=True)
class Readings:
    question: Question
    found: Search
    asked: str  # the question as the reader read it
    about: frozenset[str]  # the speakers whom it asks about, as the reader knows them
    own_names: frozenset[str]  # its names for the user
    passages: list[Passage]
    each: list[Reading]  # of the first few
    if_swapped: Marks | None  # of the best passage by someone else, had the one asked about said it
    asker: str = USER

    @property
    def in_full(self) -> str:
        """Return the question as the reader would read it, but with its dates."""
        return _retold(self.question.text, self.found, self.asker, self.own_names)

    def is_by_another(self, passage: Passage) -> bool:
        return _is_by_another(passage, self.about)

    def succeeds(self, later: Reading, earlier: Reading) -> bool:
        """Tell whether consolidation found that the one replaced the other, or may have."""
        change = self.found.changes.get(earlier.part.memory.pk)
        successors = {each.pk for each in change.successors} if change else set()
        return later is not earlier and any(part.memory.pk in successors for part in later.passage.own)

    def is_a_note_on_another(self, reading: Reading) -> bool:
        """Tell whether the asker asks of themselves, and this is text with no speaker that tells of someone else."""
        asks_of_oneself = speaks_of_oneself(self.question.text) and not self.found.names
        is_a_note = not reading.part.memory.speaker and not reading.passage.users_name
        return asks_of_oneself and is_a_note and tells_only_of_others(reading.part.words)

    def is_of_another(self, reading: Reading) -> bool:
        """Tell whether someone else says this of themselves, with no word of the one asked about."""
        words = reading.part.words
        names_them = not set(terms(words)).isdisjoint(terms(" ".join(self.about)))
        of_themselves = speaks_of_oneself(words) and not speaks_to_another(words) and not names_them
        return of_themselves and self.is_by_another(reading.passage)


def names_in(found: Search) -> list[str]:
    """Return the question's names that are no speaker's, any of which may be the user's own."""
    question = found.question
    named = {question[slice(*each.span)]: each.speaks for each in found.query.entities}
    return [name for name in dict.fromkeys([*named, *capitalised_in(question)]) if not named.get(name)][:4]


def read(
    reader: Reader, question: Question, found: Search, turns: Turns, own_names: Collection[str], callers: set[str]
) -> Readings:
    """`callers` are the words of the id of the end user who asks, which may be a speaker's name."""
    passages = passages_of(found, turns, KEPT, {*callers, *terms(" ".join(own_names))})
    asker = _asker(passages, callers)
    named = {name_of(each.name) for each in found.query.entities if each.speaks}
    asked = _retold(_EARLIER.sub("", found.question).replace(" ?", "?"), found, asker, own_names)
    about = frozenset(named | {name for name in (asker, USER) if regex.search(rf"\b{regex.escape(name)}\b", asked)})
    readings, if_swapped = _read_enough(reader, question, found, asked, about, passages)
    return Readings(question, found, asked, about, frozenset(own_names), passages, readings, if_swapped, asker)


def _read_enough(
    reader: Reader, question: Question, found: Search, asked: str, about: frozenset[str], passages: Sequence[Passage]
) -> tuple[list[Reading], Marks | None]:
    others = [each for each in passages if _is_by_another(each, about) and each.listener in about]
    swapped = max(others, key=lambda each: each.match.logit or -20).swapped() if others else None
    readings: list[Reading] = []
    if_swapped = None
    for most, enough in STAGES:
        extra = [swapped] if swapped and readings and not if_swapped else []
        batch = passages[len(readings) : most - len(extra)]
        marks = marks_of(reader, [(asked, each) for each in (*extra, *batch)])
        if_swapped = marks.pop(0) if extra else if_swapped
        readings += map(Reading, batch, marks)
        leads = [each.span.lead for each in readings if not _is_by_another(each.passage, about)]
        leads += [if_swapped.best_span(0, LONGEST_INPUT).lead] if if_swapped else []
        is_list, unread = question.form in (Form.LIST, Form.COUNT), passages[len(readings) :]
        needs_more = is_list or (most < LIKELY and _has_rivals(question, found, unread))
        if max(leads, default=enough) > enough and not needs_more:
            break
    return readings, if_swapped


def _has_rivals(question: Question, found: Search, unread: Sequence[Passage]) -> bool:
    """Tell whether one clear answer is not all: a brief takes several, and a change has two sides."""
    is_a_rival = (each.match.memory.pk in found.changes or (each.chance or 0) > RIVAL for each in unread[:2])
    return not question.is_specific or any(is_a_rival)


def marks_of(reader: Reader, pairs: Sequence[tuple[str, Passage]]) -> list[Marks | None]:
    """Read each question with its passage, unless that is in another language."""
    texts = [None if is_foreign(each.words) else (_with_name(asked, each), each.retold()) for asked, each in pairs]
    marks = iter(reader.read([each for each in texts if each]))
    return [next(marks) if each else None for each in texts]


def _with_name(asked: str, passage: Passage) -> str:
    return regex.sub(USER, passage.users_name, asked, flags=regex.I) if passage.users_name else asked


def _retold(question: str, found: Search, asker: str, own_names: Collection[str]) -> str:
    may_mean_a_name = bool(names_in(found)) and not opens_with_a_pronoun(question)
    names_someone = any(each.speaks for each in found.query.entities) or may_mean_a_name
    return retell_question(question, asker, own_names, names_someone=names_someone)


def _asker(passages: Sequence[Passage], callers: set[str]) -> str:
    """Return who "I" is: the speaker whom the request names, or the user, or the first to speak of themselves."""
    people = [each for each in passages if each.speaker != AGENT]
    names = [each.speaker for each in people]
    called = [name for name in names if name != USER and callers.intersection(terms(name))]
    if called or USER in names:
        return next(iter(called), USER)
    return next((each.speaker for each in people if speaks_of_oneself(each.words)), USER)


def _is_by_another(passage: Passage, about: Collection[str]) -> bool:
    return bool(about) and passage.speaker not in (*about, AGENT) and bool(passage.match.memory.speaker)


@dataclass(frozen=True)
class Reply:
    words: str | None  # the bare answer, or None where only the statement itself says it
    basis: list[Reading]  # the first is the chief one
    excerpts: list[Excerpt] = field(default_factory=list)
    remark: str = ""  # follows the words
    other: Reading | None = None  # what the remark speaks of
    support: float | None = None  # of the evidence, where that came from other searches than the question's own

    @property
    def evidence(self) -> list[Reading]:
        return self.basis + ([self.other] if self.other else [])

    @property
    def bare(self) -> str:
        return self.words or self.basis[0].part.words
