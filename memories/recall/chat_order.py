"""Orders the leading results from a chat with an agent. Pure functions, whose weights `benchmarks/fit_chats.py` fits.

People tell an agent of a change in few words, seldom those of the question, and often over several turns. So the old
fact matches best. Each result gets a chance of being the match, and then hands part of it on to later results that may
have changed it. A clear match that nothing later bears on stays first.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from documents.splitting.tools import is_call
from memories.language.inference.bert import Floats
from memories.recall.pool import Column, Flags

WEIGHTS_FILE = Path(__file__).with_suffix(".json")
WEIGHTS: dict[str, dict[str, dict[str, float]]] = json.loads(WEIGHTS_FILE.read_text())
UNREAD_LOGIT = -11.0
# These signals of recall's count for other amounts in a chat.
WEIGHED_AGAIN = """
    holds_a_name quotes long_turn answers_when answers_a_match beside_better best_in_episode opens_episode
""".split()  # noqa: SIM905
# Not fitted: too few of the questions give a number or a name in code, and a fit would learn to distrust the score.
WHOLE_NAME, KEPT_OF_THE_SCORE = 2, 0.1


@dataclass(frozen=True)
class Leaders:
    """The leading results, a row for each. A table has a row and a column for each."""

    ids: list[int]
    words: list[str]
    score: Column
    logit: Column
    chat_logit: Column | None  # the chat reranker's, where it has read them
    signals: dict[str, Column]  # recall's own
    relevance: Floats  # to the question
    tells_of_a_change: Floats
    nearness: Floats  # table
    said: Column
    episode: Column
    position: Column
    by_agent: Flags
    question_share: Column
    succeeds: Flags  # table: the row's fact replaced the column's, or may have
    asks_of_now: bool
    asks_for_a_state: bool

    @property
    def kind(self) -> str:
        """Name the set of weights that suits them."""
        return "unread" if self.chat_logit is None else "read"

    @property
    def reading(self) -> Column:
        """Return the best reranker's score that there is, from about 0 for an unrelated text."""
        return (self.logit - UNREAD_LOGIT) / 4 if self.chat_logit is None else self.chat_logit / 2 + 3

    @cached_property
    def apart(self) -> Column:
        """Return the table of how many turns after the column's the row's was said. NaN, if in another sitting."""
        return np.where(self.episode[:, None] == self.episode, self.position[:, None] - self.position, np.nan)

    @cached_property
    def exchange(self) -> Flags:
        """Return the table of whether the column is in the row's turn, or one of the two before."""
        return np.asarray((self.apart >= 0) & (self.apart <= 2) | np.eye(len(self.ids), dtype=bool))

    @property
    def may_change(self) -> Flags:
        """Return the table of whether the row was said after the column, if the question is about now."""
        apart = self.apart
        return np.asarray(np.where(np.isnan(apart), self.said[:, None] > self.said, apart > 0) & self.asks_of_now)


def of_a_match(leaders: Leaders) -> dict[str, Column]:
    """Return what speaks for each row as having answered the question when it was said."""
    apart, relevance = leaders.apart, 4 * leaders.relevance.astype(np.float64)
    return {
        "reading": leaders.reading,
        "reading_in_exchange": _best(leaders.exchange, leaders.reading),
        "relevance": relevance,
        "relevance_in_turn": _best(apart == 0, relevance),
        "relevance_before": _best((apart > 0) & (apart <= 2), relevance),
        **{name: leaders.signals[name] for name in WEIGHED_AGAIN},
        "by_agent": leaders.by_agent * 1.0,
        "is_call": np.array([is_call(each) for each in leaders.words]) * 1.0,
        "asks": leaders.question_share,
        "length": np.log([len(each) + 10 for each in leaders.words]),
    }


def of_a_change(leaders: Leaders, own: dict[str, Column]) -> dict[str, Column]:
    """Return tables of what speaks for the row's having changed the column. `own` is `of_a_match`'s result."""
    apart, exchange, outdated = leaders.apart, leaders.exchange, leaders.succeeds.max(axis=0).astype(np.float64)
    change = (1 + np.tanh(leaders.tells_of_a_change.astype(np.float64) / 2)) / 2
    has_number = np.array([any(map(str.isdigit, each)) for each in leaders.words]) * 1.0
    of_the_later = {name: own[name] for name in ("reading", "relevance", "by_agent", "is_call", "holds_a_name")} | {
        "change": change,
        "change_in_exchange": _best(exchange, change),
        "relevance_in_exchange": _best(exchange, own["relevance"]),
        "keywords_around": leaders.signals["keywords_around"],
    }
    of_the_earlier = {name: own[name] for name in ("reading", "relevance", "by_agent")} | {
        "change": change,
        "outdated": outdated,
        "beside_outdated": _best(abs(apart) <= 1, outdated),
    }
    tables = {
        "even": np.full(apart.shape, 5.0),
        "of_a_state": np.full(apart.shape, float(leaders.asks_for_a_state)),
        "succeeds_in_exchange": ((apart >= -1) & (apart <= 2)) @ leaders.succeeds * 1.0,
        "exchange_near": 3 * np.where(exchange[:, :, None], leaders.nearness, 0).max(axis=1),
        "numbers": np.outer(has_number, has_number),
        "same_sitting": ~np.isnan(apart) * 1.0,
    }
    tables |= {f"later_{name}": values[:, None] for name, values in of_the_later.items()}
    tables |= {f"earlier_{name}": values for name, values in of_the_earlier.items()}
    return {name: np.broadcast_to(values, apart.shape) for name, values in tables.items()}


def head_start(leaders: Leaders) -> Column:
    behind = np.maximum(leaders.score - leaders.score.max(), -12)
    return np.asarray(KEPT_OF_THE_SCORE * behind + WHOLE_NAME * leaders.signals["whole_name"])


def chances(leaders: Leaders) -> Column:
    """Return the chance that each row is the answer, if one is."""
    weights, own = WEIGHTS[leaders.kind], of_a_match(leaders)
    scores = head_start(leaders) + _total(weights["match"], own)
    matches = np.exp(scores - scores.max())
    odds = np.exp(_total(weights["change"], of_a_change(leaders, own))) * leaders.may_change  # against no change
    kept = matches / matches.sum() / (1 + odds.sum(axis=0))
    return np.asarray(kept + odds @ kept)


def _total(weights: dict[str, float], signals: dict[str, Column]) -> Column:
    return np.asarray(sum(weight * signals[name] for name, weight in weights.items()))


def _best(among: Flags, values: Column) -> Column:
    return np.asarray(np.where(among, values, 0).max(axis=1))
