from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import regex

LONGEST_STATEMENT = 800
ERASED = "█"
AGENT_NAMES = frozenset({"assistant", "agent", "ai", "bot", "model"})
ROLE_NAMES = AGENT_NAMES | {"user", "human", "customer", "system", "tool"}

_PLEASANTRY = regex.compile(
    r"(?:(?:(?:hi|hello|hey)(?: there)?|(?:thanks|thank you)(?: a lot| so much| very much)?|ok|okay|thx|cheers|bye"
    r"|goodbye|see you|take care|good (?:morning|night)|got it|great|cool|nice|no problem|you['’]re welcome"
    r"|sounds good|lol|haha|hmm)\b|[\W_])*+",
    regex.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Statement:
    words: str
    start: int  # where it stands in the source, which may spell it differently: in JSON, or as a table's row
    end: int
    speaker: str = ""
    from_agent: bool = False
    said_at: datetime | None = None

    @property
    def text(self) -> str:
        return f"{self.speaker}: {self.words}" if self.speaker else self.words

    @property
    def is_empty(self) -> bool:
        return bool(_PLEASANTRY.fullmatch(self.words))

    def moved(self, by: int) -> "Statement":
        return replace(self, start=self.start + by, end=self.end + by)


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The filler is as long as what it replaces, so the spans of other statements stay right."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = ERASED * (end - start)
    return "".join(characters)
