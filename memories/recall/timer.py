import time
from collections.abc import Iterator
from contextlib import contextmanager


class Timer:
    """The milliseconds that each stage of one recall took."""

    def __init__(self) -> None:
        self.stages: dict[str, float] = {}
        self._started = time.perf_counter()
        self._stopped: float | None = None

    @property
    def total(self) -> float:
        return ((self._stopped or time.perf_counter()) - self._started) * 1000

    def stop(self) -> None:
        self._stopped = time.perf_counter()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage, less any others within it."""
        started, before = time.perf_counter(), sum(self.stages.values())
        try:
            yield
        finally:
            within = sum(self.stages.values()) - before
            self.stages[name] = self.stages.get(name, 0) + (time.perf_counter() - started) * 1000 - within
