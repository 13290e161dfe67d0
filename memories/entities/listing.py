"""Entities as one caller sees them: only through the memories that they may read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from banks.access import Access
from banks.errors import NotFound
from memories.models import Entity, Memory, Mention


@dataclass(frozen=True, slots=True)
class Link:
    source: int
    target: int
    memories: int
    last_seen: datetime


def visible_entities(access: Access, within: Q | None = None) -> QuerySet[Entity, Any]:
    """Most mentioned first, with `mention_count`, `first_seen` and `last_seen`. `within` narrows the memories."""
    seen = Coalesce("mentions__memory__mentioned_at", "mentions__memory__created_at")
    return (
        Entity.objects.filter(bank=access.bank, mentions__memory__in=_memories(access, within))
        .annotate(mention_count=Count("mentions__memory"), first_seen=Min(seen), last_seen=Max(seen))
        .order_by("-mention_count", "name", "pk")
    )


def find_entity(access: Access, entity_id: UUID, within: Q | None = None) -> Any:
    for entity in visible_entities(access, within).filter(public_id=entity_id):
        return entity
    raise NotFound("This bank has no such entity.")


def links_between(access: Access, entity_ids: Sequence[int], within: Q | None = None, *, most: int) -> list[Link]:
    """Pairs of entities that memories name together, the commonest first."""
    pairs = (
        Mention.objects.filter(memory__in=_memories(access, within), entity__in=entity_ids)
        .filter(memory__mentions__entity__in=entity_ids, memory__mentions__entity__gt=F("entity"))
        .values_list("entity", "memory__mentions__entity")
        .annotate(together=Count("memory"), last=Max(Coalesce("memory__mentioned_at", "memory__created_at")))
        .order_by("-together", "entity")
    )
    return [Link(*pair) for pair in pairs[:most]]


def _memories(access: Access, within: Q | None) -> QuerySet[Memory]:
    return Memory.objects.visible_to(access).active().filter(within or Q())
