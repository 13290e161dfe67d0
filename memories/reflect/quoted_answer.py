"""With no language model, reflect gives a short answer and quotes its evidence, or says that it does not know."""

import math
from collections.abc import Sequence
from dataclasses import replace

from banks.config import NEUTRAL_TRAIT
from memories.models import Memory
from memories.reflect import traits
from memories.reflect.answer import DO_NOT_KNOW, Answer
from memories.reflect.confidence import Confidence, assess, why_not_known
from memories.reflect.evidence import Finding, Search, as_cited
from memories.reflect.inquiry import Inquiry, ModelVersion
from memories.reflect.markup import escape_markdown, markers
from memories.reflect.quotations import Line, fitted, quotations, under_headings
from memories.reflect.reading.models import READER
from memories.reflect.reading.ranking import Ranking
from memories.reflect.reading.readings import Reading, Reply
from memories.reflect.reading.short_answer import consult, short_answer
from memories.reflect.topics import heading

MOST_QUOTES, FEW_QUOTES = 8, 4  # in a brief, and after a short answer
WORDS_OF_A_TURN, WORDS_OF_AN_ANSWER = 20, 36  # up to which its other statements are quoted too
BEHIND_A_LOGIT, RECALL_COUNTS = 1.0, 0.6  # the two scores are joined on recall's scale, which the traits go by
DOUBTFUL = 0.35  # a confidence under which the answer is hedged


def quoted_answer(inquiry: Inquiry) -> Answer:
    question = inquiry.request.question
    versions = inquiry.search_mental_models(question)
    found = inquiry.search_memories(question)
    ranking = consult(inquiry, question)
    reply = short_answer(inquiry, ranking) if ranking else None
    if ranking:
        found = _as_read(inquiry, ranking, reply)
    needed = _needed(found, reply)
    most = max(FEW_QUOTES, len(needed)) if reply else MOST_QUOTES
    chosen = traits.choose(found, inquiry.traits, most, thorough=False)
    confidence = assess(found, chosen)
    if ranking and reply and chosen:
        chosen += [each for each in needed if each not in chosen]
        confidence = Confidence(round(ranking.confidence(reply), 3), confidence.basis)
        lines = _answer_lines(inquiry, found, reply, chosen, confidence)
    else:
        chosen, lines = _brief(inquiry, found, chosen)
    model = next((each.model for each in versions if _agrees(each, chosen)), None)
    if model:
        lines.append((f"\n\nThe mental model “{escape_markdown(model.name)}” says more.", 0))
    text, count = (
        fitted(lines, inquiry.request.token_budget) if chosen else (f"{DO_NOT_KNOW} {why_not_known(found)}", 0)
    )
    citations = chosen[:count]
    return Answer(
        inquiry=inquiry,
        mode="quoted",
        text=text,
        short=reply.bare if reply and citations else None,
        highlights={each.memory.pk: _highlights(reply, each) for each in citations} if reply else {},
        citations=citations,
        confidence=confidence,
        effects=traits.effects(found, inquiry.traits, most, thorough=False),
        sources={fact for each in (*citations, *(needed if citations else ())) for fact in each.sources},
        models=[model] if model else [],
        fallback_reason=None if ranking or not chosen else READER.problem or None,
    )


