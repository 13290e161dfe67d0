"""An item is one piece of retained text with what the caller said about it. A document is its items, joined."""

import json
from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel, ConfigDict


class Item(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str
    said_at: datetime | None
    time_given: bool = False  # false when `said_at` is only the moment of acceptance
    subject: str | None = None
    context: str = ""
    metadata: dict[str, str] = {}
    tags: list[str] = []
    tags_given: bool = False
    entities: list[tuple[str, str]] = []  # name and type
    resolve_entities: bool = True
    observation_scopes: str | list[list[str]] | None = None
    strategy: str | None = None
    appended: bool = False


def join_items(items: Iterable[Item]) -> str:
    text = ""
    for item in items:
        text = extend_text(text, item)
    return text


def extend_text(text: str, item: Item) -> str:
    if item.appended and _is_array_of_objects(item.text) and _is_array_of_objects(text):
        return f"{text.rstrip()[:-1].rstrip()}, {item.text.lstrip()[1:].lstrip()}"
    return f"{text}\n{item.text}" if text else item.text


def _is_array_of_objects(text: str) -> bool:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, list) and bool(value) and all(isinstance(entry, dict) for entry in value)
