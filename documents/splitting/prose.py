"""Statements from plain text and Markdown: sentences, list items, table rows and code blocks."""

from collections.abc import Iterator
from itertools import zip_longest

import regex
import sentencex
from semantic_text_splitter import TextSplitter

from documents.splitting.statement import ERASED, Statement

Span = tuple[int, int]

LONGEST_JOINED = 400
_BLOCK = regex.compile(
    r"(?P<code>^[ \t]*```.*\n(?:(?![ \t]*```).*\n){0,200}+[ \t]*```)"
    r"|(?P<table>(?:^[ \t]*\|.*\|[ \t\r]*(?:\n|\Z)){2,})"
    r"|(?P<heading>^\#{1,6}[ \t].*)"
    # A long line that stops in mid-sentence was wrapped.
    rf"|(?:[^\n{ERASED}]{{50,}}+(?<=[\w,;]\r?)\n(?=[ \t]*\p{{Ll}}))*+[^\n{ERASED}]+",
    regex.MULTILINE,
)
_RULE_ROW = regex.compile(r"[\s|:-]*-[\s|:-]*")
_CELL_BORDER = regex.compile(r"(?<!\\)\|")
_LEANS_BACK = regex.compile(r"(?:He|She|They|It|His|Her|Their|Its|This|That|These|Those)\b")
_LIST_NUMBER = regex.compile(r"\d{1,3}[.)]")


def prose_statements(text: str, start: int, end: int, longest: int) -> list[Statement]:
    statements: list[Statement] = []
    heading: Span | None = None  # says little alone, so it stays with what follows it
    for block in _BLOCK.finditer(text, start, end):
        if block["table"]:
            spans, rows = [], list(_table_rows(text, *block.span(), longest))
        else:
            whole = block["code"] or block["heading"]
            spans, rows = list(_fitted(text, *block.span(), longest) if whole else _sentences(text, block, longest)), []
        if not (spans or rows):
            continue
        if heading and spans and spans[0][1] - heading[0] <= longest and ERASED not in text[heading[0] : spans[0][0]]:
            spans[0] = (heading[0], spans[0][1])
        elif heading:
            spans.insert(0, heading)
        heading = spans.pop() if block["heading"] else None
        statements += [Statement(text[left:right], left, right) for left, right in spans] + rows
    if heading:
        statements.append(Statement(text[heading[0] : heading[1]], *heading))
    return statements


def _sentences(text: str, block: "regex.Match[str]", longest: int) -> Iterator[Span]:
    """A sentence that opens with a pronoun stays with the one that tells whom it means."""
    spans: list[Span] = []
    for sentence in sentencex.get_sentence_boundaries("en", block[0].replace("\n", " ").replace("\r", " ")):
        offset = block.start()
        for start, end in _fitted(text, offset + sentence["start_index"], offset + sentence["end_index"], longest):
            belongs = spans and (_LEANS_BACK.match(text, start) or _LIST_NUMBER.fullmatch(text, *spans[-1]))
            if belongs and end - spans[-1][0] <= min(longest, LONGEST_JOINED):
                start = spans.pop()[0]
            spans.append((start, end))
    return iter(spans)


def _fitted(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    part = text[start:end]
    words = part.strip()
    if len(words) > longest:
        for offset, piece in TextSplitter(longest).chunk_indices(part):
            yield start + offset, start + offset + len(piece)
    elif words:
        start += len(part) - len(part.lstrip())
        yield start, start + len(words)


def _table_rows(text: str, start: int, end: int, longest: int) -> Iterator[Statement]:
    lines = list(regex.compile(r"\|.*\|").finditer(text, start, end))
    headers: list[str] = []
    if len(lines) > 2 and _RULE_ROW.fullmatch(lines[1][0]):
        headers, lines = _cells(lines[0][0]), lines[2:]
    for line in lines:
        # The span leaves out the outer bars, so an erased row is still a row of its table.
        left, right = line.start() + 1, line.end() - 1
        if right - left > longest:
            yield from (Statement(text[a:b], a, b) for a, b in _fitted(text, left, right, longest))
        elif ERASED not in line[0] and not _RULE_ROW.fullmatch(line[0]):
            cells = zip_longest(headers, _cells(line[0]), fillvalue="")
            if words := "; ".join(f"{header}: {cell}" if header else cell for header, cell in cells if cell):
                yield Statement(words, left, right)


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(row[1:-1])]
