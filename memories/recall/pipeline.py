"""Recall: understand the query, find candidates, score, rerank a short list, collapse repeats, fit the budget."""

import math

import numpy as np
from django.db.models import Q

from banks.access import Access
from memories.derived.support.validity import validity_of
from memories.language.inference.registry import Reranker, can_read
from memories.models import Memory
from memories.recall.candidates import Candidates, QueryVector, admit_near_misses, find_candidates
from memories.recall.pool import load_pool
from memories.recall.query import understand
from memories.recall.related import add_observations, follow_changes
from memories.recall.selection import (
    Contender,
    boost_same_turn,
    collapse,
    favour_current,
    fit_budget,
    spread,
)
from memories.recall.shortlist import still_in_contention
from memories.recall.signals import measure
from memories.recall.state import Recall, adjust, total_scores
from memories.recall.support_policy import policy_parts
from memories.recall.timer import Timer
from memories.recall.weights import WEIGHTS
from memories.requests.recall import RecallRequest
from memories.store.kinds import kind_filter
from memories.store.search.bank_models import reranker_for
from memories.store.search.scope import FACT_TYPES, Scope, open_scope, texts_of
from memories.store.tags import tag_filter

SHORTLIST = {"low": 0, "mid": 16, "high": 40}
COMPARED_IN_TIME = 16
SHORT_TURN = 6  # claims
SECOND_OPINIONS = 4  # reranked at any budget, when similarity alone supports the results
SURE_DEVIATIONS = 5  # a cosine this far above the unrelated needs no second opinion
UNRELATED_LOGIT = -10.5
FAVOURITE_WITHIN = 2  # logits from the best
LEAST_FAVOURITE = -10  # a logit: the best of a list that is all unrelated is no favourite
MIDDLE_SCORE, SCORE_SPREAD = 6, 3


def recall(access: Access, request: RecallRequest) -> Recall:
    run = gather(access, request)
    with run.timer.stage("scoring"):
        run.parts = {name: WEIGHTS[name].value * values for name, values in run.signals.values.items()}
        admitted: list[int] = np.flatnonzero(run.signals.admitted).tolist()
        if access.bank.config.support_policy:
            admitted = _apply_policy(access, run, admitted)
        run.fused = _by_score(run, admitted)
        distinct, run.repeats = collapse(run.fused, run.pool.identities)  # first, so that copies take no reranking
        texts = _texts(run, _spread_out(run, distinct)[: max(SHORTLIST[request.budget or "mid"], COMPARED_IN_TIME)])
    if texts and run.reranker:
        with run.timer.stage("reranking"):
            _rerank(run, run.reranker, texts)
    with run.timer.stage("selecting"):
        _favour_current(run, texts)
        _boost_same_turn(run, _by_score(run, distinct))
        run.ranked = [] if run.unrelated else _spread_out(run, _by_score(run, distinct), keep=True)
        follow_changes(access, run, texts)
        if Memory.Type.OBSERVATION in request.wanted_types():
            add_observations(access, run)
        run.final = (1 / (1 + np.exp((MIDDLE_SCORE - total_scores(run)) / SCORE_SPREAD))).tolist()
        run.above_floors = [row for row in run.ranked if _clears_floors(run, row)]
        run.returned = fit_budget(run.above_floors, run.pool.tokens, request.token_budget)
    return run


def gather(access: Access, request: RecallRequest) -> Recall:
    """Run a recall as far as its signals, on which the weights are fitted."""
    timer, config = Timer(), access.bank.config
    with timer.stage("understanding"):
        tags = request.tag_filter(access)
        scope = _scope(access, request, tags)
        topic = QueryVector(scope, config)
        query = understand(scope, request, read_dates=config.enable_temporal_retrieval, on_topic=topic.start)
    depth = request.depth(config)
    found = find_candidates(scope, query, topic, config, request.floors, depth, timer) if scope.size else Candidates()
    reranker = reranker_for(scope.language, query.question) if config.enable_reranking else None
    reranker = reranker if reranker and can_read(reranker, query.question) else None
    if reranker and request.floors.semantic is None:
        admit_near_misses(scope, reranker, found, query.question, _free_slots(request, found), timer)
    with timer.stage("scoring"):
        pool = load_pool(scope, query, found)
        signals = measure(pool, query, found, scope.embedder.deviation)
    return Recall(request, tags, scope, query, depth, found, pool, signals, timer, reranker)


def _free_slots(request: RecallRequest, found: Candidates) -> int:
    """Count the free places on the reranker's list. At `low` there are none, unless nothing was found."""
    proposed = len({pk for hits in found.hits.values() for pk in hits})
    places = SHORTLIST[request.budget or "mid"] or (0 if proposed else SECOND_OPINIONS)
    return max(places - proposed, 0)


