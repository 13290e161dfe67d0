"""Running a claimed operation: keeping its lease, reporting progress and recording how it ended."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, connection
from django.utils import timezone

from banks.errors import Refusal
from banks.models import Operation
from banks.operations import queue

logger = logging.getLogger(__name__)

DEADLINE_HOURS = 6
FIRST_RETRY = timedelta(seconds=2)


class Interrupted(Exception):
    """The operation was cancelled, deleted or taken over, so its row is no longer ours to write."""


class Postponed(Exception):
    """Nothing went wrong, but the work has to wait."""

    def __init__(self, reason: str | None, wait: timedelta) -> None:
        super().__init__(reason)
        self.reason = reason
        self.wait = wait


class Setback(Exception):
    """A failure that may pass. The message is fit to show."""


class Job:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.started = self._reported = time.monotonic()

    def checkpoint(self, stage: str, processed: int = 0, total: int = 0) -> None:
        """Report progress, and stop here if the work was cancelled or has run out of time."""
        now = time.monotonic()
        if now - self.started > DEADLINE_HOURS * 3600:
            raise Refusal(f"This took more than {DEADLINE_HOURS} hours and was stopped. Send it in smaller parts.")
        if now - self._reported < 0.3:
            return
        self._reported = now
        progress = {"stage": stage, "processed": processed, "total": total, "updated_at": timezone.now()}
        if not queue.held_by(self.operation).update(**progress):
            raise Interrupted

    def stop_if_unwanted(self) -> None:
        if not queue.held_by(self.operation).exists():
            raise Interrupted


def run(operation: Operation, handler: Callable[[Job], object]) -> None:
    held = queue.held_by(operation)
    backoff = FIRST_RETRY * 2**operation.failures
    try:
        with _renewing_lease(operation):
            handler(Job(operation))
    except Interrupted:
        pass
    except Postponed as postponed:
        queue.postpone(held, postponed.wait, error=postponed.reason)
    except Refusal as refusal:
        queue.finish(held, Operation.Status.FAILED, error=str(refusal))
    except Setback as setback:
        queue.retry_or_fail(operation, str(setback), wait=backoff)
    except Exception as error:
        logger.exception("Operation %s failed.", operation.pk)
        # An exception's message may quote users' text, which an operation must never hold.
        reason = f"An internal error ({type(error).__name__}) stopped this. The server's log has the details."
        queue.retry_or_fail(operation, reason, wait=backoff)
    else:
        queue.finish(held, Operation.Status.COMPLETED)


@contextmanager
def _renewing_lease(operation: Operation) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(queue.LEASE.total_seconds() / 4):
            with suppress(DatabaseError):  # the lease outlasts a few missed renewals
                queue.held_by(operation).update(lease_until=timezone.now() + queue.LEASE)
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
