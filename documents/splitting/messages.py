"""Statements from a transcript written as JSON: arrays of `{role, content}`, nested to any sensible depth."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any

from banks.errors import Refusal
from banks.text import clean
from banks.wire import parse_moment
from documents.splitting.dialogue import SPEAKER_LABEL, turn_statements
from documents.splitting.statement import AGENT_NAMES, ROLE_NAMES, Statement

LONGEST_SPEAKER = 80
_ONE_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.", re.DOTALL)


class _Placed(str):
    """A JSON string that knows where it was written."""

    start: int
    end: int


def json_messages(source: str, longest: int) -> list[Statement]:
    """Nothing, if the text is not such a transcript."""
    if not source.lstrip().startswith(("[", "{")):
        return []
    try:
        messages = list(_messages(_parse(source)))
    except (ValueError, RecursionError):
        return []
    return [statement for message in messages for statement in _statements(source, message, longest)]


def _parse(source: str) -> Any:
    def parse_string(text: str, start: int, strict: bool) -> tuple[str, int]:
        value, after = scanstring(text, start, strict)
        placed = _Placed(value)
        placed.start, placed.end = start, after - 1
        return placed, after

    decoder: Any = json.JSONDecoder(strict=False)
    decoder.parse_string = parse_string
    decoder.scan_once = py_make_scanner(decoder)
    return decoder.decode(source)


def _messages(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and isinstance(value.get("role"), str) and "content" in value:
        yield value
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _messages(entry)


def _statements(source: str, message: dict[str, Any], longest: int) -> Iterator[Statement]:
    role, name, content = message["role"], message.get("name"), message["content"]
    speaker = clean(name if isinstance(name, str) and name.strip() else role.capitalize()).strip()[:LONGEST_SPEAKER]
    said_at: datetime | None = None
    with suppress(Refusal):
        said_at = parse_moment(str(message.get("timestamp")), "timestamp")
    for block in content if isinstance(content, list) else [content]:
        text = block.get("text") if isinstance(block, dict) else block
        if not isinstance(text, _Placed):
            continue
        label = SPEAKER_LABEL.match(text)  # some agents write the role into the content as well
        start = label.end() if label and label["name"].lower() in ROLE_NAMES else 0
        places = [match.start() for match in _ONE_CHARACTER.finditer(source, text.start, text.end)] + [text.end]
        storable = re.sub("[\x00\ud800-\udfff]", " ", text)  # keeps the length, and so the places
        for part in turn_statements(storable, start, len(text), speaker, longest):
            yield replace(
                part,
                start=places[part.start],
                end=places[part.end],
                from_agent=role.lower() in AGENT_NAMES,
                said_at=said_at,
            )
