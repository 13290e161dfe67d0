"""One search: the facts that bear on a question, how well each fits it, and what the bank now believes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import regex
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, Q, QuerySet

from banks.access import Access
from documents.splitting.sentences import sentences
from memories.derived.observations.changes import Change, Status, changes_of
from memories.derived.observations.evidence import observations_of, source_ids
from memories.language.changes import Subjects
from memories.language.dates import Period
from memories.language.inference.embedder import Embedder
from memories.language.inference.registry import Reranker, can_read
from memories.language.relevance import Relevance
from memories.language.stemming import stop_terms
from memories.language.words import terms
from memories.models import Evidence, Memory, MemoryQuerySet
from memories.recall.candidates import search_failed
from memories.recall.changes import SAME_SUBJECT, time_asked_about
from memories.recall.pipeline import recall
from memories.recall.query import Query
from memories.recall.state import Recall
from memories.reflect.question import parse
from memories.requests.reflect import ReflectRequest
from memories.store.kinds import Kind
from memories.store.search.bank_models import reranker_for
from memories.store.search.methods import document_frequencies, idf
from memories.store.search.vectors import vectors_for

LONGEST_EXCERPT = 700  # characters
CAPTIONS = {Kind.RESOLUTION: "The fix for the problem: ", Kind.ERROR: "The problem: "}
LEAST_LOGIT = -9  # of a memory on the subject
MARGIN_RANK, WIDEST_MARGIN = 8, 7.0
MOST_READ = 8  # by the reranker here, where recall did not have it read them
# These say what kind of answer is wanted, and no memory need hold them. The second kind do so only beside the first.
_ASKING = frozenset(
    terms(
        "answer anything background briefly describe everything facts happen info information know learned "
        "memories overview please recall remember summarise summarize summary tell user"
    )
)
_ASKING_TOO = frozenset(terms("based far give important key list main profile show things"))
_NAME = regex.compile(r"\b\p{Lu}\p{Ll}+")
_WHOLE_NAME = regex.compile(r"(?<=[\p{Ll},] )\p{Lu}\p{Ll}\w*(?:(?:['’]s)? \p{Lu}\p{Ll}\w*)*")


@dataclass(frozen=True, slots=True)
class Finding:
    memory: Memory
    sources: tuple[int, ...]  # the facts that its text comes from: itself, or all that an observation was made from
    behind: float = 0  # how far recall's score lies under the best
    logit: float | None = None  # the reranker's score
    chat_logit: float | None = None  # the chat reranker's
    chance: float | None = None  # of being the answer, among the leading turns of a chat
    coverage: float = 0  # of the question's words, where rare ones count for more
    relevance: float = 0  # by its meaning
    is_on_subject: bool = False  # with none of those words
    outdated: bool = False
    may_have_changed: bool = False

    @property
    def is_observation(self) -> bool:
        return self.memory.type == Memory.Type.OBSERVATION


@dataclass(frozen=True, slots=True)
class Search:
    question: str
    findings: list[Finding]  # best first
    wanted: dict[str, float]  # the question's words, names apart, and how rare each is in the bank
    names: frozenset[str]  # the words of the names that it gives
    unknown: frozenset[str]  # its words that no memory holds
    spellings: dict[str, str]  # the bank's near spellings of its words, each with the word
    unknown_names: dict[str, str]  # the question's names that no memory holds, each with the whole that it is part of
    margin: float  # how far the best stands out from those that rank too low to be quoted
    is_empty: bool  # there was no memory to search
    embedder: Embedder
    reranker: Reranker | None  # the bank's, if it can read the question
    query: Query
    facts: list[Finding] = field(default_factory=list)  # the findings before any gave way to its observation
    changes: dict[int, Change] = field(default_factory=dict)  # of those facts
    support: float | None = None  # the reader's score of the evidence, once it has read it

    @property
    def is_broad(self) -> bool:
        """Say whether it only asks for whatever is known, perhaps of someone."""
        return not self.wanted

    def coverage(self, text: str, speaker: str = "") -> float:
        """Return the share of the wanted words that a text holds, halved if it has none of the names."""
        held, total = set(terms(f"{speaker}\n{text}")), sum(self.wanted.values())
        held |= {self.spellings[term] for term in held & self.spellings.keys()}
        share = sum(weight for term, weight in self.wanted.items() if term in held) / total if total else 1
        return share if self.names & held or not self.names else share / 2

    def excerpt(self, text: str) -> str:
        """Cut a long text, starting at the sentence with most of the question's words."""
        if len(text) <= LONGEST_EXCERPT:
            return text
        start = max(text.find(max(sentences(text), key=self.coverage, default="")), 0)
        end = start + LONGEST_EXCERPT
        return "…" * (start > 0) + text[start:end].rstrip() + "…" * (end < len(text))


