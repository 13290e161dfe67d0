"""What the scripts that fit a model share."""

import pickle
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np


class Choice(NamedTuple):
    """Candidates, of which one was to be chosen."""

    signals: np.ndarray  # a row for each
    merit: np.ndarray  # how right each is
    importance: float = 1


def fit_choices(choices: Sequence[Choice], shrinkage: float) -> np.ndarray:
    """Fit a softmax over each choice's candidates by Newton's method. Any right candidate will do."""
    usable = [each for each in choices if each.merit.any()]
    weights = np.zeros(usable[0].signals.shape[1])
    for _ in range(10):
        gradient, curvature = shrinkage * weights, shrinkage * np.eye(len(weights))
        for signals, merit, importance in usable:
            shares = np.exp((scores := signals @ weights) - scores.max())
            shares /= shares.sum()
            expected, wanted = shares @ signals, shares * merit / (shares @ merit)
            gradient += importance * (expected - wanted @ signals)
            curvature += importance * ((signals.T * shares) @ signals - np.outer(expected, expected))
        weights -= np.linalg.solve(curvature, gradient)
    return weights


def fit_logistic(rows: np.ndarray, labels: np.ndarray, counts: np.ndarray, shrinkage: float = 0) -> np.ndarray:
    """Fit a logistic regression by Newton's method. Each row counts so many times."""
    weights = np.zeros(rows.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = rows.T * (counts * chances * (1 - chances)) @ rows + shrinkage * np.eye(len(weights))
        weights += np.linalg.solve(curvature, rows.T @ (counts * (labels - chances)) - shrinkage * weights)
    return weights


def cached(folder: Path | None, name: str, compute: Callable, keys: Sequence[Hashable]) -> np.ndarray:
    file = folder and folder / f"{crc32(name.encode())}.pickle"
    known = pickle.loads(file.read_bytes()) if file and file.exists() else {}
    if missing := [key for key in dict.fromkeys(keys) if key not in known]:
        known.update(zip(missing, compute(missing).astype(np.float16), strict=True))
        if file:
            file.write_bytes(pickle.dumps(known))
    return np.stack([known[key] for key in keys]).astype(np.float32)
