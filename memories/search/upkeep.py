"""The worker's care for the vectors: an approximate index for each large bank, and a change of embedding model."""

from django.db import connection, transaction

from banks.access import lock_bank
from banks.models import Bank
from memories.inference.loading import embedder
from memories.models import Embedding, Memory, SearchIndex
from memories.search.indexing import store_vectors
from memories.search.scope import EXACT_SCAN_LIMIT, FACT_TYPES

INDEX_PREFIX = "embedding_near_"
UPKEEP_LOCK = (2, 0)
REEMBED_BATCH = 256


def maintain_vectors() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, %s)", UPKEEP_LOCK)
        if not cursor.fetchone()[0]:  # another worker is at it
            return
        try:
            if SearchIndex.objects.exists():
                for index in SearchIndex.objects.exclude(complete_under=embedder().key).select_related("bank"):
                    _reembed(index.bank)
            _match_approximate_indexes()
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s, %s)", UPKEEP_LOCK)


def _reembed(bank: Bank) -> None:
    """Recall goes on meanwhile, by keywords and by the vectors made so far."""
    model = embedder()
    facts = Memory.objects.filter(bank=bank, type__in=FACT_TYPES).active()
    lacking = facts.exclude(embeddings__model=model.key).order_by("pk")
    while batch := dict(lacking.values_list("pk", "text")[:REEMBED_BATCH]):
        vectors = dict(zip(batch, model.passages(list(batch.values())), strict=True))
        with transaction.atomic():
            lock_bank(bank)
            unchanged = [pk for pk, text in lacking.filter(pk__in=batch).values_list("pk", "text") if text == batch[pk]]
            store_vectors(bank, unchanged, [vectors[pk] for pk in unchanged])
    with transaction.atomic():
        lock_bank(bank)
        Embedding.objects.filter(bank_id=bank.pk).exclude(model=model.key).delete()
        SearchIndex.objects.filter(bank=bank).update(complete_under=model.key, approximate_under="")


def _match_approximate_indexes() -> None:
    # A bank keeps its index until it has shrunk well below the limit, so that one at the limit does not flap.
    SearchIndex.objects.filter(memories__lt=EXACT_SCAN_LIMIT // 2).exclude(approximate_under="").update(
        approximate_under=""
    )
    large = SearchIndex.objects.filter(memories__gt=EXACT_SCAN_LIMIT) | SearchIndex.objects.exclude(
        approximate_under=""
    )
    wanted = {f"{INDEX_PREFIX}{index.pk}_{index.complete_under}": index for index in large}
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT indexrelid::regclass::text, indisvalid FROM pg_index "
            "WHERE indrelid = 'memories_embedding'::regclass"
        )
        existing = {name: valid for name, valid in cursor.fetchall() if name.startswith(INDEX_PREFIX)}
        for name, valid in existing.items():
            if not (valid and name in wanted):
                cursor.execute(f"DROP INDEX CONCURRENTLY {connection.ops.quote_name(name)}")
    for name, index in wanted.items():
        if not existing.get(name):
            _build(name, index)
        if index.approximate_under != index.complete_under:
            SearchIndex.objects.filter(pk=index.pk).update(approximate_under=index.complete_under)


def _build(name: str, index: SearchIndex) -> None:
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE memories_memory, memories_embedding, memories_posting, memories_mention")
        cursor.execute("SET maintenance_work_mem = '512MB'; SET max_parallel_maintenance_workers = 0")
        try:
            cursor.execute(
                f"CREATE INDEX CONCURRENTLY {connection.ops.quote_name(name)} ON memories_embedding "
                f"USING hnsw ((vector::halfvec({embedder().dimensions})) halfvec_ip_ops) "
                "WHERE bank_id = %s AND model = %s",
                [index.pk, index.complete_under],
            )
        finally:
            cursor.execute("RESET maintenance_work_mem; RESET max_parallel_maintenance_workers")
