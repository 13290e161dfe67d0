"""Statements from plain text and Markdown: sentences, list entries, table rows and code, each with its context."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import regex

from documents.blanking import ERASED, Span
from documents.splitting.markdown import BLOCK, BULLET, TITLE, plain, shown_code, table_rows
from documents.splitting.sentences import fitted_spans, sentence_spans
from documents.splitting.statement import Statement

LONGEST_JOINED = 400
LONGEST_NOTE = 1000  # characters: a longer text with headings is a document
LONGEST_LEAD_IN = 200  # of a list, to each of whose entries it is copied
LONGEST_HEADINGS = 160
CAPTION_LEVEL = 6  # a heading of this level is the title of a table, and ends with it
FRAGMENT_WORDS = 2
FEWEST_WORDS_ALONE = 4  # for a heading with nothing under it to be a statement, as a slide's title often is
PRONOUN = regex.compile(r"(?:he|she|they|it|his|her|their|its|this|that|these|those)\b", regex.IGNORECASE)
TICK_BOXES = "☐☑☒"  # which answer the question before them
WRAPPED_WIDTHS = range(60, 131)
_FINISHED = regex.compile(r"(?:[.!?:。！？][)\"”’*_]*|  )\s*$", regex.REVERSE)
_MORE_TEXT = regex.compile(rf"\n[ \t]*+(?![-*+•] |\d{{1,3}}[.)] |```|~~~|[#|>{ERASED}]|[\w ]{{1,25}}: )\S")
_BEFORE_CODE = regex.compile(r"\s*+(?:```|~~~)")
_NOT_ERASED = regex.compile(f"[^{ERASED}]+")


def prose_statements(text: str, longest: int, *, spoken: bool = False) -> list[Statement]:
    parser = _Parser(text, longest, spoken)
    for block in BLOCK.finditer(text):
        parser.read(block)
    return parser.finish()


@dataclass(slots=True)
class _Heading:
    level: int
    line: Statement
    is_used: bool = False


@dataclass(slots=True)
class _List:
    """A list, or the lines that follow a lead-in."""

    indent: int
    lead_in: tuple[Statement, ...]
    entries: int = 0


@dataclass(slots=True)
class _Parser:
    text: str
    longest: int
    spoken: bool
    statements: list[Statement] = field(default_factory=list)
    headings: list[_Heading] = field(default_factory=list)
    bare_headings: list[Statement] = field(default_factory=list)
    unused_lead_ins: dict[int, Statement] = field(default_factory=dict)  # by their start
    lists: list[_List] = field(default_factory=list)  # the open ones, outermost first
    previous_end: int = 0
    may_lead: bool = False  # the last statement was running text, and nothing has come between

    def read(self, block: "regex.Match[str]") -> None:
        if not block[0].strip() or block["comment"]:
            return
        gap, self.previous_end = self.text[self.previous_end : block.start()], block.end()
        if block["front"]:
            if title := TITLE.search(self.text, *block.span()):
                self.headings.append(_Heading(0, self._statement(title.span("title"))))
        elif block["heading"]:
            self._heading(block)
        elif block["code"]:
            self._code(block)
        elif block["table"]:
            self.lists.clear()
            self._add(table_rows(self.text, *block.span(), self.longest), self._lead_in(LONGEST_LEAD_IN), rekey=False)
            if self.headings and self.headings[-1].level == CAPTION_LEVEL:
                self.headings.pop()
        elif bullet := BULLET.match(self.text, *block.span()):
            self._entry(block, bullet)
        else:
            self._line(block, gap)
        if self.may_lead and self.headings and self.statements and not self._list_lead_in():
            self._note_wrapping(block)

    def _note_wrapping(self, block: "regex.Match[str]") -> None:
        """Mark a sentence that Markdown's author wrapped before a capital, a figure or code, where no block goes on."""
        last, width = self.statements[-1], block.end() - self.text.rfind("\n", 0, block.end()) - 1
        is_unfinished = last.end == block.start() + len(block[0].rstrip()) and not _FINISHED.search(block[0])
        if width in WRAPPED_WIDTHS and is_unfinished and _MORE_TEXT.match(self.text, block.end()):
            self.statements[-1] = replace(last, runs_on=True)

    def finish(self) -> list[Statement]:
        self._close_headings(0)
        bare = [each for each in self.bare_headings if len(each.words.split()) >= FEWEST_WORDS_ALONE]
        statements = [*self.statements, *self.unused_lead_ins.values()]
        statements += bare if statements else self.bare_headings
        # One sentence under two headings is two statements, and erasing one must leave the other.
        places = Counter(wording for wording, _ in {(each.wording, each.headings) for each in statements})
        statements = [each if places[each.wording] == 1 else with_headings(each) for each in statements]
        statements = sorted((each for each in statements if not each.is_empty), key=lambda each: each.start)
        is_lone = len(statements) == 1 and not statements[0].headings
        return [replace(statements[0], is_lone=True)] if is_lone else statements

    def _heading(self, block: "regex.Match[str]") -> None:
        level = len(block["level"] or "") or {"=": 1, "-": 2}.get((block["underline"] or " ")[0], 7)
        self._close_headings(level)
        self.lists.clear()
        self.may_lead = False
        first, *rest = fitted_spans(self.text, *block.span(), self.longest)
        if rest or ERASED in block[0]:  # too long to be a title
            self._add(self._statement(span) for span in (first, *rest) if self.text[slice(*span)].strip(f"# {ERASED}"))
        else:
            for outer in self.headings:
                outer.is_used = True
            self.headings.append(_Heading(level, self._statement(first)))

    def _close_headings(self, level: int) -> None:
        while self.headings and self.headings[-1].level >= level:
            if not (heading := self.headings.pop()).is_used and heading.line.end - heading.line.start <= self.longest:
                self.bare_headings.append(self._under_headings(heading.line))

    def _code(self, block: "regex.Match[str]") -> None:
        """Add a block of code. It stays with the sentence before it, with or without a colon."""
        parts = _NOT_ERASED.finditer(self.text, *block.span())
        spans = (span for part in parts for span in fitted_spans(self.text, *part.span(), self.longest))
        pieces = (Statement(shown_code(self.text[a:b]), a, b, self.text[a:b], is_code=True) for a, b in spans)
        if code := [each for each in pieces if not each.is_empty]:
            self._add(code, self._list_lead_in() + self._lead_in(self.longest, needs_colon=False))

    def _entry(self, block: "regex.Match[str]", bullet: "regex.Match[str]") -> None:
        indent = len(bullet["indent"].expandtabs(4))
        while self.lists and (self.lists[-1].indent > indent or self.lists[-1].indent < 0):
            self.lists.pop()
        if not self.lists or self.lists[-1].indent < indent:
            self.lists.append(_List(indent, self._lead_in(LONGEST_LEAD_IN) or self._list_lead_in()))
        own = self.lists[-1]
        own.entries += 1
        marked_at = bullet.end("indent")
        whole = block.end() - marked_at <= min(self.longest, LONGEST_JOINED)
        spans = list((fitted_spans if whole else sentence_spans)(self.text, bullet.end(), block.end(), self.longest))
        entries = [replace(self._statement(span), entry=own.entries) for span in spans]
        if entries and entries[0].end - marked_at <= self.longest:  # its bullet is erased with it
            wording = entries[0].wording if own.lead_in else self.text[marked_at : entries[0].end]
            entries[0] = replace(entries[0], start=marked_at, wording=wording)
        self._add(entries, own.lead_in)
        self.may_lead = True

    def _line(self, block: "regex.Match[str]", gap: str) -> None:
        is_indented = block[0][0] in " \t" and self.lists and self.lists[-1].indent >= 0
        if not is_indented and not (self.lists and self.lists[-1].indent < 0 and gap.count("\n") <= 1):
            self.lists.clear()
        if lead_in := self._lead_in(LONGEST_LEAD_IN) if "\n" in gap else ():
            self.lists = [_List(-1, lead_in)]
        lead_in = self._list_lead_in()
        sentences = (replace(self._statement(span), is_sentence=not lead_in) for span in self._sentences(*block.span()))
        self._add(sentences, lead_in, rekey=False)
        self.may_lead = True

    def _sentences(self, start: int, end: int) -> list[Span]:
        """Find the sentences. One that opens with a pronoun, or a spoken fragment, stays with the one before.

        So does any in a document, where one sentence often names a matter and the next says what holds of it.
        """
        spans: list[Span] = []
        is_document = bool(self.headings) and not self.spoken and len(self.text) > LONGEST_NOTE
        for left, right in sentence_spans(self.text, start, end, self.longest):
            is_short = self.text.count(" ", left, right) < FRAGMENT_WORDS
            is_fragment = self.spoken and is_short and self.text[left].isascii()
            is_unfinished = bool(spans) and self.text[spans[-1][1] - 1] in ",;"  # "1) tea, 2) coffee"
            joins = (
                is_fragment or is_unfinished or self.text[left] in TICK_BOXES or PRONOUN.match(self.text, left, right)
            )
            leads_a_list = self.text[right - 1] in ":：" and not _BEFORE_CODE.match(self.text, right)
            if (
                spans
                and (joins or (is_document and not leads_a_list))
                and right - spans[-1][0] <= min(self.longest, LONGEST_JOINED)
            ):
                left = spans.pop()[0]
            spans.append((left, right))
        return spans

    def _list_lead_in(self) -> tuple[Statement, ...]:
        return self.lists[-1].lead_in if self.lists else ()

    def _lead_in(self, longest: int, *, needs_colon: bool = True) -> tuple[Statement, ...]:
        """Take back the last statement, if it introduces what comes next."""
        if not (self.may_lead and self.statements):
            return ()
        last = self.statements[-1]
        has_colon = last.words.endswith((":", "：")) or (last.entry and last.wording.endswith("**"))
        if last.end - last.start > longest or (needs_colon and not has_colon):
            return ()
        self.may_lead = False
        self.unused_lead_ins[last.start] = self.statements.pop()
        own = self.text[last.start : last.end]
        bullet = BULLET.match(own)
        return (Statement(plain(own[bullet.end() :] if bullet else own), last.start, last.end, own, is_context=True),)

    def _add(self, statements: Iterable[Statement], lead_in: tuple[Statement, ...] = (), *, rekey: bool = True) -> None:
        self.may_lead = False
        for heading in self.headings:
            heading.is_used = True
        for each in statements:
            if each.is_empty:
                continue
            if lead_in:
                for line in lead_in:
                    self.unused_lead_ins.pop(line.start, None)
                introduction = " ".join(_ending_in_a_stop(line.words) for line in lead_in)
                wording = " ".join(line.wording for line in (*lead_in, each)) if rekey else each.wording
                gap = "\n" if "\n" in each.words else " "
                words = introduction + gap + each.words
                each = replace(each, words=words, wording=wording, borrows=lead_in + each.borrows)
            self.statements.append(self._under_headings(each))

    def _under_headings(self, statement: Statement) -> Statement:
        if not self.headings:
            return statement
        lines = [replace(heading.line, is_context=True) for heading in self.headings]
        while len(lines) > 2 and sum(len(line.words) for line in lines) > LONGEST_HEADINGS:
            del lines[1]
        path = " > ".join(dict.fromkeys(line.words.rstrip(":")[:LONGEST_HEADINGS] for line in lines if line.words))
        return replace(statement, headings=path, borrows=(*lines, *statement.borrows))

    def _statement(self, span: Span) -> Statement:
        written = self.text[slice(*span)]
        return Statement(plain(written), *span, written)


def with_headings(statement: Statement) -> Statement:
    return replace(statement, wording=f"{statement.headings}: {statement.wording}") if statement.headings else statement


def _ending_in_a_stop(words: str) -> str:
    return words if words.endswith((":", "：", ".", "!", "?")) else f"{words}:"
