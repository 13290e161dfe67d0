"""Decides where a new fact belongs, with no language model.

A trained head says what each pair means. The rules here only cover what has a grammar: who speaks, dates and numbers.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from banks.errors import Refusal
from banks.operations.jobs import Postponed
from documents.splitting.tools import is_call
from documents.transcripts.turns import PERSON_NAMES
from memories.consolidation.beliefs import Belief, Fact, Link
from memories.consolidation.echoes import is_echo
from memories.consolidation.neighbours import Arrival, Neighbour, Neighbourhood
from memories.derived.observations.scopes import Scope
from memories.language.changes import Chances, compare

# The least chances for each outcome. Replacing a true fact is worse than missing a change, so there is room for doubt.
REPLACES, MAY_REPLACE, REPEATS = 0.45, 0.15, 0.6
# The head was fitted to short statements. It half takes any two of a handbook's sentences on one subject for a change.
SURE_OF_A_DOCUMENT, SAME_WORDS = 0.9, 0.5  # a chance, and a share of their terms: either will do
ONE_UPLOAD = timedelta(hours=1)
# How near each further neighbour must be to be read. A pair costs far more than anything else in consolidation.
NEARNESS_AMONG_PEOPLE = (0.0, 0.2, 0.25, 0.35)
NEARNESS_TO_AN_AGENT, NEARNESS_OF_AN_ECHO = (0.3, 0.45), (0.6,)
LONGEST_REPORT = 12  # facts: an agent's longer turn is advice or an essay, and changes nothing
LONGEST_JUDGED = 600  # characters: a longer text makes many claims, which one later statement cannot replace
OLD_NEWS = timedelta(days=366)  # a year without its number is easily misread
RETRY_AFTER = timedelta(minutes=5)
_OF_ONESELF = re.compile(r"\b(?:i|im|ive|me|my|mine|myself|you|your|yours)\b", re.IGNORECASE)
_FIRST_PERSON = {"'s": "My", " is": "I am", " has": "I have", "": "I"}
_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


class Verdict(NamedTuple):
    link: Link
    replaces: float
    repeats: float
    in_scope: bool


class Judge:
    """Reads all the pairs of one batch at once, and then places its facts in turn."""

    def __init__(self, neighbourhood: Neighbourhood, arrivals: Sequence[Arrival]) -> None:
        self._neighbourhood = neighbourhood
        self._read = {arrival: list(self._worth_reading(*arrival)) for arrival in arrivals}
        pairs = list({texts_of(fact, other) for (fact, _), others in self._read.items() for other, _, _ in others})
        try:
            self._chances = dict(zip(pairs, compare(pairs), strict=True))
        except Refusal as refusal:  # the model could not be fetched, which is no fact's fault
            raise Postponed(str(refusal), RETRY_AFTER) from None

    def place(self, fact: Fact, scope: Scope, wording: str | None = None) -> Link:
        verdicts = list(self._verdicts(fact, scope))
        changed = [each for each in verdicts if each.replaces >= MAY_REPLACE and _may_replace(fact, each.link)]
        # Only within a scope do facts merge. A change across scopes stays a doubt, until a person settles it.
        repeated = [
            each for each in verdicts if each.in_scope and each.repeats >= REPEATS and may_repeat(fact, each.link)
        ]
        sure = [each for each in changed if each.in_scope and each.replaces >= REPLACES]
        # To agree with the agent's guess must not keep a person from replacing what they said before.
        if repeated := [each for each in repeated if not (sure and each.link.belief.from_agent)]:
            return join(fact, max(repeated, key=lambda each: (not each.link.superseded_by, each.repeats)).link)
        link = (
            replace(fact, max(sure, key=lambda each: each.replaces).link)
            if sure
            else Belief.begin(fact, scope, wording)
        )
        for other in self._confirmed_elsewhere(fact, scope):
            _doubt(link, other, is_confirmed=True)
        for each in changed:
            _doubt(link, each.link)
        return link

    def finds_change(self, fact: Fact, scope: Scope) -> bool:
        verdicts = self._verdicts(fact, scope)
        return any(each.in_scope and each.replaces >= REPLACES and _may_replace(fact, each.link) for each in verdicts)

    def _confirmed_elsewhere(self, fact: Fact, scope: Scope) -> Iterator[Link]:
        for each in self._neighbourhood.near(fact, scope):
            link = self._neighbourhood.link_of(each.fact, each.scope)
            if link and each.scope != scope and self._neighbourhood.settled(fact, link.belief):
                yield link

    def _worth_reading(self, fact: Fact, scope: Scope) -> Iterator[Neighbour]:
        neighbours = self._neighbourhood.near(fact, scope)
        if not _is_readable(fact) or join_target(fact, self._neighbourhood.around(fact, scope)):
            return
        if fact.from_agent and vars(fact.memory)["turn_length"] > LONGEST_REPORT:
            return
        to_people = NEARNESS_OF_AN_ECHO if fact.from_agent else NEARNESS_AMONG_PEOPLE
        floors = {False: list(to_people), True: list(NEARNESS_TO_AN_AGENT)}
        seen: set[object] = {fact.wording}
        for other, its_scope, nearness in neighbours:
            link, left = self._neighbourhood.link_of(other, its_scope), floors[other.from_agent]
            version = (link.belief, link.superseded_by) if link else other.wording
            if not left or nearness < left[0] or version in seen or other.wording in seen:
                continue
            # Only a fact of the past, or an agent's stale echo, can belong with one that was replaced.
            if link and link.superseded_by and not (fact.from_agent or link.belief.is_later_than(fact)):
                continue
            if _is_readable(other) and can_follow(fact, other):
                seen.add(version)
                del left[0]
                yield Neighbour(other, its_scope, nearness)

    def _verdicts(self, fact: Fact, scope: Scope) -> Iterator[Verdict]:
        for rank, (other, its_scope, nearness) in enumerate(self._read[fact, scope]):
            link = self._neighbourhood.link_of(other, its_scope)
            if link and not link.echo and self._neighbourhood.settled(fact, link.belief) is not False:
                chances = self._chances[texts_of(fact, other)]
                change = chances.of_change(nearness, rank) if is_credible(chances, fact, other) else 0
                yield Verdict(link, change, chances.repeats, its_scope == scope)


def place_without_judging(fact: Fact, scope: Scope, neighbourhood: Neighbourhood) -> Link | None:
    """Place a copy, an agent's echo, or a fact of which a person has said what it replaces."""
    neighbours = neighbourhood.around(fact, scope)
    if target := join_target(fact, neighbours):
        return join(fact, target)
    settled = (link for link in neighbours if not link.superseded_by and neighbourhood.settled(fact, link.belief))
    return next((replace(fact, link) for link in settled), None)


