"""The sidebar, and what else the frame around every page needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest
from django.urls import reverse

from banks.access import Access
from banks.operations.control import count_failed


@dataclass(frozen=True, slots=True)
class Entry:
    """A page of a bank. It is also the current entry on every page whose address begins with its own."""

    group: str
    label: str
    url_name: str
    icon: str
    problems: Callable[[Access], int] | None = None


BANK_PAGES = [
    Entry("Inspect", "Memories", "memories", "memories"),
    Entry("Inspect", "Documents", "documents", "document"),
    Entry("Ask", "Recall", "recall", "recall"),
    Entry("Manage", "Profile", "profile", "profile"),
    Entry("Manage", "Strategies", "strategies", "filter"),
    Entry("Manage", "Operations", "operations", "operations", problems=count_failed),
]


@dataclass(frozen=True, slots=True)
class Link:
    entry: Entry
    access: Access
    path: str

    @property
    def url(self) -> str:
        return reverse(self.entry.url_name, args=[self.access.bank.public_id])

    @property
    def is_current(self) -> bool:
        return self.path.startswith(unquote(self.url))

    @property
    def problems(self) -> int:
        return self.entry.problems(self.access) if self.entry.problems else 0


def frame(request: HttpRequest) -> dict[str, Any]:
    context: dict[str, Any] = {"theme": request.COOKIES.get("theme"), "actor": getattr(request, "actor", None)}
    if access := getattr(request, "access", None):
        links = [Link(entry, access, request.path) for entry in BANK_PAGES]
        section = next((link.entry.url_name for link in links if link.is_current), "")
        context |= {"access": access, "bank": access.bank, "sidebar": links, "section": section}
    return context
