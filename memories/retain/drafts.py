"""Memories that are ready to store. Making them takes models and time, so it happens outside any transaction."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime

from banks.config import BankConfig
from banks.models import Bank
from documents.items import Item
from documents.models import Chunk
from documents.splitting import Piece, Statement
from documents.splitting.statement import ERASED, ROLE_NAMES
from memories.dates import find_dates
from memories.entities.finding import NameFinder
from memories.entities.names import Name, supplied_name
from memories.inference.bert import Floats
from memories.inference.loading import embedder
from memories.models import Entity, Memory
from memories.search.indexing import derive_fields
from memories.support.reading import Reading, classify
from memories.support.salience import is_aside

Progress = Callable[[str, int, int], None]
WHOLE_CHUNK_MODES = ("verbatim", "chunks")
BATCH = 64


@dataclass(slots=True)
class Draft:
    memory: Memory
    names: list[Name]
    item: Item
    reading: Reading = field(default_factory=Reading)
    is_statement: bool = False  # and not a whole chunk or a model's fact
    unread: str = ""  # text that may hold more names
    vector: Floats | None = None
    causes: list["Draft"] = field(default_factory=list)


def statement_key(bank: Bank, statement: Statement) -> str:
    """Recognises a statement when it is sent again, and tells nothing of it once it is erased."""
    wording = " ".join(statement.text.casefold().split())
    return hashlib.blake2b(wording.encode(), key=bank.salt.encode(), digest_size=10).hexdigest()


def local_drafts(bank: Bank, chunk: Chunk, item: Item, piece: Piece, config: BankConfig, held: set[str]) -> list[Draft]:
    """Statements whose keys are `held` already have a memory, which someone corrected."""
    mode = config.retain_extraction_mode
    free = [statement for statement in piece.statements if statement_key(bank, statement) not in held]
    if mode not in WHOLE_CHUNK_MODES:
        return [_of_statement(bank, chunk, item, statement) for statement in free if not statement.is_empty]
    intact = len(free) == len(piece.statements) and ERASED not in chunk.source
    text = chunk.text if intact else "\n".join(statement.text for statement in free)
    if not text:
        return []
    draft = new_draft(bank, chunk, item, text, free)
    if intact:
        draft.memory.source_spans = [[0, len(chunk.source)]]
    if mode == "verbatim":
        _read(draft, item, "\n".join(statement.words for statement in free), free)
    return [draft]


def new_draft(bank: Bank, chunk: Chunk, item: Item, text: str, sources: Sequence[Statement]) -> Draft:
    memory = Memory(
        bank=bank,
        chunk_id=chunk.pk,
        subject=item.subject,
        text=text,
        context=item.context,
        metadata=item.metadata,
        tags=item.tags,
        mentioned_at=when_said(item, sources),
        source_keys=[statement_key(bank, statement) for statement in sources],
        source_spans=[[statement.start, statement.end] for statement in sources],
    )
    names = [supplied_name(name, kind, resolve=item.resolve_entities) for name, kind in item.entities]
    return Draft(memory, names, item)


def speakers(statements: Sequence[Statement]) -> list[Name]:
    names = dict.fromkeys(statement.speaker for statement in statements if statement.speaker)
    return [Name(name, Entity.Kind.PERSON, speaks=True) for name in names if name.lower() not in ROLE_NAMES]


def complete(bank: Bank, drafts: Sequence[Draft], progress: Progress) -> None:
    """Find the remaining names and the kinds, and embed."""
    finder = NameFinder(bank)
    for name in {name for draft in drafts for name in draft.names if name.speaks}:
        finder.learn(name)
    for at in range(0, len(drafts), BATCH):
        progress("extracting", at, len(drafts))
        batch = drafts[at : at + BATCH]
        with ThreadPoolExecutor(1) as aside:  # the rest uses one core at most
            vectors = aside.submit(embedder().passages, [draft.memory.text for draft in batch])
            for draft, names in zip(batch, finder.find([draft.unread for draft in batch]), strict=True):
                given = {name.key for name in draft.names}
                draft.names += [name for name in names if name.key not in given]
                draft.reading = classify(draft.memory, draft.item)
                derive_fields(bank, draft.memory)
        for draft, vector in zip(batch, vectors.result(), strict=True):
            draft.vector = vector


def salient(bank: Bank, drafts: Sequence[Draft]) -> list[Draft]:
    """Of completed drafts, those that the support policy lets become memories."""
    if not bank.config.support_policy:
        return list(drafts)
    return [
        draft
        for draft in drafts
        if not draft.is_statement or draft.item.kind or not is_aside(draft.memory, draft.reading)
    ]


def _of_statement(bank: Bank, chunk: Chunk, item: Item, statement: Statement) -> Draft:
    draft = new_draft(bank, chunk, item, statement.text, [statement])
    draft.is_statement = True
    draft.memory.speaker = statement.speaker
    draft.memory.position = 0 if statement.speaker else None  # its true place is settled when it is stored
    draft.memory.type = Memory.Type.EXPERIENCE if statement.from_agent else Memory.Type.WORLD
    _read(draft, item, statement.words, [statement])
    return draft


def _read(draft: Draft, item: Item, words: str, sources: Sequence[Statement]) -> None:
    draft.unread = words
    draft.names += speakers(sources)
    dates = find_dates(words, when_said(item, sources))
    if exact := [date for date in dates if not date.vague]:
        draft.memory.occurred_start, draft.memory.occurred_end = exact[0].period.start, exact[0].period.end


def when_said(item: Item, sources: Sequence[Statement]) -> datetime | None:
    """The time that the caller gave, or else the one that a transcript puts on the first of these."""
    return item.said_at if item.time_given or not sources else sources[0].said_at or item.said_at
