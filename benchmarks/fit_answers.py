"""Fits memories/reflect/reading/weights.json to LoCoMo's questions and those of the model-written chats.

    python -m benchmarks.fit_answers LOCOMO [--url URL] [--every N]

With --url, set HINDSIGHT_DATA_DIR to that server's, and the banks of an earlier run are used again.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import django
import httpx
import numpy as np

from benchmarks.chats import holds, is_right, load_chat, overlap, read_chats, words_that_count
from benchmarks.corpora import read_corpora
from benchmarks.fitting import Choice, fit_choices, fit_logistic
from benchmarks.serving import access_to, bank_for, is_loaded, load, product
from tests.harness import BankApi

if TYPE_CHECKING:
    from memories.reflect.reading.readings import Reading, Readings

SHRINKAGE = 2
OLD_FACT_MERITS = 0.7  # of what the current one does: the passage model finds either, and the next says which holds
# What it costs to answer a question that has no answer, where to decline one that has costs 1.
WRONG_PERSON_COUNTS, NEVER_SAID_COUNTS = 2.2, 2.2
Weights = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Example:
    readings: "Readings"
    is_answerable: bool
    answer: str | None
    phrases: Sequence[str] = field(default_factory=list)  # of a chat's statements that answer
    stale: Sequence[str] = field(default_factory=list)
    is_chat: bool = False

    @property
    def counts(self) -> float:
        if self.is_answerable or not self.readings.question.asks:
            return 1
        return NEVER_SAID_COUNTS if self.is_chat else WRONG_PERSON_COUNTS

    def merit(self, reading: "Reading", phrases: Sequence[str] | None = None) -> float:
        from memories.reflect.question import Form
        from memories.reflect.reading.times import time_of
        from memories.reflect.reading.voices import AGENT

        time = time_of(reading) if self.readings.question.form == Form.WHEN else None
        agreement = overlap(time.words if time else reading.words, self.answer or "")
        if not self.is_chat:
            return agreement**2 * (agreement > 0.25)
        passage = reading.passage
        text = " ".join(words_that_count(part.memory.text, passage.speaker == AGENT) for part in passage.own)
        return holds(text, phrases or self.phrases) * (1 + agreement)


def fit(examples: Sequence[Example]) -> Weights:
    """Fit the four models in turn. Each is put to use at once, since the next reads its results."""
    from memories.reflect.reading import signals
    from memories.reflect.reading.models import READER
    from memories.reflect.reading.ranking import WEIGHTS, rank, updated
    from memories.reflect.reading.replies import reply_to
    from memories.reflect.reading.updates import of_an_update, read_later

    examples = [each for each in examples if each.readings.each]
    names = signals.of_a_passage(examples[0].readings, examples[0].readings.each[0])
    weights = fit_choices([_choice(each) for each in examples if each.is_answerable], SHRINKAGE)
    WEIGHTS["passage"] = dict(zip(names, weights.round(2).tolist(), strict=True))

    ranked = [(each, rank(each.readings)) for each in examples]
    WEIGHTS["question"] = _logistic(
        [signals.of_the_question(each.readings, ranking.order[0]) for each, ranking in ranked],
        [each.is_answerable for each in examples],
        [each.counts for each in examples],
    )

    reader, choices = READER.get(600), []
    later = [read_later(reader, each.readings, ranking.match) for each, ranking in ranked]
    for (each, ranking), turns in zip(ranked, later, strict=True):
        if each.is_answerable and turns:
            tables = [of_an_update(each.readings, ranking.match, it) for it in turns]
            names, rows = tables[0], [list(it.values()) for it in tables]
            merit = np.array([each.merit(it) > 0 for it in (ranking.match, *turns)]) * 1.0
            choices.append(Choice(np.array([[0] * len(names), *rows]), merit))  # the first is for no update
    WEIGHTS["update"] = dict(zip(names, fit_choices(choices, SHRINKAGE).round(2).tolist(), strict=True))

    rows, labels = [], []
    for (each, matched), turns in zip(ranked, later, strict=True):
        if matched.support >= 0 and (each.answer or not each.is_answerable):
            reply = reply_to(ranking := updated(matched, turns))
            rows.append(ranking.answer_signals(reply))
            labels.append(bool(each.answer) and is_right(reply.bare, each.answer or "", each.phrases))
    WEIGHTS["answer"] = _logistic(rows, labels, [1] * len(rows))
    return WEIGHTS


def _choice(example: Example) -> Choice:
    from memories.reflect.reading.signals import of_a_passage

    readings = example.readings
    signals = np.array([list(of_a_passage(readings, each).values()) for each in readings.each])
    merit = np.array([example.merit(each) for each in readings.each])
    if example.stale:
        merit = np.maximum(merit, [OLD_FACT_MERITS * example.merit(each, example.stale) for each in readings.each])
    return Choice(signals, merit, min(merit.max(), 1) ** 0.5)


def _logistic(rows: Sequence[dict[str, float]], labels: Sequence[bool], counts: Sequence[float]) -> dict[str, float]:
    table = np.array([list(row.values()) for row in rows])
    weights = fit_logistic(table, np.array(labels) * 1.0, np.array(counts), SHRINKAGE)
    return dict(zip(rows[0], weights.round(2).tolist(), strict=True))


def _examples(http: httpx.Client, locomo: Path, every: int) -> Iterator[Example]:
    from memories.reflect.question import parse

    for corpus in read_corpora(locomo):
        if not is_loaded(bank := bank_for(http, corpus, "turns")):
            load(bank, corpus, "turns")
        read = _reader(bank.id, corpus.asked_at)
        for question, answer in corpus.answers[::every]:
            if readings := read(question):
                yield Example(readings, answer is not None, answer)
    chats = read_chats("chats")
    for chat, another in zip(chats, [*chats[1:], chats[0]], strict=True):
        if not is_loaded(BankApi(http, chat.bank_id)):
            load_chat(http, chat)
        read = _reader(chat.bank_id, chat.asked_at)
        for each in chat.questions:
            if readings := read(each["q"]):
                yield Example(readings, each["answerable"], each["answer"], each["expect"], each.get("stale", []), True)
        # Nearly all the tasks written for a chat have a memory that bears on them. Another chat's have none.
        for each in another.questions:
            if not parse(each["q"]).asks and (readings := read(each["q"])):
                yield Example(readings, False, None, is_chat=True)


def _reader(bank_id: str, asked_at: str) -> Callable[[str], "Readings | None"]:
    from memories.reflect.inquiry import Inquiry
    from memories.reflect.reading.short_answer import consult
    from memories.requests.reflect import ReflectRequest
    from memories.store.llm_usage import RequestMeter

    access = access_to(bank_id)

    def read(question: str) -> "Readings | None":
        request = ReflectRequest(query=question, query_timestamp=asked_at)
        ranking = consult(Inquiry(access, request, RequestMeter(access.bank)), question)
        return ranking.readings if ranking else None

    return read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--url")
    parser.add_argument("--every", type=int, default=2, help="use every Nth question of LoCoMo")
    options = parser.parse_args()
    with product(options.url) as http:
        django.setup()
        from memories.reflect.reading.ranking import WEIGHTS_FILE

        WEIGHTS_FILE.write_text(json.dumps(fit(list(_examples(http, options.locomo, options.every))), indent=1) + "\n")


if __name__ == "__main__":
    main()
