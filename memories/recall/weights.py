"""What each signal adds to a score. `benchmarks/fit_weights.py` fits these, and prints the table."""

from typing import NamedTuple


class Weight(NamedTuple):
    value: float
    label: str


WEIGHTS = {
    "closeness": Weight(2.81, "Less close in meaning than the best match"),
    "meaning": Weight(1.01, "Close in meaning"),
    "keywords": Weight(1.45, "Has the query's words"),
    "entity_link": Weight(0.10, "Linked through a named thing"),
    "named_speaker": Weight(2.26, "The query names its speaker"),
    "holds_a_name": Weight(1.34, "The query asks for a name, and it has one"),
    "is_question": Weight(-1.28, "Is a question"),
    "in_window": Weight(2.64, "Inside the time asked about"),
    "near_window": Weight(1.08, "Said around the time asked about"),
    "has_date": Weight(0.39, "Tells of a dated event"),
    "answers_when": Weight(1.67, "The query asks when, and it has a date"),
    "meaning_before": Weight(0.37, "What comes before is close in meaning"),
    "meaning_after": Weight(0.35, "What follows is close in meaning"),
    "keywords_around": Weight(1.54, "Its passage has the query's words"),
    "answers_a_match": Weight(1.60, "Answers a question that matches"),
    "beside_better": Weight(2.03, "Stands beside a better match"),
    "best_in_episode": Weight(1.78, "Its conversation or passage matches"),
    "opens_episode": Weight(0.89, "Opens a conversation"),
    "reranker": Weight(0.30, "The reranker's reading"),
}
CURRENCY_LABEL = "Newer or older than a like statement"
