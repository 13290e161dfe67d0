from typing import Any, Literal, Self
from uuid import UUID

from django.db import transaction
from django.db.models import Count
from django.db.models.functions import Length
from ninja import Query, Router
from pydantic import BaseModel, model_validator

from banks.access import open_bank
from banks.roles import Permission
from banks.schemas import BANK, ApiRequest, Moment, PageOut, Paging, Tags, TimeRange
from banks.tags import TagMatch, matching_tags
from documents.library import extraction_notes, find_chunk, find_document, search_documents, secrets_removed
from documents.models import Chunk, Document
from memories.api.retain_schemas import Scopes
from memories.editing.reprocessing import reprocess
from memories.editing.tags import rescope_document, retag_document
from memories.forgetting.documents import forget_document
from memories.models import DocumentEvent
from memories.store.lookup import counts_by_document

router = Router(tags=["Documents"])
DOCUMENT = f"{BANK}/documents/{{path_id:document_id}}"
IDS_SHOWN = 100


class DocumentQuery(Paging, TimeRange):
    q: str = ""
    tags: list[str] = []
    tags_match: TagMatch = "any_strict"
    time_field: Literal["created_at", "updated_at"] | None = None


class ListedDocumentOut(BaseModel):
    id: str
    bank_id: str
    file_name: str | None
    content_hash: str
    created_at: Moment
    updated_at: Moment
    text_length: int
    memory_unit_count: int
    document_metadata: dict[str, Any]
    tags: list[str]
    retain_params: dict[str, Any] | None

    @classmethod
    def of(cls, document: Document, **more: Any) -> Self:
        same = {name: getattr(document, name) for name in ("content_hash", "created_at", "updated_at", "tags")}
        return cls(
            id=document.public_id, file_name=document.file_name, document_metadata=document.metadata, **same, **more
        )


class DocumentOut(ListedDocumentOut):
    original_text: str
    observation_scopes: str | list[list[str]] | None
    nodes_by_fact_type: dict[str, int]
    extraction_notes: list[str]
    redacted: dict[str, int]


class DocumentsOut(PageOut):
    items: list[ListedDocumentOut]


class DocumentPatch(BaseModel):
    tags: Tags | None = None
    observation_scopes: Scopes | None = None

    @model_validator(mode="after")
    def changes_something(self) -> Self:
        if self.tags is None and self.observation_scopes is None:
            raise ValueError("Send tags, observation_scopes or both")
        return self


class SampleOut(BaseModel):
    count: int
    ids: list[UUID]

    @classmethod
    def of(cls, ids: list[UUID]) -> Self:
        return cls(count=len(ids), ids=ids[:IDS_SHOWN])


class EventOut(BaseModel):
    document_id: str
    kind: str
    created_at: Moment
    operation_id: UUID | None
    fact_id: UUID | None
    facts_added: int
    facts_removed: int
    observations_created: SampleOut
    observations_updated: SampleOut
    observations_removed: SampleOut

    @classmethod
    def of(cls, document_id: str, event: DocumentEvent) -> Self:
        samples = {name: SampleOut.of(ids) for name, ids in vars(event).items() if name.startswith("observations_")}
        return cls.model_validate(vars(event) | samples | {"document_id": document_id})


class EventsOut(PageOut):
    document_id: str
    items: list[EventOut]


class SuccessOut(BaseModel):
    success: bool = True


class DocumentDeletedOut(SuccessOut):
    message: str = "The document and its memories are gone."
    document_id: str
    memory_units_deleted: int


class ReprocessOut(SuccessOut):
    operation_id: UUID
    items_count: int = 1


class ChunkOut(BaseModel):
    chunk_id: UUID
    document_id: str
    bank_id: str
    chunk_index: int
    chunk_text: str
    created_at: Moment

    @classmethod
    def of(cls, chunk: Chunk, bank_id: str) -> Self:
        return cls(
            chunk_id=chunk.pk,
            document_id=chunk.document.public_id,
            bank_id=bank_id,
            chunk_index=chunk.index,
            chunk_text=chunk.text,
            created_at=chunk.created_at,
        )


class ChunksOut(PageOut):
    items: list[ChunkOut]


