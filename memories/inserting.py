"""Inserts rows by COPY. `bulk_create` spends over a millisecond on each memory, and the bank is locked meanwhile."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import connection
from django.db.models import JSONField
from psycopg import Copy

from memories.models import Memory

_FIELDS = Memory._meta.concrete_fields
_JSON = [at for at, field in enumerate(_FIELDS) if isinstance(field, JSONField)]


@contextmanager
def copying(statement: str) -> Iterator[Copy]:
    """Django leaves COPY's errors as psycopg's own, so a lost database would pass for a fault of ours."""
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        yield copy


def insert_memories(memories: Sequence[Memory]) -> None:
    """Gives each its id, in order. Related rows are saved already, and no field holds an expression."""
    if not memories:
        return
    columns = ", ".join(f'"{field.column}"' for field in _FIELDS)
    with connection.cursor() as cursor:
        cursor.execute("SELECT nextval('memories_memory_id_seq') FROM generate_series(1, %s)", [len(memories)])
        ids = sorted(pk for (pk,) in cursor.fetchall())
    with copying(f"COPY memories_memory ({columns}) FROM STDIN") as copy:
        for memory, pk in zip(memories, ids, strict=True):
            memory.pk, memory._state.adding, memory._state.db = pk, False, connection.alias
            row = [getattr(memory, field.attname) for field in _FIELDS]
            for at in _JSON:
                row[at] = json.dumps(row[at])
            copy.write_row(row)
