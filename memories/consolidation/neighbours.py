"""Finds the few facts that a new one may repeat or replace, among those of its scope and of kindred ones.

Each search is for a fixed number, and in a large bank uses its vector index, so its cost does not grow with the bank.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import Count, F, OuterRef, Q, Subquery
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce, Length, Lower
from django.db.models.lookups import In

from banks.access import internal_access
from banks.models import Bank
from banks.tags import matching_tags
from documents.transcripts.turns import AGENT_NAMES
from memories.consolidation.beliefs import WORDING_FIELDS, Belief, Fact, Link
from memories.derived.observations.evidence import evidence_of
from memories.derived.observations.scopes import Scope, scope_of
from memories.language.changes import Subjects
from memories.language.inference.bert import Floats
from memories.models import Evidence, Memory, MemoryQuerySet
from memories.store.search.bank_models import embedder_of
from memories.store.search.methods import by_meaning, vector_literal
from memories.store.search.scope import FACT_TYPES, open_scope
from memories.store.search.scope import Scope as SearchScope
from memories.store.search.vectors import vectors_for, vectors_of
from memories.store.sql import FENCE, fetch, id_array

SEARCHED, KEPT = 48, 10  # among people's facts, and again among the agent's
FACT_FIELDS = (
    *WORDING_FIELDS,
    "bank",
    "document",
    "chunk",
    "position",
    "subject",
    "tags",
    "mentioned_at",
    "created_at",
)
Arrival = tuple[Fact, Scope]


class Neighbour(NamedTuple):
    fact: Fact
    scope: Scope
    nearness: float


class Neighbourhood:
    """What a batch of new facts can see: stored facts, each other, and what people have settled about them."""

    def __init__(self, bank: Bank, arrivals: Sequence[Arrival]) -> None:
        self._bank, self._model = bank, embedder_of(bank)
        self._subjects = Subjects(self._model)
        self._links: dict[tuple[int, Scope], Link] = {}
        self._beliefs: dict[int, Belief] = {}
        self._near: dict[Arrival, list[Neighbour]] = {}
        self._settled: dict[tuple[str | None, int], dict[int, bool]] = defaultdict(dict)
        fingerprints = [fact.memory.fingerprint for fact, _ in arrivals]
        for each in bank.settlements.filter(Q(earlier__in=fingerprints) | Q(later__in=fingerprints)).order_by("pk"):
            self._settled[each.subject, each.earlier][each.later] = each.changed
            self._settled[each.subject, each.later][each.earlier] = each.changed
        by_subject: dict[str | None, list[Arrival]] = defaultdict(list)
        for fact, scope in arrivals:
            by_subject[scope.subject].append((fact, scope))
        for subject, theirs in by_subject.items():
            self._search(subject, theirs)

    def near(self, fact: Fact, scope: Scope) -> list[Neighbour]:
        """Return the nearest first. Those of the batch count even before they are placed."""
        return self._near[fact, scope]

    def link_of(self, fact: Fact, scope: Scope) -> Link | None:
        return self._links.get((fact.memory.pk, scope))

    def around(self, fact: Fact, scope: Scope) -> list[Link]:
        """Return the links of the neighbours that are placed in this scope, nearest first."""
        links = (self.link_of(each.fact, scope) for each in self.near(fact, scope) if each.scope == scope)
        return [link for link in links if link and not link.echo]

    def settled(self, fact: Fact, belief: Belief) -> bool | None:
        """Return whether a person said that one of these two replaces the other, or None if nobody has said."""
        said = self._settled.get((fact.memory.subject, fact.memory.fingerprint), {})
        current = (link.fact.memory.fingerprint for link in belief.links if link.superseded_by is None)
        return next((said[each] for each in current if each in said), None)

    def file(self, link: Link, scope: Scope) -> None:
        self._links[link.fact.memory.pk, scope] = link

    def _search(self, subject: str | None, arrivals: Sequence[Arrival]) -> None:
        vectors = vectors_for(self._model, [fact.memory for fact, _ in arrivals])
        found: list[set[int]] = [set() for _ in arrivals]
        for observations, places in self._places_to_look(subject, arrivals):
            for searched in self._searches(subject, observations):
                for at in places:
                    found[at].update(self._nearest(searched, vectors[at]), self._named(searched, arrivals[at][0]))
        stored = self._load(set().union(*found))
        known = [*arrivals, *stored]
        if stored:
            vectors = np.vstack([vectors, vectors_for(self._model, [fact.memory for fact, _ in stored])])
        for at, row in enumerate(self._subjects.nearness(vectors[: len(arrivals)], vectors).tolist()):
            visible = [
                n for n, (fact, _) in enumerate(known) if n < at or (n >= len(arrivals) and fact.memory.pk in found[at])
            ]
            near = [Neighbour(*known[n], row[n]) for n in visible if _are_kindred(arrivals[at], known[n])]
            self._near[arrivals[at]] = sorted(near, key=lambda each: -each.nearness)

    def _places_to_look(
        self, subject: str | None, arrivals: Sequence[Arrival]
    ) -> Iterator[tuple[MemoryQuerySet, Sequence[int]]]:
        """Yield sets of observations, each with the arrivals that look there: a scope's own, and then all the rest."""
        theirs = self._bank.memories.active().observations().filter(subject=subject)
        scopes = dict.fromkeys(scope for _, scope in arrivals)
        for scope in scopes:
            own = matching_tags(scope.tags, "exact")
            yield theirs.filter(own), [at for at, (_, each) in enumerate(arrivals) if each == scope]
        yield theirs.exclude(own) if len(scopes) == 1 else theirs, range(len(arrivals))

    def _searches(self, subject: str | None, observations: MemoryQuerySet) -> Iterator[SearchScope]:
        """Search people's facts and the agent's apart, or its many words would crowd out theirs."""
        if not observations.exists():
            return
        in_scope = Evidence.objects.filter(observation__in=observations, echo=False).values("fact")
        by_agent = Q(In(Lower("speaker"), AGENT_NAMES))
        for speakers in (~by_agent, by_agent):
            searched = open_scope(internal_access(self._bank, subject), FACT_TYPES, Q(pk__in=in_scope) & speakers)
            if searched.size:
                yield searched

    def _nearest(self, searched: SearchScope, vector: Floats) -> list[int]:
        query = vector_literal(self._subjects.queries(vector[None])[0])
        if not (found := vectors_of(self._model, by_meaning(searched, query, SEARCHED))):
            return []
        nearness = self._subjects.nearness(vector[None], np.stack(list(found.values())))[0]
        # Copies have one vector, and one of them is enough.
        return list({round(float(near), 5): pk for near, pk in sorted(zip(nearness, found, strict=True))}.values())[
            -KEPT:
        ]

    def _named(self, searched: SearchScope, fact: Fact) -> list[int]:
        """Find the fact's latest copy and the facts that it was settled against, however far those lie."""
        wanted = [fact.memory.fingerprint, *self._settled.get((fact.memory.subject, fact.memory.fingerprint), ())]
        sql = f"""
            SELECT id FROM unnest({id_array(wanted)}) AS wanted, LATERAL (
                SELECT id FROM (
                    SELECT id FROM memories_memory WHERE bank_id = %(bank)s AND fingerprint = wanted {FENCE}
                ) AS copy {searched.admits("copy.id")} WHERE {searched.within("id")} ORDER BY id DESC LIMIT 1
            ) AS latest"""
        return [pk for (pk,) in fetch(sql, {"bank": self._bank.pk})]

    def _load(self, fact_ids: set[int]) -> list[Arrival]:
        """Return each of these facts once for each scope that it is in."""
        if not fact_ids:
            return []
        evidence = fetch(
            f"SELECT fact_id, observation_id, superseded_by, echo FROM {evidence_of(fact_ids)} ORDER BY 1, 2"
        )
        # One statement, so that a deletion cannot fall between a fact and its observation.
        wanted = fact_ids | {observation_id for _, observation_id, _, _ in evidence}
        rows = with_place(Memory.objects.only(*FACT_FIELDS, "history", "updated_at")).in_bulk(wanted)
        stored = []
        for fact_id, observation_id, superseded_by, echo in evidence:
            if fact_id in rows and observation_id in rows:
                belief = self._beliefs.setdefault(observation_id, Belief(rows[observation_id]))
                belief.links.append(link := Link(Fact(rows[fact_id]), belief, superseded_by, echo))
                self.file(link, scope := scope_of(belief.observation))
                stored.append((link.fact, scope))
        return stored


def _are_kindred(one: Arrival, other: Arrival) -> bool:
    """Tell whether two facts of one end user can bear on each other.

    Agents tag each session, which makes it a scope, yet a change comes in a later one. So facts meet across scopes,
    unless their other tags conflict, as those of two customers do, or the caller has chosen the scopes.
    """
    if one[1] == other[1]:
        return True
    ours, theirs = one[0].lasting_tags, other[0].lasting_tags
    return (ours <= theirs or theirs <= ours) and all(
        {*fact.memory.tags} == {*scope.tags} for fact, scope in (one, other)
    )


def with_place(memories: MemoryQuerySet) -> MemoryQuerySet:
    """Say where each was said: `session_id`, `in_a_file`, `turn_length` in facts and `chunk_length` in characters.

    `item_index` tells one text of a document from the next.
    """
    turn = Memory.objects.filter(episode=OuterRef("episode"), position=OuterRef("position")).values("episode")
    length = Coalesce(Subquery(turn.annotate(length=Count("*")).values("length")), 1)
    return memories.annotate(
        item_index=F("chunk__item_index"),
        turn_length=length,
        chunk_length=Length("chunk__source"),
        session_id=KT("metadata__session_id"),
        in_a_file=Q(chunk__options__has_key="source"),
    )
