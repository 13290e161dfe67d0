"""Answers yes or no: the question becomes a claim, and the NLI model says whether a passage bears it out."""

import regex

from documents.splitting.replies import LONGEST_FRAGMENT
from documents.splitting.tools import is_call
from memories.language.inference.bert import in_parallel
from memories.language.questions import AUXILIARY, asking_clauses
from memories.recall.changes import time_asked_about
from memories.reflect.reading.models import NLI
from memories.reflect.reading.passages import Passage
from memories.reflect.reading.ranking import Ranking
from memories.reflect.reading.readings import Reading, Reply
from memories.reflect.reading.signals import asks, coverage

READ, LEAST_SHARE = 3, 0.1  # passages, and of the best one's share
SURE = 0.8
_NAMED = r"the (?:user|assistant)|\p{Lu}\w+(?: (?:and )?\p{Lu}\w+)*"
_SUBJECT = rf"(?:{_NAMED})(?:'s \w+)?|(?:the|an?|our|this|that) \S+|\S+"
_INVERTED = regex.compile(rf"(?i:(?P<verb>{AUXILIARY})) (?P<subject>{_SUBJECT}) (?P<rest>.+)")


def as_claim(question: str) -> str:
    """Undo a question's inversion. The model does not mind a verb in the wrong form."""
    clause = [question, *asking_clauses(question)][-1].rstrip("?. ")
    if not (match := _INVERTED.fullmatch(clause)):
        return f"{clause}."
    verb = regex.sub(
        r"n['’]?t$", "", {"can't": "can", "won't": "will"}.get(match["verb"].lower(), match["verb"].lower())
    )
    verb = "" if verb in ("do", "does") else verb
    claim = " ".join(filter(None, (match["subject"], verb, match["rest"])))
    return f"{claim[:1].upper()}{claim[1:]}."


def yes_or_no(ranking: Ranking) -> Reply:
    """Take the word of the best passage that has one. With none, the best is only quoted."""
    readings, model = ranking.readings, NLI.get()
    asks_of_now = time_asked_about(readings.found.query) == "now"

    def counts(reading: Reading) -> bool:
        has_changed = (asks_of_now and reading.part.memory.pk in readings.found.changes) or ranking.is_outdated(reading)
        is_likely = ranking.share_of(reading) >= LEAST_SHARE * ranking.shares[0]
        return (
            is_likely
            and reading.marks is not None
            and asks(reading) < 1  # the model takes a question to say what it presumes
            and not (has_changed or is_call(reading.part.words) or readings.is_of_another(reading))
        )

    if model:
        likely, claim = [each for each in ranking.order if counts(each)][:READ], as_claim(readings.in_full)
        relations = in_parallel(lambda each: model.relation(_premise(each.passage), claim), likely)
        for reading, relation in zip(likely, relations, strict=True):
            # The model takes "plays the cello" to deny "plays chess", so a denial must be on the very thing asked.
            denies = relation.contradicts > SURE and reading is likely[0] and coverage(readings, reading) > 0.5
            if relation.entails > SURE or denies:
                return Reply("Yes" if relation.entails > SURE else "No", [reading])
    return Reply(None, ranking.order[:1])


def _premise(passage: Passage) -> str:
    """Leave out what it replies to, which may be the very thing that it rejects, unless it says little by itself."""
    is_short = len(passage.words.split()) <= LONGEST_FRAGMENT
    return passage.retold()[0 if is_short else passage.lead_length :].lstrip(". ")
