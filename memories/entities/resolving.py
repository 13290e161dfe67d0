"""Joins names to a bank's entities. When unsure it keeps two. The caller holds the bank's lock."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from banks.models import Bank
from memories.entities.names import Name
from memories.models import Entity, Memory, Mention

UNTYPED = Entity.Kind.CONCEPT


def link_entities(bank: Bank, named: Sequence[tuple[Memory, Sequence[Name]]]) -> None:
    keys = {name: name.key for _, names in named for name in names}
    by_key: dict[str, list[Entity]] = defaultdict(list)
    for entity in bank.entities.filter(key__in=set(keys.values())).order_by("pk"):
        by_key[entity.key].append(entity)
    resolved = {name: _resolve(bank, name, by_key[key]) for name, key in keys.items() if key}
    Entity.objects.bulk_create([entity for entities in by_key.values() for entity in entities if entity.pk is None])
    pairs = {(memory.pk, resolved[name].pk) for memory, names in named for name in names if name in resolved}
    Mention.objects.bulk_create((Mention(memory_id=memory, entity_id=entity) for memory, entity in pairs), 2000)


def drop_unmentioned(entity_ids: Iterable[int]) -> None:
    Entity.objects.filter(pk__in=entity_ids, mentions=None).delete()


def _resolve(bank: Bank, name: Name, namesakes: list[Entity]) -> Entity:
    fitting = [each for each in namesakes if not name.exact or each.name.casefold() == name.text.casefold()]
    entity = next((each for each in fitting if each.kind == name.kind), None)
    if entity is None and len(fitting) == 1 and _may_be_one(name.kind, fitting[0].kind):
        entity = fitting[0]
    if entity is None:
        spelling = name.text.removesuffix("'s").removesuffix("’s") if name.key[-1] != "s" else name.text
        entity = Entity(bank=bank, name=spelling, kind=name.kind, key=name.key, first_word=name.key.split()[0])
        namesakes.append(entity)
    kind, speaks = name.kind if entity.kind == UNTYPED else entity.kind, entity.speaks or name.speaks
    if (kind, speaks) != (entity.kind, entity.speaks):
        entity.kind, entity.speaks = kind, speaks
        if entity.pk:
            entity.save(update_fields=["kind", "speaks"])
    return entity


def _may_be_one(kind: str, other: str) -> bool:
    return UNTYPED in (kind, other) or Entity.Kind.IDENTIFIER in (kind, other)
