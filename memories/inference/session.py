"""A model's weights in memory: loaded at their first use and, if they may rest, let go after their last."""

import ctypes
import platform
import threading
import time
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

REST_AFTER = 60  # seconds


class Session:
    def __init__(self, graph: Path, *, rests: bool) -> None:
        self._graph, self._rests = graph, rests
        self._lock = threading.Lock()
        self._loaded: onnxruntime.InferenceSession | None = None
        self._last_used = 0.0

    def run(self, **inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        with self._lock:
            self._last_used = time.monotonic()
            loaded = self._loaded = self._loaded or self._load()
        return np.asarray(loaded.run(None, inputs)[0])

    def _load(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length it has seen
        options.enable_cpu_mem_arena = False  # it would keep the room that the longest text took
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # graph.py has chosen
        loaded = onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
        _return_freed_memory()
        if self._rests:
            threading.Thread(target=self._rest, daemon=True).start()
        return loaded

    def _rest(self) -> None:
        while (left := self._last_used + REST_AFTER - time.monotonic()) > 0:
            time.sleep(left)
        with self._lock:
            self._loaded = None
        _return_freed_memory()


def _return_freed_memory() -> None:
    """glibc keeps it for the process otherwise, and loading frees about as much as it keeps."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
