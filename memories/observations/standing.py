"""How facts and observations bear on each other, for those who read them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import Q

from banks.access import Access
from memories.models import Memory
from memories.observations.models import Evidence
from memories.search.scope import fetch, id_array, observation_condition

MOST_SOURCES = 100


class Observed(NamedTuple):
    """The observation that a fact is part of, and what the fact does for it."""

    pk: int
    tokens: int
    proof_count: int
    superseded: bool  # the fact no longer holds
    echo: bool

    @property
    def supports(self) -> bool:
        return not (self.superseded or self.echo)


def observations_of(
    access: Access, fact_ids: Collection[int], tags: Q, *, only_new_words: bool = False
) -> dict[int, Observed]:
    """For each of these facts of the bank, its observation of the narrowest scope that matches `tags`, if any.

    `only_new_words` leaves out one that would say again what a single fact says.
    """
    new_words = """proof_count > 1 AND NOT EXISTS (
        SELECT FROM memories_evidence AS part WHERE part.observation_id = memories_memory.id
        AND (SELECT text FROM memories_memory AS fact WHERE fact.id = part.fact_id) = memories_memory.text OFFSET 0)"""
    sql = f"""
        SELECT wanted, id, tokens, proof_count, superseded_by IS NOT NULL, echo
        FROM unnest({id_array(fact_ids)}) AS wanted,
        LATERAL (SELECT * FROM memories_evidence WHERE fact_id = wanted OFFSET 0) AS evidence,
        LATERAL (
            SELECT id, tokens, proof_count, tags FROM memories_memory WHERE id = evidence.observation_id
            AND {observation_condition(access, tags)} AND {new_words if only_new_words else "TRUE"} OFFSET 0
        ) AS observation ORDER BY cardinality(tags), id DESC"""
    return {fact: Observed(*observed) for fact, *observed in fetch(sql)} if fact_ids else {}


def source_ids(access: Access, observation_ids: Iterable[int], most: int = MOST_SOURCES) -> dict[int, list[int]]:
    """By observation, the facts that support it now, last stored first."""
    sql = f"""
        SELECT wanted, ARRAY(
            SELECT fact_id FROM (
                SELECT fact_id FROM memories_evidence
                WHERE observation_id = wanted AND superseded_by IS NULL AND NOT echo OFFSET 0
            ) AS supporting ORDER BY fact_id DESC LIMIT %(most)s
        ) FROM unnest({id_array(observation_ids)}) AS wanted, LATERAL (
            SELECT FROM memories_memory WHERE id = wanted AND bank_id + 0 = %(bank)s
            AND (%(subject)s::text IS NULL OR subject = %(subject)s) OFFSET 0
        ) AS visible"""
    return dict(fetch(sql, {"bank": access.bank.pk, "subject": access.subject, "most": most}))


def sources_of(access: Access, observation_ids: Iterable[int], most: int = MOST_SOURCES) -> dict[int, list[Memory]]:
    """`source_ids`, as memories with their document ids and entities."""
    sources = source_ids(access, observation_ids, most)
    wanted = {fact_id for fact_ids in sources.values() for fact_id in fact_ids}
    facts = Memory.objects.with_document_id().with_entities().in_bulk(wanted)
    return {observation: [facts[pk] for pk in fact_ids if pk in facts] for observation, fact_ids in sources.items()}


def evidence_about(access: Access, fact: Memory) -> list[Evidence]:
    """A fact's parts, each with its `observation` loaded."""
    visible = Evidence.objects.filter(fact=fact, observation__in=Memory.objects.visible_to(access))
    return list(visible.select_related("observation").order_by("observation"))
