"""Statements from a transcript written as `Name: text`."""

from collections import Counter
from dataclasses import replace

import regex

from documents.splitting.prose import LONGEST_JOINED, prose_statements
from documents.splitting.statement import AGENT_NAMES, ERASED, ROLE_NAMES, Statement

LONGEST_MEAN_TURN = 3000
FEWEST_FORM_FIELDS = 4
# Words that head a line of a note or a form, and are nobody's name.
FIELD_LABELS = frozenset(
    """
    abstract action address agenda amount answer attendees author background bcc bug caution cc chapter comment
    conclusion contact context cost date deadline decision description details due edit email error example examples
    fact figure fix from goal hint id idea important info ingredients input issue location name nb note notes output
    owner page phone plan policy preference price priority problem ps question re reason reference reminder result rule
    section solution source status step subject summary table tags task time tip title to todo topic total type update
    url version warning website
    """.split()  # noqa: SIM905
)
SPEAKER_LABEL = regex.compile(
    r"^[ \t]*(?:\[[\d:/. TAPM-]{4,25}\][ \t]*)?(?:\*\*)?"
    r"(?P<name>\p{L}[\p{L}\p{M}\d.'’_-]{0,24}(?: [\p{Lu}\d][\p{L}\p{M}\d.'’-]{0,24}){0,2})"
    r"(?:\*\*)?(?::(?:\*\*)?[ \t]+|：[ \t]*)(?=\S)",
    regex.MULTILINE,
)


def spoken_lines(text: str, longest: int) -> list[Statement]:
    """Nothing, if the text is not a dialogue."""
    labels = speaker_labels(text)
    if not labels:
        return []
    statements = prose_statements(text, 0, labels[0].start(), longest)
    for label, end in zip(labels, [*(label.start() for label in labels[1:]), len(text)], strict=True):
        turn = turn_statements(text, label.end(), end, label["name"], longest)
        if len(turn) == 1 and turn[0].end - label.start() <= longest:  # erasing the turn takes its speaker's name too
            turn = [replace(turn[0], start=label.start())]
        statements += turn
    return statements


def turn_statements(text: str, start: int, end: int, speaker: str, longest: int) -> list[Statement]:
    """A short turn is kept whole, and a long one in runs of sentences."""
    size = longest if end - start <= longest else min(longest, LONGEST_JOINED)
    runs: list[Statement] = []
    for part in prose_statements(text, start, end, longest):
        if runs and part.end - runs[-1].start <= size and ERASED not in text[runs[-1].end : part.start]:
            first = runs.pop().start
            part = Statement(text[first : part.end], first, part.end)
        runs.append(part)
    return [replace(run, speaker=speaker, from_agent=speaker.lower() in AGENT_NAMES) for run in runs]


def speaker_labels(text: str) -> "list[regex.Match[str]]":
    labels = [label for label in SPEAKER_LABEL.finditer(text) if label["name"].split()[0].lower() not in FIELD_LABELS]
    turns = Counter(label["name"] for label in labels)
    roles = {name for name in turns if name.lower() in ROLE_NAMES}
    if roles and labels[0]["name"] in roles:  # other labels are then part of what the user or the agent wrote
        return [label for label in labels if label["name"] in roles or turns[label["name"]] > 1]
    labels = [label for label in labels if turns[label["name"]] > 1 or not label["name"][0].islower()]
    if not labels or len(text) > LONGEST_MEAN_TURN * len(labels):
        return []
    if len(labels) > len({label["name"] for label in labels}):
        return labels
    opens_the_text = not text[: labels[0].start()].strip(f" \t\r\n{ERASED}")
    return labels if opens_the_text and len(labels) < FEWEST_FORM_FIELDS else []
