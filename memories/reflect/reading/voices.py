"""Says who "I", "my" and "you" are. The reader was trained on text in the third person."""

from collections.abc import Collection
from dataclasses import dataclass

import regex

from banks.access import Access
from documents.transcripts.turns import AGENT_NAMES, PERSON_NAMES
from memories.language.questions import AUXILIARY
from memories.language.words import terms
from memories.models import Memory, MemoryQuerySet

USER, AGENT = "the user", "the assistant"
FIRST_MENTIONS = 12
_PRONOUN = regex.compile(
    r"\b(?:(?P<first>i)(?:['’]?(?P<verb>m|ve)|['’](?P<verb>ll|d)| (?P<verb>am|have))?|(?P<first>me|myself)"
    r"|(?P<first>(?P<owns>my|mine))|you(?:['’]?(?P<verb>re|ve|ll)|['’](?P<verb>d)| (?P<verb>are|have))?"
    r"|(?P<owns>yours?))\b(?![./_-]\w)",
    regex.I,
)
_VERBS = {"m": "is", "am": "is", "re": "is", "are": "is", "ve": "has", "have": "has", "ll": "will", "d": "would"}
_PLURAL_VERBS = {"is": "are", "has": "have"}
_PRONOUNS = {
    "you": {"my": "your", "mine": "yours", "myself": "yourself"},
    "they": {"me": "them", "my": "their", "mine": "theirs", "myself": "themselves"},
}
_INVERTED = regex.compile(r"\b(?:am|are|do|have)(?= (?:i|you)\b)", regex.I)
_THIRD_PERSON = regex.compile(r"\b(?:(?:the|this) (?:user|customer|person)|she|he|(?P<owns>his|her(?= \w)))\b", regex.I)
_SOMEONE = regex.compile(
    r"(?i:\b(?:(?P<self>i|im|ive|me|my|we|our)|s?hes?|his|her|their)\b)"
    r"|\b\p{Lu}\p{Ll}+(?=['’]s\b| (?:is|was|has|had|\w+s)\b)"
)
_SUBJECT_PRONOUN = regex.compile(rf"(?:(?!{AUXILIARY} )[\w-]+ )*{AUXILIARY} s?he\b", regex.I)
_CAPITALISED = regex.compile(r"(?<=\S )\p{Lu}\p{Ll}+")


@dataclass(frozen=True, slots=True)
class Retold:
    text: str
    origins: list[int]  # for each character, and for the end, its place in the words as they were said


def name_of(speaker: str) -> str:
    """Return what the reader calls a speaker. Text with no speaker is the user's own."""
    return AGENT if speaker.lower() in AGENT_NAMES else USER if speaker.lower() in {"", *PERSON_NAMES} else speaker


def retell(words: str, speaker: str, listener: str | None) -> Retold:
    """Put names for the pronouns. The speaker may also be "you" or "they"."""
    text, origins, at = "", [], 0
    for match in _PRONOUN.finditer(words):
        if name := speaker if match["first"] else listener:
            said = _third_person(match, name)
            text += words[at : match.start()] + said
            origins += [*range(at, match.start()), *[match.start()] * len(said)]
            at = match.end()
    return Retold(text + words[at:], [*origins, *range(at, len(words) + 1)])


def _third_person(match: regex.Match[str], name: str) -> str:
    word, verb = match[0].lower(), _VERBS.get((match["verb"] or "").lower(), "")
    if name not in _PRONOUNS:
        return f"{name}'s" if match["owns"] else f"{name} {verb}".strip()
    return _PRONOUNS[name].get(word) or f"{name} {_PLURAL_VERBS.get(verb, verb)}".strip()


def speaks_of_oneself(words: str) -> bool:
    return any(match["first"] for match in _PRONOUN.finditer(words))


def speaks_to_another(words: str) -> bool:
    return any(not match["first"] for match in _PRONOUN.finditer(words))