def join_target(fact: Fact, neighbours: Sequence[Link]) -> Link | None:
    """Return the neighbour that the fact says again word for word, if it belongs with that one."""
    for link in sorted(neighbours, key=lambda link: link.superseded_by is not None):
        if fact.from_agent and not link.fact.from_agent and is_echo(link.fact, fact):
            return link
        if fact.wording == link.fact.wording and _same_occasion(fact, link.fact):
            return link
    return None


def join(fact: Fact, repeated: Link) -> Link:
    belief = repeated.belief
    if repeated.superseded_by is None:
        return belief.repeat(fact)
    if fact.from_agent:
        return belief.echo(fact, repeated.superseded_by)
    if belief.is_later_than(fact):
        return belief.repeat_earlier(fact, repeated.superseded_by)
    return belief.replace(fact)  # what had been replaced holds once more


def replace(fact: Fact, other: Link) -> Link:
    """Let the later of the two replace the earlier, whichever arrived first."""
    return other.belief.predate(fact, other.fact.memory.pk) if _is_late(fact, other) else other.belief.replace(fact)


def _doubt(new: Link, other: Link, *, is_confirmed: bool = False) -> None:
    if other.belief is not new.belief and not new.superseded_by:
        earlier, later = (new, other) if _is_late(new.fact, other) else (other, new)
        earlier.belief.doubt(later.belief, is_confirmed=is_confirmed)


