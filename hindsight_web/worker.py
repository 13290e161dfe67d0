"""The background worker: runs operations, and keeps house between them."""

import logging
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable
from uuid import UUID

from celery.exceptions import SecurityWarning
from celery.worker.state import active_requests
from django.db import DatabaseError, connection

from banks.audit.recording import prune_audit_log
from banks.models import Operation
from banks.operations import jobs, queue
from hindsight_web.celery import app
from memories.end_users.links import prune_links
from memories.end_users.usage import count_all_uses
from memories.mental_models.refreshing import refresh_model
from memories.mental_models.triggers import refresh_due_models
from memories.observations.consolidating import consolidate
from memories.recall.runs import prune_runs
from memories.retain.running import apply_and_refine
from memories.sample.filling import fill_sample
from memories.search.upkeep import maintain_vectors

logger = logging.getLogger(__name__)

THREADS = 4
HANDLERS: dict[str, Callable[[jobs.Job], object]] = {
    Operation.Kind.RETAIN: apply_and_refine,
    Operation.Kind.FILE: apply_and_refine,
    Operation.Kind.REPROCESS: apply_and_refine,
    Operation.Kind.CONSOLIDATION: consolidate,
    Operation.Kind.REFRESH_MODEL: refresh_model,
    Operation.Kind.SAMPLE: fill_sample,
}


@app.task(name="run_operation")  # type: ignore[untyped-decorator]
def run_operation(operation_id: str) -> None:
    try:
        if operation := queue.claim(UUID(operation_id)):
            jobs.run(operation, HANDLERS[operation.kind])
            queue.send_next(operation.bank)
    finally:
        connection.close()


def work() -> None:
    name = f"{socket.gethostname()}-{os.getpid()}"
    warnings.simplefilter("ignore", SecurityWarning)  # running as root is a risk with pickle, and we accept only JSON
    os.nice(5)  # a recall has someone waiting for it
    _every(1, lambda: queue.sweep(name, THREADS - len(active_requests)))
    _every(10, maintain_vectors)
    _every(10, refresh_due_models)
    _every(300, _retire_runs)
    _every(3600, prune_links)
    _every(3600, prune_audit_log)
    app.Worker(
        hostname=name,
        pool="threads",
        concurrency=THREADS,
        loglevel="WARNING",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()


def _retire_runs() -> None:
    count_all_uses()
    prune_runs()


def _every(seconds: float, chore: Callable[[], None]) -> None:
    def repeat() -> None:
        while True:
            try:
                chore()
            except DatabaseError as error:
                logger.warning("Housekeeping will try again: %s", str(error).partition("\n")[0])
            except Exception:
                logger.exception("Housekeeping failed.")
            connection.close()
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()
