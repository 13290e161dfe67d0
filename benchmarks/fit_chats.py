"""Fits memories/recall/chat_order.json to the model-written chats. `benchmarks/chats.py` measures the result.

It needs the `torch` extra. With --url, set HINDSIGHT_DATA_DIR to that server's, and the banks of an earlier run are
used again.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import django
import httpx
import numpy as np
import torch
from torch.nn.functional import pad

from benchmarks.chats import holds, load_chat, read_chats, words_that_count
from benchmarks.serving import access_to, is_loaded, product
from tests.harness import BankApi

if TYPE_CHECKING:
    from memories.recall.chat_order import Leaders

SHRINKAGE = 4
OLD_FACT_COUNTS = 6  # times as much as any other result that comes before the right one
MATCH_COUNTS = 0.3  # keeps the first step to finding either answer, and leaves it to the second which holds
TINY = 1e-6


class Example(NamedTuple):
    leaders: "Leaders"
    right: np.ndarray
    stale: np.ndarray


def examples_of(http: httpx.Client) -> Iterator[Example]:
    from memories.recall import related
    from memories.recall.chats import leaders_of
    from memories.recall.pipeline import recall
    from memories.requests.recall import RecallRequest
    from memories.store.search.scope import texts_of

    related.order_chats = lambda run: False  # the fit starts from the order without it
    for chat in read_chats("chats"):
        if not is_loaded(BankApi(http, chat.bank_id)):
            load_chat(http, chat)
        for question in filter(lambda each: each["answerable"], chat.questions):
            request = RecallRequest(query=question["q"], query_timestamp=chat.asked_at)
            if gathered := leaders_of(recall(access_to(chat.bank_id), request)):
                stored = texts_of(ids := gathered[1].ids)
                texts = list(map(words_that_count, (stored[pk] for pk in ids), gathered[1].by_agent))
                right, stale = (np.array([holds(it, question[key]) for it in texts]) for key in ("expect", "stale"))
                if right.any():
                    yield Example(gathered[1], right, stale & ~right)


def fit(examples: Sequence[Example]) -> dict[str, dict[str, float]]:
    """Maximise the chance that `chat_order.chances` gives to the right results."""
    from memories.recall.chat_order import head_start, of_a_change, of_a_match
    from memories.recall.chats import LEADING

    def stacked(arrays: Sequence[np.ndarray], axes: int = 1) -> torch.Tensor:
        tensors = (torch.tensor(np.asarray(each, dtype=np.float32)) for each in arrays)
        return torch.stack([pad(each, (0, LEADING - each.shape[-1]) * axes) for each in tensors])

    leaders, right, stale = zip(*examples, strict=True)
    own = [of_a_match(each) for each in leaders]
    named = {"match": own, "change": list(map(of_a_change, leaders, own))}
    matches, changes = (stacked([[*it.values()] for it in each], axes) for axes, each in enumerate(named.values(), 1))
    right, stale, may_change = stacked(right), stacked(stale), stacked([each.may_change for each in leaders], 2)
    start = stacked([head_start(each) + 100 for each in leaders])  # which leaves the padding no chance
    weights = [torch.zeros(each.shape[1], requires_grad=True) for each in (matches, changes)]
    optimiser = torch.optim.LBFGS(weights, max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        matched = (start + weights[0] @ matches).softmax(1)
        odds = (weights[1] @ changes.flatten(2)).view_as(may_change).clamp(max=20).exp() * may_change
        kept = matched / (1 + odds.sum(1))
        final = kept + (odds @ kept[..., None])[..., 0]
        of_right, of_stale = (final * right).sum(1) + TINY, (final * stale).sum(1)
        fits = of_right.log() + OLD_FACT_COUNTS * (of_right / (of_right + of_stale)).log()
        fits += MATCH_COUNTS * ((matched * (right + stale)).sum(1) + TINY).log()
        optimiser.zero_grad()
        (total := SHRINKAGE / 2 * sum(each @ each for each in weights) - fits.sum()).backward()
        return total

    optimiser.step(loss)
    return {
        step: {name: round(weight, 2) for name, weight in zip(signals[0], fitted.tolist(), strict=True)}
        for (step, signals), fitted in zip(named.items(), weights, strict=True)
    }


def write_weights(examples: Sequence[Example]) -> None:
    from memories.recall.chat_order import UNREAD_LOGIT, WEIGHTS_FILE

    # Without the chat reranker, the other has read them or, at the budget `low`, none has.
    unread = [
        each._replace(leaders=replace(each.leaders, chat_logit=None, logit=logit))
        for each in examples
        for logit in (each.leaders.logit, np.full_like(each.leaders.logit, UNREAD_LOGIT))
    ]
    WEIGHTS_FILE.write_text(json.dumps({"read": fit(examples), "unread": fit(unread)}, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url")
    with product(parser.parse_args().url) as http:
        django.setup()
        write_weights(list(examples_of(http)))


if __name__ == "__main__":
    main()
