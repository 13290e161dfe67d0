"""Reads the model-labelled pairs, stories and turns in benchmarks/data/."""

import re
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).with_name("data")


@dataclass(frozen=True)
class Pair:
    label: str  # changed, both or repeat
    earlier: str
    later: str


@dataclass(frozen=True)
class Line:
    number: int
    speaker: str
    text: str
    topic: str
    replaces: tuple[int, ...]
    repeats: tuple[int, ...]

    @property
    def stored(self) -> str:
        return f"{self.speaker}: {self.text}"


@dataclass(frozen=True)
class Question:
    text: str
    current: tuple[int, ...]  # the lines that give the right answer
    stale: tuple[int, ...]


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str
    before: str  # what it replies to
    answers: dict[str, str | None]  # its words for each question, or None for one that it only seems to answer


def read_pairs(name: str) -> list[Pair]:
    return [Pair(*_fields(line)) for line in _lines(name) if not line.startswith("#")]


def read_stories(name: str) -> list[list[Line]]:
    stories: list[list[Line]] = []
    for line in _lines(name):
        if line.startswith("#"):
            stories.append([])
            continue
        if line.startswith("?"):
            continue
        number, speaker, text, topic, link = _fields(line)
        replaces, repeats = (_numbers(link) if link.startswith(word) else () for word in ("replaces", "repeats"))
        stories[-1].append(Line(int(number), speaker, text, topic, replaces, repeats))
    return [story for story in stories if story]


def _lines(name: str) -> list[str]:
    return [line for line in (DATA / name).read_text(encoding="utf-8").splitlines() if line.strip()]


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.split("|")]


def read_questions(name: str) -> list[list[Question]]:
    """Return those of each story. The first line of the file is its comment."""
    asked: list[list[Question]] = []
    for line in _lines(name)[1:]:
        if line.startswith("#"):
            asked.append([])
        elif line.startswith("?"):
            _, text, current, stale = _fields(line)
            asked[-1].append(Question(text, _numbers(current), _numbers(stale)))
    return asked


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


def read_turns(name: str) -> list[list[Turn]]:
    """Return those of each story. The first line of the file is its comment."""
    stories: list[list[Turn]] = []
    before = ""
    for line in _lines(name)[1:]:
        mark, rest = line.split(" ", 1)
        if mark == "#":
            stories.append([])
        elif mark == ">":
            before = rest
        elif mark in "+-":
            question, _, answer = rest.partition(" | ")
            stories[-1][-1].answers[question] = answer or None
        else:
            speaker, text = line.split(": ", 1)
            stories[-1].append(Turn(speaker, text, before, {}))
            before = ""
    return stories
