"""Measures reflect with no language model on LoCoMo: its citations, its confidence, and when it declines.

    python -m benchmarks.reflect LOCOMO [--every 3]

Each bank holds one conversation. It is asked its own questions, and those of the next conversation with the names
swapped for its own speakers'. It starts a server of its own, unless given --url, with a key in HINDSIGHT_API_KEY.
"""

import argparse
import json
import re
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpora import Corpus, read_corpora
from benchmarks.serving import load, product
from tests.harness import BankApi, ok

MOST_CITATIONS = 8


@dataclass(frozen=True, slots=True)
class Outcome:
    declined: bool
    cites_evidence: bool
    confidence: float
    seconds: float


def speakers(corpus: Corpus) -> list[str]:
    return list(dict.fromkeys(line.text.partition(":")[0] for line in corpus.lines.values()))


def borrowed_questions(corpus: Corpus, other: Corpus) -> list[str]:
    """The other conversation's questions, put as if they were about this one's speakers."""
    swaps = dict(zip(speakers(other), speakers(corpus), strict=True))
    names = re.compile(rf"\b(?:{'|'.join(map(re.escape, swaps))})\b")
    return [names.sub(lambda name: swaps[name[0]], question.text) for question in other.questions]


def ask(bank: BankApi, corpus: Corpus, question: str, evidence: set[str]) -> Outcome:
    """`evidence` holds ids of facts. An observation cites the facts that it was made from."""
    started = time.perf_counter()
    answer = ok(bank.post("/reflect", query=question, query_timestamp=corpus.asked_at, include={"facts": {}}))
    seconds = time.perf_counter() - started
    assert answer["mode"] == "quoted", "This benchmark is for a server with no language model."
    citations = answer["based_on"]["memories"][:MOST_CITATIONS]
    cited = {fact for memory in citations for fact in memory["source_fact_ids"] or [memory["id"]]}
    return Outcome(answer["declined"], bool(cited & evidence), answer["confidence"], seconds)


def auroc(outcomes: Sequence[Outcome]) -> float | None:
    """The chance that a hit has a higher confidence than a miss."""
    hits = [each.confidence for each in outcomes if each.cites_evidence]
    misses = [each.confidence for each in outcomes if not each.cites_evidence]
    pairs = [(hit > miss) + (hit == miss) / 2 for hit in hits for miss in misses]
    return round(statistics.fmean(pairs), 3) if pairs else None


def summary(own: Sequence[Outcome], borrowed: Sequence[Outcome]) -> dict[str, object]:
    return {
        "questions": len(own),
        "cites_evidence": round(statistics.fmean(each.cites_evidence for each in own), 3),
        "auroc": auroc(own),
        "auroc_of_answered": auroc([each for each in own if not each.declined]),
        "own_answered": round(statistics.fmean(not each.declined for each in own), 3),
        "borrowed_declined": round(statistics.fmean(each.declined for each in borrowed), 3),
        "p50_ms": round(statistics.median(each.seconds for each in own) * 1000),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("locomo", type=Path, help="locomo10.json, or a folder with one file a conversation")
    parser.add_argument("--every", type=int, default=1, help="ask every Nth question")
    parser.add_argument("--first", type=int, default=0, help="the question to start from")
    parser.add_argument("--url")
    parser.add_argument("--reuse", action="store_true", help="with --url, keep the banks of the last run")
    options = parser.parse_args()
    corpora, sample = read_corpora(options.locomo), slice(options.first, None, options.every)
    if len(corpora) < 2:
        parser.error("It takes at least two conversations.")
    with product(options.url) as http:
        all_own, all_borrowed = [], []
        for corpus, other in zip(corpora, [*corpora[1:], corpora[0]], strict=True):
            bank = BankApi(http, f"reflect-{corpus.name}")
            if not options.reuse:
                load(bank, corpus, "turns")
                bank.settle()
            lines = {memory["id"]: memory["metadata"]["line"] for memory in bank.memories()}
            own = [
                ask(bank, corpus, question.text, {fact for fact, line in lines.items() if line in question.evidence})
                for question in corpus.questions[sample]
            ]
            borrowed = [ask(bank, corpus, question, set()) for question in borrowed_questions(corpus, other)[sample]]
            print(json.dumps({"conversation": corpus.name} | summary(own, borrowed)), flush=True)
            all_own += own
            all_borrowed += borrowed
        print(json.dumps({"conversation": "all"} | summary(all_own, all_borrowed)))


if __name__ == "__main__":
    main()