def _scope(access: Access, request: RecallRequest, tags: Q) -> Scope:
    types = request.wanted_types()
    if types == (Memory.Type.OBSERVATION,) and request.tags_match == "exact" and request.tags:
        tags = tag_filter(access, request.tags, "all_strict", request.tag_groups)  # its facts may have more tags
    wanted = tags & kind_filter(request.kinds, request.attributes)
    return open_scope(access, FACT_TYPES if Memory.Type.OBSERVATION in types else types, wanted)


def _apply_policy(access: Access, run: Recall, rows: list[int]) -> list[int]:
    """Add the support policy's scores, and return the rows that have not expired."""
    ids, config = run.pool.ids, access.bank.config
    validities = validity_of(access, [ids[row] for row in rows])
    run.parts |= policy_parts(ids, validities, run.query, config)
    expired = {pk for pk, validity in validities.items() if validity.has_expired(config, run.query.asked_at)}
    return [row for row in rows if ids[row] not in expired]


def _rerank(run: Recall, reranker: Reranker, texts: dict[int, str]) -> None:
    best_cosine = max(run.found.of("semantic").values(), default=1)
    doubtful = run.signals.only_similar and best_cosine < run.scope.embedder.similarity(SURE_DEVIATIONS)
    rows = list(texts)[: SHORTLIST[run.request.budget or "mid"] or (SECOND_OPINIONS if doubtful else 0)]
    if not rows:
        return
    if not doubtful:
        rows = still_in_contention(run, rows)
    logits = reranker.score(run.query.question, [texts[row] for row in rows])
    run.logits = dict(zip(rows, logits, strict=True))
    run.unrelated = doubtful and run.request.floors.semantic is None and max(logits) < UNRELATED_LOGIT
    # Counted from the least of the list, so that being reranked never puts a memory behind those that were not.
    run.parts["reranker"] = np.zeros(len(run.pool.ids))
    run.parts["reranker"][rows] = WEIGHTS["reranker"].value * (np.array(logits) - min(logits))
    # The reranker reads prose far better than a lone turn, and knows nothing of the time asked about.
    trusted = np.isnan(run.pool.position[rows]) & (run.query.window is None)
    lead = np.maximum(np.array(logits) - max(max(logits) - FAVOURITE_WITHIN, LEAST_FAVOURITE), 0) * trusted
    run.parts["reranker_favourite"] = np.zeros(len(run.pool.ids))
    run.parts["reranker_favourite"][rows] = WEIGHTS["reranker_favourite"].value * lead


def _favour_current(run: Recall, texts: dict[int, str]) -> None:
    pool, scores = run.pool, total_scores(run)
    moments = np.where(np.isnan(pool.start), pool.said, pool.start)
    contenders = [
        Contender(row, texts[row], pool.speakers[row], None if math.isnan(moments[row]) else moments[row], scores[row])
        for row in list(texts)[:COMPARED_IN_TIME]
    ]
    changes = favour_current(contenders, set(run.query.term_weights), run.query.window)
    adjust(run, "currency", changes)


def _boost_same_turn(run: Recall, rows: list[int]) -> None:
    short = [row for row in rows if run.pool.turn_claims[row] <= SHORT_TURN]
    adjust(run, "same_turn", boost_same_turn(short, run.signals.turns, total_scores(run).tolist()))


def _spread_out(run: Recall, rows: list[int], *, keep: bool = False) -> list[int]:
    adjust(run, "spread", spread(rows, run.signals.turns, total_scores(run).tolist()))
    ordered = _by_score(run, rows)
    if not keep:
        del run.parts["spread"]
    return ordered


def _clears_floors(run: Recall, row: int) -> bool:
    floors = run.request.floors
    if floors.reranker and run.logits and (run.reranker_score(row) or 0) < floors.reranker:
        return False
    return run.final[row] >= (floors.final or 0)


def _texts(run: Recall, rows: list[int]) -> dict[int, str]:
    ids = run.pool.ids
    texts = texts_of(ids[row] for row in rows)
    return {row: texts[ids[row]] for row in rows if ids[row] in texts}


def _by_score(run: Recall, rows: list[int]) -> list[int]:
    """Sort by score. Of equals, the one said later comes first."""
    order = np.lexsort(np.stack([np.array(rows), np.nan_to_num(run.pool.said[rows]), total_scores(run)[rows]]))
    return [rows[index] for index in order[::-1].tolist()]
