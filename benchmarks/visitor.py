"""One client of a busy bank. Several share a few documents, so that their writes meet."""

import random

import httpx

from benchmarks.corpora import Corpus
from tests.harness import BankApi

SHARES = {"recall": 40, "reflect": 5, "browse": 12, "append": 14, "retain_later": 12, "replace": 8, "correct": 4}
SHARES |= {"erase": 3, "delete_document": 2}
DOCUMENTS = 12


class Visitor:
    def __init__(self, bank: BankApi, corpus: Corpus, chance: random.Random) -> None:
        self._bank, self._chance = bank, chance
        self._questions = [question.text for question in corpus.questions]
        self._turns = [line.text for line in corpus.lines.values()]
        self._seen: list[str] = []

    def act(self) -> tuple[str, httpx.Response]:
        (action,) = self._chance.choices(list(SHARES), list(SHARES.values()))
        if action in ("correct", "erase") and not self._seen:
            action = "recall"
        return action, getattr(self, action)()

    def recall(self) -> httpx.Response:
        response = self._bank.post("/memories/recall", query=self._chance.choice(self._questions), types=["world"])
        self._seen = [result["id"] for result in response.json().get("results", [])]
        return response

    def reflect(self) -> httpx.Response:
        return self._bank.post("/reflect", query=self._chance.choice(self._questions))

    def browse(self) -> httpx.Response:
        return self._bank.get(self._chance.choice(["/memories/list", "/documents", "/entities", "/stats"]))

    def append(self) -> httpx.Response:
        return self._retain(document_id=self._document(), update_mode="append")

    def retain_later(self) -> httpx.Response:
        return self._retain(background=True)

    def replace(self) -> httpx.Response:
        return self._retain(document_id=self._document(), background=self._chance.random() < 0.5)

    def correct(self) -> httpx.Response:
        return self._bank.patch(f"/memories/{self._seen.pop()}", text=self._chance.choice(self._turns))

    def erase(self) -> httpx.Response:
        return self._bank.delete(f"/memories/{self._seen.pop()}")

    def delete_document(self) -> httpx.Response:
        return self._bank.delete(f"/documents/{self._document()}")

    def _document(self) -> str:
        return f"shared-{self._chance.randrange(DOCUMENTS)}"

    def _retain(self, *, background: bool = False, **fields: str) -> httpx.Response:
        item = {"content": self._chance.choice(self._turns), **fields}
        return self._bank.post("/memories", items=[item], **{"async": background})
