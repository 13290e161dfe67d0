"""Orders a fact and the later one that replaced it, or may have, by the time that the query asks about."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from banks.languages import ENGLISH
from memories.language.detection import detect
from memories.language.inference.bert import Floats
from memories.language.questions import asking_clauses
from memories.recall.query import Query
from memories.recall.selection import Contender

MARGIN = 0.001  # of score
LEADING = 3  # results
SAME_SUBJECT, MOST_BEHIND = 0.3, 7  # in nearness, and in the reranker's logits
ONE_SITTING = 3600  # seconds
SHORT = 14  # words: a longer statement on a subject mostly adds to it
_AN_EARLIER_STATE = re.compile(
    r"\b(?:used to|did .{1,40} use to|previous(?:ly)?|former(?:ly)?|original(?:ly)?"
    r"|(?:did|was|were|had)\b.{0,80}\b(?:before|earlier|at first|back then|old))\b",
    re.IGNORECASE,
)
_A_PAST_EVENT = re.compile(r"\bwhen (?:did|was|were)\b", re.IGNORECASE)
_WHAT_HAPPENED = re.compile(r"\b(?:did|was|were|had|why)\b|^(?:what|who|which) \w+ed\b", re.IGNORECASE)
KEY_WORDS = 4  # at most: a longer query that asks nothing is a task or a report


def asks_for_a_state(question: str) -> bool:
    """Tell "Where do I live?" from a task, or a question of what happened or why. Later news bears less on those."""
    is_a_task = not ("?" in question or asking_clauses(question)) and len(question.split()) > KEY_WORDS
    return not (is_a_task or _WHAT_HAPPENED.search(question))


def time_asked_about(query: Query) -> Literal["now", "before"] | None:
    """Return None for a question about one past date or event, where neither fact is the better for its age."""
    if (query.window and query.window.end < query.asked_at) or _A_PAST_EVENT.search(query.question):
        return None
    return "before" if _AN_EARLIER_STATE.search(query.question) else "now"


def later_on_the_subject(contenders: Sequence[Contender], nearness: Floats) -> dict[int, int]:
    """Map each of the best results to the latest other one that says something on its very subject.

    This is for languages that the judge cannot read, where of two such facts the later is the safer.
    """
    later = {}
    for earlier, row in zip(contenders[:LEADING], nearness, strict=False):
        rivals = [
            each for each, near in zip(contenders, row, strict=True) if near >= SAME_SUBJECT and _follows(each, earlier)
        ]
        if rivals:
            later[earlier.row] = max(rivals, key=lambda each: each.moment or 0).row
    return later


def _follows(one: Contender, other: Contender) -> bool:
    lead = (one.moment or 0) - (other.moment or 0)
    if lead <= 0 or one.speaker != other.speaker or one.score < other.score - MOST_BEHIND:
        return False
    if max(len(each.text.split()) for each in (one, other)) > SHORT:
        return False
    languages = {detect(each.text) or ENGLISH for each in (one, other)}
    return languages != {ENGLISH} and (lead > ONE_SITTING or len(languages) == 1)


def order_by_time(
    rows: Sequence[int], later: Mapping[int, int | None], scores: Sequence[float], *, later_first: bool
) -> tuple[list[int], dict[int, float]]:
    """Move up whichever of each two facts should come first. Return the rows, and the changes of score."""
    leaders: dict[int, list[int]] = {}
    for earlier, successor in later.items():
        if successor is not None and successor != earlier:
            first, second = (successor, earlier) if later_first else (earlier, successor)
            leaders.setdefault(second, []).append(first)
    ordered: dict[int, float] = {}
    entered: set[int] = set()

    def add(row: int, score: float) -> None:
        entered.add(row)
        for leader in leaders.get(row, ()):
            if leader not in entered:
                add(leader, score + MARGIN)
        ordered[row] = score

    for row in rows:
        if row not in entered:
            add(row, scores[row])
    return list(ordered), {row: score - scores[row] for row, score in ordered.items() if score != scores[row]}
