"""Statements from a transcript written as JSON: `{role, content}` objects, in arrays nested to any sensible depth."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any

from banks.text import clean
from documents.splitting.dialogue import SPEAKER_LABEL, turn_statements
from documents.splitting.stamps import read_timestamp
from documents.splitting.statement import AGENT_NAMES, ROLE_NAMES, Statement

LONGEST_SPEAKER = 80
SPEAKER_KEYS = ("role", "speaker")
CONTENT_KEYS = ("content", "text", "parts")
_ONE_CHARACTER = re.compile(r"\\u(?i:d[89ab])..\\u(?i:d[c-f])..|\\u....|\\.|.", re.DOTALL)
_SPACE = re.compile(r"\s*")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class _Placed(str):
    """A JSON string that knows where it was written."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class _Passage:
    text: _Placed
    speaker: str = ""  # none, for a title or a note beside the messages
    from_agent: bool = False
    said_at: datetime | None = None


def json_messages(source: str, longest: int, chunk_size: int) -> list[Statement]:
    """Nothing, if the text is not such a transcript."""
    if not source.lstrip().startswith(("[", "{")):
        return []
    try:
        passages = sorted(_passages(_parse(source)), key=lambda passage: passage.text.start)
    except (ValueError, RecursionError):
        return []
    if not any(passage.speaker for passage in passages):
        return []
    return [statement for passage in passages for statement in _statements(source, passage, longest, chunk_size)]


def _parse(source: str) -> list[Any]:
    """One value, or several in a row: JSON Lines, or appended arrays."""

    def parse_string(text: str, start: int, strict: bool) -> tuple[str, int]:
        value, after = scanstring(text, start, strict)
        placed = _Placed(value)
        placed.start, placed.end = start, after - 1
        return placed, after

    decoder: Any = json.JSONDecoder(strict=False)
    decoder.parse_string = parse_string
    decoder.scan_once = py_make_scanner(decoder)
    values, at = [], 0
    while (gap := _SPACE.match(source, at)) and gap.end() < len(source):
        value, at = decoder.raw_decode(source, gap.end())
        values.append(value)
    return values


def _passages(value: Any) -> Iterator[_Passage]:
    if isinstance(value, dict) and (role := _first_text(value, SPEAKER_KEYS)) and value.keys() & CONTENT_KEYS:
        speaker = _first_text(value, ["name"]) or (role.capitalize() if role.islower() else role)
        said_at = read_timestamp(value.get("timestamp"))
        for text in _texts(value):
            yield _Passage(text, speaker[:LONGEST_SPEAKER], role.lower() in AGENT_NAMES, said_at)
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _passages(entry)
    elif isinstance(value, _Placed) and " " in value.strip() and read_timestamp(value) is None:  # words, not an id
        yield _Passage(value)


def _first_text(message: dict[str, Any], keys: Sequence[str]) -> str:
    return next((clean(message[key]).strip() for key in keys if isinstance(message.get(key), str)), "")


def _texts(content: Any) -> Iterator[_Placed]:
    """Content is a string, or blocks that may hold further blocks, as a tool's result does."""
    if isinstance(content, _Placed):
        yield content
    elif isinstance(content, dict | list):
        for block in [content.get(key) for key in CONTENT_KEYS] if isinstance(content, dict) else content:
            yield from _texts(block)


def _statements(source: str, passage: _Passage, longest: int, chunk_size: int) -> list[Statement]:
    text = passage.text
    label = SPEAKER_LABEL.match(text)  # some agents write the role into the content as well
    start = label.end() if label and label["name"].lower() in ROLE_NAMES else 0
    places: Sequence[int] = range(text.start, text.end + 1)
    if len(text) != text.end - text.start:
        places = [match.start() for match in _ONE_CHARACTER.finditer(source, text.start, text.end)] + [text.end]
    storable = _UNSTORABLE.sub(" ", text)  # keeps the length, and so the places
    while True:
        parts = turn_statements(storable, start, len(text), passage.speaker, longest)
        # Escapes make the source up to twelve times as long as its words.
        if longest == 1 or all(places[part.end] - places[part.start] <= chunk_size for part in parts):
            break
        longest //= 2
    return [
        replace(
            part, start=places[part.start], end=places[part.end], from_agent=passage.from_agent, said_at=passage.said_at
        )
        for part in parts
    ]
