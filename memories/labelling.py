"""Changes the tags and metadata of a document, its chunks and its memories together."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import F, Func, Q, Value
from django.utils import timezone

from banks.access import Access, lock_bank
from banks.tags import subject_of
from documents.accepting import subject_for
from documents.conversations.transcript import messages_in
from documents.library import find_document
from documents.models import Document
from memories.models import Memory
from memories.observations.dissolving import before_changing
from memories.search.indexing import count_change


@transaction.atomic
def retag_document(access: Access, document_id: str, tags: Sequence[str]) -> None:
    bank = lock_bank(access.bank)
    document = find_document(access, document_id)
    document.subject = subject_for(access, tags)
    relabel(document, tags=tags, metadata=None, limited_to=access.subject, keep_end_users=access.subject is not None)
    document.revision += 1
    document.save(update_fields=["tags", "subject", "revision", "updated_at"])
    if access.subject is None:  # or forgetting the new end user would leave a keyed conversation's messages behind
        messages_in(bank, document_id).update(tags=list(tags), subject=document.subject)
    count_change(bank)


def relabel(
    document: Document,
    *,
    tags: Sequence[str] | None,
    metadata: Mapping[str, str] | None,
    limited_to: str | None,
    keep_end_users: bool,
    said_by: str | None = None,
) -> None:
    """None leaves that field alone. The caller holds the bank's lock, and saves the document."""
    own = Q() if limited_to is None else Q(subject=limited_to)
    if said_by is not None:  # what describes one person's turn must not show on another's
        own &= Q(subject=said_by) | Q(subject=None)
    owns_document = limited_to is None or document.subject == limited_to
    chunks, memories, now = document.chunks.filter(own), document.memories.filter(own), timezone.now()
    if metadata is not None:
        chunks.exclude(metadata=metadata).update(metadata=metadata)
        memories.exclude(metadata=metadata).update(metadata=metadata, updated_at=now)
        document.metadata = metadata if owns_document else document.metadata
    if tags is None:
        return
    prefix = document.bank.config.subject_tag_prefix
    for old in list(chunks.values_list("tags", flat=True).distinct()):
        new = _with_end_users_of(old, tags, prefix) if keep_end_users else list(tags)
        subject = {} if keep_end_users else {"subject": subject_of(new, prefix)}
        if set(new) != set(old) or subject:
            moving = memories.filter(chunk__tags=old)
            before_changing(document.bank, moving.exclude(**subject) if set(new) == set(old) else moving)
            moving.update(tags=with_label_tags(new), updated_at=now, **subject)
            chunks.filter(tags=old).update(tags=new, **subject)
    if owns_document:
        earlier_people = [tag for tag in document.tags if keep_end_users and tag.startswith(prefix)]
        document.tags = list(dict.fromkeys([*tags, *earlier_people]))


def with_label_tags(tags: Sequence[str]) -> Func:
    """These tags, and those that a model chose for the memory."""
    return Func(Value(list(tags), Memory._meta.get_field("tags")), F("label_tags"), function="array_cat")


def _with_end_users_of(old: Sequence[str], new: Sequence[str], prefix: str) -> list[str]:
    kept = [tag for tag in new if not tag.startswith(prefix) or tag in old]
    return kept + [tag for tag in old if tag.startswith(prefix) and tag not in kept]
