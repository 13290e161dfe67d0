"""The candidates and the turns around them, as columns. Ranking works on these and reads no text."""

from collections.abc import Hashable
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.entities.names import key_of
from memories.inference.loading import embedder
from memories.recall.candidates import Candidates
from memories.recall.query import Query
from memories.search.methods import similarity_of
from memories.search.scope import Scope, fetch, id_array

Column = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.int64]

WITH_NEIGHBOURS = 30  # of each method's best: further down, a turn says little about those around it
REACH = 2  # turns either way
_NUMBERS = """
    date_part('epoch', mentioned_at), date_part('epoch', occurred_start), date_part('epoch', occurred_end),
    position, question_share"""


@dataclass(frozen=True, slots=True)
class Pool:
    """NaN stands for a value that a memory does not have."""

    ids: list[int]
    episodes: list[int | None]
    speakers: list[str]
    tokens: list[int]
    identities: list[Hashable]  # equal for the copies of one statement that the same people may see
    said: Column
    start: Column
    end: Column
    position: Column
    question_share: Column
    cosine: Column
    by_named_speaker: Flags
    holds_a_name: Flags  # other than a speaker's; known only if the query asks for one
    types: list[str]

    def with_copies(self, rows: list[int]) -> "Pool":
        """These rows once more at the end, for other memories to take."""
        columns = (getattr(self, each.name) for each in fields(self))
        longer: list[Any] = [
            column + [column[row] for row in rows] if isinstance(column, list) else np.append(column, column[rows])
            for column in columns
        ]
        return Pool(*longer)

    def column(self, values: dict[int, float]) -> Column:
        return np.array([values.get(pk, 0.0) for pk in self.ids], dtype=np.float64)

    def neighbours(self) -> dict[int, Rows]:
        """For each offset, the row of the turn that lies so far from each row, or -1."""
        places = list(zip(self.episodes, self.position.tolist(), strict=True))
        rows = {place: row for row, place in enumerate(places) if place[0] is not None}
        return {
            offset: np.array([rows.get((episode, at + offset), -1) for episode, at in places], dtype=np.int64)
            for offset in range(-REACH, REACH + 1)
            if offset
        }


def load_pool(scope: Scope, query: Query, found: Candidates) -> Pool:
    lists = [found.nearest, *(hits for method, hits in found.hits.items() if method != "semantic")]
    proposed = {pk for hits in lists for pk in hits}
    leading = {pk for hits in lists for pk in islice(hits, WITH_NEIGHBOURS)}
    named = [entity for entity in query.entities if entity.speaks]
    # A note about someone stands level with that person's own words.
    about_speaker = _mentions(f"entity_id = ANY({id_array(each.id for each in named)})") if named else "FALSE"
    other_name = _mentions("NOT (SELECT speaks FROM memories_entity WHERE id = entity_id)")
    cosine = f"CASE WHEN NOT known THEN {similarity_of('wanted.memory')} END" if found.vector else "NULL"
    sql = f"""
        SELECT found.* FROM (
            SELECT memory, memory = ANY({id_array(found.nearest)}) AS known FROM (
                SELECT unnest({id_array(proposed)})
                UNION
                SELECT turn FROM unnest({id_array(leading)}) AS leader,
                LATERAL (SELECT episode, position FROM memories_memory WHERE id = leader OFFSET 0) AS place,
                LATERAL (
                    SELECT id AS turn FROM memories_memory WHERE episode = place.episode
                    AND position BETWEEN place.position - {REACH} AND place.position + {REACH} OFFSET 0
                ) AS around
            ) AS everything (memory)
        ) AS wanted, LATERAL (
            SELECT id, episode, speaker, tokens, fingerprint, subject,
                CASE WHEN tags <> '{{}}' THEN array(SELECT DISTINCT unnest(tags) ORDER BY 1)::text END, type,
                {_NUMBERS}, {cosine},
                position IS NULL AND {about_speaker}, {other_name if query.asks_for_a_name else "FALSE"}
            FROM memories_memory WHERE id = wanted.memory AND bank_id + 0 = %(bank)s AND {scope.condition} OFFSET 0
        ) AS found ORDER BY 1"""
    rows = fetch(sql, {"bank": scope.bank_id, "vector": found.vector, "model": embedder().key}) if proposed else []
    numbers = np.array([row[8:] for row in rows], dtype=np.float64).reshape(len(rows), 8).T
    said, start, end, position, question_share, further_cosine, is_about, holds_a_name = numbers
    ids, speakers = [row[0] for row in rows], [row[2] for row in rows]
    keys = {key_of(entity.name) for entity in named}
    is_named = {speaker: key_of(speaker) in keys for speaker in set(speakers)}
    known_cosine = np.array([found.nearest.get(pk) for pk in ids], dtype=np.float64)
    return Pool(
        ids=ids,
        episodes=[row[1] for row in rows],
        speakers=speakers,
        tokens=[row[3] for row in rows],
        identities=[row[4:7] for row in rows],
        said=said,
        start=start,
        end=end,
        position=position,
        question_share=question_share,
        cosine=np.fmax(known_cosine, further_cosine),
        by_named_speaker=np.array([is_named[speaker] for speaker in speakers], dtype=bool) | (is_about > 0),
        holds_a_name=holds_a_name > 0,
        types=[row[7] for row in rows],
    )


def _mentions(condition: str) -> str:
    return f"EXISTS (SELECT FROM memories_mention WHERE memory_id = wanted.memory AND {condition} OFFSET 0)"
