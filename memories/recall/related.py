"""Puts beside the ranked facts what belongs with them: their observations, and the facts that replaced them."""

import math
from collections.abc import Sequence

import numpy as np

from banks.access import Access
from banks.languages import ENGLISH
from memories.derived.observations.changes import Status, Successor, changes_of
from memories.derived.observations.evidence import Observed, observations_of
from memories.language.changes import Subjects
from memories.recall.changes import later_on_the_subject, order_by_time, time_asked_about
from memories.recall.chats import order_chats
from memories.recall.selection import Contender, best_sources
from memories.recall.state import Recall, adjust, total_scores
from memories.store.search.scope import admitted_ids
from memories.store.search.vectors import vectors_of

LEAST_SHARE = 0.05  # of the earlier turn's chance


def add_observations(access: Access, run: Recall) -> None:
    """Add the ranked facts' observations, which are not indexed. Each takes its best fact's score."""
    request, pool, types = run.request, run.pool, run.request.wanted_types()
    preferred = request.prefers_observations(access.bank.config)
    unwanted = {row for row in run.ranked if pool.types[row] not in types}
    fact_ids = [pool.ids[row] for row in run.ranked]
    by_fact = observations_of(access, fact_ids, run.tags, only_new_words=not (preferred or unwanted))
    observed = {row: by_fact[pool.ids[row]] for row in run.ranked if pool.ids[row] in by_fact}
    if preferred:  # but a question about the past is answered by what held then
        unwanted |= {row for row, each in observed.items() if not (each.superseded and run.query.window)}
    elif unwanted:
        observed = {row: each for row, each in observed.items() if row in unwanted}

    sources = best_sources(run.ranked, {row: each.pk for row, each in observed.items()})
    rows = _add_rows(run, sources, [observed[source] for source in sources])
    before = {source: [row] for source, row in zip(sources, rows, strict=True)}
    for source, (row,) in before.items():
        if source in run.changes and not observed[source].superseded:
            run.changes[row] = run.changes[source]
    run.ranked = [each for row in run.ranked for each in (*before.get(row, ()), row) if each not in unwanted]


def follow_changes(access: Access, run: Recall, texts: dict[int, str]) -> None:
    """Put beside each fact that has changed, or may have, the later one. That need not match the query by itself."""
    ids = run.pool.ids
    changes = changes_of(access, [ids[row] for row in run.ranked], run.tags)
    run.changes = {row: changes[ids[row]] for row in run.ranked if ids[row] in changes}
    time_asked = time_asked_about(run.query)
    rows = {ids[row]: row for row in run.ranked} | {ids[copy]: row for copy, row in run.repeats.items()}
    absent = {
        change.successors[0]: row
        for row, change in reversed(run.changes.items())
        if not any(each.pk in rows for each in change.successors)
    }
    admitted = admitted_ids(run.scope, [each.pk for each in absent if time_asked == "now"])
    added = [each for each in absent if each.pk in admitted]
    for each, row in zip(added, _add_rows(run, [absent[each] for each in added], added), strict=True):
        rows[each.pk], run.pool.types[row] = row, each.type
    may_be_unjudged = time_asked == "now" and not run.scope.languages <= {ENGLISH}
    later: dict[int, int | None] = {**_later_on_the_subject(run, texts)} if may_be_unjudged else {}
    later |= {
        row: next((rows[each.pk] for each in change.successors if each.pk in rows), None)
        for row, change in run.changes.items()
    }

    def put_in_order() -> None:
        scores = total_scores(run).tolist()
        run.ranked, moves = order_by_time(
            run.ranked, later if time_asked else {}, scores, later_first=time_asked == "now"
        )
        adjust(run, "change", moves)

    put_in_order()
    if order_chats(run):  # which must see the later facts among the leading ones, and may not undo their order
        later = {row: each for row, each in later.items() if not _is_idle_doubt(run, row, each)}
        put_in_order()


def _is_idle_doubt(run: Recall, earlier: int, later: int | None) -> bool:
    """Tell whether what may have changed a turn of a chat has nothing to do with the question."""
    change, chances = run.changes.get(earlier), run.chat_chances
    if not change or change.status == Status.REPLACED or earlier not in chances or later not in chances:
        return False
    return chances[later] < LEAST_SHARE * chances[earlier]


def _later_on_the_subject(run: Recall, texts: dict[int, str]) -> dict[int, int]:
    pool, scores, model = run.pool, run.logits, run.scope.embedder
    rows = [row for row in run.ranked if row in scores and not math.isnan(pool.said[row])]
    vectors = vectors_of(model, [pool.ids[row] for row in rows]) if len({*pool.said[rows]}) > 1 else {}
    if not (rows := [row for row in rows if pool.ids[row] in vectors]):
        return {}
    stacked = np.stack([vectors[pool.ids[row]] for row in rows])
    contenders = [Contender(row, texts[row], pool.speakers[row], pool.said[row], scores[row]) for row in rows]
    return later_on_the_subject(contenders, Subjects(model).nearness(stacked, stacked))


def _add_rows(run: Recall, sources: list[int], memories: Sequence[Observed | Successor]) -> range:
    """Add memories that no method found to the pool, each with the score of the row that led to it."""
    rows = range(len(run.pool.ids), len(run.pool.ids) + len(sources))
    run.pool = run.pool.with_copies(sources)
    run.parts = {name: np.append(values, values[sources]) for name, values in run.parts.items()}
    for row, source, memory in zip(rows, sources, memories, strict=True):
        run.sources[row] = run.sources.get(source, source)
        run.pool.ids[row], run.pool.tokens[row] = memory.pk, memory.tokens
    return rows
