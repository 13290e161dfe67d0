import pytest

from banks.keys import create_key
from banks.roles import Role


@pytest.fixture
def caller(server, owner, join):
    """Makes a client whose key has a role in the owner's team, and perhaps limits."""
    clients = []

    def make(role, *, subject=None, team=owner.team, **limits):
        clients.append(server.client(create_key(join("owner", team, **limits), "Agent", Role(role), subject=subject)))
        return clients[-1]

    yield make
    for client in clients:
        client.close()
