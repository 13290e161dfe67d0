"""What a recall and a retain cost, in trips to the database and texts for the reranker."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from banks.access import Access, Actor
from banks.models import Bank
from documents.items import Item
from documents.models import Submission
from documents.writes import Write
from memories.recall.pipeline import SHORTLIST, recall
from memories.recall.results import load_results
from memories.recall.shortlist import FEWEST
from memories.requests.recall import MinScores, RecallRequest
from memories.retain.pipeline import retain_now

TURNS = [
    f"{'Ines' if number % 2 else 'Kofi'}: My crate {number} went by train on day {number}." for number in range(40)
]


@pytest.fixture
def access(bank, owner):
    bank.retain("Marta keeps bees in Ghent.", *(f"Shelf {number} holds jars of plum jam." for number in range(30)))
    return Access(Actor(owner), Bank.objects.get(team=owner.team))


def queries_of(action):
    action()  # a process does some things only once
    with CaptureQueriesContext(connection) as queries:
        action()
    return len(queries)


@pytest.mark.parametrize("question", ["Who keeps bees?", "Which shelf holds jam?"])
def test_a_recall_makes_a_dozen_trips_at_most_however_much_it_finds(access, question):
    def ask():
        run = recall(access, RecallRequest(query=question))
        assert load_results(run, run.returned)

    assert queries_of(ask) <= 12


def test_forty_turns_take_hardly_more_trips_than_four(access, monkeypatch):
    monkeypatch.setattr("banks.operations.jobs.REPORT_SECONDS", 3600)  # or a slow machine would add some
    ids = iter("abcd")

    def retaining(turns):
        items = [Item(text=turn, said_at=None) for turn in turns]
        return queries_of(lambda: retain_now(access, [Write(next(ids), Submission.Mode.REPLACE, items)]))

    few, many = retaining(TURNS[:4]), retaining(TURNS)
    assert many <= few + 2
    assert many <= 55


def test_the_reranker_reads_fewer_where_the_first_order_is_sure(access):
    sure, open_ = (RecallRequest(query=each) for each in ("Does Marta keep bees or jam?", "What holds jam?"))
    with_floor = sure.model_copy(update={"min_scores": MinScores(reranker=1e-9)})
    quick, thorough = recall(access, sure), recall(access, with_floor)
    assert (len(quick.logits), len(thorough.logits)) == (FEWEST, SHORTLIST["mid"])
    assert quick.returned[0] == thorough.returned[0]
    assert len(recall(access, open_).logits) == SHORTLIST["mid"]