def is_said_of_oneself(wanted: Collection[str], words: str, names: Collection[str]) -> bool | None:
    """Tell whether these terms follow an "I" or "my", rather than a "she" or a name. None if neither comes before.

    `names` are the terms of people who are known to be others, as Piet is in "my cousin Piet broke it".
    """
    named = (each for each in regex.finditer(r"\w+", words) if not set(terms(each[0])).isdisjoint(names))
    people = sorted((*_SOMEONE.finditer(words), *named), key=lambda each: each.start())
    ends = [each.start() for each in people[1:]] + [len(words)] * bool(people)
    stretches = zip(people, ends, strict=True)
    owners = [each.lastgroup == "self" for each, end in stretches if set(terms(words[each.end() : end])) & {*wanted}]
    return any(owners) if owners else None


def tells_only_of_others(words: str) -> bool:
    people = list(_SOMEONE.finditer(words))
    return bool(people) and not any(each["self"] for each in people) and "user" not in terms(words)


def capitalised_in(question: str) -> list[str]:
    return _CAPITALISED.findall(question)


def opens_with_a_pronoun(question: str) -> bool:
    """Tell whether it is like "Does she know Ines?", where the pronoun cannot stand for the name."""
    return bool(_SUBJECT_PRONOUN.match(question))


def retell_question(question: str, asker: str, own_names: Collection[str], *, names_someone: bool) -> str:
    """Put the asker's name for "I", and the user's for each way to refer to the user."""
    singular = {"am": "is", "are": "is", "do": "does", "have": "has"}
    text = _INVERTED.sub(lambda match: singular[match[0].lower()], question)
    if not names_someone and not speaks_of_oneself(question):
        text = _THIRD_PERSON.sub(lambda match: USER + "'s" * bool(match["owns"]), text)
    text = regex.sub(r"(?<=\b(?:i|you)) (?=have\b)", "  ", text, flags=regex.I)  # so that "does … have" is left alone
    text = " ".join(retell(text, asker, AGENT).text.split())
    text = regex.sub(r"\b\L<names>\b", USER, text, flags=regex.I, names=own_names) if own_names else text
    return text[:1].upper() + text[1:]


def users_name_in(words: str, own_terms: Collection[str]) -> str | None:
    """Return the name by which a note tells of the user, as "Marta keeps bees" does to the end user marta."""
    names = () if speaks_of_oneself(words) else regex.findall(r"\b\p{Lu}\p{Ll}+", words)
    return next((name for name in names if not set(terms(name)).isdisjoint(own_terms)), None)


def end_users_of(access: Access, tags: Collection[str]) -> set[str]:
    """Return the words of the ids by which a request names its end user."""
    ids = [access.subject or "", *(tag.removeprefix("user:") for tag in tags if tag.startswith("user:"))]
    return set(terms(" ".join(ids)))


def is_the_users_name(name: str, callers: set[str], memories: MemoryQuerySet) -> bool:
    """Tell whether the request calls its end user so, or the user did, or the agent greeted them so."""
    if not (wanted := terms(name)) or wanted[0] in callers:
        return bool(wanted)
    word = regex.escape(name)
    introduces = regex.compile(
        rf"\b(?:i['’]?m|i am|my name(?: is|['’]?s)|call me|user(?:['’]s name is| is called)?) "
        rf"{word}\b(?!['’])|(?:: |^|[,.!] )(?:(?:it['’]?s|this is) {word}(?=[,.!]| here|$)|{word}(?: \w+)? here\b)",
        regex.I,
    )
    greets = regex.compile(rf"(?:\b(?:hi|hello|hey|thanks|welcome|morning),?|\byou,) {word}[,.!]", regex.I)
    mentions = memories.filter(posting__term=wanted[0]).order_by("pk").only("text", "speaker")[:FIRST_MENTIONS]
    return any(_pattern_for(each, introduces, greets).search(each.text) for each in mentions if _is_role(each))


def _is_role(memory: Memory) -> bool:
    return name_of(memory.speaker) in (USER, AGENT)


def _pattern_for(memory: Memory, of_users: regex.Pattern[str], of_agents: regex.Pattern[str]) -> regex.Pattern[str]:
    return of_agents if name_of(memory.speaker) == AGENT else of_users
