"""Listing and reading memories, documents and chunks, and who may."""

import hashlib

import pytest

from banks.keys import create_key
from banks.roles import Role
from tests.harness import BankApi, ok
from tests.memories.reading import append, chunks, document, document_path, reprocess, texts


def listed(bank, **params):
    return [each["id"] for each in ok(bank.get("/documents", **params))["items"]]


def test_memories_list_newest_first_with_filters_and_pages(bank):
    bank.retain("Rent is 900", timestamp="2024-01-01", tags=["home"], document_id="lease")
    bank.retain("Gas is 40", timestamp="2025-01-01")
    bank.retain("Water is free", timestamp="unset", tags=["work"])
    page = ok(bank.get("/memories/list", type="world", limit=2, offset=1))
    assert (page["total"], [each["text"] for each in page["items"]]) == (3, ["Rent is 900", "Water is free"])
    assert texts(bank, tags="home") == ["Gas is 40", "Rent is 900"]
    assert texts(bank, document_id="lease") == texts(bank, q="RENT") == ["Rent is 900"]
    assert texts(bank, time_field="mentioned_at", start_date="2024-01-01", end_date="2025-01-01") == ["Rent is 900"]
    assert ok(bank.get(f"/memories/{bank.memory('Rent')['id']}"))["document_id"] == "lease"


def test_percent_and_underscore_in_a_search_match_only_themselves(bank):
    for name, text in {"a": "Sales rose 5%", "b": "Set max_size first", "c": "Set max size to 50"}.items():
        bank.retain(text, document_id=name)
    assert (texts(bank, q="5%"), texts(bank, q="x_s")) == (["Sales rose 5%"], ["Set max_size first"])
    assert (listed(bank, q="%"), listed(bank, q="_")) == (["a"], ["b"])


def test_a_retag_reaches_the_memories_and_outlives_a_reprocess(bank):
    text = "Rent is 900. Gas is 40."
    bank.retain(text, document_id="lease", tags=["old"], metadata={"flat": "2"})
    bank.retain("Water is free", document_id="well")
    assert listed(bank) == ["well", "lease"]
    ok(bank.patch("/documents/lease", tags=["new"]))
    assert (listed(bank, tags="new"), listed(bank, tags="old")) == (["lease"], [])
    assert [memory["tags"] for memory in bank.memories(document_id="lease")] == [["new"], ["new"]]
    bank.configure(retain_extraction_mode="chunks")
    reprocess(bank, "lease")
    assert texts(bank, tags="new", tags_match="exact") == [text]
    lease = document(bank, "lease")
    assert (lease["content_hash"], lease["document_metadata"]) == (
        hashlib.sha256(text.encode()).hexdigest(),
        {"flat": "2"},
    )


@pytest.mark.parametrize("bank_id", ["team::ops::ana@example.org", "заметки 2", "100%"])
def test_a_bank_id_is_free_text(http, bank_id):
    bank = BankApi(http, bank_id)
    assert bank.retain("Rent is 900", document_id="lease")["bank_id"] == bank_id
    assert bank.recalled("rent") == ["Rent is 900"]
    assert ok(http.get(f"/v1/default/chunks/{chunks(bank, 'lease')[0]['chunk_id']}"))["bank_id"] == bank_id


def test_banks_and_documents_whose_ids_run_together_share_nothing(http):
    shop, shop_eu = BankApi(http, "shop"), BankApi(http, "shop_eu")
    shop.retain("Returns take 14 days", document_id="eu_faq")
    shop_eu.retain("Returns take 30 days", document_id="faq")
    assert chunks(shop, "eu_faq")[0]["chunk_id"] != chunks(shop_eu, "faq")[0]["chunk_id"]
    ok(shop.delete("/documents/eu_faq"))
    assert (texts(shop), texts(shop_eu)) == ([], ["Returns take 30 days"])


def test_a_document_id_may_look_like_a_path(bank):
    names = ["wiki/setup?.md", "a%2Fb", "a/b", "book/chunks", "book"]
    bank.retain(*({"content": f"Inside {name}", "document_id": name} for name in names))
    for name in names:
        assert document(bank, name)["original_text"] == f"Inside {name}"
        assert [chunk["chunk_text"] for chunk in chunks(bank, name)] == [f"Inside {name}"]
        assert ok(bank.delete(document_path(name)))["document_id"] == name
        assert bank.get(document_path(name)).status_code == 404


