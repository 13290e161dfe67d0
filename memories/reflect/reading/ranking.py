"""Adds the signals up. `benchmarks/fit_answers.py` fits the weights, which are those of four logistic models."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from memories.recall.signals import sigmoid
from memories.reflect import confidence
from memories.reflect.reading import signals
from memories.reflect.reading.readings import Reading, Readings, Reply
from memories.reflect.reading.updates import of_an_update

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text())
CLEAR_LEAD = 3
NEVER, SELDOM = 1e-9, 0.05
UPDATED, MAY_BE_UPDATED = 0.45, 0.15  # chances. An outdated answer misleads more than a needless doubt does


@dataclass(frozen=True)
class Update:
    """A later turn that may answer in place of the one that matches best."""

    earlier: Reading
    later: Reading
    chance: float

    @property
    def holds(self) -> bool:
        return self.chance >= UPDATED


@dataclass(frozen=True)
class Ranking:
    readings: Readings
    order: list[Reading]  # the best first
    shares: list[float]  # the chance that each is the answer, if one is
    update: Update | None = None

    @property
    def match(self) -> Reading:
        """Return the passage that answers most plainly, now or when it was said."""
        return self.update.earlier if self.update else self.order[0]

    def is_outdated(self, reading: Reading) -> bool:
        return bool(self.update and self.update.holds and self.update.later.passage.follows(reading.passage))

    def share_of(self, reading: Reading) -> float:
        return self.shares[self.order.index(reading)]

    @cached_property
    def support(self) -> float:
        """Score the evidence. Above 0, it is worth giving as an answer."""
        best, found = self.match, self.readings.found
        if self.readings.is_of_another(best):
            return -math.inf
        support = _total("question", signals.of_the_question(self.readings, best))
        if self.readings.question.form in signals.UNSPANNED and {*found.unknown_names} - self.readings.own_names:
            support += confidence.UNKNOWN_NAME  # the fit saw too few of these that had no answer
        if best.part.memory.speaker:
            return support
        # The weights were fitted to dialogue. In other text the match of words and meaning has its say too.
        if best.passage.match.is_on_subject and not self.readings.is_a_note_on_another(best):
            return max(support, confidence.ON_SUBJECT) if best.span.lead > -CLEAR_LEAD else support
        by_match = confidence.support(found, found.facts[: len(self.order)])
        return support if best.span.lead > CLEAR_LEAD or by_match >= 0 else min(support, by_match)

    def answer_signals(self, reply: Reply) -> signals.Signals:
        best = reply.basis[0] if reply.basis[0] in self.order else self.order[0]  # it may be of another search
        share = min(sum(self.share_of(each) for each in self.order if each in reply.evidence or each is best), 1)
        return signals.of_an_answer(self.readings, best, share, self.support, is_span=reply.words is not None)

    def confidence(self, reply: Reply) -> float:
        return sigmoid(_total("answer", self.answer_signals(reply)))


def rank(readings: Readings) -> Ranking:
    odds = [math.exp(_total("passage", signals.of_a_passage(readings, each))) for each in readings.each]
    odds = [each * (NEVER if readings.is_of_another(it) else 1) for each, it in zip(odds, readings.each, strict=True)]
    odds = [
        each * (SELDOM if readings.is_a_note_on_another(it) else 1)
        for each, it in zip(odds, readings.each, strict=True)
    ]
    # Among those that the reader cannot read, recall's order stands. It puts a change before the old fact.
    unread = [at for at, each in enumerate(readings.each) if each.marks is None]
    for at, each in zip(unread, sorted((odds[at] for at in unread), reverse=True), strict=True):
        odds[at] = each
    order = sorted(range(len(odds)), key=lambda at: -odds[at])
    return Ranking(readings, [readings.each[at] for at in order], [odds[at] / sum(odds) for at in order])


def updated(ranking: Ranking, later: Sequence[Reading]) -> Ranking:
    """Hand part of the best passage's chance on to the likeliest of the later turns."""
    match = ranking.order[0]
    odds = {each: math.exp(_total("update", of_an_update(ranking.readings, match, each))) for each in later}
    if not odds:
        return ranking
    best = max(odds, key=lambda each: odds[each])
    update = Update(match, best, odds[best] / (1 + odds[best]))
    if update.chance < (MAY_BE_UPDATED if best.marks else UPDATED):
        return ranking
    others = [each for each in ranking.order[1:] if each.passage is not best.passage]
    both = 1 - sum(map(ranking.share_of, others))
    shares = {match: both * (1 - update.chance), best: both * update.chance}
    order = [*((best, match) if update.holds else (match, best)), *others]
    return replace(ranking, order=order, shares=[shares.get(it) or ranking.share_of(it) for it in order], update=update)


def _total(model: str, values: signals.Signals) -> float:
    return sum(weight * values[name] for name, weight in WEIGHTS[model].items())
