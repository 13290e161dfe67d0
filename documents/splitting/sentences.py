"""The one sentence splitter."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

import sentencex
from semantic_text_splitter import TextSplitter

from documents.blanking import Span
from documents.splitting.statement import LONGEST_STATEMENT

WINDOW = 4000
_UNBROKEN = re.compile("[!-~]{2}")  # the library also cuts inside ./run.sh, fmt.Println and page?Id=7


def sentences(text: str) -> list[str]:
    """Cut a text into sentences. The end of a line ends one too."""
    return [line[start:end] for line in text.split("\n") for start, end in sentence_spans(line, 0, len(line), WINDOW)]


def sentence_spans(text: str, start: int, end: int, longest: int = LONGEST_STATEMENT) -> Iterator[Span]:
    """Find the sentences of a paragraph, and cut any that is longer than `longest`."""

    def cut(start: int, end: int) -> Iterator[Span]:
        found = sentencex.get_sentence_boundaries("en", text[start:end].replace("\n", " ").replace("\r", " "))
        cuts = [start + each["start_index"] for each in found[1:]]
        for left, right in pairwise([start, *(at for at in cuts if not _UNBROKEN.match(text, at - 1)), end]):
            yield from _fitted(text, left, right, longest)

    return _in_windows(cut, start, end)


def fitted_spans(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    """Cut a stretch only as far as it takes to keep within `longest`."""
    return _in_windows(lambda start, end: _fitted(text, start, end, longest), start, end)


def _in_windows(cut: Callable[[int, int], Iterator[Span]], start: int, end: int) -> Iterator[Span]:
    """Apply `cut` to one window at a time, since both libraries take quadratic time on a long line."""
    while start < end:
        stop = min(end, start + WINDOW)
        spans = list(cut(start, stop))
        start = spans.pop()[0] if stop < end and len(spans) > 1 else stop  # the window may have cut the last one short
        yield from spans


def _fitted(text: str, start: int, end: int, longest: int) -> Iterator[Span]:
    part = text[start:end]
    pieces = TextSplitter(longest).chunk_indices(part) if len(part.strip()) > longest else [(0, part)]
    for offset, piece in pieces:
        if words := piece.strip():
            left = start + offset + len(piece) - len(piece.lstrip())
            yield left, left + len(words)
