"""Statements from a transcript written as `Name: text`."""

from collections import Counter
from dataclasses import replace

import regex

from documents.splitting.prose import LONGEST_JOINED, prose_statements
from documents.splitting.stamps import STAMP, read_stamps
from documents.splitting.statement import AGENT_NAMES, ERASED, ROLE_NAMES, Statement

LONGEST_MEAN_TURN = 3000
FEWEST_FORM_FIELDS = 4
# Words that head a line of a note or a form, and are nobody's name.
FIELD_LABELS = frozenset(
    """
    abstract action actions address age agenda allergies amount answer attachments attendees author background bcc
    birthday budget bug category caution cc chapter city comment company conclusion cons contact context cost country
    date deadline decision decisions department description details diet due edit email error example examples fact
    figure fix from goal hint id idea important info ingredients input issue language location name nb next note notes
    output owner page participants phone plan policy preference present price priority problem project pros ps question
    re reason reference reminder reply-to result risk risks role rule section sent solution source status step subject
    summary table tags task team time tip title to todo topic total type update url version warning website when where
    """.split()  # noqa: SIM905
)
SPEAKER_LABEL = regex.compile(
    rf"^[ \t]*+(?:[\[(]?(?P<stamp>{STAMP})[\])]?[ \t]*(?:- )?)?(?:\*\*)?"
    r"(?P<name>\p{L}[\p{L}\p{M}\d.'’_-]{0,24}(?: [\p{Lu}\d][\p{L}\p{M}\d.'’-]{0,24}){0,2})"
    rf"(?:\*\*)?(?: [\[(](?P<stamp>{STAMP})[\])])?(?::(?:\*\*)?[ \t]+|：[ \t]*)(?=\S)"
    r"|^[ \t]*+```.*\n(?:(?![ \t]*```).*\n){0,200}+[ \t]*```(*SKIP)(*FAIL)",  # nobody speaks in a block of code
    regex.MULTILINE,
)


def spoken_lines(text: str, longest: int) -> list[Statement]:
    """Nothing, if the text is not a dialogue."""
    labels = speaker_labels(text)
    if not labels:
        return []
    statements = prose_statements(text, 0, labels[0].start(), longest)
    ends = [*(label.start() for label in labels[1:]), len(text)]
    for label, end, said_at in zip(labels, ends, read_stamps([label["stamp"] for label in labels]), strict=True):
        turn = [
            replace(run, said_at=said_at) for run in turn_statements(text, label.end(), end, label["name"], longest)
        ]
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
    found = list(SPEAKER_LABEL.finditer(text))
    labels = [label for label in found if not _is_field(label)]
    turns = Counter(label["name"] for label in labels)
    roles = {name for name in turns if name.lower() in ROLE_NAMES}
    if roles and labels[0]["name"] in roles:  # other labels are then part of what the user or the agent wrote
        return [label for label in labels if label["name"] in roles or turns[label["name"]] > 1]
    labels = [label for label in labels if turns[label["name"]] > 1 or label["stamp"] or not label["name"][0].islower()]
    if not labels or len(text) > LONGEST_MEAN_TURN * len(labels):
        return []
    fields = sum(_is_field(label) for label in found if label.start() > labels[0].start())
    if fields >= max(2, len(labels)):  # records, one of whose fields we do not know
        return []
    if len(labels) > len({label["name"] for label in labels}) or all(label["stamp"] for label in labels):
        return labels
    opens_the_text = not text[: labels[0].start()].strip(f" \t\r\n{ERASED}")
    return labels if opens_the_text and len(labels) < FEWEST_FORM_FIELDS else []


def _is_field(label: "regex.Match[str]") -> bool:
    return not label["stamp"] and label["name"].split()[0].lower() in FIELD_LABELS
