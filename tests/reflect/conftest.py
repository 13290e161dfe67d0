import pytest

from banks.keys import create_key
from banks.roles import Role
from tests.harness import BankApi
from tests.reflect.steps import BEES, CELLO


@pytest.fixture
def as_caller(server, owner, bank):
    """`as_caller("member", subject="mara")` is the bank, seen through such a key."""
    clients = []

    def make(role, subject=None):
        clients.append(server.client(create_key(owner, "Agent", Role(role), subject=subject)))
        return BankApi(clients[-1], bank.id)

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def llm_bank(new_model_bank):
    """On the server with a scripted model, which nothing but reflect calls."""
    bank = new_model_bank()
    bank.configure(retain_extraction_mode="chunks", enable_observations=False)
    bank.retain({"content": BEES, "document_id": "bees"}, {"content": CELLO, "document_id": "cello"})
    return bank
