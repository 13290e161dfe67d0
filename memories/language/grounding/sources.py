"""A cited text, and how it is put to the NLI model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from documents.splitting.replies import picked_from
from documents.splitting.sentences import sentences
from documents.splitting.statement import IN_REPLY, quotation_in, without_quotation
from documents.transcripts.turns import AGENT_NAMES, PERSON_NAMES
from memories.language.dates import Period
from memories.language.detection import is_foreign
from memories.language.grounding.literals import is_verb, names_in, with_capitals
from memories.language.words import content_words, count_tokens, terms

USER, ASSISTANT = "the user", "the assistant"
LONGEST_FRAGMENT = 3  # words
_FIRST_PERSON = re.compile(r"\b(?:(i)(?:['’]?(m|ve)|['’](ll|d))?|me|myself|(my|mine))\b(?![./-]\w)", re.IGNORECASE)
_SECOND_PERSON = re.compile(r"\b(?:(you)(?:['’](re|ve)|['’](ll|d))?|yourself|(yours?))\b", re.IGNORECASE)
_PLURAL = re.compile(r"\b(?:we|us|our)\b", re.IGNORECASE)
_VERBS = {"m": " is", "re": " is", "ve": " has", "ll": " will", "d": " would"}
_AGREEMENT = {"am": "is", "are": "is", "have": "has", "do": "does", "don't": "doesn't", "were": "was"}
_ROLE = re.compile(rf"\b(?:the )?(?:{'|'.join(sorted(PERSON_NAMES - {'human'}))})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    text: str  # as a memory has it: perhaps after "Speaker: ", and before what it replies to
    speaker: str = ""
    said_at: datetime | None = None
    occurred: Period | None = None

    @property
    def from_agent(self) -> bool:
        return self.speaker.lower() in AGENT_NAMES

    @property
    def person(self) -> str:
        """Return whom "I" stands for."""
        if self.from_agent:
            return ASSISTANT
        return USER if not self.speaker or self.speaker.lower() in PERSON_NAMES else self.speaker

    @property
    def words(self) -> str:
        return self.text.removeprefix(f"{self.speaker}: ")

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def is_foreign(self) -> bool:
        return is_foreign(self.words)

    @cached_property
    def has_another_subject(self) -> bool:
        """Tell whether it is a user's turn that is all about something else. "Started fencing" leaves "I" unsaid."""
        if self.person != USER or self.words == self.text or self.is_foreign or IN_REPLY in self.words:
            return False
        openings = [words[0] for each in re.split(r"[,.!?;]", self.words) if (words := content_words(each))]
        is_own = _FIRST_PERSON.search(self.words) or _PLURAL.search(self.words) or any(map(is_verb, openings))
        return not is_own and len(self.words.split()) > LONGEST_FRAGMENT

    @cached_property
    def told(self) -> list[str]:
        """Return its sentences in the third person, which is how the NLI model learned to read who did what."""
        words, asked = without_quotation(self.words), quotation_in(self.words)
        is_turn = self.words != self.text
        told = [f'In reply to "{picked_from(asked, words) or asked}":'] if asked else []  # the NLI model cannot count
        for sentence in sentences(words):
            said = sentence if self.is_foreign else for_first_person(with_capitals(sentence), self.person)
            if self.from_agent:
                said = for_second_person(said, USER)
            if is_turn and sentence.endswith(("?", "？")):
                said = f'{self.person} only asked: "{sentence}"'
            elif is_turn and self.is_foreign and self.person == USER:
                said = f"You, {USER}, told me this about yourself: {said}"
            elif is_turn and self.person not in said:
                # After a colon, a whole clause about someone else is taken to be about the speaker.
                is_fragment = len(said.split()) <= LONGEST_FRAGMENT and not names_in(said)
                said = f"{self.person} said{':' if is_fragment else ' that'} {said}"
            told.append(said + "." * said[-1:].isalnum())
        return told


def for_first_person(text: str, person: str) -> str:
    return _for_pronouns(_FIRST_PERSON, text, person)


def for_second_person(text: str, person: str) -> str:
    return _for_pronouns(_SECOND_PERSON, text, person)


def with_one_role(text: str) -> str:
    """Call a customer and a user by one name."""
    return _ROLE.sub(USER, text)


def _for_pronouns(pronouns: re.Pattern[str], text: str, person: str) -> str:
    def named(match: re.Match[str]) -> str:
        return person + ("'s" if match[4] else _VERBS.get((match[2] or match[3] or "").lower(), ""))

    agreeing = rf"(?<={re.escape(person)} )(?:{'|'.join(_AGREEMENT)})(?![\w'’])"
    return re.sub(agreeing, lambda verb: _AGREEMENT[verb[0]], pronouns.sub(named, text))


def premise_for(claim: str, sources: Sequence[Source], room: int) -> str:
    """Join the sources' sentences. If they take more than `room` tokens, keep those with most of the claim's words."""
    told = [sentence for source in sources for sentence in source.told]
    lengths, wanted = count_tokens(told), set(terms(claim))
    shared = [wanted.intersection(terms(sentence)) for sentence in told]
    left, chosen = set(range(len(told))), list[int]()
    while left and room > 0:
        # After those that add a word of the claim come their neighbours, which may hold a pronoun's name.
        best = max(left, key=lambda at: (len(shared[at] & wanted), at + 1 in chosen, at - 1 in chosen, -at))
        left.remove(best)
        if lengths[best] <= room or not chosen:
            chosen.append(best)
            room, wanted = room - lengths[best], wanted - shared[best]
    return " ".join(told[at] for at in sorted(chosen))
