"""Makes text safe to store: PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8 form."""

import re
from typing import Any

from banks.errors import Refusal

MAX_NESTING = 40
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def clean_json(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise Refusal(f"The JSON is nested more than {MAX_NESTING} levels deep. Flatten it.")
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [clean_json(entry, depth + 1) for entry in value]
    if isinstance(value, dict):
        return {clean(key): clean_json(entry, depth + 1) for key, entry in value.items()}
    return value
