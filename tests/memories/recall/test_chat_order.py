"""What holds of the chances of a chat's turns, whatever the weights."""

from dataclasses import replace

import numpy as np
import pytest

from memories.recall.changes import asks_for_a_state
from memories.recall.chat_order import WEIGHED_AGAIN, Leaders, chances


def leaders(seed):
    random = np.random.default_rng(seed)
    count = random.integers(2, 25)
    episode = random.integers(0, 4, count) * 1.0
    return Leaders(
        ids=list(range(count)),
        words=["word 7"[: random.integers(1, 7)] for _ in range(count)],
        score=random.normal(0, 9, count),
        logit=random.uniform(-11, 11, count),
        chat_logit=random.uniform(-11, 11, count) if seed % 2 else None,
        signals={name: random.random(count) for name in (*WEIGHED_AGAIN, "keywords_around", "whole_name")},
        relevance=random.uniform(-1, 1, count),
        tells_of_a_change=random.normal(0, 5, count),
        nearness=random.random((count, count)),
        said=np.where(random.random(count) < 0.1, np.nan, episode),
        episode=episode,
        position=random.integers(0, 6, count) * 1.0,
        by_agent=random.random(count) < 0.4,
        question_share=random.random(count),
        succeeds=random.random((count, count)) < 0.05,
        asks_of_now=True,
        asks_for_a_state=True,
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_chances_add_up_and_only_ever_move_to_what_was_said_later(seed):
    turns = leaders(seed)
    now, whenever = chances(turns), chances(replace(turns, asks_of_now=False))
    assert (now.sum(), whenever.sum()) == pytest.approx((1, 1))
    first, last = ~turns.may_change.any(axis=1), ~turns.may_change.any(axis=0)
    assert (now[first] <= whenever[first] + 1e-12).all()
    assert (now[last] >= whenever[last] - 1e-12).all()
    assert not np.allclose(now, whenever, rtol=1e-9) or not turns.may_change.any()


def test_a_state_is_told_from_a_task_and_from_what_happened():
    assert all(map(asks_for_a_state, ["Where do I live?", "whats my rent these days", "current employer"]))
    others = ["Why is it pinned?", "What fixed the build?", "Where did we meet?", "add a retry to the upload job"]
    assert not any(map(asks_for_a_state, others))
