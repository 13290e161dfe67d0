"""An observation while consolidation works on it. Nothing here touches the database."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.utils import timezone

from documents.splitting.prose import LONGEST_NOTE
from documents.splitting.replies import LONGEST_REPLY
from documents.splitting.sentences import sentences
from documents.splitting.statement import without_quotation
from documents.transcripts.turns import AGENT_NAMES, ROLE_NAMES
from memories.derived.observations.scopes import Scope
from memories.language.detection import is_foreign
from memories.language.words import normalise, terms
from memories.models import Memory

LONGEST_HISTORY = 50
# What an observation takes from the fact whose words it has.
WORDING_FIELDS = (
    "text",
    "speaker",
    "occurred_start",
    "occurred_end",
    "fingerprint",
    "tokens",
    "term_count",
    "question_share",
)


class Fact:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.said_at: datetime = memory.mentioned_at or memory.created_at
        self.from_agent = memory.speaker.lower() in AGENT_NAMES
        self.has_role_label = memory.speaker.lower() in ROLE_NAMES

    @cached_property
    def text(self) -> str:
        """Return the text without the question that it quotes. A short reply keeps that, since it needs it."""
        own = without_quotation(self.memory.text)
        return own if len(own.split()) > LONGEST_REPLY else self.memory.text

    @cached_property
    def words(self) -> str:
        return self.text.removeprefix(f"{self.memory.speaker}: ")

    @cached_property
    def wording(self) -> str:
        return normalise(self.text).rstrip(".!")

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.words))

    @cached_property
    def is_foreign(self) -> bool:
        return is_foreign(self.words)

    @cached_property
    def lasting_tags(self) -> frozenset[str]:
        """Return its tags, less those that only name the session in which it was said."""
        session = vars(self.memory)["session_id"] or None
        passing = [
            tag for tag in self.memory.tags if tag.startswith("session:") or session in (tag, tag.partition(":")[2])
        ]
        return frozenset(self.memory.tags).difference(passing)

    @property
    def is_of_a_file(self) -> bool:
        """Tell whether it is of a file's prose. What people say in an uploaded chat or email has its own time."""
        return self.memory.position is None and bool(vars(self.memory)["in_a_file"])

    @property
    def is_of_a_document(self) -> bool:
        """Tell a sentence of a file or a long text from a note or a turn."""
        is_long = (vars(self.memory)["chunk_length"] or 0) > LONGEST_NOTE
        return self.is_of_a_file or (self.memory.position is None and is_long)

    @property
    def only_asks(self) -> bool:
        own = without_quotation(self.words)
        return own.endswith(("?", "？")) and all(each.endswith(("?", "？")) for each in sentences(own))

    def is_before(self, other: "Fact") -> bool:
        return (self.said_at, self.memory.pk) < (other.said_at, other.memory.pk)


@dataclass(slots=True, eq=False)
class Link:
    """A fact's link to a belief, which is stored as a row of evidence."""

    fact: Fact
    belief: "Belief"
    superseded_by: int | None = None
    echo: bool = False


class Belief:
    def __init__(self, observation: Memory) -> None:
        self.observation = observation
        self.links: list[Link] = []  # those that were loaded or added, which may not be all
        self.added: list[Link] = []
        self.stored_superseded_by: int | None = None
        self.reworded = False  # by a model, so that its text is no fact's
        self.is_renewed = False  # said again or replaced, which ends any earlier doubt of it
        self.may_replace: list[Belief] = []
        self.may_be_replaced_by: Belief | None = None
        self.is_change_confirmed = False

    @classmethod
    def begin(cls, fact: Fact, scope: Scope, wording: str | None = None) -> Link:
        source = fact.memory
        observation = Memory(
            bank_id=source.bank_id,
            type=Memory.Type.OBSERVATION,
            subject=scope.subject,
            tags=list(scope.tags),
            consolidated_at=timezone.now(),
        )
        belief = cls(observation)
        belief._take_wording(fact, wording)
        return belief._add(fact)

    @property
    def said_at(self) -> datetime:
        return self.observation.mentioned_at or self.observation.created_at

    @property
    def from_agent(self) -> bool:
        return self.observation.speaker.lower() in AGENT_NAMES

    def is_later_than(self, fact: Fact) -> bool:
        """Say whether this was said after the fact. Of two undated ones, the new fact is the later."""
        if self.observation.mentioned_at is None and fact.memory.mentioned_at is None:
            return False
        return self.said_at > fact.said_at

    def echo(self, fact: Fact, superseded_by: int | None = None) -> Link:
        return self._add(fact, superseded_by=superseded_by, echo=True)

    def repeat(self, fact: Fact, wording: str | None = None) -> Link:
        if fact.from_agent:
            return self.echo(fact)
        if not self.is_later_than(fact):
            self._renew()
            if wording or self.from_agent or not fact.terms < Fact(self.observation).terms:  # or it would say less
                self._take_wording(fact, wording)
            self.observation.mentioned_at = fact.memory.mentioned_at or self.observation.mentioned_at
        return self._add(fact)

    def replace(self, fact: Fact, wording: str | None = None) -> Link:
        self._add_to_history(self.observation.text, self.observation.mentioned_at, until=fact.said_at)
        self.stored_superseded_by = self.stored_superseded_by or fact.memory.pk
        for link in self.links:
            link.superseded_by = link.superseded_by or fact.memory.pk
        self._renew()
        self._take_wording(fact, wording)
        return self._add(fact)

    def doubt(self, successor: "Belief", *, is_confirmed: bool = False) -> None:
        """Note that a later belief may have replaced this one."""
        if not self.is_change_confirmed:
            self.may_be_replaced_by, self.is_change_confirmed = successor, is_confirmed
            successor.may_replace.append(self)

    def predate(self, fact: Fact, successor: int) -> Link:
        """Put a fact that arrives after its successor straight into the history."""
        if all(version["text"] != fact.memory.text for version in self.observation.history):
            self._add_to_history(fact.memory.text, fact.memory.mentioned_at, until=self.said_at)
        return self._add(fact, superseded_by=successor)

    def repeat_earlier(self, fact: Fact, successor: int) -> Link:
        """Add a fact that says again what the history already holds."""
        return self._add(fact, superseded_by=successor)

    def _renew(self) -> None:
        self.is_renewed, self.may_be_replaced_by, self.is_change_confirmed = True, None, False

    def _take_wording(self, fact: Fact, wording: str | None) -> None:
        for name in (*WORDING_FIELDS, "mentioned_at"):
            setattr(self.observation, name, getattr(fact.memory, name))
        self.reworded = wording is not None
        self.observation.text = wording or fact.memory.text

    def _add_to_history(self, text: str, said_at: datetime | None, *, until: datetime) -> None:
        self.observation.history = in_order([earlier_version(text, said_at, until), *self.observation.history])

    def _add(self, fact: Fact, *, superseded_by: int | None = None, echo: bool = False) -> Link:
        link = Link(fact, self, superseded_by, echo)
        self.links.append(link)
        self.added.append(link)
        return link


def earlier_version(text: str, said_at: datetime | None, until: datetime) -> dict[str, Any]:
    moments = {"mentioned_at": said_at, "until": until, "changed_at": timezone.now()}
    return {"text": text} | {name: moment and moment.isoformat() for name, moment in moments.items()}


def in_order(history: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return as many of an observation's earlier versions as it keeps, the latest first."""
    history.sort(key=lambda each: datetime.fromisoformat(each["mentioned_at"] or each["until"]), reverse=True)
    return history[:LONGEST_HISTORY]
