"""Brings the database up for a command, whether it is embedded or the operator's own."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock, Timeout

from banks.errors import Refusal
from hindsight_web.postgres import EmbeddedPostgres

MIGRATION_LOCK = (0, 0)
EMBEDDED_LOCK = "postgres.lock"  # held by whoever runs the embedded database


def connection_settings() -> dict[str, Any]:
    """For connections outside Django's pool."""
    database: dict[str, Any] = settings.DATABASES["default"]
    names = {"host": "HOST", "port": "PORT", "dbname": "NAME", "user": "USER", "password": "PASSWORD"}
    options = {name: value for name, value in database["OPTIONS"].items() if name != "pool"}
    return {name: database[key] for name, key in names.items() if database.get(key)} | options


@contextmanager
def own_database() -> Iterator[EmbeddedPostgres | None]:
    """For the one server of a data folder."""
    with ExitStack() as stack:
        if not _take(stack, "server.lock", wait=1):
            raise Refusal(
                f"Another hindsight-web is using {settings.DATA_DIR}. Stop it, or set HINDSIGHT_DATA_DIR to another."
            )
        embedded = None
        if not settings.DATABASE_URL:
            _take(stack, EMBEDDED_LOCK, wait=-1)  # a command that began just before us ends soon
            embedded = stack.enter_context(_embedded().running())
        _open(stack)
        yield embedded


@contextmanager
def shared_database() -> Iterator[None]:
    """For a command that works whether or not a server is running, or still starting."""
    with ExitStack() as stack:
        while not settings.DATABASE_URL:
            if _take(stack, EMBEDDED_LOCK, wait=0):
                stack.enter_context(_embedded().running())
                break
            if _embedded().answers():
                break
            time.sleep(0.1)
        _open(stack)
        yield


def _embedded() -> EmbeddedPostgres:
    return EmbeddedPostgres(settings.DATA_DIR, settings.SOCKET_DIR)


def _take(stack: ExitStack, lock: str, *, wait: float) -> bool:
    try:
        stack.enter_context(FileLock(settings.DATA_DIR / lock, timeout=wait))
    except Timeout:
        return False
    return True


def _open(stack: ExitStack) -> None:
    stack.callback(connection.close_pool)  # type: ignore[attr-defined]
    stack.callback(connection.close)
    _migrate()


def _migrate() -> None:
    try:
        direct = psycopg.connect(**{"connect_timeout": 10, **connection_settings()}, autocommit=True)
    except psycopg.Error as error:
        raise Refusal(f"The database in DATABASE_URL cannot be reached: {str(error).splitlines()[0]}") from None
    with direct:
        direct.execute("SELECT pg_advisory_lock(%s, %s)", MIGRATION_LOCK)
        try:
            direct.execute("CREATE EXTENSION IF NOT EXISTS vector; CREATE EXTENSION IF NOT EXISTS pg_trgm")
        except psycopg.Error as error:
            raise Refusal(
                f"The database needs the extensions vector (0.8 or later) and pg_trgm: {error.diag.message_primary}."
            ) from None
        if not direct.execute("SELECT FROM pg_namespace WHERE nspname = 'pgmq'").rowcount:
            from pgmq.install import get_embedded_install_sql

            with direct.transaction():
                direct.execute(get_embedded_install_sql())
                direct.execute("SELECT pgmq.create('celery')")  # senders do not declare the queue
        call_command("migrate", verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)
