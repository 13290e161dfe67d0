"""Goes past the limits of docs/limits.md, and measures each sized input at its usual size and at ten times that.

    python -m benchmarks.limits [--part costs|refusals] [--cap 2048] [--only WORD ...]

It starts a server with no language model, whose every process may allocate `--cap` megabytes. Processor time is that
of the web server, the worker and PostgreSQL together, read from /proc, so this needs Linux.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import django
import platformdirs

from tests.harness import BankApi, Server, ok

QUICK = 5  # seconds of processor time that a refusal may take
LINEAR = 15  # times the cost, at ten times the size: 10, and room for noise
LEAST_MEASURED = 0.25  # seconds: /proc counts in hundredths, so cheaper calls are repeated


def family(pid: int) -> Iterator[int]:
    yield pid
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in listing.read_text().split():
                yield from family(int(child))


def processor_seconds(server: Server) -> float:
    ticks = 0
    for pid in family(server.process.pid):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def cost(action: Callable[[], object], clock: Callable[[], float]) -> float:
    started, calls = clock(), 0
    while (spent := clock() - started) < LEAST_MEASURED:
        action()
        calls += 1
    return spent / calls


def refusals(server: Server, key: str, wanted: Callable[[str], bool]) -> Iterator[bool]:
    from benchmarks.limits.excesses import excesses, outcome

    print("\n| Past the limit | Answer | Seconds | Processor seconds | Message |\n| --- | --- | --- | --- | --- |")
    with server.client(key) as http:
        bank = BankApi(http, "limits")
        for name, figure, prepare in excesses(bank):
            if not wanted(name):
                continue
            request = prepare()
            started, before = time.perf_counter(), processor_seconds(server)
            status, message = outcome(bank, http.send(request))
            seconds, spent = time.perf_counter() - started, processor_seconds(server) - before
            # A clear message gives the limit.
            holds = status[0] in "4f" and figure in message.replace(",", "") and spent <= QUICK
            print(f"| {name} | {status} | {seconds:.2f} | {spent:.2f} | {message}{'' if holds else ' **MISSED**'} |")
            yield holds


def costs(server: Server, key: str, wanted: Callable[[str], bool]) -> Iterator[bool]:
    from benchmarks.limits.sizes import parsed, served

    print("\n| Input | Usual size | Processor ms | At ten times | Ratio |\n| --- | --- | --- | --- | --- |")
    with server.client(key) as http:
        bank = BankApi(http, "costs")
        ok(http.put(bank.path, json={}))
        bank.retain("Mara moved to Lisbon.", "The boiler was serviced.", tags=["tag 0"])  # loads the models
        bank.recall("Where does Mara live?")
        for inputs, clock in ((served(bank), lambda: processor_seconds(server)), (parsed(), time.process_time)):
            for name, usual, prepare in inputs:
                if wanted(name):
                    small, large = (cost(prepare(size), clock) * 1000 for size in (usual, usual * 10))
                    verdict = "" if large <= small * LINEAR else " **MISSED**"
                    print(f"| {name} | {usual:,} | {small:.0f} | {large:.0f} | {large / small:.1f}{verdict} |")
                    yield not verdict


PARTS = {"costs": costs, "refusals": refusals}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cap", type=int, default=2048, help="megabytes for each process")
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD", help="the rows whose names hold one")
    parser.add_argument("--part", choices=PARTS, help="one of the two tables")
    options = parser.parse_args()

    def wanted(name: str) -> bool:
        return any(word in name for word in options.only)

    resource.setrlimit(resource.RLIMIT_DATA, (options.cap << 20, options.cap << 20))  # the server inherits it
    os.environ.setdefault("HINDSIGHT_MODELS_DIR", str(platformdirs.user_cache_path("hindsight-web") / "models"))
    with tempfile.TemporaryDirectory(prefix="hindsight-bench-", dir="/tmp") as folder:
        os.environ.update(
            HINDSIGHT_DATA_DIR=folder,
            DATABASE_URL="",
            CELERY_BROKER_URL="",
            HINDSIGHT_API_LLM_PROVIDER="none",
            HINDSIGHT_API_ENABLE_AUTO_CONSOLIDATION="false",
            HINDSIGHT_API_WEBHOOK_ALLOWED_HOSTS="127.0.0.1",
        )
        django.setup()
        with Server(folder) as server:
            key, worker = server.bootstrap(), server.worker_pid()
            parts = [PARTS[options.part]] if options.part else PARTS.values()
            held = [holds for part in parts for holds in part(server, key, wanted)]
            peaks = [peak_megabytes(pid) for pid in (server.process.pid, worker)]
    print(f"\n{sum(held)} of {len(held)} hold. Peak memory: web server {peaks[0]} MB, worker {peaks[1]} MB.")
    sys.exit(not all(held))


main()
