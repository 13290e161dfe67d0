"""What form of answer an English question wants. Its grammar says that, once a classifier has found it specific."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import regex

from memories.language.dates import asks_when
from memories.language.inference.classifier import Classifier, features
from memories.language.questions import ASKING, AUXILIARY, asking_clauses

SCOPES = Classifier(Path(__file__).with_name("scopes.txt"))
OPEN = 0.6  # the least chance
_LEAD_IN = regex.compile(
    r"^(?:(?:can|could|would|do) you |please )*(?:tell me|remind me|remember|recall|know),? "
    rf"(?:(?P<whether>if|whether) |(?={ASKING}\b))",
    regex.I,
)
_NO_PREDICATE = regex.compile(r"wh(?:o|at) (?:am|is|are) (?:i|we|you|they|s?he)", regex.I)
_UNIT = r"(?P<unit>day|week|month|year)s"
_SPAN = rf"how (?:long|much time|many {_UNIT})"
_BETWEEN = regex.compile(
    rf"{_SPAN}\b(?: \w+){{0,4}} (?:between (?P<first>.+?) and|from (?P<first>.+?) (?:to|until)) (?P<second>.+)"
    rf"|{_SPAN} (?:after|before) (?P<first>.+?),? (?P<second>{AUXILIARY} .+)"
    rf"|{_SPAN} (?:ago|(?:\w+ ){{0,3}}(?:since|until)) (?P<first>.+)",
    regex.I,
)
_WHICH_FIRST = regex.compile(
    r"(?:which|what|who)\b.*\b(?:(?P<earlier>first|earlier)|last|later|more recently)[,:?] (?P<first>.+?),? or "
    r"(?P<second>.+)",
    regex.I,
)
_BEFORE = regex.compile(
    r"(?P<first>(?:did|was|were) .+?) (?P<side>before or after|after or before|before|after) (?P<second>.+ .+)", regex.I
)
_COUNT = regex.compile(r"\bhow many (?P<counted>.+)", regex.I)
_PLURAL = r"(?:\w{2,}[^\W_su]s|people|children)"
_LIST = regex.compile(
    rf"^(?:\w{{2,5}} )?(?:what|which|who)(?: (?:are|were)\b|(?: (?!{AUXILIARY}\b)[\w+/-]+){{0,4}}? (?!{AUXILIARY}\b)"
    rf"{_PLURAL}(?: of \w+)? (?:{AUXILIARY}|\w+ed)\b)|^(?:what|where|who) (?:has|have) .+ \w+|^(?:list|name) ",
    regex.I,
)


class Form(StrEnum):
    FACT = "fact"
    LIST = "list"
    COUNT = "count"
    WHEN = "when"
    HOW_LONG = "how long"
    BETWEEN = "between"  # two events, or one and now
    ORDER = "order"
    YES_OR_NO = "yes or no"
    OPEN = "open"


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    form: Form
    clause: str = ""  # the part of the text that asks
    events: tuple[str, ...] = ()
    detail: str = ""  # the unit of time, what is counted, or the side of an order that is asked for
    openness: float = 0  # the chance that it wants a brief
    asks: bool = True  # unlike a task, an error message or a few key words

    @property
    def is_specific(self) -> bool:
        return self.asks and self.form != Form.OPEN


def parse(text: str) -> Question:
    text = " ".join(text.split())
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
        if lead_in["whether"]:
            return Question(text, Form.YES_OR_NO, text)
    clause = found[0] if (found := asking_clauses(text)) else text
    bare = clause.rstrip("?.! ")
    if match := _BETWEEN.match(bare):
        events = tuple(filter(None, (match["first"], match["second"])))
        return Question(text, Form.BETWEEN, clause, events, (match["unit"] or "").lower())
    if match := _WHICH_FIRST.match(text.rstrip("?.! ")):
        return Question(
            text, Form.ORDER, clause, match.group("first", "second"), "first" if match["earlier"] else "last"
        )
    if match := _BEFORE.match(bare):
        return Question(text, Form.ORDER, clause, match.group("first", "second"), match["side"].lower())
    if match := _COUNT.search(bare):
        return Question(text, Form.COUNT, clause, detail=match["counted"])
    openness = 1 if _NO_PREDICATE.fullmatch(bare) else SCOPES.chances(features([text]))[0]["open"]
    return Question(text, _simple_form(clause, openness), clause, openness=openness, asks=bool(found))


def _simple_form(clause: str, openness: float) -> Form:
    if regex.search(r"\bhow long\b", clause, regex.I):
        return Form.HOW_LONG
    if asks_when(clause) or regex.fullmatch(r"when [^,]+\?", clause, regex.I):
        return Form.WHEN
    if openness > OPEN:
        return Form.OPEN
    if regex.match(rf"{AUXILIARY} (?!(?:there |\w+ have )?any|.* or (?!not\b))", clause, regex.I):
        return Form.YES_OR_NO
    return Form.LIST if _LIST.match(clause) else Form.FACT
