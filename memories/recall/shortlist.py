"""Shortens the reranker's list where the first order is sure. That depends on the query and the bank alone."""

import numpy as np

from banks.languages import ENGLISH
from documents.transcripts.turns import ROLE_NAMES
from memories.recall.state import Recall, total_scores

FEWEST = 4
MOST_BEHIND_IN_DIALOGUE, MOST_BEHIND_IN_PROSE = 2.0, 6.0  # of first score. The reranker counts for more in prose


def still_in_contention(run: Recall, rows: list[int]) -> list[int]:
    """Return the leading rows, as far as the reranker might yet make one the first."""
    if _scores_are_needed(run, rows):
        return rows
    scores = total_scores(run)[rows]
    reach = np.where(np.isnan(run.pool.position[rows]), MOST_BEHIND_IN_PROSE, MOST_BEHIND_IN_DIALOGUE)
    last = np.flatnonzero(scores.max() - scores <= reach).max()
    return rows[: max(last + 1, FEWEST)]


def _scores_are_needed(run: Recall, rows: list[int]) -> bool:
    """Tell whether a later step reads every score: a floor, the order of a chat, or changes in other languages."""
    is_chat = any(run.pool.speakers[row].lower() in ROLE_NAMES for row in rows)
    is_foreign = not run.scope.languages <= {ENGLISH}
    return is_chat or is_foreign or run.request.budget == "high" or bool(run.request.floors.reranker)
