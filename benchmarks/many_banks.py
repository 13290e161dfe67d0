"""Recall in one bank among thousands, beside the same bank alone on another server, question by question.

    python -m benchmarks.many_banks LOCOMO [--banks 1000] [--small-banks 4000]

Each of `--banks` holds 1,000 memories, and each small one ten. The default needs about 6 GB of disk.
"""

import argparse
import json
import statistics
import time
from pathlib import Path

import httpx

from benchmarks.cloning import clone
from benchmarks.corpora import read_corpora
from benchmarks.serving import new_server
from tests.harness import BankApi

SIZE, SMALL_SIZE = 1000, 10


def retained(http: httpx.Client, bank_id: str, items: list[dict[str, object]]) -> BankApi:
    bank = BankApi(http, bank_id)
    http.put(bank.path, json={}).raise_for_status()
    bank.configure(enable_observations=False)
    for at in range(0, len(items), 50):
        bank.retain(*items[at : at + 50])
    return bank


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--banks", type=int, default=1000)
    parser.add_argument("--small-banks", type=int, default=4000)
    options = parser.parse_args()
    corpora = read_corpora(options.locomo)
    items = [item for each in corpora for batch in each.batches("turns") for item in batch][:SIZE]
    with new_server() as (_, lone_http), new_server() as (crowded, http):
        alone = retained(lone_http, "original", items)
        retained(http, "original", items)
        retained(http, "small", items[:SMALL_SIZE])
        with crowded.connect() as database:
            clone(database, "small", "small-", options.small_banks - 1)
            clone(database, "original", "copy-", options.banks - 1)
            database.execute("VACUUM ANALYZE")
            database.execute("CHECKPOINT")
            banks, memories, size = database.execute(
                "SELECT (SELECT count(*) FROM banks_bank), count(*), pg_database_size(current_database()) "
                "FROM memories_memory"
            ).fetchone()
        print(json.dumps({"banks": banks, "memories": memories, "bytes_a_memory": size // memories}), flush=True)

        asked = [(each.text, corpus.asked_at) for corpus in corpora[:2] for each in corpus.questions[::4]]
        for first, budget in enumerate(("low", "mid")):
            times: dict[str, list[float]] = {"alone": [], "one_among_many": [], "another_each_time": []}
            for number, (question, asked_at) in enumerate(asked):
                another = BankApi(http, f"copy-{1 + (2 * number + first) % (options.banks - 1)}")
                for name, bank in zip(
                    times, (alone, BankApi(http, f"copy-{options.banks // 2}"), another), strict=True
                ):
                    started = time.perf_counter()
                    results = bank.recall(question, budget=budget, query_timestamp=asked_at)["results"]
                    times[name].append((time.perf_counter() - started) * 1000)
                    if not results:
                        raise SystemExit(f"{bank.id} recalled nothing.")
            medians = {name: round(statistics.median(each), 1) for name, each in times.items()}
            ratios = {name: round(median / medians["alone"], 2) for name, median in medians.items()}
            print(json.dumps({"budget": budget, "questions": len(asked), "ms": medians, "ratios": ratios}), flush=True)


if __name__ == "__main__":
    main()
