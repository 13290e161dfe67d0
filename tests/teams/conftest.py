from contextlib import ExitStack

import pytest

from tests.teams.visitor import Visitor


@pytest.fixture
def closing():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def visit(server, closing):
    """`visit(membership)` is signed in as that person. With no one, it is a stranger."""
    return lambda membership=None: closing(Visitor(server, membership))


@pytest.fixture
def admin(visit, owner):
    return visit(owner)


@pytest.fixture
def agent(server, closing):
    return lambda key: closing(server.client(key))
