import pytest

from banks.webhooks.models import Webhook
from tests.webhooks.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def hook(bank, owner, receiver):
    """Adds a webhook to the bank. None outlives its receiver, whose port another program may take."""

    def add(**fields):
        response = bank.post("/webhooks", **{"url": receiver.url, "event_types": ["retain.completed"]} | fields)
        assert response.status_code == 201, response.text
        return f"/webhooks/{response.json()['id']}"

    yield add
    Webhook.objects.filter(bank__team=owner.team).delete()
