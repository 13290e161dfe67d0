"""How facts and observations bear on each other, for those who read them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from banks.access import Access
from memories.models import Memory
from memories.observations.models import Evidence
from memories.search.scope import fetch, id_array

MOST_SOURCES = 100


@dataclass(frozen=True, slots=True)
class Standing:
    """Where one fact stands in one observation."""

    observation: int
    tags: list[str]  # the observation's, which its scope may have made fewer than the fact's
    tokens: int  # of the observation's text
    proof_count: int
    superseded_by: int | None  # the later fact that took this one's place
    echo: bool

    @property
    def supports(self) -> bool:
        return self.superseded_by is None and not self.echo


def standing_of(access: Access, fact_ids: Iterable[int]) -> dict[int, list[Standing]]:
    """By fact, narrowest scope first. A fact that is in no observation is left out."""
    sql = f"""
        SELECT wanted, observation_id, tags, tokens, proof_count, superseded_by, echo
        FROM unnest({id_array(fact_ids)}) AS wanted,
        LATERAL (SELECT * FROM memories_evidence WHERE fact_id = wanted OFFSET 0) AS evidence,
        LATERAL (
            SELECT tags, tokens, proof_count FROM memories_memory WHERE id = observation_id AND bank_id + 0 = %(bank)s
            AND (%(subject)s::text IS NULL OR subject = %(subject)s) OFFSET 0
        ) AS observation ORDER BY cardinality(tags) DESC, observation_id"""
    found: dict[int, list[Standing]] = defaultdict(list)
    for fact_id, *standing in fetch(sql, {"bank": access.bank.pk, "subject": access.subject}):
        found[fact_id].append(Standing(*standing))
    return dict(found)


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
