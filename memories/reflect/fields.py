"""Fills a simple response schema with no language model, by asking for each field in turn."""

from dataclasses import dataclass
from typing import Any

import regex

from banks.errors import Refusal
from memories.language.dates.grammar import count_range
from memories.language.dates.words import NUMBERS
from memories.language.llm import PROVIDER_VARIABLE
from memories.language.llm.schemas import mismatch
from memories.language.questions import AUXILIARY
from memories.language.words import terms
from memories.reflect.answer import Answer
from memories.reflect.reading.readings import Reply, names_in
from memories.reflect.reading.replies import listed
from memories.reflect.reading.short_answer import consult, short_answer
from memories.reflect.reading.signals import NUMBER
from memories.reflect.reading.voices import speaks_of_oneself

MOST_FIELDS = 20
SCALARS = ("string", "integer", "number", "boolean")
TOO_DEEP = (
    f"Without a language model, response_schema may have {MOST_FIELDS} fields, each a string, a number, a boolean or a "
    f"list of those. Simplify it, or set {PROVIDER_VARIABLE}."
)


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    is_list: bool
    is_nullable: bool
    description: str
    choices: list[Any]


def fill_fields(answer: Answer, schema: dict[str, Any]) -> dict[str, Any]:
    """Return the values that the memories give, and add the facts that gave them to the answer's sources."""
    if len(schema["properties"]) > MOST_FIELDS:
        raise Refusal(TOO_DEEP)
    fields, filled = [_field(name, each) for name, each in schema["properties"].items()], {}
    for field in fields:
        is_the_answer = answer.short and (len(fields) == 1 or field.name.lower() == "answer")
        value = _value(field, [answer.short or ""]) if is_the_answer and not field.is_list else None
        if value is None:
            value = _value(field, _ask(answer, field, is_the_question=bool(is_the_answer and field.is_list)))
        if value is None and field.name in schema.get("required", ()) and not (field.is_nullable or field.is_list):
            raise Refusal(f"The memories do not give {field.name!r}, which response_schema requires.")
        if value is not None or field.is_nullable or field.name in schema.get("required", ()):
            filled[field.name] = [] if value is None and field.is_list and not field.is_nullable else value
    if problem := mismatch(filled, schema):
        raise Refusal(f"What the memories give does not fit response_schema: {problem}")
    return filled


def _field(name: str, schema: object) -> Field:
    if not isinstance(schema, dict):
        raise Refusal(TOO_DEEP)
    kind, is_nullable, detail = _kind(schema)
    if is_list := kind == "array":
        kind, _, detail = _kind(detail.get("items", {}))
    if kind not in SCALARS:
        raise Refusal(TOO_DEEP)
    return Field(name, kind, is_list, is_nullable, str(schema.get("description", "")), detail.get("enum", []))


def _kind(schema: object) -> tuple[str, bool, dict[str, Any]]:
    """Return a schema's one type, whether it may be null instead, and the part that describes that type."""
    options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    typed = [
        (kind, each)
        for each in options
        if isinstance(each, dict) and "$ref" not in each
        for kinds in [each.get("type", "object" if "properties" in each else "string")]
        for kind in ([kinds] if isinstance(kinds, str) else kinds)
    ]
    real = [each for each in typed if each[0] != "null"]
    if len(real) != 1:
        raise Refusal(TOO_DEEP)
    return real[0][0], len(real) < len(typed), real[0][1]


def _ask(answer: Answer, field: Field, *, is_the_question: bool) -> list[str]:
    inquiry = answer.inquiry
    ranking = consult(inquiry, inquiry.request.question if is_the_question else _question(field, _owner(answer)))
    if not ranking or ranking.support < 0:
        return []
    items, reply = listed(ranking) if field.is_list else ([], short_answer(inquiry, ranking) or Reply(None, []))
    answer.sources |= {part.memory.pk for each in reply.evidence for part in each.passage.parts}
    return items or ([reply.words] if reply.words else [])


def _owner(answer: Answer) -> str:
    """Return whom or what the request is about."""
    found = answer.inquiry.search(answer.inquiry.request.question)
    names = [found.question[slice(*each.span)] for each in found.query.entities] or names_in(found)
    is_of_the_user = speaks_of_oneself(found.question) or "user" in terms(found.question)
    is_of_the_user = speaks_of_oneself(found.question) or "user" in terms(found.question)
    return names[0] if names else "the user" if is_of_the_user else ""


def _question(field: Field, owner: str) -> str:
    if field.description.endswith("?"):
        return field.description
    name = " ".join(regex.findall(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\d+", field.name)).lower()
    if field.kind == "boolean" and not field.is_list:
        verb, _, rest = name.partition(" ") if regex.match(rf"(?:{AUXILIARY}|\w+[^s]s) ", name) else ("is", "", name)
        if verb == "has" or not regex.fullmatch(AUXILIARY, verb):  # as in "has_pets" and "likes_jazz"
            verb, rest = "does", f"{'have' if verb == 'has' else verb[:-1]} {rest}"
        return f"{verb.capitalize()} {owner or 'it'} {rest}?"
    what = regex.sub(r"(?i)^(?:the|an?) |\.$", "", field.description) if 0 < len(field.description) < 80 else name
    whose = f"{owner}'s" if owner and owner not in what else "the"
    return f"What {'are' if field.is_list else 'is'} {whose} {what}?"


def _value(field: Field, said: list[str]) -> Any:
    values = [value for words in said if (value := _scalar(field, words)) is not None]
    return (values if field.is_list else values[0]) if values else None


def _scalar(field: Field, words: str) -> Any:
    if field.choices:
        return next(
            (each for each in field.choices if {*terms(str(each))} and {*terms(str(each))} <= {*terms(words)}), None
        )
    if field.kind == "boolean":
        return {"Yes": True, "No": False}.get(words)
    if field.kind == "string":
        return words
    figure = (found[0].lower().rstrip(".,") if (found := NUMBER.search(words)) else "").replace(",", "")
    if figure in NUMBERS:
        return count_range(figure)[0]
    if not regex.fullmatch(r"\d{1,15}(?:\.\d+)?" if field.kind == "number" else r"\d{1,15}", figure):
        return None
    return float(figure) if "." in figure else int(figure)