def _as_read(inquiry: Inquiry, ranking: Ranking, reply: Reply | None) -> Search:
    """Put the findings in the reader's order, after those that the answer rests on."""
    found = ranking.readings.found
    leading = reply.evidence if reply else []
    others = [each for each in ranking.order if each not in leading and not ranking.readings.is_of_another(each)]

    def behind(reading: Reading) -> float:
        if reading in leading:  # it may be of another search
            return 0
        by_reader = BEHIND_A_LOGIT * math.log(ranking.shares[0] / ranking.share_of(reading))
        return by_reader + RECALL_COUNTS * max(reading.passage.match.behind, 0)

    known = {each.memory.pk: each for each in found.facts}
    facts: dict[int, Finding] = {}
    quoted_whole = reply.basis if reply and reply.words is None else []
    for reading in (*leading, *sorted(others, key=behind)):
        match = reading.passage.match
        for part in _worth_quoting(reading, WORDS_OF_AN_ANSWER if reading in quoted_whole else WORDS_OF_A_TURN):
            finding = known.get(part.pk) or replace(match, memory=part, sources=(part.pk,))
            facts.setdefault(part.pk, replace(finding, behind=behind(reading)))
    findings = as_cited(inquiry.access, inquiry.request, list(facts.values()), later_first=False)
    named = {name: whole for name, whole in found.unknown_names.items() if name not in ranking.readings.own_names}
    support = reply.support if reply and reply.support is not None else ranking.support
    return replace(found, findings=findings, support=support, unknown_names=named)


def _worth_quoting(reading: Reading, most_words: int) -> list[Memory]:
    """Return the statement that answers, the one that was found, and while they are short the rest of their turn."""
    own = reading.passage.own
    parts = list(dict.fromkeys([reading.part, *(each for each in own if each.memory == reading.passage.match.memory)]))
    for part in sorted(own, key=lambda each: abs(own.index(each) - own.index(reading.part) - 0.1)):
        if part not in parts and sum(len(each.words.split()) for each in (*parts, part)) <= most_words:
            parts.append(part)
    return [part.memory for part in parts]


def _needed(found: Search, reply: Reply | None) -> list[Finding]:
    """Return the findings that the answer's line must cite."""
    citing = (_citing(found.findings, each.part.memory.pk) for each in (reply.evidence if reply else ()))
    return list(dict.fromkeys(each for each in citing if each))


def _citing(findings: Sequence[Finding], fact: int) -> Finding | None:
    """Return the fact's own finding, or else that of its observation."""
    return min((each for each in findings if fact in each.sources), key=lambda each: each.is_observation, default=None)


def _answer_lines(
    inquiry: Inquiry, found: Search, reply: Reply, chosen: Sequence[Finding], confidence: Confidence
) -> list[Line]:
    skepticism = inquiry.traits["skepticism"]
    quoted = quotations(found, chosen, skepticism)
    hedge = "Perhaps: " if confidence.value < DOUBTFUL and skepticism >= NEUTRAL_TRAIT else ""
    if reply.words is None:  # the statement is the answer
        opening, quoted = (hedge + quoted[0][0], quoted[0][1]), quoted[1:]
    else:
        numbers = sorted(chosen.index(each) + 1 for each in _needed(found, reply))
        line = f"{hedge}{escape_markdown(reply.words + reply.remark, starts_a_line=True)} {markers(numbers)}"
        opening = line, max(numbers, default=1)
    return [opening, *(("\n" * (at == 0) + f"\n- {line}", count) for at, (line, count) in enumerate(quoted))]


def _brief(inquiry: Inquiry, found: Search, chosen: Sequence[Finding]) -> tuple[list[Finding], list[Line]]:
    """Return the citations in their new order, and the lines."""
    if not chosen:
        return [], []
    groups = under_headings(found, chosen)
    ordered, lines = [each for group in groups.values() for each in group], []
    starts = {ordered.index(group[0]): topic for topic, group in groups.items()} if len(groups) > 1 else {}
    before = 0
    for line, count in quotations(found, ordered, inquiry.traits["skepticism"]):
        title = f"\n{heading(starts[before])}" if before in starts else ""
        lines.append((f"{title}\n- {line}", before := count))
    return ordered, lines


def _highlights(reply: Reply, finding: Finding) -> list[str]:
    return [each.words for each in reply.excerpts if each.part.memory.pk in finding.sources and each.words]


def _agrees(version: ModelVersion, chosen: Sequence[Finding]) -> bool:
    """Tell whether a mental model is up to date, and cites one of these."""
    cited = {fact for each in version.cited.values() for fact in each.sources}
    return not version.stale and any(cited.intersection(each.sources) and not each.outdated for each in chosen)
