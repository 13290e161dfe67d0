"""Works out what a write makes of a document: which chunks stay, which corrections carry over, and what is new."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Q

from banks.config import BankConfig
from banks.models import Bank
from documents.items import Item
from documents.models import Chunk, Document, Submission
from documents.splitting import Piece, blank, pack, split_statements
from memories.llm import configured_model
from memories.models import Memory
from memories.retain.drafts import Draft, Progress, complete, local_drafts, statement_key

Mode = Submission.Mode


@dataclass(slots=True)
class PlannedChunk:
    chunk: Chunk
    item: Item
    piece: Piece
    config: BankConfig
    is_new: bool

    @property
    def wants_model(self) -> bool:
        return self.config.retain_extraction_mode != "chunks" and configured_model() is not None


@dataclass(slots=True)
class Plan:
    items: list[Item] = field(default_factory=list)
    chunks: list[PlannedChunk] = field(default_factory=list)
    carried: list[Memory] = field(default_factory=list)  # corrected memories, already moved to their new chunks
    drafts: list[Draft] = field(default_factory=list)


def plan_write(bank: Bank, document: Document | None, mode: str, items: Sequence[Item], progress: Progress) -> Plan:
    replaced = document if mode != Mode.APPEND else None
    reusable: dict[str, list[Chunk]] = defaultdict(list)
    if replaced and mode == Mode.REPLACE:
        for chunk in replaced.chunks.order_by("-index"):
            reusable[chunk.digest].append(chunk)

    plan = Plan()
    for item_index, given in enumerate(items):
        config = bank.config.with_strategy(given.strategy)
        item = without_erased(bank, given, set(replaced.erased_keys)) if replaced else given
        plan.items.append(item)
        for piece in pieces_of(item, config):
            digest = _digest(bank, item, piece, config)
            is_new = not reusable[digest]
            chunk = Chunk(bank=bank, source=piece.source, digest=digest) if is_new else reusable[digest].pop()
            chunk.index, chunk.item_index = len(plan.chunks), item_index
            plan.chunks.append(PlannedChunk(chunk, item, piece, config, is_new))

    held = _carry_corrections(bank, replaced, plan) if replaced else set()
    for planned in plan.chunks:
        if planned.is_new:
            progress("splitting", planned.chunk.index, len(plan.chunks))
            plan.drafts += local_drafts(bank, planned.chunk, planned.item, planned.piece, planned.config, held)
    complete(bank, plan.drafts, progress)
    return plan


def pieces_of(item: Item, config: BankConfig) -> list[Piece]:
    return pack(item.text, split_statements(item.text, config.retain_chunk_size), config.retain_chunk_size)


def without_erased(bank: Bank, item: Item, erased_keys: set[str]) -> Item:
    if not erased_keys:
        return item
    statements = split_statements(item.text, bank.config.with_strategy(item.strategy).retain_chunk_size)
    spans = [(each.start, each.end) for each in statements if statement_key(bank, each) in erased_keys]
    return with_text_blanked(item, blank(item.text, spans))


def with_text_blanked(item: Item, text: str) -> Item:
    """A name that the caller supplied goes with the last words that held it."""
    before, after = item.text.casefold(), text.casefold()
    kept = [(name, kind) for name, kind in item.entities if name.casefold() in after or name.casefold() not in before]
    return item.model_copy(update={"text": text, "entities": kept})


def corrected_memories(document: Document) -> list[Memory]:
    return list(document.memories.filter(Q(retired_at__isnull=False) | Q(edited_at__isnull=False)))


def _carry_corrections(bank: Bank, document: Document, plan: Plan) -> set[str]:
    """A corrected memory lives as long as the statements that it came from. Returns the keys of those statements."""
    corrected = corrected_memories(document)
    if not corrected:
        return set()
    places = dict(_places(bank, plan))
    corrected = [memory for memory in corrected if memory.source_keys and places.keys() >= set(memory.source_keys)]
    held = {key for memory in corrected for key in memory.source_keys}
    staying = [planned.chunk.pk for planned in plan.chunks if not planned.is_new]
    # Other facts from a held statement come along, since it will not be extracted again.
    for memory in document.memories.filter(source_keys__overlap=list(held)).exclude(chunk__in=staying):
        if places.keys() >= set(memory.source_keys):
            chunk = places[memory.source_keys[0]][0]
            memory.chunk_id = chunk.pk
            memory.source_spans = [places[key][1] for key in memory.source_keys if places[key][0] is chunk]
            plan.carried.append(memory)
    return held


def _places(bank: Bank, plan: Plan) -> Iterator[tuple[str, tuple[Chunk, list[int]]]]:
    for planned in reversed(plan.chunks):
        for statement in planned.piece.statements:
            yield statement_key(bank, statement), (planned.chunk, [statement.start, statement.end])


def _digest(bank: Bank, item: Item, piece: Piece, config: BankConfig) -> str:
    recipe: list[object] = [piece.source, [statement.text for statement in piece.statements]]
    recipe += [config.retain_extraction_mode, item.entities, item.resolve_entities, item.time_given and item.said_at]
    if configured_model() and config.retain_extraction_mode != "chunks":
        recipe += [item.context, config.retain_mission, config.retain_custom_instructions]
        recipe += [config.entity_labels, config.entities_allow_free_form]
    return hashlib.blake2b(json.dumps(recipe, default=str).encode(), key=bank.salt.encode(), digest_size=16).hexdigest()
