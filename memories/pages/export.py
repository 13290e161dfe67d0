"""The filtered list as a CSV file."""

import csv
import unicodedata
from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from banks.access import Access
from banks.errors import TooLarge
from banks.pages import bank_page
from banks.roles import Permission
from memories.browsing import search_memories
from memories.pages.filters import Filters

MOST_ROWS = 250_000
COLUMNS = {
    "id": "public_id",
    "type": "type",
    "text": "text",
    "end_user": "subject",
    "speaker": "speaker",
    "tags": "tags",
    "said_at": "mentioned_at",
    "happened_from": "occurred_start",
    "happened_until": "occurred_end",
    "document": "document__public_id",
    "retired_at": "retired_at",
}


@bank_page(Permission.READ)
def export_memories(request: HttpRequest, access: Access) -> HttpResponse:
    memories = search_memories(access, Filters(access, request.GET).wanted)
    if memories.count() > MOST_ROWS:
        raise TooLarge(f"An export may have {MOST_ROWS:,} rows at most. Filter by date, and export it in parts.")
    response = HttpResponse("\N{BYTE ORDER MARK}", content_type="text/csv; charset=utf-8")  # or Excel assumes ANSI
    response["Content-Disposition"] = str(content_disposition_header(True, f"{access.bank.public_id}-memories.csv"))
    writer = csv.writer(response, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    writer.writerows(map(cell, row) for row in memories.values_list(*COLUMNS.values()).iterator())
    return response


def cell(value: object) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    match value:
        case None:
            return ""
        case datetime():
            return value.isoformat(timespec="seconds")
        case list():
            return cell(", ".join(value))
    text = str(value)
    return f"'{text}" if unicodedata.normalize("NFKC", text.lstrip()[:1]).startswith(("=", "+", "-", "@")) else text
