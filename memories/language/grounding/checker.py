"""Decides whether a statement follows from its sources: first by its exact parts, and then by an NLI model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum

from banks.errors import Unavailable
from banks.languages import ENGLISH
from documents.splitting.sentences import sentences
from memories.language.detection import detect, is_foreign
from memories.language.grounding.distortions import drops_a_condition, runs_sentences_together
from memories.language.grounding.literals import Known, identifiers_in, is_well_known_name, names_in, numbers_in
from memories.language.grounding.sources import (
    ASSISTANT,
    USER,
    Source,
    for_first_person,
    for_second_person,
    premise_for,
    with_one_role,
)
from memories.language.grounding.times import in_sources_words
from memories.language.inference import multilingual
from memories.language.inference.nli import MOST_TOKENS, Relation
from memories.language.inference.registry import nli
from memories.language.stemming import stop_terms
from memories.language.words import content_words, count_tokens, fold, normalise, terms

FOLLOWS, FOLLOWS_IN_THEIR_WORDS = 0.7, 0.4
LONGEST_CLAIM = 64  # tokens, which leave as many for its sources
# The NLI model tells "Alex's sister" from "Alex" far better than "the user's sister" from "the user".
STAND_INS = ("Alex", "Robin", "Jordan")
CAPITALISES_NOUNS = ("de", "lb")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_SAID = re.compile(r"^[^:\"]{1,80}? said(?::| that) ")
_INTRODUCTION = re.compile(r"\b(?:i['’]?m|i am|name['’]?s|name is|call me|this is) (\w+)(?: (\w+))?")


class Fault(Enum):
    """Why a statement fails. Each completes "It ..."."""

    UNCITED = "cited no memory that it was shown"
    DETAIL = "gave a name, number or date that its sources lack"
    UNSUPPORTED = "said something that does not follow from its sources"
    OUTDATED = "gave something that has changed as the present state"
    MIMICKED = "spoke as if it were the user"
    REPEATED = "kept repeating itself"
    BESIDE_THE_POINT = "did not answer the question"


@dataclass
class Checker:
    """Checks the statements of one reply. `at_hand` is all that the model was shown."""

    at_hand: Sequence[Source]
    now: datetime | None  # when the statements were written
    subject: str | None = None  # the end user whom the sources belong to
    patience: float = multilingual.PATIENCE
    _relations: dict[tuple[str, str], Relation] = field(default_factory=dict)

    def fault(self, claim: str, sources: Sequence[Source]) -> Fault | None:
        if is_copy(claim, sources):
            return None
        exact = self.with_exact_parts(claim, sources)
        if exact is None:
            return Fault.DETAIL
        return None if self.follows(exact, sources) else Fault.UNSUPPORTED

    def with_exact_parts(self, claim: str, sources: Sequence[Source], also: Sequence[str] = ()) -> str | None:
        """Return the claim as the NLI model should read it, or None if a name, number or date is not the sources'."""
        dated = claim if is_foreign(claim) else in_sources_words(claim, sources, self.now)
        if dated is None:
            return None
        known = Known.of([*(each.text for each in sources), *(each.speaker for each in sources), *also])
        is_english = not self.needs_languages(claim, sources)
        names = names_in(dated, is_english=not is_foreign(claim))
        if not is_english and detect(claim) in (None, *CAPITALISES_NOUNS):
            names = list(filter(is_well_known_name, names))
        has_all = (
            all(known.has_name(name, inflected=not is_english) or self.is_users_name(name) for name in names)
            and all(map(known.has_identifier, identifiers_in(dated)))
            and numbers_in(dated) <= known.numbers
            and not (is_english and known.has_other_units(dated))
        )
        return dated if has_all else None

    def follows(self, claim: str, sources: Sequence[Source]) -> bool:
        if count_tokens([claim])[0] > LONGEST_CLAIM:
            return False
        is_of_the_user = self.as_user(_in_third_person(claim, sources)).lower().startswith(f"{USER} ")
        stated = set(terms(claim)) - {"user"}
        drawn_on = [each for each in sources if each.terms & stated] or sources
        if is_of_the_user and all(each.has_another_subject for each in drawn_on):
            return False  # the NLI model would take whatever was done for the speaker's doing
        if drops_a_condition(claim, sources) or runs_sentences_together(claim, sources):
            return False
        new = stated.difference(*(each.terms for each in sources), ["now"])
        new -= stop_terms(detect(claim) or ENGLISH)
        return self.relation(claim, sources).entails >= (FOLLOWS if new else FOLLOWS_IN_THEIR_WORDS)

    def is_told(self, said: Source, written: Sequence[Source]) -> bool:
        """Tell whether what someone said follows from what the model wrote of it."""
        own = Source(said.words) if said.is_foreign else said
        return all(self.follows(_SAID.sub("", each), written) for each in own.told)

    def relation(self, claim: str, sources: Sequence[Source]) -> Relation:
        hypothesis = self.as_user(claim if is_foreign(claim) else _in_third_person(claim, sources))
        room = MOST_TOKENS - count_tokens([hypothesis])[0] * 5 // 4 - 12  # its tokenizer is not the one that counts
        premise = self.as_user(premise_for(hypothesis, sources, room))
        name = next((each for each in STAND_INS if each not in premise + hypothesis), USER)
        name = USER if is_foreign(claim) else name
        pair = _tidied(premise, name), _tidied(hypothesis, name)
        if pair not in self._relations:
            model = multilingual.NLI.get(self.patience) if self.needs_languages(claim, sources) else nli()
            if model is None:
                raise Unavailable(f"The model that checks other languages is not ready. {multilingual.NLI.problem}")
            self._relations[pair] = model.relation(*pair)
        return self._relations[pair]

    def needs_languages(self, claim: str, sources: Sequence[Source]) -> bool:
        return is_foreign(claim) or any(each.is_foreign for each in sources)

    def is_users_name(self, name: str) -> bool:
        """Tell whether it is the name of the speaker who is only called "user": by their tag, or their own word."""
        if fold(name) in content_words(self.subject or ""):
            return True
        for source in self.at_hand:
            if source.person == USER and any(fold(name) in each for each in _INTRODUCTION.findall(fold(source.words))):
                pair = source.words, f"My name is {name}."
                if pair not in self._relations:
                    self._relations[pair] = nli().relation(*pair)
                if self._relations[pair].entails >= FOLLOWS:
                    return True
        return False

    def as_user(self, text: str) -> str:
        """Put "the user" in place of the user's name."""
        for name in dict.fromkeys(names_in(text)):
            if self.is_users_name(name) and not re.search(rf"(?:{USER} is|name is|called) {name}\b", text, re.I):
                text = re.sub(rf"\b{name}\b", USER, text)
        return with_one_role(text).replace(f"{USER} {USER}", USER)


def _in_third_person(claim: str, sources: Sequence[Source]) -> str:
    people = [each.person for each in sources if not each.from_agent] or [USER]
    you = people[0] if len(set(people)) == 1 else USER
    return for_second_person(for_first_person(claim, ASSISTANT if any(s.from_agent for s in sources) else you), you)


def _tidied(text: str, users_name: str) -> str:
    text = _THOUSANDS.sub("", text).replace(USER, users_name)
    return text[:1].upper() + text[1:] + "." * text[-1:].isalnum()


def is_copy(claim: str, sources: Sequence[Source]) -> bool:
    """Tell whether it is a source, or a whole sentence of one, word for word."""
    return any(_bare(claim) in map(_bare, [each.text, each.words, *sentences(each.text)]) for each in sources)


def _bare(text: str) -> str:
    return normalise(text).strip('.!"“” ')
