"""In a document, the sentences of a paragraph make one memory."""

import pytest

from tests.harness import ok

MATTER, RULE, OTHER = "Visitors often bring dogs.", "The porter, Ottokar, keeps each in the yard.", "Bikes go indoors."
NOTE = f"# Reception\n\n{MATTER} {RULE}\n\n{OTHER}"
MORE = "".join(f"\n\nRoom {number} has {number + 4} chairs, a table and a board to write on." for number in range(20))


def said(bank):
    return {
        each["text"].removeprefix("Reception: ") for each in bank.memories(type="world") if "Room" not in each["text"]
    }


def test_a_question_about_the_matter_gets_the_rule_that_follows_it(bank):
    bank.retain(NOTE + MORE)
    assert said(bank) == {f"{MATTER} {RULE}", OTHER}
    assert RULE in bank.recalled("What happens when a visitor brings a dog?")[0]


@pytest.mark.parametrize(
    ("first", "then", "left"),
    [(NOTE, NOTE + MORE, {MATTER, OTHER}), (NOTE + MORE, NOTE, {OTHER})],
    ids=["grows", "shrinks"],
)
def test_what_was_erased_stays_so_when_the_cuts_fall_elsewhere(bank, first, then, left):
    bank.retain(first, document_id="house")
    ok(bank.delete(f"/memories/{bank.memory('Ottokar')['id']}"))
    bank.retain(then, document_id="house")
    assert said(bank) == left
    assert "Ottokar" not in ok(bank.get("/documents/house"))["original_text"]


def test_a_lists_lead_in_is_only_its_last_sentence(bank):
    bank.retain(f"# Reception\n\n{MATTER} We admit:\n\n- guide dogs\n- puppies in a basket{MORE}")
    assert said(bank) == {MATTER, "We admit: guide dogs", "We admit: puppies in a basket"}
