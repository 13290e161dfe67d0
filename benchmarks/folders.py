"""Ingests this project's own docs and asks questions of them, then measures how the cost of files grows.

    python -m benchmarks.folders [docs] [growth]

The questions are model-written, and were fixed before any was tried.
Cost is the CPU time of the worker and its readers.
"""

import json
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.chats import holds
from benchmarks.large_pdf import report_pdf
from benchmarks.processes import megabytes, processor_seconds
from benchmarks.serving import new_server
from tests.documents.readers import files
from tests.harness import BankApi, ok

HERE = Path(__file__).parent
WORDS = "pier timber ferry crane berth survey anchor harbour winter diesel rope buoy".split()  # noqa: SIM905


def ingest(server, http, bank_id, folder):
    """Return the command's last line, its seconds, and its own seconds of CPU."""
    key = http.headers["Authorization"].removeprefix("Bearer ")
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    result = server.command("ingest", bank_id, str(folder), HINDSIGHT_URL=server.url, HINDSIGHT_API_KEY=key)
    assert not result.returncode, result.stdout + result.stderr
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    return result.stdout.splitlines()[-1], time.perf_counter() - started, used


def new_bank(http, bank_id):
    """Without consolidation, which would go on into the next measurement."""
    bank = BankApi(http, bank_id)
    ok(http.put(bank.path, json={}))
    bank.configure(enable_auto_consolidation=False)
    return bank


def docs(server, http):
    bank, listings = BankApi(http, "docs"), []
    ok(http.put(bank.path, json={}))
    for run in ("First", "Second"):
        before = processor_seconds(server.worker_pid())
        outcome, seconds, own = ingest(server, http, "docs", HERE.parent / "docs")
        worker = processor_seconds(server.worker_pid()) - before
        print(f"{run} run: {outcome} {seconds:.1f} s; CPU {own:.1f} s in the command, {worker:.1f} s in the worker")
        bank.consolidate()
        listings.append(ok(bank.get("/documents"))["items"])
    print(f"The second run changed {'nothing' if listings[0] == listings[1] else 'SOMETHING'}")
    questions, right = json.loads((HERE / "data" / "docs_questions.json").read_text()), 0
    for question, wanted in questions:
        found = bank.recalled(question)
        rank = next((rank for rank, text in enumerate(found, start=1) if wanted in text), None)
        right += rank == 1
        print(f"  {rank or '-':>2} {question}" + ("" if rank == 1 else f"\n       first: {found[0][:200]}"))
    print(f"The right passage came first for {right} of {len(questions)}", flush=True)
    held_out = json.loads((HERE / "data" / "held-out-docs-questions.json").read_text())
    for first in (1, 3):
        right = sum(holds(" ".join(bank.recalled(question)[:first]), phrases) for question, phrases in held_out)
        print(f"Held out: it came within the first {first} for {right} of {len(held_out)}")
    changed = sum(each["status"] != "current" for each in bank.memories(type="world"))
    print(f"{changed} memories are marked as changed", flush=True)


def sentence(generator):
    return f"The {' '.join(generator.sample(WORDS, 4))} cost {generator.randrange(10_000)} euros."


def contents(unit, count):
    generator = random.Random(count)
    if unit == "pages":
        return {"report.pdf": report_pdf(count, 20)}
    if unit == "rows":
        rows = ([f"B{number}", sentence(generator), generator.random()] for number in range(count))
        return {"fleet.xlsx": files.xlsx(Fleet=[["Boat", "Note", "Fee"], *rows])}
    return {f"{number}.md": "\n\n".join(sentence(generator) for _ in range(10)).encode() for number in range(count)}


def cost(server, http, bank_id, folder_contents):
    worker, peak = server.worker_pid(), 0.0
    new_bank(http, bank_id)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
        for name, data in folder_contents.items():
            Path(folder, name).write_bytes(data)
        before, run = processor_seconds(worker), thread.submit(ingest, server, http, bank_id, folder)
        while not wait([run], 0.3).done:
            peak = max(peak, megabytes(worker, "Rss"))
        run.result()
    return processor_seconds(worker) - before, peak


def growth(server, http):
    cost(server, http, "warm", contents("files", 1))
    for unit, count in (("pages", 5), ("rows", 100), ("files", 3)):
        (few, _), (many, peak) = (cost(server, http, f"{unit}-{n}", contents(unit, n)) for n in (count, 10 * count))
        print(
            f"{count} and {10 * count} {unit}: {few:.1f} and {many:.1f} s, {many / few:.1f} times; peak {peak:.0f} MB"
        )
    scan = files.saved(files.picture("The ferry leaves at 07:40.\n" * 20, size=(1_400, 1_850)), "PDF")
    print("A scanned page: {:.1f} s; peak {:.0f} MB".format(*cost(server, http, "scan", {"scan.pdf": scan})))


if __name__ == "__main__":
    with new_server() as running:
        for part in sys.argv[1:] or ("docs", "growth"):
            {"docs": docs, "growth": growth}[part](*running)
