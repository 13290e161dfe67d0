import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import BankApi, ok

BANKS = "/v1/default/banks"
NEUTRAL = {"skepticism": 3, "literalism": 3, "empathy": 3}


def listed(http, **params):
    return [bank["bank_id"] for bank in ok(http.get(BANKS, params=params))["banks"]]


def test_a_new_bank_is_neutral(bank):
    expected = {"bank_id": "notes", "name": "notes", "disposition": NEUTRAL, "mission": "", "background": ""}
    assert ok(bank.get("/profile")) == expected


def test_an_update_changes_only_what_it_sends(bank, http):
    bank.retain("Maya keeps bees.")
    ok(bank.patch(mission="Advise beekeepers.", disposition_skepticism=5))
    profile = ok(http.put(bank.path, json={"name": "Apiary", "mission": None, "unheard_of": 1}))
    assert (profile["name"], profile["mission"]) == ("Apiary", "Advise beekeepers.")
    assert profile["disposition"] == NEUTRAL | {"skepticism": 5}
    assert len(bank.memories()) == 1


@pytest.mark.parametrize("spelling", ["mission", "background", "reflect_mission"])
def test_the_mission_has_three_names(bank, spelling):
    profile = ok(bank.patch(**{spelling: "Support desk."}))
    assert profile["mission"] == profile["background"] == "Support desk."
    assert ok(bank.get("/config"))["overrides"] == {"reflect_mission": "Support desk."}


def test_the_profile_routes_write_the_config(bank, http):
    disposition = {"skepticism": 4, "literalism": 2, "empathy": 5}
    assert ok(http.put(f"{bank.path}/profile", json={"disposition": disposition}))["disposition"] == disposition
    for content in ("I advise beekeepers.", "I am brief.\nI cite sources.", "I advise beekeepers."):
        ok(bank.post("/background", content=content))
    merged = ok(bank.post("/background", content="I am brief.\nI cite sources."))
    assert merged["mission"] == "I advise beekeepers.\nI am brief.\nI cite sources."
    assert ok(bank.get("/config"))["config"]["disposition_literalism"] == 2


@pytest.mark.parametrize("bank_id", ["team:ops @ 東京", "100%2F", "a?b#c+d", "é" * 96])
def test_a_bank_id_is_free_text(http, bank_id):
    assert ok(http.put(BankApi(http, bank_id).path, json={}))["bank_id"] == bank_id
    assert listed(http) == [bank_id]


@pytest.mark.parametrize(
    ("bank_id", "cause"), [("é" * 97, "192 bytes"), ("a/b", "'/'"), (" ", "blank"), ("a\nb", "control")]
)
def test_an_impossible_bank_id_is_refused(http, bank_id, cause):
    response = http.put(BankApi(http, bank_id).path, json={})
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_agents_that_create_one_bank_at_once_all_succeed(http):
    with ThreadPoolExecutor(6) as agents:
        responses = list(agents.map(lambda _: http.put(f"{BANKS}/shared", json={"mission": "Help."}), range(6)))
    assert [ok(response)["mission"] for response in responses] == ["Help."] * 6
    assert listed(http) == ["shared"]


def test_the_list_is_ordered_by_latest_write_searched_and_paged(http):
    for bank_id, name in [("first", "Orchard"), ("second", "100% wool"), ("third", "Harbour")]:
        ok(http.put(f"{BANKS}/{bank_id}", json={"name": name}))
    BankApi(http, "first").retain("Maya keeps bees.", "Tomas repairs clocks.")

    assert listed(http) == ["first", "third", "second"]
    assert [bank["fact_count"] for bank in ok(http.get(BANKS))["banks"]][1:] == [0, 0]
    assert ok(http.get(BANKS))["banks"][0]["fact_count"] >= 2
    assert (listed(http, q="ORCH"), listed(http, q="thi"), listed(http, q="%")) == (["first"], ["third"], ["second"])
    assert listed(http, limit=1, offset=1) == ["third"]
    assert ok(http.get(BANKS, params={"limit": 0})) == {"banks": [], "total": 3, "limit": 0, "offset": 0}


def test_deleting_a_bank_leaves_nothing_of_it(server, bank, http):
    word = f"quince{uuid.uuid4().hex[:8]}"
    ok(bank.patch(mission=word))
    bank.retain(f"Maya named her hive {word}.")
    bank.recall(word, trace=True)
    assert server.tables_holding(word)

    assert ok(bank.delete())["deleted_count"] > 0
    assert (listed(http), server.tables_holding(word)) == ([], [])


ID = uuid.UUID(int=1)
ITEMS = {"items": [{"content": "Maya keeps bees."}]}
LISTS = ["memories/list", "documents", "entities", "entities/graph", "graph", "tags", "operations", "stats"]


@pytest.mark.parametrize(
    ("method", "path", "arguments", "answer", "creates"),
    [
        ("PUT", "", {"json": {}}, {"bank_id": "new"}, True),
        ("POST", "/memories", {"json": ITEMS}, {"items_count": 1}, True),
        ("POST", "/files/retain", {"files": {"files": ("a.txt", b"Bees.")}, "data": {"request": "{}"}}, {}, True),
        ("PATCH", "/config", {"json": {"updates": {}}}, {"overrides": {}}, True),
        ("POST", "/memories", {"json": {"items": []}}, {"items_count": 0}, False),
        ("POST", "/memories/recall", {"json": {"query": "bees"}}, {"results": []}, False),
        ("GET", f"/operations/{ID}", {}, {"status": "not_found"}, False),
        ("DELETE", "", {}, {"deleted_count": 0}, False),
        ("DELETE", "/memories", {}, {"deleted_count": 0}, False),
        ("DELETE", "/config", {}, {"overrides": {}}, False),
    ],
)
def test_what_succeeds_on_an_unknown_bank(http, method, path, arguments, answer, creates):
    assert ok(http.request(method, f"{BANKS}/new{path}", **arguments)).items() >= answer.items()
    assert listed(http) == ["new"] * creates


def test_everything_else_on_an_unknown_bank_is_404(http):
    requests = [("GET", f"/{path}") for path in [*LISTS, "config", "profile", f"entities/{ID}"]] + [("PATCH", "")]
    requests += [
        (method, path) for method in ("GET", "PATCH", "DELETE") for path in (f"/memories/{ID}", "/documents/d")
    ]
    for method, path in requests:
        response = http.request(method, f"{BANKS}/new{path}", json={"text": "Bees.", "tags": []})
        assert (response.status_code, "'new'" in response.json()["detail"]) == (404, True), (method, path)
    assert listed(http) == []
