"""Writes a mental model with no language model: the current facts that cover its question best, under headings."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.db.models import Q

from banks.access import Access
from documents.splitting.tools import is_call
from documents.transcripts.turns import PERSON_NAMES
from memories.consolidation.beliefs import Fact
from memories.derived.observations.changes import changes_of
from memories.derived.observations.evidence import observations_of
from memories.language.changes import Subjects
from memories.language.inference.bert import Floats
from memories.language.inference.classifier import Classifier, features
from memories.language.questions import opens_as_a_question
from memories.language.relevance import Relevance
from memories.language.words import count_tokens, terms
from memories.mental_models import worth
from memories.models import Memory
from memories.reflect import traits
from memories.reflect.answer import DO_NOT_KNOW, Answer
from memories.reflect.confidence import Confidence, assess, why_not_known
from memories.reflect.evidence import Finding, Search, readable, with_observations
from memories.reflect.inquiry import Inquiry
from memories.reflect.markup import escape_markdown, markers
from memories.reflect.quoted_answer import quoted_answer
from memories.reflect.topics import HEADINGS, heading, likeliest, topics_of
from memories.store.search.bank_models import embedder_of
from memories.store.search.vectors import vectors_for

QUESTIONS = Classifier(Path(__file__).with_name("questions.txt"))  # which topics a question asks for
NEWEST, COMPARED = 5000, 400  # facts that are weighed, and the best of those, which are set against each other
MOST_MATCHES = 20
LEAST_VALUE, LEAST_OF_A_TURN, UNREAD = 0.35, 0.12, 0.45
FROM_AGENT = 0.8  # what the agent said may be a guess
SAME_TOPIC = 0.98  # the share of its value that a fact keeps for each one chosen under its heading
OVERLAP, SAME_SUBJECT = 0.45, 0.85  # the nearness at which a fact begins to add less, and at which it adds nothing
NEWER_ON_THE_SUBJECT = 0.9  # the share that a fact keeps if a later one overlaps it
WEAK_LOGIT = -4
_A_LIST = re.compile(r", [^,.?]{1,80}(?:, | and )")
WEIGHED_TOGETHER = 2000  # turns


@dataclass(slots=True)
class Candidate:
    fact: Fact
    topic: str
    value: float
    vector: Floats
    line: str = ""


def profile_answer(inquiry: Inquiry) -> Answer:
    found = inquiry.search_memories(inquiry.request.question)
    candidates = current(inquiry.access, _weigh(inquiry, found), inquiry.request.tag_filter(inquiry.access))
    for each in candidates:
        words = each.fact.words if each.fact.memory.speaker.lower() in PERSON_NAMES else each.fact.text
        each.line = f"- {escape_markdown(found.excerpt(words))}"
    subjects = Subjects(embedder_of(inquiry.access.bank))
    opening, cited = _opening(inquiry)
    chosen = choose(
        candidates, subjects, inquiry.request.token_budget - count_tokens([opening + " [99]" * len(cited)])[0]
    )
    chosen.sort(key=lambda each: list(HEADINGS).index(each.topic))
    citations = [_citation(inquiry, each.fact.memory) for each in chosen]
    lines = []
    if opening:
        citations += [each for each in cited if not any({*it.sources} & {*each.sources} for it in citations)]
        numbers = [at for at, each in enumerate(citations, 1) if any({*it.sources} & {*each.sources} for it in cited)]
        lines.append(f"{opening} {markers(numbers)}")
    for number, each in enumerate(chosen, 1):
        if number == 1 or each.topic != chosen[number - 2].topic:
            lines.append(heading(each.topic))
        lines.append(f"{each.line} [{number}]")
    return Answer(
        inquiry=inquiry,
        mode="quoted",
        text="\n".join(lines).strip() or f"{DO_NOT_KNOW} {why_not_known(found)}",
        citations=citations,
        confidence=_confidence(found, chosen),
        effects=[],
        sources={fact for each in citations for fact in each.sources},
    )


def _opening(inquiry: Inquiry) -> tuple[str, list[Finding]]:
    """Return the short answer and its sources, if the question has one and it is likely to be right."""
    answer = quoted_answer(inquiry)
    cited = [each for each in answer.citations if answer.highlights.get(each.memory.pk)] or answer.citations[:1]
    has_changed = any(each.outdated or each.may_have_changed for each in cited)
    if not answer.short or answer.confidence.is_low or has_changed:
        return "", []
    return escape_markdown(answer.short, starts_a_line=True), cited


def choose(candidates: Sequence[Candidate], subjects: Subjects, budget: int) -> list[Candidate]:
    """Take again and again the fact that adds most for its length, until the budget is spent."""
    if not candidates:
        return []
    vectors = np.stack([each.vector for each in candidates])
    overlaps = np.clip((subjects.nearness(vectors, vectors) - OVERLAP) / (SAME_SUBJECT - OVERLAP), 0, 1)
    said = np.array([each.fact.said_at.timestamp() for each in candidates])
    values = np.array([each.value for each in candidates])
    # A change that consolidation missed leaves two facts on one subject, and the later is the safer.
    values *= np.where(((overlaps > 0) & (said > said[:, None])).any(axis=1), NEWER_ON_THE_SUBJECT, 1)
    lengths = np.array(count_tokens([f"\n{each.line} [99]" for each in candidates]))
    chosen: list[Candidate] = []
    topics: Counter[str] = Counter()
    for _ in candidates:
        best = int(np.argmax(values / np.sqrt(lengths)))
        if values[best] <= 0:
            break
        candidate, values[best] = candidates[best], 0
        title = 0 if topics[candidate.topic] else count_tokens([heading(candidate.topic)])[0] + 1
        if lengths[best] + title <= budget:
            budget -= int(lengths[best]) + title
            chosen.append(candidate)
            topics[candidate.topic] += 1
            values *= np.maximum(1 - overlaps[best], _least_kept(candidate, candidates))
            values *= [SAME_TOPIC if each.topic == candidate.topic else 1 for each in candidates]
    return chosen


def _least_kept(chosen: Candidate, candidates: Sequence[Candidate]) -> list[float]:
    """A fact with a word of its own is never a mere repeat: "hens" may be all that tells it from "pigeons"."""
    return [0 if each.fact.terms <= chosen.fact.terms else 0.1 for each in candidates]


def _weigh(inquiry: Inquiry, found: Search) -> list[Candidate]:
    request, model = inquiry.request, embedder_of(inquiry.access.bank)
    asked = QUESTIONS.chances(features([request.query], model.passages([request.query])), model)[0]
    if _A_LIST.search(request.query):  # of topics, which splits its chances among them though it wants them all
        on_topics = sorted(chance for topic, chance in asked.items() if topic in HEADINGS)
        asked["everything"] = min(asked["everything"] + 1.5 * sum(on_topics[:-1]), 1)
    matches = {
        fact: (1 if rank == 0 or each.logit is None or each.logit > WEAK_LOGIT else 0.4) / (1 + rank / MOST_MATCHES)
        for rank, each in reversed(list(enumerate(traits.choose(found, inquiry.traits, MOST_MATCHES, thorough=True))))
        for fact in each.sources
    }
    in_scope = readable(inquiry.access, request).filter(type__in=request.searched_types())
    memories = list({*in_scope.newest_first()[:NEWEST], *in_scope.filter(pk__in=matches)})
    tags = request.tag_filter(inquiry.access)
    return weigh(inquiry.access, memories, tags, asked, matches, lambda fact: _is_about(fact, found))


def weigh(
    access: Access,
    memories: Sequence[Memory],
    tags: Q,
    asked: Mapping[str, float],
    matches: Mapping[int, float] = {},
    is_about: Callable[[Fact], bool] = lambda fact: True,
) -> list[Candidate]:
    """Give each fact a value from 0 to 1: for how lasting it is and on a topic that is asked for, or for matching."""
    if not memories:
        return []
    model = embedder_of(access.bank)
    memories = sorted(memories, key=lambda memory: (memory.mentioned_at or memory.created_at, memory.pk))
    facts, vectors = [Fact(memory) for memory in memories], vectors_for(model, memories)
    topics = topics_of(memories, vectors, model)
    worths = _worths(access, tags, facts, vectors, topics)
    candidates = []
    for fact, vector, chances in reversed(list(zip(facts, vectors, topics, strict=True))):
        if fact.is_foreign and not model.multilingual:  # the model's opinion of it would be noise
            chances = dict.fromkeys(HEADINGS, 0) | {"other": UNREAD, "none": 1 - UNREAD}
        lasting = 1 - chances["none"]
        wanted = asked["everything"] * lasting + sum(asked.get(topic, 0) * chances[topic] for topic in chances) * 1.5
        value = min(wanted, lasting) * (FROM_AGENT if fact.from_agent else 1) * is_about(fact)
        matching = (1 - asked["everything"]) * matches.get(fact.memory.pk, 0) * (1 + lasting) / 2
        is_claim = not (fact.only_asks or opens_as_a_question(fact.words) or is_call(fact.words))
        least = LEAST_OF_A_TURN if fact.memory.pk in worths else LEAST_VALUE
        value *= worths.get(fact.memory.pk, 1)
        if is_claim and (value >= least or matching >= LEAST_VALUE):
            value = max(value, matching)
            candidates.append(Candidate(fact, likeliest(chances), value, vector))
    return sorted(candidates, key=lambda each: -each.value)[:COMPARED]


def _worths(
    access: Access, tags: Q, facts: Sequence[Fact], vectors: Floats, topics: Sequence[dict[str, float]]
) -> dict[int, float]:
    """Weigh the latest turns of chats with an agent."""
    rows = [at for at, fact in enumerate(facts) if fact.has_role_label][-WEIGHED_TOGETHER:]
    model, ids = embedder_of(access.bank), [facts[at].memory.pk for at in rows]
    if not (rows and Relevance(model).is_fitted):
        return {}
    changed = changes_of(access, ids, tags)
    signals = worth.measure([facts[at] for at in rows], vectors[rows], [topics[at] for at in rows], changed, model)
    return dict(zip(ids, worth.worth(signals).tolist(), strict=True))


def _is_about(fact: Fact, found: Search) -> bool:
    """Tell whether it can be about whom the question names. A speaker who is only called "user" may be anyone."""
    names = found.names.union(terms(" ".join(found.unknown_names)))
    return not names or fact.has_role_label or not names.isdisjoint(terms(fact.memory.text))


def current(access: Access, candidates: Sequence[Candidate], tags: Q) -> list[Candidate]:
    """Leave out what was replaced or may have changed, echoes, and all but the best fact of each observation."""
    ids = [each.fact.memory.pk for each in candidates]
    changed, observed = changes_of(access, ids, tags), observations_of(access, ids, Q())
    kept: dict[int, Candidate] = {}
    for pk, each in zip(ids, candidates, strict=True):
        if pk not in changed and not (pk in observed and observed[pk].echo):
            kept.setdefault(observed[pk].pk if pk in observed else pk, each)
    return list(kept.values())


def _citation(inquiry: Inquiry, fact: Memory) -> Finding:
    """Cite the fact, or its observation where only those may be cited."""
    finding = Finding(fact, (fact.pk,))
    if inquiry.request.allows(fact.type):
        return finding
    return next(iter(with_observations(inquiry.access, inquiry.request, [finding], asks_of_a_time=False)), finding)


def _confidence(found: Search, chosen: Sequence[Candidate]) -> Confidence:
    if not chosen:
        return assess(found, [])
    value = round(sum(each.value for each in chosen) / len(chosen), 3)
    return Confidence(value, "These are the current facts that are likeliest to matter for the question.")
