"""What a process and its descendants use, read from Linux's /proc."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):  # it has just ended
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                yield from family(int(child))


def megabytes(pid: int, figure: str) -> float:
    """`figure` is `Rss`, `Pss` (shared pages are shared out) or `Pss_Anon` (that, without files and shared buffers)."""
    kilobytes = 0
    for member in family(pid):
        with suppress(OSError):
            lines = Path(f"/proc/{member}/smaps_rollup").read_text().splitlines()
            kilobytes += sum(int(line.split()[1]) for line in lines if line.startswith(f"{figure}:"))
    return kilobytes * 1024 / 1e6


def processor_seconds(pid: int) -> float:
    """Of the process and its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
