"""Observations in a recall. They are not indexed: each is found through its facts, and takes the best one's score."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from memories.search.scope import fetch, id_array


class Observed(NamedTuple):
    pk: int
    tokens: int
    superseded: bool  # the fact that led to it no longer holds


def observations_of(fact_ids: Collection[int], condition: str, *, only_new_words: bool) -> dict[int, Observed]:
    """For each fact, its observation of the narrowest scope that meets the SQL `condition`.

    `only_new_words` leaves out one that would say again what a single fact says.
    """
    new_words = """proof_count > 1 AND NOT EXISTS (
        SELECT FROM memories_evidence AS part WHERE part.observation_id = memories_memory.id
        AND (SELECT text FROM memories_memory AS fact WHERE fact.id = part.fact_id) = memories_memory.text OFFSET 0)"""
    sql = f"""
        SELECT wanted, id, tokens, superseded_by IS NOT NULL FROM unnest({id_array(fact_ids)}) AS wanted,
        LATERAL (SELECT * FROM memories_evidence WHERE fact_id = wanted OFFSET 0) AS evidence,
        LATERAL (
            SELECT id, tokens, tags FROM memories_memory
            WHERE id = evidence.observation_id AND {condition} AND {new_words if only_new_words else "TRUE"} OFFSET 0
        ) AS observation ORDER BY cardinality(tags), id DESC"""
    return {fact: Observed(*observed) for fact, *observed in fetch(sql)} if fact_ids else {}


def best_sources(rows: Sequence[int], observed: Mapping[int, Observed]) -> list[int]:
    """Of rows in rank order, the first that leads to each observation."""
    first: dict[int, int] = {}
    for row in rows:
        if row in observed:
            first.setdefault(observed[row].pk, row)
    return list(first.values())
