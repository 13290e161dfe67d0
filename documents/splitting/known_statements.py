"""Finds passages that were erased or corrected before, of which only a hash is known.

Where the cuts fall depends on the text around a passage, the chunk size and the release. So every run of sentences
that may once have been a statement is tried.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from documents.blanking import Span
from documents.splitting.markdown import BLOCK, BULLET, plain
from documents.splitting.prose import LONGEST_JOINED, PRONOUN, with_headings
from documents.splitting.sentences import fitted_spans, sentence_spans
from documents.splitting.statement import LONGEST_STATEMENT, Statement
from documents.splitting.tools import output_of
from documents.splitting.turns import placed
from documents.transcripts import Role, Turn

IsKnown = Callable[[Statement], bool]


def known_statements(
    source: str, turn: Turn, statements: Sequence[Statement], chunk_size: int, is_known: IsKnown
) -> list[Statement]:
    """Find the known passages of a turn. `statements` are those that it is cut into today."""
    context = dict.fromkeys(each for statement in statements for each in statement.borrows)
    whole = [output_of(turn)] if turn.role == Role.TOOL else []
    found = [each for each in (*statements, *context, *whole) if is_known(each)]
    found += [each for each in map(with_headings, statements) if each.headings and is_known(each)]
    # A sentence that is a statement under its own key is not the one that was known by its bare words.
    taken = {(each.start, each.end) for each in (*found, *context)}
    locate = turn.locator(source)
    for start, end, wording in () if turn.call else _runs(turn, min(chunk_size, LONGEST_STATEMENT)):
        for speaker in dict.fromkeys((turn.speaker, "")):
            if is_known(Statement("", start, end, wording, speaker=speaker)):
                run = placed(Statement(plain(turn.text[start:end]), start, end, wording), turn, locate)
                found += [] if (run.start, run.end) in taken else [replace(run, speaker=speaker)]
    return found


def _runs(turn: Turn, longest: int) -> Iterator[tuple[int, int, str]]:
    text, lead_in = turn.text, ""
    spans: list[Span] = []
    opens_a_block: set[int] = set()
    for block in BLOCK.finditer(text):
        cut = fitted_spans if block["code"] or block["heading"] else sentence_spans
        own = list(cut(text, *block.span(), longest))
        bullet = BULLET.match(text, *block.span())
        if not bullet:
            lead_in = ""
        elif not lead_in and spans:
            lead_in = text[slice(*spans[-1])]
        for start, end in own:
            if lead_in and bullet and end > bullet.end():
                yield start, end, f"{lead_in} {text[max(start, bullet.end()) : end]}"
        if bullet and own:  # a reader may since have made a list entry of a line
            yield own[0][0], block.end(), text[bullet.end() : block.end()]
        opens_a_block.add(len(spans))
        spans += own
    for first, (start, _) in enumerate(spans):
        for last in range(first, len(spans)):
            left, end = spans[last]
            after_a_mark = last == first + 1 and (text[start] == "#" or text[start].isdigit())
            in_a_passage = last not in opens_a_block and end - start <= LONGEST_JOINED
            joins = last == first or turn.speaker or after_a_mark or in_a_passage or PRONOUN.match(text, left)
            if end - start > LONGEST_STATEMENT or not joins:
                break
            yield start, end, text[start:end]
