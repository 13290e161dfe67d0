import pytest
from django.test import Client


@pytest.fixture
def visit(server):
    """`visit(membership)` is Django's test client, signed in as that person."""

    def make(membership, **options):
        client = Client(headers={"Host": "localhost"}, **options)
        client.force_login(membership.user)
        return client

    return make


@pytest.fixture
def client(visit, owner):
    return visit(owner)
