import pytest

from banks.keys import create_key
from banks.roles import Role
from tests.harness import BankApi


@pytest.fixture
def bank_as(server, owner, bank):
    """The test's bank, through a key with another role or for one end user."""
    clients = []

    def make(role=Role.MEMBER, subject=None):
        clients.append(server.client(create_key(owner, "Limited", role, subject=subject)))
        return BankApi(clients[-1], bank.id)

    yield make
    for client in clients:
        client.close()
