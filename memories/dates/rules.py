"""The grammar: a table of patterns, each with the function that reads it. The first rule to answer wins.

A phrase is a plain date ("9 June"), or a lead-in followed by another phrase ("the week before", "early", "on").
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from memories.dates import words
from memories.dates.days import (
    DAY,
    Days,
    adjacent_weekday,
    calendar_unit,
    months,
    occurrence,
    one_day,
    shift,
    slice_of,
    units_away,
)
from memories.dates.words import (
    AND_YEAR,
    COUNT,
    DAY_NUMBER,
    MONTH,
    MONTH_DOT,
    ORDINAL,
    PREPOSITION,
    SEASON,
    TIME_OF_DAY,
    UNIT,
    UP_TO,
    WEEKDAY,
    WHICH,
)

Match = re.Match[str]
MOST_LEAD_INS = 4
OPEN_RANGE_YEARS = 10
# These also come before names and amounts: "a letter from April", "up by 2000".
WEAK_CUES = {"", "on", "at", "by", "for", "from", "of", "over", "around", "between"}


class Unreadable(Exception):
    """A phrase that names no real day. It is skipped whole, lest "31 February 2023" be read as February."""

    def __init__(self, stop: int) -> None:
        self.stop = stop


@dataclass(frozen=True, slots=True)
class Context:
    text: str
    lowered: str
    anchor: datetime | None
    cue: str = ""  # The lead-in just before the phrase.
    tense: str = ""  # Overrides the tense of the sentence.
    depth: int = 0

    @property
    def now(self) -> datetime:
        if self.anchor is None:
            raise ValueError("A relative date needs an anchor.")
        return self.anchor

    @property
    def today(self) -> date:
        return self.now.date()

    def tense_at(self, position: int) -> str:
        cues = list(words.TENSE_CUE.finditer(self.lowered, max(0, position - 120), position))
        if not cues or cues[-1][0] in ".!?\n":  # "On Friday I will fly" gives its tense afterwards.
            cues = list(words.TENSE_CUE.finditer(self.lowered, position, position + 40))[:1]
        return self.tense or ("future" if cues and cues[-1]["future"] else "past")

    def read_next(self, position: int, cue: str) -> "Reading | None":
        if self.depth == MOST_LEAD_INS:
            return None
        return read_phrase(Context(self.text, self.lowered, self.anchor, cue, self.tense, self.depth + 1), position)


@dataclass(frozen=True, slots=True)
class Reading:
    days: Days
    stop: int


Rule = Callable[[Match, Context], Days | Reading | None]
RULES: list[tuple[re.Pattern[str], Rule]] = []


def pattern(source: str) -> re.Pattern[str]:
    """A space stands for a short run of any white space. No repeat is unbounded, which keeps the scan linear."""
    return re.compile(source.replace(" ?", r"\s{0,3}").replace(" ", r"\s{1,3}"))


def rule(*sources: str) -> Callable[[Rule], Rule]:
    def register(read: Rule) -> Rule:
        RULES.extend((pattern(source), read) for source in sources)
        return read

    return register


def read_phrase(context: Context, position: int) -> Reading | None:
    for form, read in RULES:
        if match := form.match(context.lowered, position):
            try:
                found = read(match, context)
            except (ValueError, OverflowError) as error:
                raise Unreadable(match.end()) from error
            if found:
                return found if isinstance(found, Reading) else Reading(found, match.end())
    return None


def field(match: Match, name: str) -> str:
    return " ".join((match.groupdict().get(name) or "").rstrip(".").split())


def day_number(text: str) -> int:
    return int(text.rstrip("stndrh"))


def count_range(text: str) -> tuple[int, int]:
    parts = text.replace("-", " ").split()
    if rough := words.ROUGH_COUNTS.keys() & parts:
        return words.ROUGH_COUNTS[rough.pop()]
    count = sum(words.NUMBERS.get(part) or int(part) for part in parts)
    return count, count


def counted_from(day: date, match: Match, direction: int) -> Days:
    ends = [units_away(day, match["unit"], direction * count) for count in count_range(match["count"])]
    return Days(min(end.first for end in ends), max(end.last for end in ends), vague=ends[0] != ends[1])


def annual(match: Match, context: Context, in_year: Callable[[int], Days]) -> Days:
    """Takes the year from the text, or from "last" or "next", or else from the tense of the sentence."""
    if year := field(match, "year"):
        return in_year(int(year))
    if which_year := field(match, "which_year"):
        return in_year(context.today.year + words.DIRECTIONS[which_year])
    if (which := field(match, "which")) == "this":
        # Usually this calendar year's, but "this winter" said in January began the year before.
        nearby = occurrence(in_year, context.today, context.tense_at(match.start()))
        return nearby if abs(nearby.first - context.today) < 150 * DAY else in_year(context.today.year)
    tense = context.tense_at(match.start()) if not which else "last" if words.DIRECTIONS[which] < 0 else "next"
    return occurrence(in_year, context.today, tense)


def is_the_verb_may(match: Match, context: Context) -> bool:
    bare = context.text[match.start("month") : match.end()] == "may"
    return bare and not words.AFTER_LOWER_CASE_MAY.match(context.lowered, match.end())


ANY_YEAR = rf"(?:{AND_YEAR}|(?:,| of)? (?P<which_year>last|this|next) year\b)"
STANDS_ALONE = r"(?![\w/]|[-.]\w)"
ISO_DAY = r"\d{4}-\d\d-\d\d"


@rule(rf"{ISO_DAY}(?:t| )\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?:z|[+-]\d\d:?\d\d)?\b(?! ?[ap]m\b)")
def iso_moment(match: Match, context: Context) -> Days:
    moment = datetime.fromisoformat("T".join(match[0].upper().split()))
    return Days(moment.date(), moment.date(), moment=moment)


@rule(
    rf"(?P<year>\d{{4}})(?P<mark>[-/])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){STANDS_ALONE}",
    rf"(?P<day>\d\d?)-(?P<month>{MONTH})-(?P<year>\d{{4}}){STANDS_ALONE}",
)
def delimited_date(match: Match, context: Context) -> Days:
    return one_day(date(int(match["year"]), words.MONTHS.get(match["month"]) or int(match["month"]), int(match["day"])))


@rule(rf"(\d\d?)(?P<mark>[-/.])(\d\d?)(?P=mark)(\d{{4}}){STANDS_ALONE}")
def numeric_date(match: Match, context: Context) -> Days | None:
    month, day = sorted((int(match[1]), int(match[3])))
    ambiguous = day <= 12 and day != month
    like_a_version = match["mark"] == "." and int(match[1]) <= 12 and not match[1].startswith("0")
    return None if ambiguous or like_a_version else one_day(date(int(match[4]), month, day))


@rule(
    rf"(?:the )?(?P<day>{DAY_NUMBER})(?:{UP_TO}| and )(?:the )?(?P<day2>{DAY_NUMBER})(?: of)? (?P<month>{MONTH_DOT})"
    rf"{ANY_YEAR}?",
    rf"(?P<month>{MONTH_DOT}) (?P<day>{DAY_NUMBER})(?:{UP_TO}| and )(?P<day2>{DAY_NUMBER})(?! {MONTH}){ANY_YEAR}?",
    rf"(?:{WEEKDAY},? )?(?:the )?(?P<day>{DAY_NUMBER})(?: of)? ?(?P<month>{MONTH_DOT}){ANY_YEAR}?",
    rf"(?:{WEEKDAY},? )?(?P<month>{MONTH_DOT}) (?:the )?(?P<day>{DAY_NUMBER}){ANY_YEAR}?",
)
def named_days(match: Match, context: Context) -> Days | None:
    month, first = words.MONTHS[field(match, "month")], day_number(match["day"])
    last = day_number(field(match, "day2") or match["day"])
    if last < first or is_the_verb_may(match, context):
        return None
    return annual(match, context, lambda year: Days(date(year, month, first), date(year, month, last)))


@rule(
    rf"(?P<month>{MONTH_DOT}){ANY_YEAR}",
    rf"(?P<which>{WHICH}) (?P<month>{MONTH})(?! \d)",
    rf"(?:the month of )?(?P<month>{MONTH})",
)
def named_month(match: Match, context: Context) -> Days | None:
    name = field(match, "month")
    if name in words.MONTHS_WITH_OTHER_MEANINGS and match.lastgroup == "month":
        capitalised = context.text[match.start("month")].isupper()
        deadline = context.cue in ("by", "for") and context.tense_at(match.start()) == "future"
        cued = context.cue not in WEAK_CUES or deadline or match.start() < match.start("month")
        person = context.cue not in ("in", "during") and words.AFTER_A_NAME.match(context.text, match.end())
        noun = name in ("may", "march", "mar") and field(match, "which") and not capitalised
        if not cued or person or noun or is_the_verb_may(match, context):
            return None
    if context.lowered.startswith(("'s", "’s"), match.end()) and name in words.MONTHS_WITH_OTHER_MEANINGS:
        return None
    return annual(match, context, lambda year: months(year, words.MONTHS[name]))


@rule(
    rf"(?:the )?(?P<season>{SEASON}){ANY_YEAR}",
    rf"(?P<which>{WHICH}) (?P<season>{SEASON})\b",
    rf"(?:the )?(?P<season>{SEASON})\b(?! of\b|-)",
)
def season(match: Match, context: Context) -> Days | None:
    if match.lastgroup == "season" and not field(match, "which"):
        framework = context.text[match.start("season") : match.end()] == "Spring"
        if framework or (context.cue in WEAK_CUES and context.cue != "over") or match["season"] == "fall" == match[0]:
            return None
    return annual(match, context, lambda year: months(year, words.SEASON_STARTS[match["season"]], 3))


@rule(
    rf"(?P<kind>q)(?P<number>[1-4])\b{ANY_YEAR}?",
    rf"(?P<kind>h)(?P<number>[12]){ANY_YEAR}",
    r"(?P<year>\d{4})(?:-| ?)(?P<kind>q)(?P<number>[1-4])\b",
)
def quarter_or_half(match: Match, context: Context) -> Days | None:
    if len(match[0]) == 2 and context.cue in WEAK_CUES - {"by", "for"}:  # On its own, "Q1" may number a question.
        return None
    size = 3 if match["kind"] == "q" else 6
    return annual(match, context, lambda year: months(year, (int(match["number"]) - 1) * size + 1, size))


@rule(r"(?:the )?(?P<decade>(?:1\d|20)\d0)['’]?s\b", r"the ['’]?(?P<decade>[5-9]0)s\b")
def decade(match: Match, context: Context) -> Days | None:
    if not match[0].startswith("the") and context.cue in WEAK_CUES:
        return None
    return months(int(match["decade"].rjust(3, "9").rjust(4, "1")), 1, 120)


@rule(
    rf"(?P<named>the year )?(?P<year>(?:1\d|2[01])\d\d)(?:[-–](?P<year2>[12]\d{{3}}))?"
    rf"{STANDS_ALONE}{words.NOT_A_QUANTITY}"
)
def year(match: Match, context: Context) -> Days | None:
    first, last = int(match["year"]), int(match["year2"] or match["year"])
    modern = 1950 <= first < 2048 and first != 2000
    cued = context.cue not in WEAK_CUES or (modern and context.cue not in ("", "on", "at"))
    amount = not modern and words.PLURAL_NOUN.match(context.text, match.end())
    return months(first, 1, 12 * (last - first + 1)) if match["named"] or (cued and not amount) else None


@rule(rf"(?P<day>{words.any_of(words.DAY_OFFSETS)})(?: {TIME_OF_DAY})?\b", r"this (?:morning|afternoon|evening)\b")
def nearby_day(match: Match, context: Context) -> Days:
    return one_day(context.today + DAY * words.DAY_OFFSETS.get(field(match, "day"), 0))


@rule(
    r"(?<!most\s)(?P<words>recently|lately)\b",
    r"the (?P<words>other) (?:day|night)\b",
    r"not (?:so |too |that )?(?P<words>long) ago\b",
    r"a (?:little )?(?P<words>while) (?:ago|back)\b",
)
def vague_past(match: Match, context: Context) -> Days:
    most, least = words.VAGUE_DAYS_AGO[field(match, "words")]
    return Days(context.today - DAY * most, context.today - DAY * least, vague=True)


@rule(rf"(?P<count>{COUNT}) (?P<unit>minute|hour)s? ago\b")
def hours_ago(match: Match, context: Context) -> Days:
    minutes = count_range(match["count"])[0] * (60 if match["unit"] == "hour" else 1)
    return one_day((context.now - timedelta(minutes=minutes)).date())


ROUGHLY = "(?:(?:about|around|almost|nearly|roughly|over|just) )?"


@rule(
    rf"{ROUGHLY}(?P<count>{COUNT}) (?P<unit>{UNIT})s? (?:(?P<ago>ago|back(?! to\b|-))|from now)\b",
    rf"in {ROUGHLY}(?P<count>{COUNT}) (?P<unit>{UNIT})s?\b",
)
def counted_units(match: Match, context: Context) -> Days | None:
    if match[0].startswith("in") and words.DURATION_CUE.search(
        context.lowered, max(0, match.start() - 60), match.start()
    ):
        return None
    return counted_from(context.today, match, -1 if field(match, "ago") else 1)


@rule(
    rf"(?:the |these )?(?P<which>past|last|previous|next|coming) (?P<count>{COUNT}) (?P<unit>{UNIT})s?\b(?! of\b)",
    r"(?:the|this) (?P<which>past) (?P<unit>week|fortnight|month|year|decade)\b",
    rf"(?:(?<=\bin\s)|(?<=\bover\s)|(?<=\bwithin\s)|(?<=\bfor\s)|(?<=\bduring\s))"
    rf"the (?P<which>last|next|coming) (?P<unit>{UNIT})\b(?! (?:of|before)\b)",
)
def rolling_window(match: Match, context: Context) -> Days:
    least, most = count_range(field(match, "count") or "1")
    edge = shift(context.today, match["unit"], words.DIRECTIONS[match["which"]] * most)
    return Days(min(edge, context.today), max(edge, context.today), vague=least != most)


# "My last week", "the next month" and "our last Friday" count from some other event than now.
NOT_POSSESSED = "".join(rf"(?<!\b{word}\s)" for word in ("the", "my", "our", "your", "his", "their", "its"))


@rule(
    rf"{NOT_POSSESSED}(?P<which>{WHICH}) (?!day)(?P<unit>{UNIT})\b(?! of (?:{MONTH}|\d|{WHICH} ))",
    rf"the (?P<unit>{UNIT}) (?:before|after) (?P<twice>last|next)\b(?! (?:{UNIT}|{WEEKDAY}|{MONTH}|{SEASON}))",
    r"(?:(?<=\bover\s)|(?<=\bduring\s)|(?<=\bat\s))the (?P<unit>weekend)\b(?! (?:of|before|after)\b)",
    r"(?<=\bof\s)the (?P<unit>week|month|quarter|year)\b(?! (?:of\b|\d))",
)
def relative_unit(match: Match, context: Context) -> Days | None:
    unit, which, twice = match["unit"], field(match, "which"), field(match, "twice")
    steps = 2 * words.DIRECTIONS[twice] if twice else words.DIRECTIONS.get(which, 0)
    bare = not which and not twice
    if bare and unit != "weekend" and context.cue != "part":  # "The end of the month", not "employee of the month".
        return None
    if unit == "weekend" and context.today.weekday() < 5:
        if which.endswith("coming"):
            steps = 0
        elif bare and context.tense_at(match.start()) == "past":
            steps = -1
    return calendar_unit(shift(context.today, unit, steps), unit)


@rule(
    rf"(?P<weekday>{WEEKDAY}),? (?:of )?(?P<week>last|this|next) week\b",
    rf"{NOT_POSSESSED}(?P<which>{WHICH}) (?P<weekday>{WEEKDAY})(?! (?:of|before|after)\b|,? {MONTH} \d)"
    rf"(?: {TIME_OF_DAY}\b)?",
    rf"(?<!every\s)(?<!each\s)(?<!other\s)(?<!\ba\s){NOT_POSSESSED}(?P<weekday>{WEEKDAY})"
    rf"(?! (?:before|after) (?:\d|{MONTH}))(?: {TIME_OF_DAY}\b)?(?! {TIME_OF_DAY}s)",
)
def weekday(match: Match, context: Context) -> Days | None:
    name, which, week = match["weekday"], field(match, "which"), field(match, "week")
    if not name.endswith("day"):
        capitalised = context.text[match.start("weekday")].isupper()
        if not (which or week or context.cue == "on") or (name in ("sat", "sun", "wed") and not capitalised):
            return None
    if week:
        monday = calendar_unit(shift(context.today, "week", words.DIRECTIONS[week]), "week").first
        return one_day(monday + DAY * words.WEEKDAYS[name])
    if direction := words.DIRECTIONS.get(which):
        return one_day(adjacent_weekday(context.today, words.WEEKDAYS[name], direction))
    if which and context.tense_at(match.start()) == "past":
        return one_day(context.today + DAY * (words.WEEKDAYS[name] - context.today.weekday()))
    direction = 1 if context.tense_at(match.start()) == "future" else -1
    return one_day(adjacent_weekday(context.today - DAY * direction, words.WEEKDAYS[name], direction))


@rule(
    rf"(?:(?:the |last |the last )(?:(?P<weekday>{WEEKDAY})|(?P<span>{UNIT}))|(?P<count>{COUNT}) (?P<unit>{UNIT})s?)"
    r" (?P<side>before|prior to|after|following) "
)
def offset_from_date(match: Match, context: Context) -> Reading | None:
    if not (base := context.read_next(match.end(), "offset")):
        return None
    direction = 1 if match["side"] in ("after", "following") else -1
    edge = base.days.last if direction > 0 else base.days.first
    if match["count"]:
        days = counted_from(edge, match, direction)
    elif match["weekday"]:
        days = one_day(adjacent_weekday(edge, words.WEEKDAYS[match["weekday"]], direction))
    elif match["span"] == "weekend":
        days = calendar_unit(adjacent_weekday(edge, 5 if direction > 0 else 6, direction), "weekend")
    else:
        ends = edge + DAY * direction, shift(edge, match["span"], direction)
        days = Days(min(ends), max(ends))
    return Reading(days, base.stop)


@rule(
    r"(?:the )?(?P<third>early|earlier|mid|late|later)(?:-| in | )",
    r"(?:the )?(?P<third>beginning|start|middle|end) of ",
    rf"(?:the )?(?P<ordinal>{ORDINAL}|last|final) (?P<unit>half|quarter|weekend|week|day|{WEEKDAY}) (?:of|in) ",
    r"the (?P<unit>weekend|week) of ",
)
def part_of(match: Match, context: Context) -> Reading | None:
    if not (base := context.read_next(match.end(), "part")):
        return None
    whole, third, unit, ordinal = base.days, field(match, "third"), field(match, "unit"), field(match, "ordinal")
    index = words.ORDINALS.get(ordinal, -1)
    if third in ("earlier", "later"):
        days = whole
        if context.anchor and whole.first <= context.today <= whole.last:
            days = Days(whole.first, context.today) if third == "earlier" else Days(context.today, whole.last)
    elif third:
        days = slice_of(whole, 1 if third.startswith("mid") else 2 if third in ("late", "end") else 0, 3)
    elif not ordinal:
        days = calendar_unit(whole.first, unit)
    elif parts := {"half": 2, "quarter": 4}.get(unit):
        days = slice_of(whole, index % parts, parts)
    elif length := {"day": 1, "week": 7}.get(unit):
        first = (whole.last + DAY if index < 0 else whole.first) + DAY * length * index
        days = Days(first, first + DAY * (length - 1))
    else:
        number = words.WEEKDAYS.get(unit, 5)
        day = adjacent_weekday(whole.last + DAY if index < 0 else whole.first - DAY, number, -1 if index < 0 else 1)
        days = calendar_unit(shift(day, "week", max(index, 0)), "weekend" if unit == "weekend" else "day")
    return Reading(days, base.stop)


@rule(r"(?P<side>before|prior to|after|since) ")
def open_range(match: Match, context: Context) -> Reading | None:
    side = match["side"]
    if not (base := (replace(context, tense="past") if side == "since" else context).read_next(match.end(), side)):
        return None
    if side not in ("after", "since"):
        last = base.days.first - DAY
        ahead = context.anchor and context.today <= last and context.tense_at(match.start()) == "future"
        first = context.today if ahead else shift(base.days.first, "year", -OPEN_RANGE_YEARS)
    else:
        first = base.days.first if side == "since" else base.days.last + DAY
        last = context.today if context.anchor and first <= context.today else shift(first, "year", OPEN_RANGE_YEARS)
    return Reading(Days(first, last, base.days.vague), base.stop)


RANGE_JOINT = pattern(rf"{UP_TO}| and ")


@rule(r"(?:from|between) ")
def closed_range(match: Match, context: Context) -> Reading | None:
    joint = RANGE_JOINT.search(context.lowered, match.end(), match.end() + 40)
    if context.depth or not joint or not (end := context.read_next(joint.end(), "range")):
        return None
    # The start borrows a missing year from the end, so "from November to February 2024" starts in 2023.
    start_context = context
    if words.NEEDS_A_YEAR.fullmatch(context.lowered, match.end(), joint.start()):
        start_context = replace(context, anchor=datetime.combine(end.days.last, time()), tense="past")
    start = start_context.read_next(match.end(), "range")
    if not start or start.stop != joint.start() or start.days.first > end.days.last:
        return None
    return Reading(Days(start.days.first, end.days.last), end.stop)


# In "what she is working on lately" and "the hotel he stayed in on Friday", the first preposition is the verb's.
@rule(rf"(?P<cue>{PREPOSITION}) (?!(?:{PREPOSITION}|recently|lately)\b)")
def preposition(match: Match, context: Context) -> Reading | None:
    return context.read_next(match.end(), field(match, "cue"))
