"""The English reranker, tuned to tell that "picked up a used Transit" answers "What do I drive?".

As published it knows web search, where an answer has the question's words. `benchmarks/fit_chat_reranker.py` tunes it.
"""

from collections.abc import Sequence
from pathlib import Path

from memories.language.detection import is_foreign
from memories.language.inference.bert import BertReranker
from memories.language.inference.checkpoints import converted
from memories.language.inference.multilingual import STAYS, Fetched

BASE, ADAPTER = "cross-encoder/ms-marco-MiniLM-L6-v2", Path(__file__).with_suffix(".npz")


def fetch() -> Path:
    return converted(BASE, first_token_only=True, adapter=ADAPTER)


CHAT_RERANKER = Fetched(
    lambda: BertReranker(fetch(), STAYS), "The turns of chats are ordered without being read for now."
)


def chat_logits(question: str, statements: Sequence[str]) -> list[float]:
    """Return the log odds that each answers. Return none if the question is not English, or the model is missing."""
    model = CHAT_RERANKER.get() if statements and not is_foreign(question) else None
    return model.score(question, statements) if model else []
