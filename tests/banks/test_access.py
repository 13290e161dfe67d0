import pytest

from banks.access import Actor
from banks.errors import Forbidden
from banks.keys import actor_for_key, create_key
from banks.roles import Permission, Role
from tests.harness import BankApi, ok

BANKS = "/v1/default/banks"
ITEMS = {"items": [{"content": "Maya keeps bees.", "document_id": "bees"}]}
DISPOSITION = {"disposition": {"skepticism": 1, "literalism": 1, "empathy": 1}}
REQUESTS = [
    ("viewer", "GET", "/profile", None),
    ("viewer", "GET", "/config", None),
    ("viewer", "GET", "/memories/list", None),
    ("viewer", "POST", "/memories/recall", {"query": "bees"}),
    ("member", "POST", "/memories", ITEMS),
    ("member", "PATCH", "/documents/bees", {"tags": ["hives"]}),
    ("member", "DELETE", "/documents/bees", None),
    ("admin", "PUT", "", {"name": "Renamed"}),
    ("admin", "PATCH", "", {"name": "Renamed again"}),
    ("admin", "PUT", "/profile", DISPOSITION),
    ("admin", "POST", "/background", {"content": "Be brief."}),
    ("admin", "PATCH", "/config", {"updates": {"retain_chunk_size": 9}}),
    ("admin", "DELETE", "/config", None),
    ("admin", "DELETE", "/memories", None),
    ("admin", "DELETE", "", None),
]


def listed(http):
    return {bank["bank_id"] for bank in ok(http.get(BANKS))["banks"]}


@pytest.mark.parametrize(
    ("role", "subject", "covers"),
    [
        ("viewer", None, {"viewer"}),
        ("member", None, {"viewer", "member"}),
        ("admin", None, {"viewer", "member", "admin"}),
        ("admin", "maya", {"viewer", "member"}),
    ],
    ids=["viewer", "member", "admin", "admin limited to an end user"],
)
def test_what_each_role_may_do(bank, caller, role, subject, covers):
    http = caller(role, subject=subject)
    for least, method, path, body in REQUESTS:
        response = http.request(method, bank.path + path, json=body)
        assert response.status_code == (200 if least in covers else 403), (method, path, response.text)


def test_a_member_creates_a_bank_and_may_repeat_but_not_change_its_profile(caller):
    member, profile = caller("member"), {"name": "Apiary", "mission": "Advise."}
    for _ in range(2):
        assert ok(member.put(f"{BANKS}/new", json=profile))["mission"] == "Advise."
    refused = member.put(f"{BANKS}/new", json={"mission": "Sell."})
    assert refused.status_code == 403
    assert "takes the admin role" in refused.json()["detail"]


def test_a_viewer_cannot_create_a_bank(caller, http):
    viewer = caller("viewer")
    assert viewer.put(f"{BANKS}/new", json={}).status_code == 404
    assert BankApi(viewer, "new").post("/memories/recall", query="bees").status_code == 404
    assert listed(http) == set()


@pytest.mark.parametrize(
    ("limits", "reached"),
    [
        ({"bank_ids": ["notes"]}, {"notes"}),
        ({"bank_prefix": "user_"}, {"user_1"}),
        ({"bank_ids": ["notes"], "bank_prefix": "user_"}, {"notes", "user_1"}),
        ({"bank_ids": []}, set()),
    ],
)
def test_a_limited_key_reaches_only_its_banks(http, caller, limits, reached):
    everything = {"notes", "notes2", "user_1", "userX1", "USER_2"}
    for bank_id in everything:
        ok(http.put(f"{BANKS}/{bank_id}", json={}))
    limited = caller("admin", **limits)
    assert listed(limited) == reached
    assert {each for each in everything if limited.get(f"{BANKS}/{each}/profile").status_code == 200} == reached
    assert limited.put(f"{BANKS}/user_9", json={}).status_code == (200 if "bank_prefix" in limits else 404)


def test_a_bank_out_of_reach_looks_like_no_bank(bank, caller):
    limited = caller("admin", bank_prefix="user-")
    for _, method, path, body in REQUESTS:
        hidden, absent = (limited.request(method, f"{BANKS}/{each}{path}", json=body) for each in ("notes", "other"))
        assert (hidden.status_code, hidden.text) == (404, absent.text.replace("other", "notes")), (method, path)
    assert ok(bank.get("/profile"))["name"] == "notes"


def test_a_queued_reprocess_goes_only_with_its_own_end_users_deletion(bank, caller, worker_paused):
    bank.retain("I keep bees.", document_id="bees", tags=["user:maya"])
    maya, tomas = (BankApi(caller("member", subject=name), bank.id) for name in ("maya", "tomas"))
    with worker_paused():
        queued = ok(bank.post("/documents/bees/reprocess"))["operation_id"]
        assert tomas.delete("/documents/bees").status_code == 404
        assert bank.operation(queued)["status"] == "pending"
        ok(maya.delete("/documents/bees"))
        assert bank.operation(queued)["status"] == "cancelled"


def test_two_teams_keep_the_same_bank_id_apart(bank, caller):
    bank.retain("Maya keeps bees.", document_id="hobby")
    memory = bank.memory("bees")
    theirs = BankApi(caller("admin", team=None), "notes")
    assert listed(theirs.http) == set()

    theirs.retain("Tomas keeps wasps.", document_id="hobby")
    theirs.configure(retain_chunk_size=99)
    assert theirs.recalled("Who keeps bees?", types=["world"]) in ([], ["Tomas keeps wasps."])
    assert theirs.get(f"/memories/{memory['id']}").status_code == 404
    assert theirs.http.get(f"/v1/default/chunks/{memory['chunk_id']}").status_code == 404
    ok(theirs.delete())

    assert [each["text"] for each in bank.memories()] == ["Maya keeps bees."]
    assert ok(bank.get("/config"))["overrides"] == {}


def test_only_a_signed_in_admin_makes_keys_and_none_above_their_role(join, owner):
    with pytest.raises(Forbidden, match="takes the admin role"):
        create_key(join("member"), "Agent", Role.VIEWER)
    with pytest.raises(Forbidden, match="takes the owner role"):
        create_key(join("admin"), "Agent", Role.OWNER)
    assert Actor(owner).may(Permission.MANAGE_PEOPLE)
    assert not actor_for_key(create_key(owner, "Agent", Role.OWNER)).may(Permission.MANAGE_PEOPLE)