def search(access: Access, request: ReflectRequest, query: str, most: int) -> Search:
    run = recall(access, request.as_recall(query))
    if run.found.failed:  # an answer would pass for all that is known
        raise search_failed(run.found.failed)
    found = _understand(run, request.query if query == request.question else query)
    rows = run.ranked[:most]
    memories = readable(access, request).in_bulk([run.pool.ids[row] for row in rows])
    findings = [_finding(run, row, memory) for row in rows if (memory := memories.get(run.pool.ids[row]))]
    if found.is_broad and (window := run.query.window):  # the time is all that it asks about
        findings = [each for each in findings if _falls_in(each.memory, window)] or findings
    is_aimless = found.is_broad and not (found.names or run.query.window or request.context)
    if is_aimless and not (findings and parse(found.question).is_specific):  # as "Where am I from?" is
        newest = readable(access, request).filter(type__in=request.searched_types()).newest_first()[:most]
        findings = [Finding(memory, (memory.pk,)) for memory in {each.fingerprint: each for each in newest}.values()]
    facts = measure(found, _with_relevance(run, findings))
    changes = changes_of(access, [each.memory.pk for each in facts], run.tags)
    findings = as_cited(access, request, facts, later_first=time_asked_about(run.query) == "now")
    return replace(found, findings=findings, facts=facts, changes=changes)


def _falls_in(memory: Memory, window: Period) -> bool:
    start = memory.occurred_start or memory.mentioned_at
    return start is not None and start <= window.end and (memory.occurred_end or start) >= window.start


def as_cited(access: Access, request: ReflectRequest, facts: Sequence[Finding], *, later_first: bool) -> list[Finding]:
    """Return what to cite for these facts, each marked if it has changed or may have."""
    findings = with_observations(access, request, facts, asks_of_a_time=not later_first)
    changes = changes_of(access, [each.memory.pk for each in findings], request.tag_filter(access))
    doubted = {pk for pk, change in changes.items() if change.status == Status.MAY_HAVE_CHANGED}
    return [replace(each, may_have_changed=each.memory.pk in doubted) for each in findings]


def measure(found: Search, findings: Sequence[Finding]) -> list[Finding]:
    read = {each.memory.pk: caption(each.memory) + found.excerpt(each.memory.text) for each in findings[:MOST_READ]}
    unread = [each for each in findings[:MOST_READ] if each.logit is None or read[each.memory.pk] != each.memory.text]
    logits: dict[int, float] = {}
    if unread and not found.is_broad and found.reranker:
        texts = [read[each.memory.pk] for each in unread]
        scores = found.reranker.score(found.question, texts)
        logits = {each.memory.pk: score for each, score in zip(unread, scores, strict=True)}
    coverages = [found.coverage(caption(each.memory) + each.memory.text, each.memory.speaker) for each in findings]
    measured = [
        replace(each, logit=logits.get(each.memory.pk, each.logit), coverage=coverage)
        for each, coverage in zip(findings, coverages, strict=True)
    ]
    return measured if found.names or any(coverages) else _with_subjects(found, measured)


def _with_relevance(run: Recall, findings: list[Finding]) -> list[Finding]:
    model, question = run.scope.embedder, run.found.question_vector
    if question is None or not findings:
        return findings
    values = Relevance(model).to_question(question, vectors_for(model, [each.memory for each in findings]))
    return [replace(each, relevance=value) for each, value in zip(findings, values.tolist(), strict=True)]


def caption(memory: Memory) -> str:
    """Say what an error or a fix is, since neither its words nor the reranker tell that it is "the problem"."""
    return next((CAPTIONS[kind] for kind in CAPTIONS if kind in memory.kinds), "")


def _with_subjects(found: Search, findings: list[Finding]) -> list[Finding]:
    """Mark those on the question's subject, though they have none of its words. A shared name would pass for that."""
    likely = [each.memory for each in findings if each.logit is not None and each.logit > LEAST_LOGIT]
    if not likely:
        return findings
    asked = found.embedder.passages([found.question])
    (nearness,) = Subjects(found.embedder).nearness(asked, vectors_for(found.embedder, likely))
    near = [memory for memory, each in zip(likely, nearness, strict=True) if each >= SAME_SUBJECT]
    return [replace(each, is_on_subject=each.memory in near) for each in findings]


