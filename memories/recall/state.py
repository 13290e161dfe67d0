"""A recall in progress, which each step reads and adds to."""

from dataclasses import dataclass, field

import numpy as np
from django.db.models import Q

from memories.derived.observations.changes import Change
from memories.language.inference.registry import Reranker
from memories.recall.candidates import Candidates
from memories.recall.pool import Column, Pool
from memories.recall.query import Query
from memories.recall.signals import Signals, sigmoid
from memories.recall.timer import Timer
from memories.requests.recall import RecallRequest
from memories.store.search.scope import Scope


@dataclass(slots=True)
class Recall:
    """One recall with the output of each step. Memories are named by their row in the pool."""

    request: RecallRequest
    tags: Q
    scope: Scope
    query: Query
    depth: int
    found: Candidates
    pool: Pool
    signals: Signals
    timer: Timer
    reranker: Reranker | None  # None if it is switched off, or cannot read the query
    parts: dict[str, Column] = field(default_factory=dict)  # what each signal added
    fused: list[int] = field(default_factory=list)  # the admitted rows, by their score before reranking
    repeats: dict[int, int] = field(default_factory=dict)  # for a copy, the row that stands for it
    logits: dict[int, float] = field(default_factory=dict)
    chat_logits: dict[int, float] = field(default_factory=dict)  # the chat reranker's
    chat_chances: dict[int, float] = field(default_factory=dict)  # that each leading turn of a chat is the answer
    unrelated: bool = False  # the reranker found that the merely similar candidates say nothing of the query
    sources: dict[int, int] = field(default_factory=dict)  # for a row that no method found, the one that led to it
    changes: dict[int, Change] = field(default_factory=dict)  # of those that were replaced, or may have been
    final: list[float] = field(default_factory=list)
    ranked: list[int] = field(default_factory=list)
    above_floors: list[int] = field(default_factory=list)
    returned: list[int] = field(default_factory=list)

    def reranker_score(self, row: int) -> float | None:
        logit = self.logits.get(self.sources.get(row, row))
        return None if logit is None else sigmoid(logit)

    def found_as(self, row: int) -> int:
        """Return the id of the memory that the methods proposed for this row."""
        return self.pool.ids[self.sources.get(row, row)]


def total_scores(run: Recall) -> Column:
    total: Column = np.sum(list(run.parts.values()), axis=0)
    return total


def adjust(run: Recall, name: str, changes: dict[int, float]) -> None:
    run.parts.setdefault(name, np.zeros(len(run.pool.ids)))[list(changes)] += list(changes.values())