def test_the_slashes_of_a_document_id_may_be_typed_as_they_are(bank):
    bank.retain(*({"content": f"Inside {name}", "document_id": name} for name in ("book/leave/rules.md", "book")))
    assert ok(bank.get("/documents/book/leave/rules.md"))["original_text"] == "Inside book/leave/rules.md"
    assert len(ok(bank.get("/documents/book/leave/rules.md/chunks"))["items"]) == 1
    assert bank.delete("/documents/book/leave").status_code == 404
    ok(bank.delete("/documents/book/leave/rules.md"))
    assert texts(bank) == ["Inside book"]


@pytest.fixture
def ana(server, owner, bank):
    """The bank, through a key that is limited to one end user."""
    with server.client(create_key(owner, "Ana", Role.MEMBER, subject="ana")) as http:
        yield BankApi(http, bank.id)


def test_a_key_for_one_end_user_reaches_nothing_of_anothers(bank, ana):
    bank.retain("Bo owns a van", document_id="bo", tags=["user:bo"])
    bank.retain("Ana owns a tent", tags=["user:ana"], document_id="hers")
    ana.retain("Ana owns a canoe", document_id="own")
    assert (texts(ana), listed(ana)) == (["Ana owns a canoe", "Ana owns a tent"], ["own", "hers"])
    van = bank.memory("van")
    for path in (f"/memories/{van['id']}", "/documents/bo"):
        replies = ana.get(path), ana.patch(path, text="Mine", tags=[]), ana.delete(path)
        assert [reply.status_code for reply in replies] == [404] * 3
    assert ana.http.get(f"/v1/default/chunks/{van['chunk_id']}").status_code == 404
    assert ana.post("/documents/bo/reprocess").status_code == 404
    assert ana.post("/memories", items=[{"content": "Mine", "document_id": "bo"}]).status_code == 403
    assert ana.post("/memories", items=[{"content": "Mine", "tags": ["user:bo"]}]).status_code == 403
    for tag, status in (("user:bo", 403), ("user:ana", 200), ("user:*", 200)):
        assert ana.post("/memories", items=[{"content": "Mine", "observation_scopes": [[tag]]}]).status_code == status
    assert ana.patch("/documents/own", tags=["user:bo"]).status_code == 403
    assert ana.delete("/memories").status_code == 403
    assert bank.memory("van") == van


def test_in_a_shared_document_an_end_user_reaches_only_their_own_memories(bank, ana):
    bank.retain("Bo owns a van", document_id="room", tags=["user:bo", "old"], metadata={"by": "bo"})
    append(bank, "room", "thanks", tags=[])
    van = bank.memory("van")
    append(ana, "room", "Ana owns a canoe", tags=["new"])
    assert (ana.get("/documents/room").status_code, ana.delete("/documents/room").status_code) == (404, 404)
    ok(ana.delete(f"/memories/{ana.memory('owns')['id']}"))
    assert bank.memories() == [van]


def test_an_end_user_who_deletes_a_document_cannot_withdraw_anothers_queued_write(bank, ana, worker_paused):
    ana.retain("Ana owns a canoe", document_id="room")
    with worker_paused():
        append(bank, "room", "Ana owns a tent", tags=["user:ana"], background=True)
        append(bank, "room", "Bo owns a van", tags=["user:bo"], background=True)
        ok(ana.delete("/documents/room"))
    bank.settle()
    assert texts(bank) == ["Bo owns a van"]


def test_only_an_unlimited_retag_changes_whose_a_document_is(bank, ana):
    ana.retain("Ana owns a canoe", document_id="boat")
    ok(ana.patch("/documents/boat", tags=["water"]))
    assert texts(ana, tags="water", tags_match="exact") == ["Ana owns a canoe"]
    ok(bank.patch("/documents/boat", tags=["user:bo"]))
    assert (texts(ana), listed(ana)) == ([], [])
