"""The reranker that is tuned to chats."""

from memories.language.chat_reranker import CHAT_RERANKER, chat_logits
from memories.language.inference.registry import reranker

QUESTION = "What medication am I on?"
LINES = ["User: two metformin with breakfast, as always", "Assistant: What medication are you on?"]


def test_it_prefers_an_answer_in_other_words_to_a_line_with_the_questions_words():
    answer, echo = chat_logits(QUESTION, LINES)
    assert answer > echo
    answer, echo = reranker().score(QUESTION, LINES)  # as published, which the tuned copy must leave alone
    assert answer < echo


def test_it_gives_no_scores_for_another_language_or_while_it_is_missing(monkeypatch):
    assert chat_logits("Welche Medikamente nehme ich jeden Morgen ein?", LINES) == []
    monkeypatch.setattr(CHAT_RERANKER, "get", lambda: None)
    assert chat_logits(QUESTION, LINES) == []
