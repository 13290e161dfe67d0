"""Statements from plain text and Markdown: sentences, list items, table rows and code blocks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, combinations_with_replacement, repeat

import regex
import sentencex
from semantic_text_splitter import TextSplitter

from documents.splitting.statement import ERASED, LONGEST_STATEMENT, Statement

Span = tuple[int, int]
Cutter = Callable[[str, int, int, int], Iterator[Span]]

LONGEST_JOINED = 400
LONGEST_HEADER = 80
WINDOW = 4000
_BLOCK = regex.compile(
    r"(?P<code>^[ \t]*```.*\n(?:(?![ \t]*```).*\n){0,200}+[ \t]*```)"
    r"|(?P<table>(?:^[ \t]*\|.*\|[ \t\r]*(?:\n|\Z)){2,})"
    r"|(?P<heading>^\#{1,6}[ \t].*)"
    # A long line that stops in mid-sentence was wrapped.
    rf"|(?:[^\n{ERASED}]{{50,}}+(?<=[\w,;]\r?)\n(?=[ \t]*\p{{Ll}}))*+[^\n{ERASED}]+",
    regex.MULTILINE,
)
_RULE_ROW = regex.compile(r"[\s|:]*+-[\s|:-]*+")
_CELL_BORDER = regex.compile(r"(?<!\\)\|")
_LEANS_BACK = regex.compile(r"(?:He|She|They|It|His|Her|Their|Its|This|That|These|Those)\b")
_LIST_NUMBER = regex.compile(r"\d{1,3}[.)]")
_BULLET = regex.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+(?=\S)")
_ROW = regex.compile(r"\|.*\|")


def prose_statements(text: str, start: int, end: int, longest: int) -> list[Statement]:
    statements: list[Statement] = []
    heading: Span | None = None  # says little alone, so it stays with what follows it
    for block in _BLOCK.finditer(text, start, end):
        if block["table"]:
            spans, rows = [], list(_table_rows(text, *block.span(), longest))
        elif block["code"] or block["heading"]:
            spans, rows = list(_in_windows(_fitted, text, *block.span(), longest)), []
        else:
            spans, rows = _sentences(text, *block.span(), longest), []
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


def with_lead_ins(text: str, statements: list[Statement]) -> list[Statement]:
    """The line that introduces a list, such as "Allergies:", is to its entries what a header is to a table's rows."""
    result: list[Statement] = []
    lead_in, previous_end = "", 0
    for statement in statements:
        gap, previous_end = text[previous_end : statement.start], statement.end
        bullet = _BULLET.match(statement.words) if "\n" in gap else None
        if bullet and not lead_in and result and _introduces(result[-1]):
            lead_in = result.pop().words
        elif not bullet and "\n" in gap:
            lead_in = ""
        if lead_in:
            statement = replace(statement, words=f"{lead_in} {statement.words[bullet.end() if bullet else 0 :]}")
        result.append(statement)
    return result


def joined_parts(text: str, statement: Statement) -> list[Statement]:
    """Each run of its sentences, any of which may have been a statement before a pronoun joined the next to it."""
    if not text.endswith(statement.words, statement.start, statement.end) or not _LEANS_BACK.search(statement.words, 1):
        return [statement]
    spans = list(_sentence_spans(text, _words_start(statement), statement.end, LONGEST_STATEMENT))
    runs = ((first[0], last[1]) for first, last in combinations_with_replacement(spans, 2))
    return [statement, *(replace(statement, words=text[start:end], start=start, end=end) for start, end in runs)]


def set_apart(text: str, statement: Statement, is_known: Callable[[Statement], bool]) -> list[Statement]:
    """Undoes a pronoun's joining, as far as it takes for each known run of sentences to be a statement again."""
    known = [part for part in joined_parts(text, statement) if is_known(part)]
    if not known or known[0] is statement:
        return [statement]
    part = max(known, key=lambda each: each.end - each.start)

    def rest(start: int, end: int) -> list[Statement]:
        remaining = [
            replace(statement, words=text[left:right], start=left, end=right)
            for left, right in _fitted(text, start, end, LONGEST_STATEMENT)
        ]
        return [each for one in remaining for each in set_apart(text, one, is_known)]

    return [*rest(_words_start(statement), part.start), part, *rest(part.end, statement.end)]


def _words_start(statement: Statement) -> int:
    """A turn's span may begin earlier, with its speaker's name."""
    return statement.end - len(statement.words)


def _introduces(statement: Statement) -> bool:
    words = statement.words
    return len(words) <= LONGEST_HEADER and words.rstrip("*").endswith((":", "：")) and not _BULLET.match(words)


def _sentences(text: str, start: int, end: int, longest: int) -> list[Span]:
    """A sentence that opens with a pronoun stays with the one that tells whom it means."""
    spans: list[Span] = []
    for left, right in _in_windows(_sentence_spans, text, start, end, longest):
        belongs = spans and (_LEANS_BACK.match(text, left) or _LIST_NUMBER.fullmatch(text, *spans[-1]))
        if belongs and right - spans[-1][0] <= min(longest, LONGEST_JOINED):
            left = spans.pop()[0]
        spans.append((left, right))
    return spans


def _in_windows(cut: Cutter, text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    """Both libraries that cut text take quadratic time on a long line, so they see a window of it at a time."""
    while start < end:
        stop = min(end, start + WINDOW)
        spans = list(cut(text, start, stop, longest))
        start = spans.pop()[0] if stop < end and len(spans) > 1 else stop  # the window may have cut the last one short
        yield from spans


def _sentence_spans(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    for sentence in sentencex.get_sentence_boundaries("en", text[start:end].replace("\n", " ").replace("\r", " ")):
        yield from _fitted(text, start + sentence["start_index"], start + sentence["end_index"], longest)


def _fitted(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    part = text[start:end]
    pieces = TextSplitter(longest).chunk_indices(part) if len(part.strip()) > longest else [(0, part)]
    for offset, piece in pieces:
        if words := piece.strip():
            left = start + offset + len(piece) - len(piece.lstrip())
            yield left, left + len(words)


def _table_rows(text: str, start: int, end: int, longest: int) -> Iterator[Statement]:
    lines = list(_ROW.finditer(text, start, end))
    headers: list[str] = []
    if len(lines) > 2 and _RULE_ROW.fullmatch(lines[1][0]):
        headers, lines = [cell[:LONGEST_HEADER] for cell in _cells(lines[0][0])], lines[2:]
    for line in lines:
        # The span leaves out the outer bars, so an erased row is still a row of its table.
        left, right = line.start() + 1, line.end() - 1
        if right - left > longest:
            yield from (Statement(text[a:b], a, b) for a, b in _in_windows(_fitted, text, left, right, longest))
        elif text[left:right].strip(ERASED) and not _RULE_ROW.fullmatch(line[0]):
            cells = zip(chain(headers, repeat("")), _cells(line[0]), strict=False)
            if words := "; ".join(f"{header}: {cell}" if header else cell for header, cell in cells if cell):
                yield Statement(words, left, right)


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(row[1:-1])]
