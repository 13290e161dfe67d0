"""Recall in a large bank, and on a machine too slow to rerank in time."""

import pytest

from banks.access import Access, Actor
from banks.models import Bank
from benchmarks.filling import fill
from memories.recall.pipeline import SHORTLIST, recall
from memories.recall.request import RecallRequest
from memories.search import scope, upkeep
from tests.harness import eventually

CONTRACTS = [f"Contract {n} with the supplier renews in spring." for n in range(20)]
LEGAL = [f"Counsel says that clause {n} of the supplier contract is void." for n in range(12)]
REQUEST = RecallRequest(query="When does the supplier contract renew?")


@pytest.fixture
def access(bank, owner):
    bank.configure(enable_observations=False)
    bank.retain(*CONTRACTS)
    yield Access(Actor(owner), Bank.objects.get(team=owner.team))
    bank.delete()  # or every later scan for erased words would read it


@pytest.mark.slow
def test_a_narrow_filter_returns_all_that_it_leaves_of_a_bank_with_an_approximate_index(bank, access, monkeypatch):
    fill(access.bank, scope.EXACT_SCAN_LIMIT // 2)  # enough for the worker to leave the index alone
    bank.retain(*LEGAL, tags=["legal"])
    monkeypatch.setattr(upkeep, "EXACT_SCAN_LIMIT", scope.EXACT_SCAN_LIMIT // 2)
    eventually(lambda: upkeep.maintain_vectors() or recall(access, REQUEST).scope.approximate_under)
    bank.configure(enable_text_search=False, enable_graph_retrieval=False)

    wide = recall(access, REQUEST)
    assert len(wide.found.nearest) == wide.depth
    assert len(wide.logits) == SHORTLIST["mid"], "the reranker's work does not grow with the candidates"
    assert sorted(bank.recalled(REQUEST.query, tags=["legal"], tags_match="any_strict")) == sorted(LEGAL)


def test_a_reranker_that_misses_its_deadline_leaves_the_fused_order(access, monkeypatch):
    monkeypatch.setattr("django.conf.settings.RERANK_DEADLINE_MS", 0)
    late = recall(access, REQUEST)
    assert (late.reranker_late, late.logits) == (True, {})
    assert late.returned == recall(access, REQUEST.model_copy(update={"budget": "low"})).returned
    assert len(late.returned) == len(CONTRACTS)