def _is_late(fact: Fact, other: Link) -> bool:
    return fact.is_before(other.fact) or other.belief.is_later_than(fact)


def _is_readable(fact: Fact) -> bool:
    """Tell whether the head can judge it. A call to a tool happened, whatever is said later."""
    return len(fact.text) <= LONGEST_JUDGED and not fact.is_foreign and not (fact.from_agent and is_call(fact.words))


def can_meet(fact: Fact, other: Fact) -> bool:
    if _occasion_of(fact) == _occasion_of(other):
        return False
    speakers = {each.memory.speaker.casefold() for each in (fact, other) if each.memory.speaker and not each.from_agent}
    if len(speakers) > 1 and not speakers <= PERSON_NAMES:  # two people can only disagree about a third thing
        return bool(fact.terms & other.terms) and not _OF_ONESELF.search(f"{fact.words} {other.words}")
    return True


def can_follow(fact: Fact, other: Fact) -> bool:
    """Tell whether one can be news about the other. Files that are uploaded together come in no telling order."""
    came_together = fact.is_of_a_file and other.is_of_a_file and abs(fact.said_at - other.said_at) < ONE_UPLOAD
    return not came_together and can_meet(fact, other)


def is_credible(chances: Chances, fact: Fact, other: Fact) -> bool:
    if not (fact.is_of_a_document or other.is_of_a_document) or chances.replaces >= SURE_OF_A_DOCUMENT:
        return True
    return len(fact.terms & other.terms) >= SAME_WORDS * len(fact.terms | other.terms)


def _occasion_of(fact: Fact) -> tuple[object, ...]:
    """Return what is equal for the statements of one turn or one piece of prose, whose author meant them all."""
    memory = fact.memory
    return memory.document_id, vars(memory)["item_index"], memory.position, memory.mentioned_at


def texts_of(fact: Fact, other: Fact) -> tuple[str, str]:
    """Return the earlier and the later as the head reads them: with a speaker's name, but not with a mere role."""
    ours, theirs = _as_said(fact), _as_said(other)
    return (ours, theirs) if fact.is_before(other) else (theirs, ours)


def _as_said(fact: Fact) -> str:
    """Put a language model's fact about the user back in the first person, as the user's other words are."""
    memory, label = fact.memory, f"{fact.memory.speaker}: "
    if memory.text.startswith(label) or memory.speaker.lower() not in PERSON_NAMES:
        return memory.text.removeprefix(label * fact.has_role_label)
    who = "|".join(map(re.escape, ("the user", "the customer", *filter(None, [memory.subject]))))
    own = rf"^(?:{who})('s| is\b| has\b|\b)"
    return re.sub(own, lambda it: _FIRST_PERSON[it[1].lower()], memory.text, flags=re.IGNORECASE)


def may_repeat(fact: Fact, other: Link) -> bool:
    ours, theirs = (set(_NUMBER.findall(_THOUSANDS.sub("", each.words))) for each in (fact, other.fact))
    return (ours <= theirs or theirs <= ours) and _same_occasion(fact, other.fact)


def _same_occasion(first: Fact, second: Fact) -> bool:
    """Tell whether they can be about one event. "I ran yesterday", said on two days, is about two."""
    return len({fact.memory.occurred_start for fact in (first, second)} - {None}) < 2


def _may_replace(fact: Fact, other: Link) -> bool:
    earlier, later = (fact, other.fact) if _is_late(fact, other) else (other.fact, fact)
    if other.superseded_by or (later.from_agent and not (earlier.from_agent and other.belief.from_agent)):
        return False  # an agent may be guessing, or out of date
    # "I moved to Cork in 2009" is older news than where they lived last year.
    happened = later.memory.occurred_end
    return not (happened and happened < earlier.said_at - OLD_NEWS and earlier.memory.occurred_end is None)
