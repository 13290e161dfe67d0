"""Rate limits, counted in this process's memory so that they cost a request no query."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

MOST_CALLERS = 50_000


class Throttle:
    """A token bucket for each caller. It holds a minute's allowance, and refills steadily."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def take(self, caller: Hashable, per_minute: int) -> int:
        """0 if the caller may go on, or else the seconds until they may."""
        with self._lock:
            now = self._clock()
            tokens, then = self._buckets.pop(caller, (per_minute, now))
            tokens = min(per_minute, tokens + (now - then) * per_minute / 60)
            self._buckets[caller] = (tokens - 1 if tokens >= 1 else tokens, now)
            if len(self._buckets) > MOST_CALLERS:
                self._buckets.popitem(last=False)
        return 0 if tokens >= 1 else math.ceil((1 - tokens) * 60 / per_minute)
