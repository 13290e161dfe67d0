"""Checks each sentence of a language model's answer against the memories that it cites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from documents.splitting.sentences import WINDOW, sentence_spans
from memories.language.dates import Period
from memories.language.dates.tense import tense_at
from memories.language.grounding.checker import Checker, Fault, is_copy
from memories.language.grounding.literals import Known, identifiers_in, is_plain_word, names_in, numbers_in
from memories.language.grounding.reasoning import Verdict, judge
from memories.language.grounding.sources import USER, Source
from memories.language.words import terms
from memories.reflect.evidence import Finding
from memories.reflect.markup import markers, renumbered
from memories.reflect.reading.voices import speaks_to_another

MOST_SENTENCES = 150  # each may cost several passes of the NLI model
LONGEST_LABEL = 6  # words
TRIED_IN_REPAIR = 2

_BLOCK = re.compile(r"```.*?(?:```|\Z)|[^\n]+", re.DOTALL)
_LEAD = re.compile(r"\s*(?:>\s*)*(?:[-*+]\s+|\d{1,3}[.)]\s+)?")
_MARKER = re.compile(r"`[^`\n]+`|(?P<marker> ?\[\d{1,3}(?: ?, ?\d{1,3})*\])")
_LABEL = re.compile(r"#{1,6} .*|\*\*[^*]+\*\*:?|.*:")
_RULE = re.compile(r"\n[ |:-]*-[ |:-]*(?:\n|\Z)")  # under a table's header
_MARKUP = re.compile(r"\*+|(?<!\w)_+|_+(?!\w)|\\(?=\W)|^#+ ")
_YES_OR_NO = re.compile(r"(yes|no)(?:[,.!:;]\s*|\s+[—–-]\s+|$)", re.IGNORECASE)
_QUOTED = re.compile(r'["“«]')
_OWN = re.compile(r"^I\b|\b[Mm]y\b")
_FORMERLY = re.compile(r"\b(?:before (?:that|then)|previously|formerly|earlier|at first|originally)\b,? ?", re.I)
_NO_LONGER = re.compile(
    r"\b(?:no longer|any ?more|used to|before|previous|former|earlier|until|may have)", re.IGNORECASE
)


@dataclass(slots=True)
class Claim:
    start: int  # where it stands in the answer, with its citations
    end: int
    words: str  # without Markdown and citations
    cites: list[int]
    is_label: bool = False  # a heading, a table's header or code, of which only the exact parts can be checked
    verdict: Verdict = field(default_factory=Verdict)
    is_repaired: bool = False  # it cited nothing or the wrong memory, and `cites` now has the right one


class AnswerChecker:
    """A memory's number is its place among the checker's sources, from 1. `replaced` are those that have changed."""

    def __init__(self, checker: Checker, question: str, replaced: set[int]) -> None:
        self._checker, self._question, self._replaced = checker, question, replaced
        self._sources = dict(enumerate(checker.at_hand, 1))

    def check(self, text: str, listed: Sequence[int]) -> list[Claim]:
        """Cut the answer into claims, and give each its verdict. `listed` are the citations of the whole answer."""
        claims = list(_claims(text))
        for claim in claims:
            claim.cites = [number for number in claim.cites if number in self._sources]
        cited = [number for claim in claims for number in claim.cites] + [n for n in listed if n in self._sources]
        for at, claim in enumerate(claims[:MOST_SENTENCES]):
            if not claim.is_label and terms(claim.words) and any(claim.words == each.words for each in claims[:at]):
                claim.verdict = Verdict(Fault.REPEATED)
            else:
                self._check(claim, list(dict.fromkeys(claim.cites or cited)))
                if self._mimics(claim, [self._sources[each] for each in claim.cites or cited]):
                    claim.verdict = Verdict(Fault.MIMICKED)
        for claim in claims[MOST_SENTENCES:]:
            claim.verdict = Verdict(Fault.UNSUPPORTED)
        return claims

    def _check(self, claim: Claim, cited: list[int]) -> None:
        if claim.is_label:
            claim.verdict = Verdict(None if self._has_exact_parts(claim.words, cited) else Fault.DETAIL)
            return
        words = _YES_OR_NO.sub("", claim.words, count=1) if yes_or_no(claim.words) else claim.words
        if not terms(words):
            claim.verdict = Verdict(Fault.UNSUPPORTED if words and not cited else None)
            return
        claim.verdict = self._judge(words, cited) if cited else Verdict(Fault.UNCITED)
        # Small models often say the right thing, and cite nothing or the wrong memory.
        for numbers in self._likeliest(words) if claim.verdict.fault else ():
            if numbers != cited and not (verdict := self._judge(words, numbers)).fault and verdict.states:
                claim.verdict, claim.cites, claim.is_repaired = verdict, numbers, True
                return

    def _mimics(self, claim: Claim, sources: Sequence[Source]) -> bool:
        """Tell whether it states the user's fact as its own, or makes up a turn of theirs. A quotation does neither."""
        words = claim.words
        if not claim.verdict.states or _QUOTED.search(words) or any(is_copy(words, [each]) for each in sources):
            return False
        if any(each.speaker and words.startswith(f"{each.speaker}: ") and each.person == USER for each in sources):
            return True
        is_the_users = not claim.verdict.reasons and not any(each.from_agent for each in sources)
        return is_the_users and bool(_OWN.search(words)) and not speaks_to_another(words)

    def _judge(self, words: str, numbers: Sequence[int]) -> Verdict:
        # That a replaced memory held "before" is the bank's finding, which its words cannot show.
        stated = words if self._replaced.isdisjoint(numbers) else _FORMERLY.sub("", words)
        verdict = judge(self._checker, stated, [self._sources[each] for each in numbers], self._question)
        if verdict.fault or not verdict.states or self._replaced.isdisjoint(numbers) or _is_of_the_past(words):
            return verdict
        current = [self._sources[each] for each in numbers if each not in self._replaced]
        holds_now = bool(current) and not judge(self._checker, words, current, self._question).fault
        return verdict if holds_now else Verdict(Fault.OUTDATED)

    def _likeliest(self, words: str) -> Iterator[list[int]]:
        """Yield the memories that hold all of its words. Each further try is one more chance of a wrong pass."""
        wanted = set(terms(self._checker.as_user(words))) - {"user"}
        shared = {number: wanted & source.terms for number, source in self._sources.items()}
        best = sorted((number for number in shared if shared[number]), key=lambda n: -len(shared[n]))[:TRIED_IN_REPAIR]
        for numbers in [[number] for number in best] + [sorted(best)] * (len(best) > 1):
            if wanted.issubset(term for number in numbers for term in shared[number]):
                yield numbers

    def _has_exact_parts(self, words: str, cited: Sequence[int]) -> bool:
        known = Known.of([self._question, *(self._sources[each].text for each in cited)])
        names = [name for name in names_in(words) if not (is_plain_word(name) or self._checker.is_users_name(name))]
        has_words = all(map(known.has_name, names)) and all(map(known.has_identifier, identifiers_in(words)))
        return has_words and numbers_in(words) <= known.numbers


