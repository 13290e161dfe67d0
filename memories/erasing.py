"""Erases single memories, and the passages that they came from."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from banks.access import Access, lock_bank
from banks.models import Bank
from documents.conversations.transcript import as_item, blanked_like, messages_in
from documents.items import Item, join_items
from documents.library import chunks_by_item, item_of
from documents.models import Chunk, Document, OriginalFile, Submission
from documents.splitting import blank
from memories.browsing import copies_of, find_fact
from memories.entities.names import supplied_name
from memories.entities.resolving import drop_unmentioned
from memories.forgetting import delete_memories, forget_runs
from memories.models import Memory, Mention
from memories.retain.planning import with_text_blanked, without_erased
from memories.retain.storing import save_text


@transaction.atomic
def erase_memory(access: Access, memory_id: UUID) -> int:
    """Returns how many copies went."""
    bank = lock_bank(access.bank)
    erased = list(copies_of(find_fact(access, memory_id, "Erase")))
    count = delete_memories(bank, Memory.objects.filter(pk__in=[memory.pk for memory in erased]))
    by_document: dict[int | None, list[Memory]] = defaultdict(list)
    for memory in erased:
        by_document[memory.document_id].append(memory)
    for document in Document.objects.filter(pk__in=by_document).iterator(20):
        _blank_sources(bank, document, by_document[document.pk])
    forget_runs(bank, {memory.subject for memory in erased})
    return count


def _blank_sources(bank: Bank, document: Document, erased: Sequence[Memory]) -> None:
    keys = {key for memory in erased for key in memory.source_keys}
    spans: dict[UUID | None, list[tuple[int, int]]] = defaultdict(list)
    for memory in erased:
        spans[memory.chunk_id] += [(start, end) for start, end in memory.source_spans]
    items = []
    for chunks in chunks_by_item(document):
        item = item_of(chunks)
        if any(chunk.pk in spans for chunk in chunks):
            names = item.entities
            item = _blank_item(chunks, without_erased(bank, item, keys), spans)
            _unmention(chunks, [name for name in names if name not in item.entities])
        items.append(item)
    document.text = join_items(items)
    document.erased_keys = sorted(keys.union(document.erased_keys))
    if not document.memories.exists():
        document.metadata = {}
    save_text(document)
    OriginalFile.objects.filter(document=document).delete()
    _blank_submissions(bank, document, keys)
    _blank_messages(bank, document, items, keys)


def _blank_messages(bank: Bank, document: Document, items: Sequence[Item], keys: set[str]) -> None:
    """A keyed conversation holds the same words. Some of its messages wait, or were never to be remembered."""
    stored = {item.said_at: item for item in items}
    for message in messages_in(bank, document.public_id).iterator(200):
        said, kept = as_item(message), stored.get(message.created_at)
        if kept is None or len(kept.text) != len(said.text):
            kept = without_erased(bank, said, keys)
        if kept.text != said.text:
            message.content = blanked_like(message, kept.text)
            message.save(update_fields=["content"])


def _blank_submissions(bank: Bank, document: Document, keys: set[str]) -> None:
    """A write that still waits, or that failed, may hold the same words."""
    for submission in Submission.objects.filter(bank=bank, document_id=document.public_id, file_data=None):
        items = [without_erased(bank, Item.model_validate(item), keys) for item in submission.items]
        submission.items = [item.model_dump(mode="json") for item in items]
        submission.save(update_fields=["items"])


def _unmention(chunks: Sequence[Chunk], names: Sequence[tuple[str, str]]) -> None:
    """A name that the caller supplied was given to every memory of the item."""
    keys = [supplied_name(name).key for name, _ in names]
    mentions = Mention.objects.filter(memory__chunk__in=chunks, entity__key__in=keys)
    entity_ids = list(mentions.values_list("entity", flat=True))
    mentions.delete()
    drop_unmentioned(entity_ids)


def _blank_item(chunks: list[Chunk], item: Item, spans: dict[UUID | None, list[tuple[int, int]]]) -> Item:
    start = 0
    for chunk in chunks:
        end = start + len(chunk.source)
        chunk.source, start = blank(item.text[start:end], spans.get(chunk.pk, ())), end
    item = with_text_blanked(item, "".join(chunk.source for chunk in chunks))
    if not Memory.objects.filter(chunk__in=chunks).exists():  # what the caller said of the item was said of this alone
        item = item.model_copy(update={"context": "", "metadata": {}, "attributes": {}, "entities": []})
    for chunk in chunks:
        chunk.describe(item)
    Chunk.objects.bulk_update(chunks, ["source", "context", "metadata", "options"], 200)
    return item
