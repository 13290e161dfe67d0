"""What the dashboard shows of why something is believed."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from banks.access import Access
from memories.models import Memory, MemoryQuerySet
from memories.observations.standing import evidence_about


@dataclass(frozen=True, slots=True)
class Version:
    text: str
    said_at: datetime | None
    until: datetime


@dataclass(frozen=True, slots=True)
class Bearing:
    """What one fact does for one observation."""

    observation: Memory
    echo: bool
    replaced_by: Memory | None
    replaces: list[Memory]


def supporting(access: Access, observation: Memory) -> MemoryQuerySet:
    return _facts(access, Q(bears_on__observation=observation, bears_on__superseded_by=None, bears_on__echo=False))


def replaced(access: Access, observation: Memory) -> MemoryQuerySet:
    earlier = Q(bears_on__superseded_by__isnull=False, bears_on__echo=False)
    return _facts(access, Q(bears_on__observation=observation) & earlier)


def echoing(access: Access, observation: Memory) -> MemoryQuerySet:
    return _facts(access, Q(bears_on__observation=observation, bears_on__echo=True))


def versions(observation: Memory) -> list[Version]:
    return [
        Version(
            each["text"],
            each["mentioned_at"] and datetime.fromisoformat(each["mentioned_at"]),
            datetime.fromisoformat(each["until"]),
        )
        for each in observation.history
    ]


def bearings(access: Access, fact: Memory, most_replaced: int) -> list[Bearing]:
    return [
        Bearing(
            observation=part.observation,
            echo=part.echo,
            replaced_by=_facts(access, Q(pk=part.superseded_by)).first() if part.superseded_by else None,
            replaces=list(
                _facts(
                    access,
                    Q(bears_on__observation=part.observation, bears_on__superseded_by=fact.pk, bears_on__echo=False),
                )[:most_replaced]
            ),
        )
        for part in evidence_about(access, fact)
    ]


def _facts(access: Access, wanted: Q) -> MemoryQuerySet:
    return Memory.objects.visible_to(access).filter(wanted).with_document_id().newest_first()
