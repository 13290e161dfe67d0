"""An end user's memories as they are shown to that person: in plain words, and each thing once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, QuerySet, Sum
from django.db.models.fields.json import KT
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from banks.access import Access
from documents.models import Chunk, Document
from documents.splitting.statement import IN_REPLY, quotation_in, without_quotation
from documents.transcripts.turns import AGENT_NAMES, PERSON_NAMES, ROLE_NAMES
from memories.derived.observations.changes import add_statuses
from memories.editing.corrections import correct_memory, restore_memory
from memories.models import Evidence, Memory, MemoryQuerySet, Usage
from memories.store.end_users import all_copies
from memories.store.lookup import find_fact
from memories.store.text_search import TextSearch, holding_every_word

# What a person tells us on their own page is stored in such a document, with these attributes.
OWN_DOCUMENT, TOLD = "told-by-end-user-", {"told_by": "end user"}


@dataclass(frozen=True, slots=True)
class Remembered:
    memory: Memory
    words: str
    origin: str
    uses: int
    last_used: datetime | None

    @property
    def is_guess(self) -> bool:
        return self.memory.type == Memory.Type.OBSERVATION

    @property
    def own_words(self) -> str:
        return without_quotation(self.words)

    @property
    def question(self) -> str:
        """Return what these words answer, if they need it to make sense."""
        return quotation_in(self.words)


def is_told(fact: Memory) -> bool:
    return bool(TOLD.items() <= fact.attributes.items())


def own_documents(access: Access) -> QuerySet[Document]:
    return Document.objects.visible_to(access).filter(public_id__startswith=OWN_DOCUMENT).order_by("-pk")


def find_guesses(access: Access, typed: str = "") -> MemoryQuerySet:
    return Memory.objects.visible_to(access).observations().without_restatements().filter(holding_every_word(typed))


def find_facts(access: Access, typed: str = "") -> MemoryQuerySet:
    """Return the newest copy of each fact. Retired ones are still stored, so they are shown too."""
    facts = Memory.objects.visible_to(access).facts()
    newest = facts.exclude(Exists(facts.filter(fingerprint=OuterRef("fingerprint"), pk__gt=OuterRef("pk"))))
    return newest.filter(TextSearch.of(typed).in_index(access.bank) | holding_every_word(typed)) if typed else newest


@transaction.atomic
def correct_everywhere(access: Access, memory_id: UUID, words: str) -> None:
    memory = find_fact(access, memory_id, "Correct")
    quotation = "" if IN_REPLY in words else memory.text.removeprefix(without_quotation(memory.text))
    text = _label(memory) + words + quotation
    # One of each set of copies that `correct_memory` treats together.
    sets = {(each.subject, frozenset(each.tags)): each for each in all_copies(access, [memory]).filter(retired_at=None)}
    if not sets:  # all are retired, and the end user's correction brings it back
        restore_memory(access, memory_id)
    for each in sets.values() or [memory]:
        correct_memory(access, each.public_id, {"text": text})


def words_of(memory: Memory, text: str | None = None) -> str:
    return (memory.text if text is None else text).removeprefix(_label(memory))


def describe(access: Access, memories: Sequence[Memory]) -> list[Remembered]:
    facts = [memory for memory in memories if memory.type != Memory.Type.OBSERVATION]
    used = Usage.objects.filter(memory__in=all_copies(access, facts)).values_list("memory__fingerprint")
    by_wording = {key: (times, last) for key, times, last in used.annotate(Sum("times"), Max("last_at"))}
    by_id = {usage.memory_id: (usage.times, usage.last_at) for usage in Usage.objects.filter(memory__in=memories)}
    add_statuses(access, memories)
    parts = Evidence.objects.filter(observation__in=memories).values_list("observation").annotate(Count("fact"))
    grounds, origins = Counter(dict(parts)), _origins(facts)
    described = []
    for memory in memories:
        if memory.type == Memory.Type.OBSERVATION:
            origin, usage = _origin_of_guess(grounds[memory.pk]), by_id.get(memory.pk)
        else:
            origin, usage = origins[memory.pk], by_wording.get(memory.fingerprint)
        times, last = usage or (0, None)
        described.append(Remembered(memory, words_of(memory), origin, times, last))
    return described


def _label(memory: Memory) -> str:
    """Return the "user: " prefix that a turn is stored with, if any."""
    speaker = memory.speaker or memory.text.partition(": ")[0]
    is_label = bool(memory.speaker) or speaker.lower() in ROLE_NAMES
    return f"{speaker}: " if is_label and memory.text.startswith(f"{speaker}: ") else ""


def _origins(facts: Sequence[Memory]) -> dict[int, str]:
    chunks = Chunk.objects.filter(pk__in={fact.chunk_id for fact in facts})
    extractions = dict[UUID | None, str](chunks.values_list("pk", "extraction"))
    uploads = chunks.filter(options__has_key="source").values_list("pk", KT("options__source__file_name"))
    files: dict[UUID | None, str] = defaultdict(str, uploads)
    reworded = {fact.pk for fact in facts if fact.is_reworded(extractions.get(fact.chunk_id, ""))}
    return {fact.pk: _origin(fact, files[fact.chunk_id], reworded=fact.pk in reworded) for fact in facts}


def _origin(fact: Memory, file_name: str, *, reworded: bool) -> str:
    """Say where a fact came from. Each is a whole sentence, since its parts would not translate alone."""
    if is_told(fact):
        return _("You told us this here")
    if file_name:
        words = _("In our words, from the file “%(name)s”") if reworded else _("From the file “%(name)s”")
        return words % {"name": file_name}
    if not fact.speaker:
        return _("In our words, from a note") if reworded else _("From a note")
    if reworded:
        return _("In our words, from a chat")
    if _is_theirs(speaker := fact.speaker.lower(), fact):
        return _("You said this in a chat")
    if speaker in AGENT_NAMES:
        return _("The assistant said this in a chat")
    return _("From a chat") if speaker in ROLE_NAMES else _("%(name)s said this in a chat") % {"name": fact.speaker}


def _is_theirs(speaker: str, fact: Memory) -> bool:
    return speaker in PERSON_NAMES or speaker == (fact.subject or "").lower()


def _origin_of_guess(count: int) -> str:
    words = ngettext(
        "Our guess, from %(count)s thing that was said", "Our guess, from %(count)s things that were said", count
    )
    return words % {"count": count}
