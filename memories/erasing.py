"""Erases single memories, and the passages that they came from."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from banks.access import Access, lock_bank
from banks.models import Bank
from documents.items import Item, join_items
from documents.library import chunks_by_item, item_of
from documents.models import Chunk, Document, OriginalFile
from documents.splitting import blank
from memories.browsing import copies_of, find_memory
from memories.forgetting import delete_memories, forget_runs
from memories.models import Memory
from memories.retain.planning import with_text_blanked, without_erased
from memories.retain.storing import save_text


@transaction.atomic
def erase_memory(access: Access, memory_id: UUID) -> int:
    """Returns how many copies went."""
    bank = lock_bank(access.bank)
    erased = list(copies_of(find_memory(access, memory_id)))
    count = delete_memories(bank, Memory.objects.filter(pk__in=[memory.pk for memory in erased]))
    for document in Document.objects.filter(pk__in={memory.document_id for memory in erased}):
        _blank_sources(bank, document, [memory for memory in erased if memory.document_id == document.pk])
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
            item = _blank_item(chunks, without_erased(bank, item, keys), spans)
        items.append(item)
    document.text = join_items(items)
    document.erased_keys = sorted(keys.union(document.erased_keys))
    if not document.memories.exists():
        document.metadata = {}
    save_text(document)
    OriginalFile.objects.filter(document=document).delete()


def _blank_item(chunks: list[Chunk], item: Item, spans: dict[UUID | None, list[tuple[int, int]]]) -> Item:
    start = 0
    for chunk in chunks:
        end = start + len(chunk.source)
        chunk.source, start = blank(item.text[start:end], spans.get(chunk.pk, ())), end
    item = with_text_blanked(item, "".join(chunk.source for chunk in chunks))
    if not Memory.objects.filter(chunk__in=chunks).exists():  # what the caller said of the item was said of this alone
        item = item.model_copy(update={"context": "", "metadata": {}, "entities": []})
    for chunk in chunks:
        chunk.describe(item)
    Chunk.objects.bulk_update(chunks, ["source", "context", "metadata", "options"], 200)
    return item
