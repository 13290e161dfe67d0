"""The grammar by which an English text asks something."""

import regex

AUXILIARY = r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|should|will|would|may|must)(?:n['’]?t)?"
ASKING = r"(?:what|which|who|whom|whose|where|when|why|how)(?:['’]?s)?"
_CLAUSE = regex.compile(
    rf"(?:^|(?<=[.?!,;:]\s))(?:(?:and|so|but) )?\K(?:(?:\w{{2,5}} )?{ASKING}|{AUXILIARY})\b[^?]*\??", regex.I
)
_UNMARKED_QUESTION = regex.compile(
    rf"(?:{ASKING}(?: \w+)? {AUXILIARY}|wh(?:at|o|ere)['’]?s|(?!do|ha){AUXILIARY} (?:i|we|you|there|it)) [^.!]+",
    regex.I,
)


def asking_clauses(text: str) -> list[str]:
    return _CLAUSE.findall(text)


def opens_as_a_question(text: str) -> bool:
    """Tell whether a text asks by its word order, as people do who type no question mark."""
    return bool(_UNMARKED_QUESTION.fullmatch(text))
