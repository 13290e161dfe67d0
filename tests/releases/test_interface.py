"""No route, field, tool, command, flag or setting is ever taken away, and none that was optional becomes required."""

import copy

import pytest

from tests.harness import ok
from tests.releases import interface

RETAIN = "POST BANK/memories"


@pytest.fixture(scope="module")
def openapi(server):
    with server.client("none") as http:
        return ok(http.get("/openapi.json"))


@pytest.fixture(scope="module")
def now(openapi):
    return interface.current(openapi)


def test_every_promise_is_kept(now):
    problems = interface.broken(interface.promised(), now)
    assert not problems, "\n".join(["Users rely on these. Keep the old beside the new:", *problems])


def test_every_addition_is_promised(now):
    added = sorted(now - interface.promised())
    assert not added, "\n".join(["Once these names are final: python -m tests.releases.record --interface", *added])


def test_a_removal_and_a_new_demand_are_noticed_and_an_addition_is_not(openapi, now):
    changed = copy.deepcopy(openapi)
    schemas = changed["components"]["schemas"]
    del schemas["RetainOut"]["properties"]["items_count"]
    schemas["ItemIn"]["required"].append("context")
    schemas["ItemIn"]["properties"]["place"] = {"properties": {"city": {"type": "string"}}, "required": ["city"]}
    assert [line for line in interface.broken(now, interface.current(changed)) if f" {RETAIN} " in line] == [
        f"gone: {RETAIN} > 200 > items_count: integer",
        f"newly required: {RETAIN} > body > items > [] > context (required)",
    ]
