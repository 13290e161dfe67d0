"""A handbook's sentences are alike without changing each other."""

import pytest

from tests.banks.operations.steps import upload
from tests.memories.review.steps import cards

OLD_LEAVE, NEW_LEAVE = (f"Staff get {days} days of annual leave." for days in (25, 28))
PAGES = [
    "# Vans\n\n## Fuel\n\nDrivers fill a van at the depot's pump, and write the litres in the book by the door.",
    "# Vans\n\n## Long trips\n\nOn a trip of over 300 km, fill up at any station and hand the receipt to accounts.",
    "# Leave\n\n## Asking\n\nA request for leave goes to your team lead, who answers within five working days.",
    "# Leave\n\n## Sickness\n\nSick leave needs no request: ring the office before nine on the first day.",
    "# Keys\n\n## The office\n\nThe last to leave locks the front door and drops the key in the wall safe.",
    "# Keys\n\n## The yard\n\nThe gate to the yard stays locked, and the foreman carries its key.",
]


def changed(bank):
    bank.consolidate()
    return [each["text"] for each in bank.memories(type="world") if each["status"] != "current"]


def test_files_that_come_together_replace_nothing_and_review_asks_where_they_clash(bank):
    upload(bank, "new.md", NEW_LEAVE.encode())
    upload(bank, "old.md", OLD_LEAVE.encode())
    assert changed(bank) == []
    (card,) = cards(bank, kind="contradiction")
    assert {each["text"] for each in card["memories"]} == {OLD_LEAVE, NEW_LEAVE}


@pytest.mark.parametrize("as_a_file", [True, False])
def test_a_later_file_or_note_changes_only_what_it_contradicts(bank, as_a_file):
    for day, page in enumerate([OLD_LEAVE, *PAGES], start=1):
        upload(bank, f"{day}.md", page.encode(), timestamp=f"2025-03-{day:02}T10:00:00Z")
    if as_a_file:
        upload(bank, "news.md", NEW_LEAVE.encode())
    else:
        bank.retain(NEW_LEAVE)
    assert changed(bank) == [OLD_LEAVE]
