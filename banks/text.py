"""Makes text safe to store: PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8 form."""

import json
import math
import re
from typing import Any

from banks.errors import Refusal

MAX_NESTING = 40
_TOO_DEEP = f"The JSON is nested more than {MAX_NESTING} levels deep. Flatten it."
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def parse_json(text: str | bytes) -> Any:
    """Raises ValueError for what is not JSON at all."""
    try:
        return clean_json(json.loads(text))
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None


def clean_json(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise Refusal(_TOO_DEEP)
    if isinstance(value, float) and not math.isfinite(value):
        raise Refusal("The JSON holds NaN, Infinity or a number too large to store. Send it as text.")
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [clean_json(entry, depth + 1) for entry in value]
    if isinstance(value, dict):
        return {clean(key): clean_json(entry, depth + 1) for key, entry in value.items()}
    return value