def source_of(finding: Finding) -> Source:
    memory = finding.memory
    occurred = (
        Period(memory.occurred_start, memory.occurred_end or memory.occurred_start) if memory.occurred_start else None
    )
    return Source(memory.text, memory.speaker, memory.mentioned_at, occurred)


def yes_or_no(words: str) -> str | None:
    opening = _YES_OR_NO.match(words)
    return opening and opening[1].capitalize()


def without_faults(text: str, claims: Sequence[Claim], *, adds_markers: bool) -> str:
    """Take the failed claims out, with any line or heading that they leave empty, and mend the repaired citations."""
    has_content = None  # whether anything stays under the heading, or None if nothing was there
    for claim in reversed(claims):
        said = text[claim.start : claim.end]
        is_heading = claim.is_label and not said.startswith(("```", "|"))
        if claim.verdict.fault or (is_heading and has_content is False):
            said = "\0"
        elif claim.is_repaired:
            said = (
                renumbered(said.rstrip(), lambda _: None)
                + f" {markers(claim.cites)}" * adds_markers
                + " " * said.endswith(" ")
            )
        has_content = None if is_heading else has_content or not claim.verdict.fault
        text = text[: claim.start] + said + text[claim.end :]
    lines = (line for line in text.split("\n") if "\0" not in line or line[_lead_length(line) :].strip("\0 "))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(re.sub(" *\0+$|\0", "", line) for line in lines)).strip()


def _claims(text: str) -> Iterator[Claim]:
    for block in _BLOCK.finditer(text):
        start = block.start() + _lead_length(block[0])
        # Blanked to their length, the citations after a full stop stay with their sentence.
        line = _MARKER.sub(lambda each: " " * len(each[0]) if each["marker"] else each[0], text[start : block.end()])
        is_row = line.startswith("|")
        is_heading = bool(_LABEL.fullmatch(text[start : block.end()].strip())) and len(line.split()) <= LONGEST_LABEL
        is_label = is_heading or line.startswith("```") or (is_row and bool(_RULE.match(text, block.end())))
        spans = [] if is_label or is_row else list(sentence_spans(line, 0, len(line), WINDOW))
        starts = [0, *(at for at, _ in spans[1:])]
        for left, right in zip(starts, [*starts[1:], len(line)], strict=True):
            cites: list[int] = []
            renumbered(text[start + left : start + right], cites.append)
            yield Claim(start + left, start + right, _plain(line[left:right]), cites, is_label)


def _lead_length(line: str) -> int:
    lead = _LEAD.match(line)
    return lead.end() if lead else 0


def _plain(markdown: str) -> str:
    cells = markdown.strip(" |").replace("|", ",") if markdown.startswith("|") else markdown
    return re.sub(r" (?=[,.;!?](?:\s|$))", "", " ".join(_MARKUP.sub("", cells).split()))


def _is_of_the_past(words: str) -> bool:
    lowered = words.lower().rstrip(".!")
    return bool(_NO_LONGER.search(words)) or tense_at(lowered, len(lowered)) == "past"
