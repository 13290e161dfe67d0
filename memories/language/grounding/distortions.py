"""Claims that keep their sources' words and change the sense. The NLI model passes these."""

import re
from collections.abc import Sequence

from memories.language.grounding.sources import Source
from memories.language.words import terms

_CONDITION = re.compile(r"\b(?:if|unless)(?: [\w'’-]+){1,4}", re.IGNORECASE)  # people type no comma at its end
_CONDITIONAL = re.compile(r"\b(?:if|unless|whether|when(?:ever)?|once|in case|provided|should|depend\w+)\b", re.I)
_BREAK = re.compile(r"\b(\w+)[!?;]+ (?=(\w+))|\b(\w{4,})\.+ (?=(\w+))")  # a short word's full stop may abbreviate it


def drops_a_condition(claim: str, sources: Sequence[Source]) -> bool:
    """Tell whether it states outright what its sources say only after an "if"."""
    if _CONDITIONAL.search(claim):
        return False
    stated = set(terms(claim)).difference(*(terms(_CONDITION.sub("", each.text)) for each in sources))
    conditions = [set(terms(words)) for each in sources for words in _CONDITION.findall(each.text)]
    return any(len(stated & each) > len(each) / 2 for each in conditions)


def runs_sentences_together(claim: str, sources: Sequence[Source]) -> bool:
    """Tell whether it reads on through the end of a sentence, as "sold bikes" does through "sold! bikes are next"."""
    joints = (" ".join(filter(None, words)) for each in sources for words in _BREAK.findall(each.text.lower()))
    in_claim = [joint for joint in joints if len(terms(joint)) == 2 and re.search(rf"\b{joint}\b", claim.lower())]
    return any(all(joint not in each.text.lower() for each in sources) for joint in in_claim)
