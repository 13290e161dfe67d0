"""Works out what a write makes of a document: which chunks stay, which corrections carry over, and what is new."""

import hashlib
import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from django.db.models import Q

from banks.config import BankConfig
from banks.errors import Refusal
from banks.models import Bank
from banks.tags import subject_of
from documents.accepting import MAX_STATEMENTS, TOO_MANY_STATEMENTS
from documents.items import Item
from documents.library import chunks_by_item, item_of
from documents.models import Chunk, Document, Submission
from documents.splitting import Piece, Statement, blank, joined_parts, pack, set_apart, split_statements
from memories.llm import configured_model
from memories.models import Memory
from memories.retain.drafts import Draft, Progress, complete, local_drafts, salient, statement_key

Mode = Submission.Mode
CHUNK_FIELDS = ("index", "item_index", "subject", "tags", "metadata", "context", "options", "awaiting_id")


@dataclass(slots=True)
class PlannedChunk:
    chunk: Chunk
    item: Item
    piece: Piece
    config: BankConfig
    stored: list[object] | None  # its changeable fields, if the document already has it

    @property
    def is_new(self) -> bool:
        return self.stored is None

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
    """A reprocess brings no items: they are read from the document."""
    replaced = document if mode != Mode.APPEND else None
    reusable: dict[str, list[Chunk]] = defaultdict(list)
    earlier_chunks: list[list[Chunk]] = []
    if document and mode == Mode.APPEND:
        items = [_with_tags_of(bank, document, item) for item in items]
    elif document and mode == Mode.REPLACE:
        items = [without_erased(bank, item, set(document.erased_keys)) for item in items]
        for chunk in document.chunks.order_by("-index"):
            reusable[chunk.digest].append(chunk)
    elif document:
        earlier_chunks = chunks_by_item(document)
        items = [item_of(chunks) for chunks in earlier_chunks]

    plan = Plan(list(items))
    corrected = corrected_memories(replaced) if replaced else []
    corrected_keys = {key for memory in corrected for key in memory.source_keys}
    for item_index, whole in enumerate(items):
        config = bank.config.with_strategy(whole.strategy)
        pieces = [
            Piece(piece.source, tuple(apart_from_held(bank, piece.source, piece.statements, corrected_keys)))
            for piece in pieces_of(whole, config)
        ]
        described = _as_first_said(earlier_chunks[item_index], pieces) if earlier_chunks else [whole] * len(pieces)
        for piece, item in zip(pieces, described, strict=True):
            digest = chunk_digest(bank, item, piece, config)
            kept = reusable[digest].pop() if reusable[digest] else None
            chunk = kept or Chunk(bank=bank, source=piece.source, digest=digest)
            stored = changeable_fields(kept) if kept else None
            chunk.index, chunk.item_index = len(plan.chunks), item_index
            plan.chunks.append(PlannedChunk(chunk, item, piece, config, stored))
    if sum(len(planned.piece.statements) for planned in plan.chunks) > MAX_STATEMENTS:
        raise Refusal(TOO_MANY_STATEMENTS)

    held = _carry_corrections(bank, replaced, corrected, plan) if replaced and corrected else set()
    for planned in plan.chunks:
        if planned.is_new:
            progress("splitting", planned.chunk.index, len(plan.chunks))
            plan.drafts += local_drafts(bank, planned.chunk, planned.item, planned.piece, planned.config, held)
    complete(bank, plan.drafts, progress)
    plan.drafts = salient(bank, plan.drafts)
    return plan


def changeable_fields(chunk: Chunk) -> list[object]:
    return [getattr(chunk, name) for name in CHUNK_FIELDS]


def pieces_of(item: Item, config: BankConfig) -> list[Piece]:
    return pack(item.text, split_statements(item.text, config.retain_chunk_size), config.retain_chunk_size)


def without_erased(bank: Bank, item: Item, erased_keys: set[str]) -> Item:
    if not erased_keys:
        return item
    statements = split_statements(item.text, bank.config.with_strategy(item.strategy).retain_chunk_size)
    parts = (part for statement in statements for part in joined_parts(item.text, statement))
    spans = [(each.start, each.end) for each in parts if statement_key(bank, each) in erased_keys]
    return with_text_blanked(item, blank(item.text, spans))


def apart_from_held(bank: Bank, text: str, statements: Sequence[Statement], held: set[str]) -> Sequence[Statement]:
    """A corrected sentence stays a statement of its own, even where a pronoun would now join the next to it."""
    if not held:
        return statements
    return [part for each in statements for part in set_apart(text, each, lambda it: statement_key(bank, it) in held)]


def with_text_blanked(item: Item, text: str) -> Item:
    """A name that the caller supplied goes with the last words that held it."""
    before, after = item.text.casefold(), text.casefold()
    kept = [(name, kind) for name, kind in item.entities if name.casefold() in after or name.casefold() not in before]
    return item.model_copy(update={"text": text, "entities": kept})


def corrected_memories(document: Document) -> list[Memory]:
    return list(document.memories.filter(Q(retired_at__isnull=False) | Q(edited_at__isnull=False)))


def _with_tags_of(bank: Bank, document: Document, item: Item) -> Item:
    """Left untagged, what is appended to one person's conversation would match everybody's filters."""
    if item.tags_given or item.subject not in (None, document.subject):
        return item
    subject = item.subject or subject_of(document.tags, bank.config.subject_tag_prefix)
    return item.model_copy(update={"tags": document.tags, "subject": subject})


def _as_first_said(chunks: Sequence[Chunk], pieces: Sequence[Piece]) -> list[Item]:
    """A text that grew through several replaces was said at several times. Each piece keeps that of its start."""
    ends = list(accumulate(len(chunk.source) for chunk in chunks))
    starts = accumulate((len(piece.source) for piece in pieces[:-1]), initial=0)
    return [
        chunks[bisect_right(ends, start)].as_item(piece.source) for start, piece in zip(starts, pieces, strict=True)
    ]


def _carry_corrections(bank: Bank, document: Document, corrected: list[Memory], plan: Plan) -> set[str]:
    """A corrected memory lives as long as the statements that it came from. Returns the keys of those statements."""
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


def chunk_digest(bank: Bank, item: Item, piece: Piece, config: BankConfig) -> str:
    recipe: list[object] = [piece.source, [statement.text for statement in piece.statements]]
    recipe += [config.retain_extraction_mode, item.entities, item.resolve_entities, item.time_given and item.said_at]
    if item.kind or item.attributes or item.confidence is not None:
        recipe += [item.kind, sorted(item.attributes.items()), item.confidence]
    if configured_model() and config.retain_extraction_mode != "chunks":
        recipe += [item.context, config.retain_mission, config.retain_custom_instructions]
        recipe += [config.entity_labels, config.entities_allow_free_form]
    return hashlib.blake2b(json.dumps(recipe, default=str).encode(), key=bank.salt.encode(), digest_size=16).hexdigest()
