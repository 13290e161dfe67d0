"""Uploads long text PDFs. Measures the time to `completed`, the worker's memory, and how the bank answers meanwhile.

    python -m benchmarks.large_pdf [--pages 100 1000]

It starts a server of its own, unless given --url, with an admin's key in HINDSIGHT_API_KEY. The worker's memory and
processor time are read from /proc. On a busy machine, processor time is the figure to trust.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import textwrap
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import httpx

from tests.harness import BankApi, Server, ok
from tests.readers.files import pdf

LINES_A_PAGE = 46
MOST_SLOWDOWN = 1.2  # ten times the pages may take twelve times as long
MOST_MEGABYTES = 1500

SYLLABLES = ["an", "bel", "cor", "da", "el", "fin", "gar", "hol", "is", "jor", "ka", "lin", "mar", "nor", "os", "ra"]
WORDS = {
    "group": "harbour committee|audit team|night shift|parish council|survey crew|finance office|school board",
    "did": "inspected|replaced|postponed|approved|measured|questioned|insured|repainted|sold|catalogued|tested",
    "kind": "northern|temporary|flooded|oldest|rented|electric|disputed|wooden|spare|newly built|damaged",
    "thing": "pier|pump|archive|ferry|warehouse|footbridge|generator|orchard|kiln|lighthouse|reservoir|tram line",
    "reason": "costs had risen|the winter was mild|two tenants objected|a permit had lapsed|the timber came late"
    "|nobody had kept the drawings|the river had moved|demand was falling",
    "month": "January|March|April|June|July|September|October|December",
}
SENTENCES = [
    "In {month} {year} the {group} of {place} {did} the {kind} {thing}, because {reason}.",
    "{person} reported that the {thing} at {place} had cost {number} euros more than planned.",
    "Although {reason}, the {group} {did} the {kind} {thing} within {small} days.",
    "The {kind} {thing} serves about {number} people, most of whom were never asked for their opinion.",
    "According to {person}, it would be cheaper to keep the {thing} for another {small} years, since {reason}.",
    "A review of {number} records showed that the {group} had {did} the {thing} {small} times.",
]


@dataclass(frozen=True, slots=True)
class Result:
    pages: int
    seconds: float
    memories: int
    megabytes: float | None
    processor_seconds: float | None
    recalls: list[float]
    retains: list[float]


def report_pdf(pages: int, lines_a_page: int) -> bytes:
    """About 12 words a line. New people and places keep appearing, as they do in a long report."""
    chance = random.Random(pages)

    def name() -> str:
        return "".join(chance.choices(SYLLABLES, k=3)).capitalize()

    def page() -> str:
        people, places, lines = [f"{name()} {name()}" for _ in range(2)], [name(), name()], list[str]()
        while len(lines) < lines_a_page:
            paragraph = " ".join(sentence(people, places) for _ in range(chance.randint(3, 6)))
            lines += [*textwrap.wrap(paragraph, 92), ""]
        return "\n".join(lines)

    def sentence(people: list[str], places: list[str]) -> str:
        return chance.choice(SENTENCES).format(
            **{slot: chance.choice(options.split("|")) for slot, options in WORDS.items()},
            person=chance.choice(people),
            place=chance.choice(places),
            year=chance.randint(1950, 2025),
            number=f"{chance.randint(100, 99_999):,}",
            small=chance.randint(2, 60),
        )

    return pdf(*(page() for _ in range(pages)))


def resident_megabytes(pid: int) -> float:
    """Of the process and all its descendants."""
    total = 0.0
    with suppress(OSError):  # it has just ended
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(resident_megabytes(int(child)) for child in listing.read_text().split())
    return total


def processor_seconds(pid: int) -> float:
    """Of the process and its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(http: httpx.Client, pages: int, lines: int, worker_pid: int | None) -> Result:
    bank, data, ended = BankApi(http, f"large-pdf-{uuid.uuid4().hex[:8]}"), report_pdf(pages, lines), Event()
    bank.retain("The lighthouse key hangs in the harbour office.")

    def sample(every: float, reading: Callable[[], float]) -> list[float]:
        readings = [reading()]
        while not ended.wait(every):
            readings.append(reading())
        return readings

    def recall() -> None:
        if not bank.recalled("Where is the lighthouse key?"):
            raise SystemExit("Recall found nothing during the upload.")

    def upload() -> None:
        about = {"request": json.dumps({"files_metadata": [{"document_id": "report"}]})}
        sent = http.post(f"{bank.path}/files/retain", files={"files": ("report.pdf", data)}, data=about)
        while (operation := bank.operation(ok(sent)["operation_ids"][0]))["status"] in ("pending", "processing"):
            time.sleep(0.25)
        if operation["status"] != "completed":
            raise SystemExit(f"The upload ended as {operation['status']}: {operation['error_message']}")

    used_before = processor_seconds(worker_pid) if worker_pid else 0
    with ThreadPoolExecutor() as threads:
        recalls = threads.submit(sample, 1, lambda: timed(recall))
        retains = threads.submit(sample, 1, lambda: timed(lambda: bank.retain("The tide is out.", document_id="tide")))
        memory = threads.submit(sample, 0.1, lambda: resident_megabytes(worker_pid)) if worker_pid else None
        try:
            seconds = timed(upload)
        finally:
            ended.set()
    used = processor_seconds(worker_pid) - used_before if worker_pid else None
    memories = ok(bank.get("/documents/report"))["memory_unit_count"]
    ok(bank.delete())
    peak = max(memory.result()) if memory else None
    return Result(pages, seconds, memories, peak, used, recalls.result(), retains.result())


def show(result: Result) -> None:
    worker = "not measured"
    if result.megabytes:
        worker = f"{result.processor_seconds:.1f} s of processor time, peak {result.megabytes:,.0f} MB"
    print(
        f"{result.pages:,} pages: {result.seconds:.1f} s, {result.memories:,} memories. Worker: {worker}. "
        f"{len(result.recalls)} recalls: median {statistics.median(result.recalls) * 1000:,.0f} ms, "
        f"slowest {max(result.recalls) * 1000:,.0f} ms. Slowest small retain: {max(result.retains):.1f} s.",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, nargs=2, default=[100, 1000], metavar=("SHORT", "LONG"))
    parser.add_argument("--lines", type=int, default=LINES_A_PAGE, help="the least number of lines on a page")
    parser.add_argument("--url", help="a running server")
    parser.add_argument("--worker-pid", type=int, help="with --url, the process of its worker on this machine")
    options = parser.parse_args()
    with ExitStack() as stack:
        url, key, worker_pid = options.url, os.environ.get("HINDSIGHT_API_KEY"), options.worker_pid
        if not url:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hindsight-bench-"))
            server = Server(folder, DATABASE_URL="", CELERY_BROKER_URL="", HINDSIGHT_API_LLM_PROVIDER="none")
            stack.enter_context(server)
            url, key, worker_pid = server.url, server.bootstrap(), server.worker_pid()
        http = stack.enter_context(httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=600))
        measure(
            http, 2, options.lines, None
        )  # or loading the models would flatter the ratio, by slowing the short file
        results = []
        for pages in options.pages:
            results.append(measure(http, pages, options.lines, worker_pid))
            show(results[-1])
    short, long = results
    ratio, allowed = long.seconds / short.seconds, MOST_SLOWDOWN * long.pages / short.pages
    print(f"The long file took {ratio:.1f} times as long. Targets: {allowed:.1f} times, and {MOST_MEGABYTES:,} MB.")
    return int(ratio > allowed or (long.megabytes or 0) >= MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
