"""Every method of the oldest Python client, whose newer versions have them all. They parse each reply strictly."""

import os
import time
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from hindsight_client import Hindsight
from hindsight_client_api.exceptions import ApiException

BANK, BEES, CELLO = "tour", "Marta Okafor keeps bees in Lisbon.", "Tobias Lindqvist plays the cello."


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.1)


def status_of(method, *arguments):
    try:
        method(*arguments)
    except ApiException as error:
        return error.status


def recalled(query, **options):
    return [result.text for result in client.recall(BANK, query, **options).results]


def banks():
    assert client.create_bank(BANK, name="Tour", disposition_skepticism=4).disposition.skepticism == 4
    assert client.set_mission(BANK, "Know the neighbours.").mission == "Know the neighbours."
    assert client.update_bank_config(BANK, retain_chunk_size=2000)["overrides"]["retain_chunk_size"] == 2000
    assert client.get_bank_config(BANK)["config"]["retain_chunk_size"] == 2000
    assert client.reset_bank_config(BANK)["overrides"] == {}


def memories():
    said = datetime(2025, 5, 3, tzinfo=UTC)
    fields = {"context": "a visit", "document_id": "visit", "metadata": {"by": "ana"}, "tags": ["hobby"]}
    assert client.retain(BANK, BEES, timestamp=said, **fields).items_count == 1
    accepted = client.retain_batch(BANK, [{"content": CELLO}], retain_async=True)
    assert bool(accepted.operation_id) == (version("hindsight-client") != "0.4.19")  # which never sends the flag
    Path("note.txt").write_text("The ferry to Almada leaves at noon.")
    assert len(client.retain_files(BANK, ["note.txt"]).operation_ids) == 1
    eventually(lambda: client.list_memories(BANK, type="world").total == 3)
    assert client.list_memories(BANK, search_query="ferry").total == 1

    found = client.recall(BANK, "Who keeps bees?", trace=True, include_entities=True, include_chunks=True)
    top = found.results[0]
    assert (top.text, top.type, {name: getattr(top, name) for name in fields}) == (BEES, "world", fields)
    assert top.mentioned_at.startswith("2025-05-03")
    assert found.chunks[top.chunk_id].text == BEES
    assert "Marta Okafor" in found.entities
    assert found.trace
    assert recalled("Who plays the cello?", budget="low")[0] == CELLO
    assert CELLO not in recalled("Who plays the cello?", tags=["hobby"], tags_match="all_strict")

    answer = client.reflect(BANK, "Who plays the cello?", include_facts=True)
    assert "Tobias" in answer.text
    assert CELLO in [memory.text for memory in answer.based_on.memories]


def directives():
    made = client.create_directive(BANK, "Tone", "Be brief.", priority=3)
    assert client.update_directive(BANK, made.id, content="Be kind.").priority == 3
    assert client.get_directive(BANK, made.id).content == "Be kind."
    assert [each.name for each in client.list_directives(BANK).items] == ["Tone"]
    client.delete_directive(BANK, made.id)
    assert status_of(client.get_directive, BANK, made.id) == 404


def mental_models():
    model = client.create_mental_model(BANK, "Bees", "Who keeps bees?").mental_model_id
    eventually(lambda: "Marta" in (client.get_mental_model(BANK, model).content or ""))
    assert client.update_mental_model(BANK, model, name="Music", source_query="Who plays the cello?").name == "Music"
    assert client.refresh_mental_model(BANK, model).operation_id
    eventually(lambda: "Tobias" in client.get_mental_model(BANK, model).content)
    assert "Marta" in str(client.get_mental_model_history(BANK, model))
    assert [each.id for each in client.list_mental_models(BANK).items] == [model]
    client.delete_mental_model(BANK, model)
    assert status_of(client.get_mental_model, BANK, model) == 404


with Hindsight(os.environ["HINDSIGHT_URL"], api_key="hsk_wrong") as stranger:
    assert status_of(stranger.recall, BANK, "bees") == 401
with Hindsight(os.environ["HINDSIGHT_URL"], api_key=os.environ["HINDSIGHT_API_KEY"]) as client:
    for part in (banks, memories, directives, mental_models):
        part()
    assert client.delete_bank(BANK).success
    assert recalled("Who keeps bees?") == []
print("Toured with", version("hindsight-client"))
