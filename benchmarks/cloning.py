"""Copies a bank's facts into many new banks inside PostgreSQL, vectors and indexes included."""

import psycopg

SLICE = 100  # memories go in a slice at a time for all banks, so that no bank's rows lie together on the disk
# A copy's id is the original's, moved far past any real one.
MOVED = "{} + (copy.id << 32)"
COPIED = {
    "documents_document": {"id": MOVED, "text": "''"},
    "memories_entity": {"id": MOVED, "public_id": "gen_random_uuid()"},
    "memories_memory": {
        "id": MOVED,
        "public_id": "gen_random_uuid()",
        "document_id": MOVED,
        "chunk_id": "NULL",
        "episode": "{} # copy.id",
    },
    "memories_mention": {"memory_id": MOVED, "entity_id": MOVED},
    "memories_embedding": {"memory_id": MOVED},
    "memories_posting": {"memory_id": MOVED},
    "memories_searchindex": {},
}


def clone(database: psycopg.Connection, bank_id: str, prefix: str, count: int) -> None:
    """The copies are named `prefix` and a number from 1. The original must have no observations."""
    (original,) = database.execute("SELECT id FROM banks_bank WHERE public_id = %s", [bank_id]).fetchone()
    database.execute("SET session_replication_role = replica; SET synchronous_commit = off")  # no foreign key checks
    columns = [column for column in _columns(database, "banks_bank") if column not in ("id", "public_id")]
    made = database.execute(
        f"INSERT INTO banks_bank (public_id, {', '.join(columns)}) SELECT %s || number, {', '.join(columns)} "
        "FROM banks_bank, generate_series(1, %s) AS number WHERE id = %s RETURNING id",
        [prefix, count, original],
    )
    copies = [pk for (pk,) in made]

    def copy(table: str, key: str, wanted: list[int]) -> None:
        names, changed = _columns(database, table), COPIED[table] | {"bank_id": "copy.id"}
        values = [changed.get(name, "{}").format(f"original.{name}") for name in names]
        database.execute(
            f"WITH original AS MATERIALIZED (SELECT * FROM {table} WHERE {key} = ANY(%s)) "
            f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(values)} "
            "FROM unnest(%s::bigint[]) AS copy (id), "
            "LATERAL (SELECT * FROM original WHERE copy.id > 0 OFFSET 0) AS original",
            [wanted, copies],
        )

    for table in ("documents_document", "memories_entity", "memories_searchindex"):
        copy(table, "bank_id", [original])
    ids = [pk for (pk,) in database.execute("SELECT id FROM memories_memory WHERE bank_id = %s ORDER BY 1", [original])]
    for at in range(0, len(ids), SLICE):
        copy("memories_memory", "id", ids[at : at + SLICE])
        for table in ("memories_mention", "memories_embedding", "memories_posting"):
            copy(table, "memory_id", ids[at : at + SLICE])


def _columns(database: psycopg.Connection, table: str) -> list[str]:
    return [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
