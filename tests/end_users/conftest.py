import pytest

from tests.end_users.person import Person
from tests.harness import ok
from tests.teams.conftest import admin, agent, closing, visit  # noqa: F401


@pytest.fixture
def person(server, bank, closing):  # noqa: F811
    """`person(tag="user:mara")` has just opened a new link."""
    return lambda **fields: closing(Person(server, ok(bank.post("/end-user-links", **fields))))
