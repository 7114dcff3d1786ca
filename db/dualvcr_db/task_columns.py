"""Which column of a task list holds what."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

FIELDS = ("task", "url", "website", "domain", "subdomain", "people")

_SYNONYMS = {
    "url": ("url", "link", "start url", "starting url", "website url", "urls", "links"),
    "task": ("task", "instruction", "confirmed task", "task description", "tasks", "instructions"),
    "website": ("website", "site"),
    "subdomain": ("subdomain", "sub domain"),
    "domain": ("domain",),
    "people": ("people", "annotators"),
}
_ABOUT_A_FIELD = {"#", "id", "no", "nr", "num", "number", "count", "type", "category", "status", "notes", "date"}
_LONGEST_HEADING = 3
_NOTHING = {"n/a", "na", "none", "null", "nan", "tbd", "tba", "todo", "unknown", "#n/a"}
_LIKE_AN_ADDRESS = re.compile(r"https?://\S+|localhost\S*|[\w-]+(\.[\w-]+)+([:/?#]\S*)?", re.IGNORECASE)


class Meaning(NamedTuple):
    field: str
    certainty: int
    """2 for the field's own name, 1 for another of its names, and 0 for a heading that only has one in it."""


def meaning_of(heading: str) -> Meaning | None:
    words = re.findall(r"[a-z0-9]+|#", re.sub("([a-z])([A-Z])", r"\1 \2", heading[:100]).lower())
    for field, names in _SYNONYMS.items():
        if (name := " ".join(words)) in names:
            return Meaning(field, 1 + (name == field))
    if len(words) > _LONGEST_HEADING or not _ABOUT_A_FIELD.isdisjoint(words):
        return None
    return next((Meaning(field, 0) for field, names in _SYNONYMS.items() if not set(names).isdisjoint(words)), None)


def candidates(headings: Sequence[str], columns: Sequence[Sequence[str]]) -> Mapping[str, list[int]]:
    """For each field, the columns that could be it. More than one is a question for the user."""
    meanings = list(map(meaning_of, headings))
    filled = [[each for each in column if not is_blank(each)] for column in columns]
    found = {}
    for field in FIELDS:
        named = {place: each.certainty for place, each in enumerate(meanings) if each and each.field == field}
        fitting = [each for each in named if _could_hold(field, filled[each])] or [
            each for each in named if named[each]
        ]
        by_name = [each for each in fitting if named[each]] or fitting
        found[field] = list({tuple(columns[each]): each for each in reversed(by_name)}.values())[::-1]
    if not found["url"]:
        unknown = (place for place, each in enumerate(meanings) if each is None and filled[place])
        found["url"] = [
            each for each in unknown if all(cell.startswith(("http://", "https://")) for cell in filled[each])
        ]
    return found


def is_blank(cell: str, field: str = "url") -> bool:
    """People mark an empty cell with a dash, or with "N/A" and the like. An emoji says something."""
    is_marked = cell.casefold() in (_NOTHING if field != "task" else ("n/a", "#n/a"))
    return is_marked or not any(each.isalnum() or unicodedata.category(each) == "So" for each in cell)


def _could_hold(field: str, cells: Sequence[str]) -> bool:
    """A column of "T-1", "T-2" holds no tasks, whatever its heading."""
    if field == "task":
        return any(" " in each or not re.search(r"\d", each) for each in cells)
    if field == "people":
        return any(map(str.isdigit, cells))
    return any(map(_LIKE_AN_ADDRESS.fullmatch, cells)) if field == "url" else bool(cells)
