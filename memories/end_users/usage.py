"""Counts how often each memory reaches an agent. A recall does nothing for it: its saved run is counted later."""

from collections.abc import Sequence
from contextlib import suppress

from django.db import connection, transaction

from banks.access import Access, lock_bank
from banks.errors import NotFound
from banks.models import Bank
from memories.models import RecallRun

RUNS_AT_ONCE = 100  # the bank's writers wait meanwhile

# `given` has a row for each memory of each answer. A fact is also used when an observation speaks for it.
_ADD = """
    INSERT INTO memories_usage AS usage (memory_id, times, last_at)
    SELECT used.id, count(DISTINCT answer), max(at) FROM given, LATERAL (
        SELECT id FROM memories_memory WHERE id = given.memory
        UNION ALL
        SELECT fact_id FROM memories_evidence WHERE observation_id = given.memory AND superseded_by IS NULL OFFSET 0
    ) AS used GROUP BY used.id
    ON CONFLICT (memory_id) DO UPDATE
    SET times = usage.times + excluded.times, last_at = greatest(usage.last_at, excluded.last_at)"""
# A teammate who tries a query on the dashboard is no agent.
_ADD_RUNS = f"""
    WITH runs AS (
        UPDATE memories_recallrun SET counted = TRUE WHERE id = ANY(%s) AND NOT counted
        RETURNING id, caller, report, created_at
    ), given AS (
        SELECT id AS answer, created_at AS at, line.memory
        FROM runs, jsonb_to_recordset(report -> 'lines') AS line (memory bigint, returned boolean)
        WHERE line.returned AND starts_with(caller, 'Key: ')
    ) {_ADD}"""
_ADD_CITED = f"WITH given AS (SELECT 1 AS answer, now() AS at, unnest(%s::bigint[]) AS memory) {_ADD}"


def count_recalls(bank: Bank) -> None:
    """Call before reading the counts, and before deleting saved runs."""
    waiting = list(RecallRun.objects.filter(bank=bank, counted=False).values_list("pk", flat=True))
    for start in range(0, len(waiting), RUNS_AT_ONCE):
        _add(bank, _ADD_RUNS, waiting[start : start + RUNS_AT_ONCE])


def count_all_recalls() -> None:
    for bank in Bank.objects.filter(pk__in=RecallRun.objects.filter(counted=False).values("bank")):
        count_recalls(bank)


def count_citations(access: Access, memory_ids: Sequence[int]) -> None:
    if memory_ids and access.actor.is_key:
        _add(access.bank, _ADD_CITED, memory_ids)


def _add(bank: Bank, sql: str, ids: Sequence[object]) -> None:
    with suppress(NotFound), transaction.atomic(), connection.cursor() as cursor:  # the bank was just deleted
        lock_bank(bank)
        cursor.execute(sql, [list(ids)])
