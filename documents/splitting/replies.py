"""Ties a short reply to the question that it answers, and any turn to the one that it follows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import regex

from documents.splitting.statement import Statement

LONGEST_REPLY = 7  # words
LONGEST_FRAGMENT = 3  # words: so short a turn depends on the one before, even if that asked nothing
LONGEST_QUESTION = 300  # characters
OPENING, ENDING = 3, 4  # statements of a turn
_YES_OR_NO = regex.compile(r"(?:yes|yeah|yep|no|nope)\b", regex.IGNORECASE)
_POINTS_BACK = regex.compile(r"\b(?:it|that|this|them|those|these|one|ones|so)\b", regex.IGNORECASE)
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_PICKS = regex.compile(rf"\b(?:(?P<word>{'|'.join(_ORDINALS)})\b|(?P<digit>[1-9])(?:st|nd|rd|th)?\W*$)", regex.I)
_REFUSES = regex.compile(r"\b(?:not|but|except) the\b", regex.I)
_NUMBERED = regex.compile(r"(?<!\S)[1-9][.)] ")
_CLOSING_QUESTION = regex.compile(r"(?:(?<=\.) \p{Lu}[^.]*)?\?$")


def with_questions(statements: Sequence[Statement], before: Sequence[Statement] = ()) -> list[Statement]:
    result: list[Statement] = []
    earlier = [each for each in before if each.turn == before[-1].turn]
    endings: dict[str, tuple[Statement, ...]] = {}  # by speaker, the latest last
    for _, group in groupby(before, key=lambda each: each.turn):
        _note_ending(list(group), endings)
    is_own = False  # whether `earlier` is of the same text
    for _, group in groupby(statements, key=lambda each: each.turn):
        turn = list(group)
        if question := _question_for(turn, earlier):
            # One text may hold many a "yes", and erasing one must leave the others.
            wording = f"{turn[0].wording} {question[-1].wording}" if is_own else turn[0].wording
            turn[0] = replace(turn[0], question=question, wording=wording)
        speakers = (each for each in reversed(endings) if each != turn[0].speaker)
        if turn[0].speaker and (follows := endings.get(next(speakers, ""))):
            turn[:OPENING] = [replace(each, follows=follows) for each in turn[:OPENING]]
        _note_ending(turn, endings)
        result += turn
        earlier, is_own = turn, True
    return result


def _note_ending(turn: Sequence[Statement], endings: dict[str, tuple[Statement, ...]]) -> None:
    if turn[0].speaker and (sentences := [each for each in turn if each.is_sentence]):
        endings.pop(turn[0].speaker, None)
        endings[turn[0].speaker] = _brief(sentences[-ENDING:])


def is_question(statement: Statement) -> bool:
    return statement.words.rstrip("!*\"”') ").endswith(("?", "？"))


def _question_for(turn: Sequence[Statement], earlier: Sequence[Statement]) -> tuple[Statement, ...]:
    reply = turn[0]
    if not (earlier and reply.is_sentence and reply.speaker and earlier[-1].speaker not in ("", reply.speaker)):
        return ()
    length = max(len(reply.words.split()), len(reply.words) // 12 if reply.words.isascii() else len(reply.words) // 6)
    if is_question(reply) or not (length <= LONGEST_REPLY or _YES_OR_NO.match(reply.words)):
        return ()
    asked = [at for at in range(len(earlier))[-2:] if "?" in earlier[at].words[-40:].replace("？", "?")]
    picked = _picked(reply, earlier)
    if not asked:
        depends = length <= LONGEST_FRAGMENT and len(turn) == 1 and not reply.from_agent and earlier[-1].is_sentence
        return picked or _brief(earlier[-1:] if depends else ())
    question = earlier[asked[-1]]
    word_count = len(question.words.split())
    is_vague = word_count <= 4 or (word_count <= 9 and _POINTS_BACK.search(question.words))
    lead = [each for each in earlier[: asked[-1]][-1:] if is_vague and each.is_sentence]
    return _brief([*(picked or lead), question])


def _picked(reply: Statement, earlier: Sequence[Statement]) -> tuple[Statement, ...]:
    """Return the list entry that "the second one" means, if the turn before held one list."""
    number = _number_picked(reply.words)
    entries = [each for each in earlier if number and each.entry == number]
    return _brief(entries) if len(entries) == 1 else ()


def picked_from(asked: str, reply: str) -> str | None:
    """Return the entry that a reply picks from a list in running text, such as "1) tea, 2) coffee. Which?"."""
    number, entries = _number_picked(reply), _NUMBERED.split(asked)[1:]
    if not 0 < number <= len(entries) > 1:
        return None
    return _CLOSING_QUESTION.sub("", entries[number - 1]).strip(",;. ").removesuffix(" or").removesuffix(",")


def _number_picked(reply: str) -> int:
    """Return 0 unless it picks exactly one."""
    picks = [int(each["digit"] or _ORDINALS.index(each["word"].lower()) + 1) for each in _PICKS.finditer(reply)]
    return picks[0] if len(picks) == 1 and not _REFUSES.search(reply) else 0


def _brief(statements: Sequence[Statement]) -> tuple[Statement, ...]:
    return tuple(replace(each, question=(), follows=()) for each in statements if len(each.words) <= LONGEST_QUESTION)
