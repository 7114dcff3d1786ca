"""Which row of a task list holds its headings, and which column holds what."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from dualvcr_replay.formats.task_lists.sheet import Sheet

FIELDS = ("task", "url", "website", "domain", "subdomain", "people")

Likeness = Callable[[Sequence[str]], tuple[int, int]]
"""Rates a row as the headings that a reader expects, as `likeness_to_headings` does for a list of tasks."""

_SYNONYMS = {
    "url": ("url", "link", "start url", "starting url", "website url", "urls", "links"),
    "task": ("task", "instruction", "confirmed task", "task description", "tasks", "instructions"),
    "website": ("website", "site"),
    "subdomain": ("subdomain", "sub domain"),
    "domain": ("domain",),
    "people": ("people", "annotators"),
}
_POSSIBLE_NAMES = {
    "task": ("prompt", "intent", "ques", "question", "query", "goal", "description", "utterance"),
    "url": ("web", "address", "page"),
    "website": ("web name",),
}
"""Headings that stand for a field only where no column with one of its synonyms can hold it."""
_ABOUT_A_FIELD = {"#", "id", "no", "nr", "num", "number", "count", "type", "category", "status", "notes", "date"}
_LONGEST_HEADING = 3
_NOTHING = {"n/a", "na", "none", "null", "nan", "tbd", "tba", "todo", "unknown", "#n/a"}
_LIKE_AN_ID = re.compile(r"((task|item|no\.?|#) #?)?[!-/:-~]*\d[!-~]*", re.IGNORECASE)
_LIKE_AN_ADDRESS = re.compile(r"https?://\S+|localhost\S*|[\w-]+(\.[\w-]+)+([:/?#]\S*)?", re.IGNORECASE)


class Meaning(NamedTuple):
    """The field that a column's heading names, and how certain that is."""

    field: str
    certainty: int
    """2 for the field's own name, 1 for another of its names, and 0 for a heading that only may mean it."""


def meaning_of(heading: str) -> Meaning | None:
    """Return the field that a heading names, or None if it names none."""
    words = re.findall(r"[a-z0-9]+|#", re.sub("([a-z])([A-Z])", r"\1 \2", heading[:100]).lower())
    name = " ".join(words)
    for field, names in _SYNONYMS.items():
        if name in names:
            return Meaning(field, 1 + (name == field))
        if name in _POSSIBLE_NAMES.get(field, ()):
            return Meaning(field, 0)
    if len(words) > _LONGEST_HEADING or not _ABOUT_A_FIELD.isdisjoint(words):
        return None
    return next((Meaning(field, 0) for field, names in _SYNONYMS.items() if not set(names).isdisjoint(words)), None)


def heading_row(rows: Sequence[Sequence[str]], likeness: Likeness) -> int:
    """Return the first row that is most like headings, or else the first of those with the most cells."""
    likenesses = list(map(likeness, rows))
    if not any(count for count, _ in likenesses):
        return max(range(len(rows)), key=lambda index: sum(map(bool, rows[index])))
    best = likenesses.index(max(likenesses))
    # A title such as "Tasks" may stand right above them.
    following = next((index for index in range(best + 1, len(rows)) if any(rows[index])), best)
    return following if likenesses[following][0] == likenesses[best][0] and likenesses[following][1] > 0 else best


def likeness_to_headings(cells: Sequence[str]) -> tuple[int, int]:
    """Return how many of the cells are known headings, and how certain the task's is. Both are 0 without that one."""
    meanings = list(filter(None, map(meaning_of, cells)))
    of_task = [meaning.certainty for meaning in meanings if meaning.field == "task"]
    return (len(meanings), max(of_task)) if of_task else (0, 0)


def likely_columns(sheet: Sheet) -> Mapping[str, list[int]]:
    """Return, for each field, the columns that could be it. More than one is a question for the user."""
    meanings = list(map(meaning_of, sheet.headings))
    columns = [sheet.column(index) for index in range(len(meanings))]
    texts = [tuple(cell.text for cell in column if not is_blank(cell.text)) for column in columns]
    addresses = [
        tuple(cell.link or cell.text for cell in column if not is_blank(cell.link or cell.text)) for column in columns
    ]
    found = {}
    for field in FIELDS:
        named = {
            index: meaning.certainty for index, meaning in enumerate(meanings) if meaning and meaning.field == field
        }
        found[field] = _best_columns(field, named, addresses if field == "url" else texts)
    if not found["url"]:
        found["url"] = [
            index
            for index, cells in enumerate(addresses)
            if (meanings[index] is None or cells != texts[index])
            and cells
            and all(cell.startswith(("http://", "https://")) for cell in cells)
        ]
    return found


def is_address(text: str) -> bool:
    """Return whether a text looks like a URL or a host."""
    return bool(_LIKE_AN_ADDRESS.fullmatch(text))


def _best_columns(field: str, certainties: Mapping[int, int], columns: Sequence[tuple[str, ...]]) -> list[int]:
    """Choose among the columns whose headings may mean the field. Of equal columns, only the first counts."""
    fitting = [index for index in certainties if _could_hold(field, columns[index])]
    if not fitting:
        # A bad address is then refused with its line, whereas a number would pass for a task.
        return [
            index for index, certainty in certainties.items() if certainty and (field != "task" or not columns[index])
        ]
    best = [index for index in fitting if certainties[index]] or fitting
    if field == "task" and not any(" " in cell for index in best for cell in columns[index]):
        best += [index for index in fitting if any(" " in cell for cell in columns[index])]
    return sorted({columns[index]: index for index in reversed(best)}.values())


def is_blank(cell: str, field: str = "url") -> bool:
    """Return whether a cell says nothing.

    People mark an empty cell with a dash, or with "N/A" and the like. An emoji says something.
    """
    is_marked = cell.casefold() in (_NOTHING if field != "task" else ("n/a", "#n/a"))
    return is_marked or not any(char.isalnum() or unicodedata.category(char) == "So" for char in cell)


def _could_hold(field: str, cells: Sequence[str]) -> bool:
    """Return whether a column's cells could be this field.

    A column of "T-1", "T-2" holds no tasks, whatever its heading.
    """
    if field == "task":
        return not all(map(_LIKE_AN_ID.fullmatch, cells))
    if field == "people":
        return any(map(str.isdigit, cells))
    return any(map(is_address, cells)) if field == "url" else bool(cells)
