"""Damages a small file for each reader over and over, and lists what was neither read nor clearly refused.

    python -m benchmarks.fuzz_readers [--minutes 10] [EXTENSION ...]

The minutes are CPU time for each reader. Types that one module reads share them.
"""

import argparse
import multiprocessing
import resource
import signal
import time
import traceback
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from random import Random

from documents.readers.dispatch import READERS, TEXT_READERS
from documents.readers.limits import MAX_MEMORY_BYTES
from tests.documents.readers.fuzzing import SEEDS, damaged, outcome, seed

SLOWEST_SECONDS = 10  # of CPU, for one input
READER_OF = {**READERS, **TEXT_READERS, "py": "markup.code.read_code", "zip": "zips.unpack"}


def too_slow(*_):
    raise TimeoutError


def fuzz(extensions, minutes, first):
    resource.setrlimit(resource.RLIMIT_DATA, (2 * MAX_MEMORY_BYTES,) * 2)
    signal.signal(signal.SIGVTALRM, too_slow)
    for extension in extensions:  # Loading the libraries is not part of the time.
        outcome(extension, seed(extension))
    counts, faults, started = Counter(), set(), time.process_time()
    for number in count(first):
        extension = extensions[number % len(extensions)]
        signal.setitimer(signal.ITIMER_VIRTUAL, SLOWEST_SECONDS)
        try:
            counts[outcome(extension, damaged(extension, Random(number)))] += 1
        except Exception as error:
            counts["faults"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (fault := f"{type(error).__name__} at {frame.filename}:{frame.lineno}") not in faults:
                print(f"{extension}, seed {number}: {fault}", flush=True)
            faults.add(fault)
        if (seconds := time.process_time() - started) > 60 * minutes:
            break
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{' '.join(extensions)}: {counts.total():,} inputs in {seconds:.0f} s of CPU, {dict(counts)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extensions", nargs="*", default=list(SEEDS))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    by_module = defaultdict(list)
    for extension in options.extensions:
        by_module[READER_OF[extension].rpartition(".")[0]].append(extension)
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        list(pool.map(partial(fuzz, minutes=options.minutes, first=options.first_seed), by_module.values()))


if __name__ == "__main__":
    main()