def asked_terms(question: str) -> set[str]:
    asked = set(terms(question))
    return asked - _ASKING - _ASKING_TOO if asked & _ASKING else asked


def load_findings(memories: QuerySet[Memory]) -> list[Finding]:
    """Load memories with their facts in one statement, so that an observation and its facts agree."""
    facts = ArraySubquery(Evidence.objects.filter(observation=OuterRef("pk")).values("fact"))
    return [Finding(memory, tuple(memory.fact_ids or [memory.pk])) for memory in memories.annotate(fact_ids=facts)]


def readable(access: Access, request: ReflectRequest) -> MemoryQuerySet:
    return Memory.objects.visible_to(access).active().filter(request.tag_filter(access)).with_document_id()


def _finding(run: Recall, row: int, memory: Memory) -> Finding:
    logit, chat_logit, chance = (each.get(row) for each in (run.logits, run.chat_logits, run.chat_chances))
    return Finding(memory, (memory.pk,), _behind(run, row), logit, chat_logit, chance)


def _behind(run: Recall, row: int) -> float:
    """Return the row's distance from the best score, without the bonus that only prose can win."""
    parts = [part for name, part in run.parts.items() if name != "reranker_favourite"]
    return float(sum(part[run.ranked[0]] - part[row] for part in parts))


def _understand(run: Recall, own_words: str) -> Search:
    """Analyse the question. `own_words` is the query without its context, which no memory need hold."""
    question, reranker = run.query.question, reranker_for(run.scope.language, run.query.question)
    asked = asked_terms(question) & set(terms(own_words)) - stop_terms(run.query.language)
    frequencies = document_frequencies(run.scope, sorted(asked)) if asked else {}
    # The bank may know a name only from memories that this caller cannot read.
    named = {term for entity in run.query.entities for term in terms(question[slice(*entity.span)])}
    named &= frequencies.keys()
    unknown = asked - frequencies.keys() - set(run.query.spellings.values())
    return Search(
        question=question,
        findings=[],
        wanted={term: idf(run.scope, frequencies.get(term, 1)) for term in asked - named},
        names=frozenset(named),
        unknown=frozenset(unknown),
        spellings=run.query.spellings,
        unknown_names={
            name: whole
            for whole in _WHOLE_NAME.findall(question)
            for name in _NAME.findall(whole)
            if unknown.intersection(terms(name))
        },
        margin=min([WIDEST_MARGIN, *(_behind(run, row) for row in run.ranked[MARGIN_RANK : MARGIN_RANK + 1])]),
        is_empty=not run.scope.size,
        embedder=run.scope.embedder,
        reranker=reranker if can_read(reranker, question) else None,
        query=run.query,
    )


def with_observations(
    access: Access, request: ReflectRequest, facts: Sequence[Finding], *, asks_of_a_time: bool
) -> list[Finding]:
    """Replace facts by the observation that they repeat, and put a superseded fact after its successor."""
    observed = observations_of(access, [each.memory.pk for each in facts], Q())
    has_observations = request.allows(Memory.Type.OBSERVATION)
    has_facts = request.fact_types is None or set(request.fact_types) != {Memory.Type.OBSERVATION}
    changed = {observation.pk for observation in observed.values() if not observation.supports}
    citable = changed | {each.pk for each in observed.values() if each.proof_count > 1 or not has_facts}
    # Each observation is cited as itself or, where those are not wanted, as its latest fact.
    cited_as = {each: each for each in citable}
    if not has_observations:
        cited_as = {each: latest[0] for each, latest in source_ids(access, changed, 1).items() if latest}
    wanted = load_findings(readable(access, request).filter(pk__in=cited_as.values())) if cited_as else []
    loaded = {each.memory.pk: each for each in wanted if request.allows(each.memory.type)}

    findings: dict[int, Finding] = {}
    for fact in facts:
        observation = observed.get(fact.memory.pk)
        citation = loaded.get(cited_as.get(observation.pk, 0)) if observation else None
        outdated = observation is not None and observation.superseded
        current = [replace(fact, memory=citation.memory, sources=citation.sources)] if citation else []
        itself = [replace(fact, outdated=outdated)] if has_facts and (outdated or not citation) else []
        for finding in itself + current if asks_of_a_time else current + itself:
            findings.setdefault(finding.memory.pk, finding)
    return list(findings.values())
