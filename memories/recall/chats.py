"""Gathers what `chat_order` needs to know of a recall's leading results, and applies its order."""

import numpy as np

from banks.languages import ENGLISH
from documents.splitting.statement import without_quotation
from documents.transcripts.turns import AGENT_NAMES, ROLE_NAMES
from memories.language.changes import Subjects
from memories.language.chat_reranker import chat_logits
from memories.language.relevance import Relevance
from memories.models import Memory
from memories.recall.changes import asks_for_a_state, time_asked_about
from memories.recall.chat_order import UNREAD_LOGIT, Leaders, chances
from memories.recall.state import Recall, adjust, total_scores
from memories.store.search.vectors import vectors_of

LEADING, LEADING_AMID_ESSAYS = 24, 10  # results
SHORT_TURN, ESSAY = 6, 10  # claims
MANY = 0.15  # as a share of the candidates
COLUMNS = ("text", "speaker", "mentioned_at", "episode", "position", "question_share")


def order_chats(run: Recall) -> bool:
    """Reorder the leading turns of chats among themselves. Each takes the place and the score of another."""
    if not (gathered := leaders_of(run)):
        return False
    rows, leaders = gathered
    run.chat_chances = dict(zip(rows, chances(leaders).tolist(), strict=True))
    moved = dict(zip(rows, sorted(rows, key=lambda row: -run.chat_chances[row]), strict=True))
    scores = total_scores(run)
    run.ranked = [moved.get(row, row) for row in run.ranked]
    adjust(run, "chat", {row: scores[place] - scores[row] for place, row in moved.items()})
    return True


def leaders_of(run: Recall) -> tuple[list[int], Leaders] | None:
    pool, model, question = run.pool, run.scope.embedder, run.found.question_vector
    # The weights were fitted to short turns. Amid essays they would bring in worse results than they push out.
    amid_essays = np.mean(pool.turn_claims > ESSAY) > MANY if pool.ids else False
    leading = run.ranked[: LEADING_AMID_ESSAYS if amid_essays else LEADING]
    rows = [row for row in leading if pool.speakers[row].lower() in ROLE_NAMES and pool.turn_claims[row] <= SHORT_TURN]
    relevance = Relevance(model)
    if len(rows) < 2 or question is None or not relevance.is_fitted or run.query.window or run.query.asks_the_agent:
        return None
    ids = [pool.ids[row] for row in rows]
    # A successor's row is a copy of the fact that led to it, so the pool cannot say where it stands.
    memories, vectors = Memory.objects.only(*COLUMNS).in_bulk(ids), vectors_of(model, ids)
    if len(rows := [row for row in rows if pool.ids[row] in memories.keys() & vectors.keys()]) < 2:
        return None
    facts = [memories[pool.ids[row]] for row in rows]
    texts, stacked = [without_quotation(each.text) for each in facts], np.stack([vectors[each.pk] for each in facts])
    changes = [run.changes.get(row) for row in rows]
    successors = [{each.pk for each in change.successors} if change else set() for change in changes]
    if run.logits and run.scope.language == ENGLISH:  # reranking is on, and the budget allows it
        with run.timer.stage("reranking"):
            logits = chat_logits(run.query.question, [each.text for each in facts])
        run.chat_logits = dict(zip(rows, logits, strict=False))
    return rows, Leaders(
        ids=[each.pk for each in facts],
        words=[text.removeprefix(f"{each.speaker}: ") for text, each in zip(texts, facts, strict=True)],
        score=total_scores(run)[rows],
        logit=np.array([run.logits.get(row, UNREAD_LOGIT) for row in rows]),
        chat_logit=np.array([*run.chat_logits.values()]) if run.chat_logits else None,
        signals={name: np.append(values, np.zeros(len(pool.ids)))[rows] for name, values in run.signals.values.items()},
        relevance=relevance.to_question(question, stacked),
        tells_of_a_change=relevance.tells_of_a_change(texts, stacked),
        nearness=Subjects(model).nearness(stacked, stacked),
        said=np.array([each.mentioned_at and each.mentioned_at.timestamp() for each in facts], dtype=np.float64),
        episode=np.array([each.episode for each in facts], dtype=np.float64),
        position=np.array([each.position for each in facts], dtype=np.float64),
        by_agent=np.array([each.speaker.lower() in AGENT_NAMES for each in facts]),
        question_share=np.array([each.question_share for each in facts]),
        succeeds=np.array([[fact.pk in each for each in successors] for fact in facts]),
        asks_of_now=time_asked_about(run.query) == "now",
        asks_for_a_state=asks_for_a_state(run.query.question),
    )
