"""The filters of the Memories page. They live in the address, so that every view of a bank can be linked to."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cached_property
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils import dateformat

from banks.access import Access
from banks.errors import NotFound, Refusal
from banks.pages import bank_page
from banks.roles import Permission
from memories.browsing import MemoryFilter
from memories.models import Memory, Mention

FILTERS = ("q", "type", "person", "tag", "entity", "document", "from", "to", "retired")
CURSORS = ("older", "newer")
LONGEST_SEARCH = 500
CHOICES_SHOWN = 8
CHOICES_FROM_NEWEST = 5000  # memories: enough to suggest from, and the same work on a bank of any size


@dataclass(frozen=True, slots=True)
class Chip:
    name: str
    value: str
    without: str  # the address of the list with this filter taken off


class Filters:
    def __init__(self, access: Access, query: QueryDict) -> None:
        self.access = access
        self.given = QueryDict(mutable=True)
        for name in FILTERS + CURSORS:
            values = list(dict.fromkeys(value for value in query.getlist(name) if value.strip()))
            if values:
                self.given.setlist(name, values if name == "tag" else values[-1:])

    @cached_property
    def wanted(self) -> MemoryFilter:
        search, kind = self.given.get("q", "").strip(), self.given.get("type")
        if len(search) > LONGEST_SEARCH:
            raise Refusal(f"A search may be {LONGEST_SEARCH} characters long at most. Use its rarest words.")
        if kind and kind not in Memory.Type.values:
            raise Refusal(f"The type must be one of {', '.join(Memory.Type.values)}.")
        first, last = self._day("from"), self._day("to")
        return MemoryFilter(
            search=search,
            type=kind,
            retired="retired" in self.given,
            tags=self.given.getlist("tag"),
            tags_match="all_strict",
            person=self.given.get("person", ""),
            document_id=self.given.get("document"),
            entity_id=self._entity_id,
            entity_name="" if self._entity_id else self.given.get("entity", ""),
            said_from=first and datetime.combine(first, time.min, UTC),
            said_until=last and datetime.combine(last, time.max, UTC),
        )

    @cached_property
    def chips(self) -> list[Chip]:
        shown = {
            "q": ("Search", self.wanted.search),
            "type": ("Type", self.wanted.type),
            "person": ("Person", self.wanted.person),
            "entity": ("Entity", self._entity_name()),
            "document": ("Document", self.wanted.document_id),
            "from": ("From", self.wanted.said_from and dateformat.format(self.wanted.said_from, "j M Y")),
            "to": ("To", self.wanted.said_until and dateformat.format(self.wanted.said_until, "j M Y")),
            "retired": ("State", self.wanted.retired and "retired"),
        }
        chips = [Chip(label, str(value), self.url({name: []})) for name, (label, value) in shown.items() if value]
        tags = self.given.getlist("tag")
        return chips + [Chip("Tag", tag, self.url({"tag": [each for each in tags if each != tag]})) for tag in tags]

    @property
    def query(self) -> str:
        """To append to an address that should keep these filters and this page."""
        return f"?{self.given.urlencode()}" if self.given else ""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(name, value) for name in FILTERS for value in self.given.getlist(name)]

    @property
    def here(self) -> str:
        return self._list + self.query

    def url(self, changes: dict[str, list[str]]) -> str:
        """The list under other filters, from its start unless the changes hold a cursor."""
        query = self.given.copy()
        for name in (*CURSORS, *changes):
            query.setlist(name, changes.get(name, []))
        return f"{self._list}?{query.urlencode()}".removesuffix("?")

    @cached_property
    def _list(self) -> str:
        return reverse("memories", args=[self.access.bank.public_id])

    @property
    def _entity_id(self) -> UUID | None:
        """People type a name; links give an id, since two entities may share a name."""
        with suppress(ValueError):
            return UUID(self.given.get("entity", ""))
        return None

    def _entity_name(self) -> str:
        if not self._entity_id:
            return self.given.get("entity", "")
        naming = Memory.objects.visible_to(self.access).filter(entities__public_id=self._entity_id)
        return next(iter(naming.values_list("entities__name", flat=True)[:1]), "unknown")

    def _day(self, name: str) -> date | None:
        try:
            day: date | None = forms.DateField(required=False, input_formats=["%Y-%m-%d"]).clean(self.given.get(name))
        except forms.ValidationError:
            raise Refusal(f"The date in “{name}” must be written like 2026-05-03.") from None
        return day


@bank_page(Permission.READ)
def suggest(request: HttpRequest, access: Access, facet: str) -> HttpResponse:
    """The commonest people, tags or entities that hold what was typed into a filter's menu."""
    query = request.GET.copy()
    typed = (query.getlist(facet) or [""])[-1].strip()
    query.setlist(facet, query.getlist(facet)[:-1])
    filters = Filters(access, query)
    kept = filters.given.getlist(facet)
    values = [value for value, _ in _uses(access, facet).most_common() if typed.casefold() in value.casefold()]
    choices = [(value, filters.url({facet: [*kept, value]})) for value in values[:CHOICES_SHOWN]]
    return render(request, "memories/filters.html#choices", {"choices": choices, "typed": typed})


def _uses(access: Access, facet: str) -> Counter[str]:
    newest = Memory.objects.visible_to(access).active().newest_first()[:CHOICES_FROM_NEWEST]
    match facet:
        case "person":
            return Counter(name for names in newest.values_list("subject", "speaker") for name in set(names) if name)
        case "tag":
            return Counter(tag for tags in newest.values_list("tags", flat=True) for tag in tags)
        case "entity":
            return Counter(Mention.objects.filter(memory__in=newest).values_list("entity__name", flat=True))
    raise NotFound("There is no such filter.")
