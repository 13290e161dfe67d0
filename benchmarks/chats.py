"""Measures recall, reflect and profiles on model-written chats with an assistant or a coding agent.

    python -m benchmarks.chats [--url URL] [--reuse]

No model was fitted to the chats that it reads.
"""

import argparse
import json
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import httpx
import Stemmer

from benchmarks.labelled import DATA
from benchmarks.serving import product
from documents.splitting.replies import LONGEST_REPLY
from documents.splitting.statement import without_quotation
from tests.harness import BankApi, ok

OPENING_WORDS, FIRST_RESULTS, PROFILE_TOKENS = 40, 10, 600
Score = tuple[str, float]
_stemmer = Stemmer.Stemmer("porter")


@dataclass(frozen=True)
class Chat:
    """A question's `expect` and `stale` are phrases of the statements with its current and its outdated answer."""

    bank_id: str
    asked_at: str
    items: list[dict[str, Any]]
    profile: dict[str, Any]
    questions: list[dict[str, Any]]


def read_chats(folder: str) -> list[Chat]:
    paths = sorted((DATA / folder).glob("*.json"))
    return [Chat(f"{folder}-{path.stem}", **json.loads(path.read_text(encoding="utf-8"))) for path in paths]


def load_chat(http: httpx.Client, chat: Chat) -> BankApi:
    bank = BankApi(http, chat.bank_id)
    bank.delete()
    for item in chat.items:
        bank.retain(item)
    bank.consolidate()
    return bank


def holds(text: str, phrases: Sequence[str]) -> bool:
    return any(phrase.lower() in text.replace("\\", "").lower() for phrase in phrases)


def words_that_count(text: str, by_agent: bool) -> str:
    """Leave out what a memory replies to, unless the user's few words choose from it. "Noted" answers nothing."""
    own = without_quotation(text)
    return own if by_agent or len(own.split()) > LONGEST_REPLY else text


def overlap(given: str, right: str) -> float:
    """Return the F1 of two answers' stemmed words."""
    ours, theirs = (
        Counter(
            _stemmer.stemWords(
                [it for it in re.sub(r"[^\w\s]", "", each.lower()).split() if it not in ("a", "an", "the", "and")]
            )
        )
        for each in (given, right)
    )
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1)


def is_right(given: str, right: str, phrases: Sequence[str] = ()) -> bool:
    return (
        overlap(given, right) >= 0.5 or holds(given, phrases) or bool(re.search(rf"(?i)\b{re.escape(right)}\b", given))
    )


def ask(bank: BankApi, chat: Chat, question: dict[str, Any]) -> Iterator[Score]:
    reply = ok(bank.post("/reflect", query=question["q"], query_timestamp=chat.asked_at))
    if not question["answerable"]:
        yield "declines what was never said", reply["declined"]
        return
    right, stale = question["expect"], question.get("stale", [])
    opening = " ".join(reply["text"].split()[:OPENING_WORDS])
    yield "declines what was said", reply["declined"]
    yield "opens with the answer", holds(opening, right)
    if question["answer"] and reply["answer"]:
        band = "under 0.4" if reply["confidence"] < 0.4 else "0.4 to 0.7" if reply["confidence"] < 0.7 else "over 0.7"
        yield f"right, at a confidence {band}", is_right(reply["answer"], question["answer"], right)
    texts = [each["text"] for each in bank.recall(question["q"], query_timestamp=chat.asked_at)["results"]]
    yield "first result is right", holds("".join(texts[:1]), right)
    if stale:
        yield "current first", holds(next((it for it in texts[:FIRST_RESULTS] if holds(it, right + stale)), ""), right)
        yield "avoids the old answer", holds(opening, right) or not holds(opening, stale)


def profile(bank: BankApi, chat: Chat) -> Iterator[Score]:
    bank.delete("/mental-models/profile")
    fields = {"id": "profile", "name": "Profile", "source_query": chat.profile["query"], "max_tokens": PROFILE_TOKENS}
    bank.finished(ok(bank.post("/mental-models", **fields))["operation_id"])
    content = ok(bank.get("/mental-models/profile"))["content"]
    yield from (("profile covers", holds(content, phrases)) for phrases in chat.profile["expect"])
    yield from (("profile omits the old", not holds(content, [phrase])) for phrase in chat.profile["stale"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", help="of a running server, with the key in HINDSIGHT_API_KEY")
    parser.add_argument("--reuse", action="store_true", help="with --url, keep the banks of the last run")
    options, scores = parser.parse_args(), defaultdict(list)
    with product(options.url) as http:
        for chat in read_chats("held-out-chats"):
            bank = BankApi(http, chat.bank_id) if options.reuse else load_chat(http, chat)
            for name, value in (*(it for each in chat.questions for it in ask(bank, chat, each)), *profile(bank, chat)):
                scores[name].append(value)
    for name, values in sorted(scores.items()):
        print(f"{name:40} {statistics.fmean(values):.3f} of {len(values)}")


if __name__ == "__main__":
    main()