@router.get(f"{BANK}/documents", response=DocumentsOut)
def list_documents(request: ApiRequest, bank_id: str, query: Query[DocumentQuery]) -> DocumentsOut:
    access = open_bank(request.auth, bank_id, to=Permission.READ)
    documents = (
        search_documents(access, query.q)
        .filter(matching_tags(query.tags, query.tags_match))
        .order_by("-updated_at", "-pk")
    )
    documents = query.along(documents, query.time_field, default="updated_at")
    page = query.of(documents.defer("text").annotate(length=Length("text")))
    counts = counts_by_document(page)
    openings = {each.document_id: each for each in Chunk.objects.filter(document__in=page, index=0).defer("source")}
    listed = [
        ListedDocumentOut.of(
            each,
            bank_id=access.bank.public_id,
            text_length=each.length,
            memory_unit_count=counts.get(each.pk, 0),
            retain_params=_retain_params(openings.get(each.pk)),
        )
        for each in page
    ]
    return DocumentsOut(items=listed, **query.counts(documents))


@router.post(f"{DOCUMENT}/reprocess", response=ReprocessOut)
def reprocess_document(
    request: ApiRequest, bank_id: str, document_id: str, strategy: str | None = None
) -> ReprocessOut:
    """Extract its memories again. `strategy` is one of the bank's, a mode such as `mode:verbatim`, or empty."""
    access = open_bank(request.auth, bank_id, to=Permission.WRITE)
    return ReprocessOut(operation_id=reprocess(access, document_id, strategy).pk)


@router.get(f"{DOCUMENT}/chunks", response=ChunksOut)
def list_chunks(request: ApiRequest, bank_id: str, document_id: str, query: Query[Paging]) -> ChunksOut:
    chunks = find_document(open_bank(request.auth, bank_id, to=Permission.READ), document_id).chunks.order_by("index")
    return ChunksOut(items=[ChunkOut.of(chunk, bank_id) for chunk in query.of(chunks)], **query.counts(chunks))


@router.get(f"{DOCUMENT}/history", response=EventsOut)
def get_document_history(request: ApiRequest, bank_id: str, document_id: str, query: Query[Paging]) -> EventsOut:
    """List what each change did to the document's memories, newest first."""
    document = find_document(open_bank(request.auth, bank_id, to=Permission.READ), document_id)
    events = DocumentEvent.objects.filter(document=document).order_by("-pk")
    items = [EventOut.of(document_id, event) for event in query.of(events)]
    return EventsOut(document_id=document_id, items=items, **query.counts(events))


# These come after the routes above, whose last part would else be taken for part of the id.
@router.get(DOCUMENT, response=DocumentOut)
def get_document(request: ApiRequest, bank_id: str, document_id: str) -> DocumentOut:
    access = open_bank(request.auth, bank_id, to=Permission.READ)
    document = find_document(access, document_id)
    opening = document.chunks.defer("source").order_by("index").first()
    by_type = dict(document.memories.filter(retired_at=None).values_list("type").annotate(Count("pk")))
    return DocumentOut.of(
        document,
        bank_id=access.bank.public_id,
        original_text=document.text,
        retain_params=_retain_params(opening),
        observation_scopes=opening.options.get("observation_scopes") if opening else None,
        text_length=len(document.text),
        memory_unit_count=sum(by_type.values()),
        nodes_by_fact_type=by_type,
        extraction_notes=extraction_notes(document),
        redacted=secrets_removed(document),
    )


@router.patch(DOCUMENT, response=SuccessOut)
def update_document(request: ApiRequest, bank_id: str, document_id: str, body: DocumentPatch) -> SuccessOut:
    access = open_bank(request.auth, bank_id, to=Permission.WRITE)
    with transaction.atomic():
        if body.observation_scopes is not None:
            rescope_document(access, document_id, body.observation_scopes)
        if body.tags is not None:
            retag_document(access, document_id, list(dict.fromkeys(body.tags)))
    return SuccessOut()


@router.delete(DOCUMENT, response=DocumentDeletedOut)
def delete_document(request: ApiRequest, bank_id: str, document_id: str) -> DocumentDeletedOut:
    count = forget_document(open_bank(request.auth, bank_id, to=Permission.WRITE), document_id)
    return DocumentDeletedOut(document_id=document_id, memory_units_deleted=count)


@router.get("/chunks/{id:chunk_id}", response=ChunkOut)
def get_chunk(request: ApiRequest, chunk_id: str) -> ChunkOut:
    chunk = find_chunk(request.auth, chunk_id)
    return ChunkOut.of(chunk, chunk.bank.public_id)


def _retain_params(opening: Chunk | None) -> dict[str, Any] | None:
    """Return what was said of the document's first item."""
    if opening is None:
        return None
    said_at = opening.local_time if opening.options.get("time_given") else None
    given = {"context": opening.context, "metadata": opening.metadata, "event_date": said_at and said_at.isoformat()}
    return {name: value for name, value in given.items() if value} or None
