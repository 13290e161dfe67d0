"""Local extraction: cuts a text into statements, and packs those into chunks. It never rewrites what was said."""

from documents.splitting.dialogue import spoken_lines
from documents.splitting.messages import json_messages
from documents.splitting.packing import Piece, pack
from documents.splitting.prose import joined_parts, prose_statements, set_apart, with_lead_ins
from documents.splitting.statement import LONGEST_STATEMENT, Statement, blank

__all__ = ["Piece", "Statement", "blank", "joined_parts", "pack", "set_apart", "split_statements"]


def split_statements(text: str, chunk_size: int) -> list[Statement]:
    longest = min(chunk_size, LONGEST_STATEMENT)
    return (
        json_messages(text, longest, chunk_size)
        or spoken_lines(text, longest)
        or with_lead_ins(text, prose_statements(text, 0, len(text), longest))
    )
