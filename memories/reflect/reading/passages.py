"""What the reader reads: a memory that was found, amid the rest of its turn, after what it replies to."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from django.db.models import Q

from documents.splitting.statement import quotation_in, without_quotation
from memories.language.words import terms
from memories.models import Memory, MemoryQuerySet
from memories.reflect.evidence import Finding, Search, caption
from memories.reflect.reading.voices import AGENT, USER, name_of, retell, users_name_in

LONGEST = 330  # characters, past which no more of a turn is added
SHORT_TURN = 35  # characters: it may make no sense without the turn before
LONGEST_LEAD = 160  # characters
RELEVANCE_AS_LOGIT, UNRELATED_LOGIT = 9, -5.5  # roughly the chat reranker's scores, where recall has none
Turns = dict[tuple[int | None, int | None], list[Memory]]


@dataclass(frozen=True, slots=True)
class Part:
    memory: Memory
    words: str  # as they were said
    is_lead: bool = False  # someone else said them, just before
    caption: str = ""  # what kind of statement it is, if the question asks for that kind


@dataclass(frozen=True, slots=True)
class Excerpt:
    part: Part
    start: int
    end: int

    @property
    def words(self) -> str:
        return self.part.words[self.start : self.end]


@dataclass(slots=True)
class Passage:
    match: Finding
    parts: list[Part]
    speaker: str
    listener: str | None
    chat_logit: float = 0  # of the best of its statements that were found
    chance: float | None = None  # the sum of theirs
    users_name: str | None = None  # if it tells of the user by name

    @property
    def own(self) -> list[Part]:
        return [part for part in self.parts if not part.is_lead]

    @property
    def words(self) -> str:
        return " ".join(part.words for part in self.own)

    def follows(self, other: "Passage") -> bool:
        ours, theirs = self.match.memory, other.match.memory
        if ours.episode == theirs.episode and ours.position is not None and theirs.position is not None:
            return ours.position > theirs.position
        return bool(ours.mentioned_at and theirs.mentioned_at and ours.mentioned_at > theirs.mentioned_at)

    def swapped(self) -> "Passage":
        """Return it as if the listener had said it."""
        return replace(self, speaker=self.listener or "", listener=self.speaker)

    def retold(self) -> str:
        """Return its text for the reader."""
        return "".join(label + text for label, text, _ in self._pieces())

    @property
    def lead_length(self) -> int:
        """Count the characters of the retold text that come before the speaker's turn."""
        return len(self._pieces()[0][1]) if self.parts[0].is_lead else 0

    def excerpt(self, start: int, end: int) -> Excerpt | None:
        """Return the words behind a span of the retold text, or None if that is only the speaker's name."""
        for part, (label, text, origins) in zip(self.parts, self._pieces(), strict=True):
            start, end = start - len(label), end - len(label)
            if end <= 0:
                break
            if start < len(text):
                end = min(end, len(text))
                last = next((each for each in origins[end:] if each > origins[end - 1]), origins[-1])
                return Excerpt(part, origins[max(start, 0)], last)
            start, end = start - len(text), end - len(text)
        return None

    def _pieces(self) -> list[tuple[str, str, list[int]]]:
        speaker, listener = self.speaker, self.listener
        pieces = []
        for at, part in enumerate(self.parts):
            told = (
                retell(part.words, listener or "", speaker) if part.is_lead else retell(part.words, speaker, listener)
            )
            opens = part is self.own[0] and part.memory.speaker
            gap = "" if at == 0 else ". " if self.parts[at - 1].words[-1:].isalnum() else " "
            label = {USER: "User", AGENT: "Assistant"}.get(speaker, speaker)
            pieces.append((gap + (f"{label}: " if opens else "") + part.caption, told.text, told.origins))
        return pieces


def load_turns(memories: MemoryQuerySet, findings: Sequence[Finding]) -> Turns:
    """Load the turns that these findings stand in, and those just before."""
    places = {(each.memory.episode, position) for each in findings if (position := each.memory.position) is not None}
    turns: Turns = defaultdict(list)
    if places:
        wanted = reduce(or_, (Q(episode=episode, position__in=(at - 1, at)) for episode, at in places))
        for memory in sorted(memories.filter(wanted), key=lambda each: (each.source_spans, each.pk)):
            turns[memory.episode, memory.position].append(memory)
    return turns


def passages_of(found: Search, turns: Turns, most: int, own_terms: Collection[str]) -> list[Passage]:
    """`own_terms` are those of the names by which the user is known."""
    passages: list[Passage] = []
    for finding in found.facts:
        if len(passages) < most and not any(part.memory == finding.memory for each in passages for part in each.own):
            passages.append(passage := _around(finding, found, turns))
            passage.users_name = None if finding.memory.speaker else users_name_in(passage.words, own_terms)
    _score(passages, found)
    return passages


def _score(passages: Sequence[Passage], found: Search) -> None:
    logits = {each.memory: each.chat_logit for each in found.facts if each.chat_logit is not None}
    chances = {each.memory: each.chance for each in found.facts if each.chance is not None}
    for passage in passages:
        own, match = [part.memory for part in passage.own], passage.match
        guess = RELEVANCE_AS_LOGIT * match.relevance + UNRELATED_LOGIT
        passage.chat_logit = max((logits[each] for each in own if each in logits), default=guess)
        passage.chance = sum(chances.get(each, 0) for each in own) or None


def own_words(memory: Memory) -> str:
    return without_quotation(memory.text).removeprefix(f"{memory.speaker}: ")


def _part(memory: Memory, found: Search) -> Part:
    is_asked_for = not found.wanted.keys().isdisjoint(terms(kind := caption(memory)))
    return Part(memory, found.excerpt(own_words(memory)), caption=kind * is_asked_for)


def _around(finding: Finding, found: Search, turns: Turns) -> Passage:
    memory = finding.memory
    turn = turns.get((memory.episode, memory.position)) or [memory]
    before = turns.get((memory.episode, memory.position - 1), []) if memory.position is not None else []
    turn = turn if memory in turn else [memory]
    first = last = turn.index(memory)
    for step in (1, -1, 1, -1):
        wider = (first, last + 1) if step > 0 else (first - 1, last)
        length = sum(len(own_words(each)) for each in turn[max(wider[0], 0) : wider[1] + 1])
        if wider[0] >= 0 and wider[1] < len(turn) and length <= LONGEST:
            first, last = wider
    parts = [_part(each, found) for each in turn[first : last + 1]]
    speaker = name_of(memory.speaker)
    others = (name for each in before if (name := name_of(each.speaker)) != speaker)
    listener = {AGENT: USER, USER: AGENT if memory.speaker else None}.get(speaker) or next(others, None)
    return Passage(finding, [*_lead(parts, before if first == 0 else []), *parts], speaker, listener)


def _lead(parts: Sequence[Part], before: Sequence[Memory]) -> list[Part]:
    for part in parts:
        if quoted := quotation_in(part.memory.text):
            return [Part(part.memory, quoted[-2 * LONGEST_LEAD :], is_lead=True)]
    if (
        not before
        or before[-1].speaker == parts[0].memory.speaker
        or len(words := own_words(before[-1])) > LONGEST_LEAD
    ):
        return []
    is_needed = words.endswith("?") or sum(len(part.words) for part in parts) <= SHORT_TURN
    return [Part(before[-1], words, is_lead=True)] if is_needed else []
