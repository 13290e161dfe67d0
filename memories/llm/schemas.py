"""A caller's JSON Schema, and checking a model's answer against it without fetching anything or running for long."""

import json
import time
from collections.abc import Iterator
from typing import Any

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

LARGEST_SCHEMA = 50_000  # characters
CHECKING_SECONDS = 1.0


def checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError, as a pydantic validator does."""
    if schema.get("type", "object") != "object" or not schema.get("properties"):
        raise ValueError('response_schema must have "type": "object" and at least one entry under "properties"')
    if len(json.dumps(schema)) > LARGEST_SCHEMA:
        raise ValueError(f"response_schema may be {LARGEST_SCHEMA:,} characters long at most")
    plain: dict[str, Any] = _plain(schema)
    try:
        Draft202012Validator.check_schema(plain)
    except SchemaError as error:
        raise ValueError(f"response_schema is not valid at {error.json_path}: {error.message[:200]}") from None
    return plain


def mismatch(value: object, schema: dict[str, Any]) -> str | None:
    """How `value` fails a schema that `checked_schema` returned, if it does."""
    deadline = time.monotonic() + CHECKING_SECONDS

    def in_time(keyword: str) -> Any:
        def check(*arguments: Any) -> Any:
            if time.monotonic() > deadline:
                raise TimeoutError
            return Draft202012Validator.VALIDATORS[keyword](*arguments)

        return check

    def pattern(validator: Any, expression: str, instance: object, _: object) -> Iterator[ValidationError]:
        if isinstance(instance, str) and not regex.search(expression, instance, timeout=CHECKING_SECONDS):
            yield ValidationError(f"{instance!r} does not match {expression!r}")

    keywords = {"$ref": in_time("$ref"), "$dynamicRef": in_time("$dynamicRef"), "pattern": pattern}
    validator = validators.extend(Draft202012Validator, keywords)(schema, registry=Registry())  # type: ignore[no-untyped-call]
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable:
        return "a $ref in the schema leads nowhere"
    except (TimeoutError, RecursionError, regex.error):
        return "the schema is too intricate to check"
    return f"at {error.json_path}, {error.message[:200]}" if error else None


def _plain(part: Any) -> Any:
    """Without `$schema`, which would have jsonschema swap our validator for one of its own."""
    if isinstance(part, list):
        return [_plain(each) for each in part]
    if not isinstance(part, dict):
        return part
    if isinstance(target := part.get("$ref"), str) and not target.startswith("#"):
        raise ValueError("A $ref in response_schema must point inside it, beginning with #")
    if "patternProperties" in part:
        raise ValueError(
            "response_schema cannot use patternProperties. Name the properties, or use additionalProperties"
        )
    return {key: _plain(value) for key, value in part.items() if not (key == "$schema" and isinstance(value, str))}
