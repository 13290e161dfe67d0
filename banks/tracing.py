"""The ids that tie log lines to the request and the operation that caused them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_ids: ContextVar[Mapping[str, str]] = ContextVar("ids")


@contextmanager
def tracing(**ids: str) -> Iterator[None]:
    token = _ids.set({**current_ids(), **{name: value for name, value in ids.items() if value}})
    try:
        yield
    finally:
        _ids.reset(token)


def current_ids() -> Mapping[str, str]:
    return _ids.get({})


def current_request_id() -> str:
    return current_ids().get("request_id", "")
