"""The one path by which anything is forgotten, whatever asks for it.

Each function removes the text wherever it was copied, withdraws the queued writes that would bring it back, and deletes
the saved recalls, whose queries may quote it. Deleting a whole bank needs none of this: every table hangs from its row.
"""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from banks.access import Access, lock_bank
from banks.models import Bank, Operation
from banks.operations import queue
from documents.library import no_document
from documents.models import Document, Submission
from memories.entities.resolving import drop_unmentioned
from memories.models import Memory, Mention, RecallRun
from memories.search.indexing import remove_from_index


@transaction.atomic
def forget_document(access: Access, document_id: str) -> int:
    """Returns how many memories went. A document that is only queued can be forgotten too."""
    bank = lock_bank(access.bank)
    documents = Document.objects.visible_to(access).filter(public_id=document_id)
    queued = Submission.objects.filter(bank=bank, document_id=document_id)
    operations = bank.operations.filter(document_id=document_id)
    if not documents.exists():
        queued = queued if access.subject is None else queued.filter(limited_to=access.subject)
        operations = operations.filter(access.rows)
        if not queued.exists():
            raise no_document()
    return _forget(access, documents, queued, operations)


@transaction.atomic
def clear_bank(access: Access, types: Sequence[str] = ()) -> int:
    """With `types`, only those memories go, and the documents stay. Returns how many memories went."""
    bank = lock_bank(access.bank)
    if types:
        forget_runs(bank, subjects=None)
        return delete_memories(bank, bank.memories.filter(type__in=types))
    _forget_submissions(Submission.objects.filter(bank=bank), bank.operations.all())
    forget_runs(bank, subjects=None)
    count = delete_memories(bank, bank.memories.all())
    bank.documents.only("pk").delete()
    return count


def delete_memories(bank: Bank, memories: QuerySet[Memory]) -> int:
    """The step that every way of forgetting or replacing shares. The caller holds the bank's lock."""
    named = list(Mention.objects.filter(memory__in=memories).values_list("entity", flat=True).distinct())
    remove_from_index(bank, memories)
    count = memories.only("pk").delete()[1].get(Memory._meta.label, 0)
    drop_unmentioned(named)
    return count


def forget_runs(bank: Bank, subjects: set[str | None] | None) -> None:
    """Every recall that could have seen these end users' memories; with None, every recall."""
    could_see = Q() if subjects is None else Q(subject=None) | Q(subject__in=subjects - {None})
    RecallRun.objects.filter(could_see, bank=bank).delete()


def withdraw_submissions(submissions: QuerySet[Submission]) -> None:
    operation_ids: list[UUID] = list(submissions.values_list("operation", flat=True))
    if operation_ids:
        submissions.only("pk").delete()
        emptied = Operation.objects.filter(pk__in=operation_ids, submissions=None, unrefined_chunks=None)
        emptied.update(superseded=True)
        queue.finish(emptied.filter(status__in=Operation.OPEN), Operation.Status.CANCELLED)


def _forget(
    access: Access, documents: QuerySet[Document], queued: QuerySet[Submission], operations: QuerySet[Operation]
) -> int:
    memories = Memory.objects.filter(document__in=documents)
    forget_runs(access.bank, {access.subject, *memories.values_list("subject", flat=True).distinct()})
    count = delete_memories(access.bank, memories)
    documents.only("pk").delete()
    _forget_submissions(queued, operations)
    return count


def _forget_submissions(queued: QuerySet[Submission], operations: QuerySet[Operation]) -> None:
    withdraw_submissions(queued)
    operations.exclude(document_id=None).update(document_id=None)  # an id may be a person's name
