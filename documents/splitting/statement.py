from dataclasses import dataclass, replace
from datetime import datetime

import regex

from banks.redaction.markers import MARKER

LONGEST_STATEMENT = 800
IN_REPLY = " (in reply to “"
_WORD = regex.compile(r"[\p{L}\p{N}]")


def without_quotation(text: str) -> str:
    """Return a memory's own words, without those that it replies to."""
    return text.partition(IN_REPLY)[0]


def quotation_in(text: str) -> str:
    return text.partition(IN_REPLY)[2].removesuffix("”)")


@dataclass(frozen=True, slots=True)
class Statement:
    words: str  # as a memory shows them: after their lead-in, and without Markdown's marks
    start: int  # where it stands in the source, which may spell it differently: in JSON, or as a table's row
    end: int
    wording: str  # the text by which it is recognised when it is sent again
    headings: str = ""
    speaker: str = ""
    from_agent: bool = False
    said_at: datetime | None = None
    turn: int | None = None  # equal for the statements of one turn
    entry: int = 0  # its number, if it is an entry of a list
    is_sentence: bool = False  # it is running text, the only kind that can be small talk
    is_code: bool = False
    runs_on: bool = False  # its line was wrapped in mid-sentence, and the next statement is the rest
    is_lone: bool = False  # it is all of its text
    is_context: bool = False  # a heading, a lead-in or a tool's output: it makes no memory of its own
    borrows: tuple["Statement", ...] = ()  # the context whose words it repeats
    question: tuple["Statement", ...] = ()  # of a short reply: what it answers
    follows: tuple["Statement", ...] = ()  # near the start of a turn: how the last turn of someone else ended

    @property
    def text(self) -> str:
        said = ": ".join(filter(None, (self.speaker, self.headings, self.words)))
        return f"{said}{IN_REPLY}{' '.join(each.words for each in self.question)}”)" if self.question else said

    @property
    def identity(self) -> str:
        return f"{self.speaker}: {self.wording}" if self.speaker else self.wording

    @property
    def is_empty(self) -> bool:
        return not _WORD.search(MARKER.sub("", self.words))

    def moved(self, by: int) -> "Statement":
        return replace(self, start=self.start + by, end=self.end + by) if by else self
