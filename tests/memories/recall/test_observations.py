"""An observation is recalled through its facts."""

import pytest

from tests.harness import ok

PORTO, GHENT, BEES = "Lucia lives in Porto.", "Lucia lives in Ghent.", "Marta keeps bees."
WHERE = "Where does Lucia live?"


@pytest.fixture
def learned(bank):
    bank.retain(PORTO, timestamp="2022-03-01T10:00:00Z", tags=["lucia"])
    bank.retain(GHENT, timestamp="2025-03-01T10:00:00Z", tags=["lucia"])
    bank.retain(BEES, tags=["marta"])
    bank.finished(ok(bank.post("/consolidate"))["operation_id"])
    bank.settle()
    return bank


def typed(bank, query, **fields):
    return [(result["type"], result["text"]) for result in bank.recall(query, **fields)["results"]]


def test_an_observation_takes_its_facts_place_only_when_asked_to(learned):
    assert typed(learned, WHERE)[:2] == [("world", GHENT), ("world", PORTO)]
    assert "observation" not in dict(typed(learned, WHERE))
    for fields in ({"types": ["observation"]}, {"prefer_observations": True}):
        assert typed(learned, WHERE, tags=["lucia"], **fields) == [("observation", GHENT)]
        assert ("observation", GHENT) not in typed(learned, WHERE, tags=["marta"], **fields)
    assert ("world", PORTO) in typed(learned, "Where did Lucia live in 2022?", prefer_observations=True)


def test_source_facts_trace_and_why_not_follow_an_observation(learned):
    reply = learned.recall("Who keeps bees?", types=["observation"], include={"source_facts": {}}, trace=True)
    first = reply["results"][0]
    assert [reply["source_facts"][each]["text"] for each in first["source_fact_ids"]] == [BEES]
    assert reply["trace"]["final_results"][0]["node_id"] == first["id"]
    (answer,) = ok(learned.post("/memories/recall/why-not", query="Who keeps bees?", expected=first["id"]))["answers"]
    assert (answer["cause"], answer["remedy"]["changes"]) == ("repeat", {"prefer_observations": True})


def test_exact_tags_find_an_observation_through_a_fact_with_more_but_never_that_fact(bank):
    bank.retain(BEES, tags=["marta", "hobby"], observation_scopes="per_tag")
    bank.consolidate()
    exact = {"tags": ["marta"], "tags_match": "exact"}
    assert typed(bank, "Who keeps bees?", types=["observation"], **exact) == [("observation", BEES)]
    assert typed(bank, "Who keeps bees?", types=["world"], **exact) == []


@pytest.mark.parametrize("budget", ["low", "mid"])
def test_in_a_chat_a_clear_answer_stays_ahead_of_later_talk_around_it(bank, budget):
    chats = [
        "user: the scan came back, two kidney stones\nassistant: I hope they pass soon.",
        "user: drinking three litres a day now\nassistant: That should help.",
        "user: switched to a new pharmacy, the old one closed\nassistant: I changed it in your contacts.",
    ]
    for month, chat in enumerate(chats, start=1):
        bank.retain(chat, timestamp=f"2025-{month:02}-01T10:00:00Z")
    assert "stones" in bank.recalled("What did the scan show?", budget=budget)[0]


def test_in_a_chat_a_change_that_was_told_in_passing_comes_first_before_any_consolidation(bank):
    chats = {
        "01": "user: I drive a red Fiat Panda\nassistant: Noted.",
        "02": "user: my sister keeps alpacas in Devon\nassistant: How lovely.",
        "03": "user: sold the panda yesterday, got a used Skoda estate instead\nassistant: More room, then.",
        "04": "user: the dentist moved my appointment to Friday\nassistant: I changed it in your calendar.",
    }
    for month, chat in chats.items():
        bank.retain(chat, timestamp=f"2025-{month}-01T10:00:00Z")
    assert "Skoda" in bank.recalled("Which car do I have?")[0]
    assert "alpacas" in bank.recalled("Where does my sister keep her alpacas?")[0]
