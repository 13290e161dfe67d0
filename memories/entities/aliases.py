"""The names of one entity. Each is a row with its own mentions; all but the main one are merged into that one.

A caller limited to one end user reaches only the names that their own memories give, since any other may be what
someone else said.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from banks.access import Access
from memories.entities.names import key_of
from memories.models import Entity, Mention


def main_id(entity: Entity) -> int:
    return entity.merged_into_id or entity.pk


def all_names(main_ids: Iterable[int]) -> QuerySet[Entity]:
    mains = list(main_ids)
    return Entity.objects.filter(Q(pk__in=mains) | Q(merged_into__in=mains)).order_by("pk")


def naming(access: Access, entity_id: UUID | None = None, name: str = "") -> Q:
    """Selects the memories that name an entity, by whichever of its names."""
    asked = access.bank.entities.filter(Q(public_id=entity_id) if entity_id else Q(key=key_of(name)))
    return naming_any(map(main_id, _known_to(access.subject, asked)))


def naming_any(main_ids: Iterable[int]) -> Q:
    names = list(all_names(main_ids).values_list("pk", flat=True))  # read first, so that the planner can weigh them
    return Q(pk__in=Mention.objects.filter(entity__in=names).values("memory"))


def other_names(entity_ids: Sequence[int], subject: str | None) -> dict[int, list[tuple[int, str, bool]]]:
    """For each of these names, the id, the spelling and `speaks` of its entity's other names."""
    asked = list(_known_to(subject, Entity.objects.filter(pk__in=entity_ids)))
    names = list(_known_to(subject, all_names(map(main_id, asked))))
    return {
        one.pk: [(each.pk, each.name, each.speaks) for each in names if main_id(each) == main_id(one) and each != one]
        for one in asked
    }


def forget_unused_names(main_ids: Iterable[int]) -> list[int]:
    """A name goes with the last memory that gave it, and a typed name with the last that it stood for.

    Returns the entities that are left. The caller holds the bank's lock.
    """
    families, needed = defaultdict(dict[int, Entity]), set[int]()
    names = list(all_names(main_ids).annotate(given=Exists(Mention.objects.filter(entity=OuterRef("pk")))))
    for name in names:
        families[main_id(name)][name.pk] = name
    for name in (name for name in names if name.given):
        needed |= {name.pk, *(each.pk for each in joined_by(name, families[main_id(name)]) if each.typed)}
    mains = [_close_gaps(family, needed) for family in families.values() if not needed.isdisjoint(family)]
    Entity.objects.filter(pk__in=[name.pk for name in names if name.pk not in needed]).delete()
    return mains


def joined_by(name: Entity, family: dict[int, Entity]) -> list[Entity]:
    """The name that this one was merged with, the one that that was merged with, and so on to the main one."""
    through = family.get(name.merged_through or 0)
    return [through, *joined_by(through, family)] if through else []


def _close_gaps(family: dict[int, Entity], needed: set[int]) -> int:
    kept = [name for name in family.values() if name.pk in needed]
    above = {name.pk: [each.pk for each in joined_by(name, family) if each.pk in needed] for name in kept}
    main = next(name.pk for name in kept if not above[name.pk])
    if len(kept) < len(family):
        for name in kept:
            name.merged_into_id = None if name.pk == main else main
            name.merged_through = next(iter(above[name.pk]), name.merged_into_id)
        Entity.objects.bulk_update(kept, ["merged_into", "merged_through"])
    return main


def _known_to(subject: str | None, names: QuerySet[Entity]) -> QuerySet[Entity]:
    if subject is None:
        return names
    return names.filter(Exists(Mention.objects.filter(entity=OuterRef("pk"), memory__subject=subject)))
