"""Finds facts that both stand though they cannot both be true.

Consolidation lets those be where it may not choose: an agent against a person, facts under different tags, or files
that were uploaded together.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from django.db.models import Exists, F, OuterRef
from django.db.models.functions import Coalesce

from banks.models import Bank
from documents.splitting.statement import IN_REPLY
from documents.splitting.tools import is_call
from memories.consolidation.beliefs import Fact
from memories.consolidation.judge import LONGEST_JUDGED, can_meet, is_credible
from memories.consolidation.neighbours import FACT_FIELDS, with_place
from memories.language.changes import Subjects, compare
from memories.language.inference.registry import nli
from memories.models import Card, Evidence, Memory, PossibleChange
from memories.reflect.reading.voices import AGENT, USER, retell
from memories.review.ratings import Ratings, card_about
from memories.store.search.bank_models import embedder_of
from memories.store.search.vectors import vectors_of

COMPARED = 500  # of the most used facts, and again of the newest
NEAR = 0.35
NEAREST = 2  # for each fact
CONTRADICTS, REPLACES = 0.9, 0.6


def find_contradictions(bank: Bank, ratings: Ratings) -> list[Card]:
    pairs = sorted(_near_pairs(bank, _standing(bank)), key=lambda pair: -_uses(*pair))
    fingerprints = [fact.memory.fingerprint for pair in pairs for fact in pair]
    settled = set(bank.settlements.filter(earlier__in=fingerprints).values_list("earlier", "later"))
    return ratings.rate(
        (
            card_about(bank, Card.Kind.CONTRADICTION, one.memory, other.memory, _uses(one, other)),
            partial(_chance, one, other),
        )
        for one, other in pairs
        if (one.memory.fingerprint, other.memory.fingerprint) not in settled
    )


def _standing(bank: Bank) -> list[Fact]:
    """Return facts that consolidation has placed, and neither replaced nor doubted."""
    parts = Evidence.objects.filter(fact=OuterRef("pk"))
    doubted = PossibleChange.objects.filter(observation__evidence__fact=OuterRef("pk"))
    facts = (
        bank.memories.facts().active().filter(Exists(parts.filter(superseded_by=None, echo=False)), ~Exists(doubted))
    )
    ids = {
        *facts.filter(usage__isnull=False).order_by("-usage__times").values_list("pk", flat=True)[:COMPARED],
        *facts.newest_first().values_list("pk", flat=True)[:COMPARED],
    }
    chosen = with_place(Memory.objects.filter(pk__in=ids).only(*FACT_FIELDS)).annotate(
        uses=Coalesce(F("usage__times"), 0)
    )
    return sorted(filter(_states_something, map(Fact, chosen)), key=lambda fact: (fact.said_at, fact.memory.pk))


def _states_something(fact: Fact) -> bool:
    """Tell whether it is a claim that the models can read, and that stands without the question before it."""
    is_readable = len(fact.text) <= LONGEST_JUDGED and not fact.is_foreign
    return is_readable and IN_REPLY not in fact.text and not is_call(fact.words)


def _near_pairs(bank: Bank, facts: Sequence[Fact]) -> Iterator[tuple[Fact, Fact]]:
    """Pair each fact with the nearest of those said before it."""
    model = embedder_of(bank)
    vectors = vectors_of(model, [fact.memory.pk for fact in facts])
    if len(facts := [fact for fact in facts if fact.memory.pk in vectors]) < 2:
        return
    stacked = np.stack([vectors[fact.memory.pk] for fact in facts])
    for at, row in enumerate(Subjects(model).nearness(stacked, stacked)):
        near = sorted(np.flatnonzero(row[:at] >= NEAR), key=lambda before: -row[before])
        earlier = [facts[before] for before in near if _may_conflict(facts[before], facts[at])]
        yield from ((each, facts[at]) for each in earlier[:NEAREST])


def _may_conflict(earlier: Fact, later: Fact) -> bool:
    if len({earlier.memory.subject, later.memory.subject} - {None}) > 1 or earlier.wording == later.wording:
        return False
    # Within one conversation or text, what comes later is nearly always an answer or a sequel.
    return earlier.memory.document_id != later.memory.document_id and can_meet(earlier, later)


def _uses(*facts: Fact) -> int:
    return int(max(vars(fact.memory)["uses"] for fact in facts))


def _chance(earlier: Fact, later: Fact) -> float:
    """Ask two models, since each alone takes too much that merely differs for a conflict."""
    one, other = texts = _retold(earlier), _retold(later)
    (chances,) = compare([texts])
    if chances.replaces < REPLACES or not is_credible(chances, earlier, later):
        return 0
    contradict = all(nli().relation(*each).contradicts >= CONTRADICTS for each in (texts, (other, one)))
    return chances.replaces if contradict else 0


def _retold(fact: Fact) -> str:
    """Put names for the pronouns, or a person's "my rent" and the agent's "your rent" would be two people's."""
    return retell(fact.words, *((AGENT, USER) if fact.from_agent else (USER, AGENT))).text
