"""Comparing the meanings of two names of a control. It knows English; other names must share words."""

from __future__ import annotations

import re
from enum import Enum, auto

from dualvcr_replay.text.words import words

_SYNONYMS = {
    "save": "submit, send, apply, confirm, ok, okay, done, finish, update, store, execute, run",
    "continue": "next, proceed",
    "back": "previous, go back",
    "search": "find, look up, go",
    "login": "log in, log on, sign in",
    "logout": "log out, log off, sign out",
    "register": "sign up, create account, create an account, join",
    "add": "create, new",
    "edit": "change, modify",
    "delete": "remove, erase, trash, destroy",
    "cancel": "close, dismiss",
    "select": "choose, pick",
    "view": "open, show, see",
    "buy": "purchase, pay, checkout, check out",
    "book": "reserve",
    "cart": "basket, bag",
    "settings": "preferences, options",
    "email": "e mail, mail",
    "phone": "telephone, mobile",
    "username": "user name",
    "city": "town",
    "zip": "postcode, postal code, zip code",
    "first name": "given name, forename",
    "last name": "family name, surname",
}
_MEANINGS = {word: meaning for meaning, listed in _SYNONYMS.items() for word in listed.split(", ")}
_SYNONYM = re.compile(rf"\b(?:{'|'.join(sorted(_MEANINGS, key=len, reverse=True))})\b")
_FILLERS = {"a", "an", "the", "my", "your", "this", "it", "now", "here", "please", "changes", "item", "entry", "form"}
_DESTRUCTIVE = {"delete", "discard", "reset", "clear", "archive", "deactivate", "revoke", "reject", "block", "buy"}
_DECISIVE = _DESTRUCTIVE | {"cancel", "logout", "back", "all", "everything", "no", "not", "never", "without"}
_OPPOSITES = (
    *(("start", "stop"), ("play", "pause"), ("enable", "disable"), ("view", "hide"), ("on", "off")),
    *(("accept", "decline"), ("approve", "deny"), ("expand", "collapse"), ("more", "less"), ("up", "down")),
    *(("first", "last"), ("from", "to"), ("follow", "following"), ("import", "export"), ("login", "register")),
)
_PURPOSES = {
    *("edit", "view", "copy", "duplicate", "rename", "move", "share", "print", "export", "import", "download"),
    *("upload", "publish", "preview", "refresh", "help", "invite", "report", "approve", "reply", "forward"),
    *("first", "middle", "last", "email", "phone", "password", "username", "city", "zip", "street", "country"),
}
"""A name with one of these is for something else than a name with another of them, or than a mere "Save"."""
_NEGATIONS = ("un", "de", "dis")
_COUNT = re.compile(r"\(\d[\d,.]*\)")


class Relation(Enum):
    OPPOSED = auto()
    """One must never be taken for the other, as with "Delete" and "Delete all"."""
    UNRELATED = auto()
    OVERLAPPING = auto()
    """One has the words of the other, and more."""
    SAME = auto()


def is_destructive(name: str) -> bool:
    """Tell whether a name speaks of deleting, buying or the like."""
    return not _DESTRUCTIVE.isdisjoint(_meanings(name))


def is_command(name: str) -> bool:
    """Tell whether a name is one of the usual words on buttons, such as Save or Delete, and so no data."""
    return _meanings(name) <= {*_SYNONYMS, *_DECISIVE} and not any(map(str.isdigit, name))


def compare_names(one: str, other: str) -> Relation:
    """Say how the meanings of two names are related."""
    ours, theirs = _meanings(one), _meanings(other)
    if _speaks_against(ours - theirs, theirs - ours) or _speaks_against(theirs - ours, ours - theirs):
        return Relation.OPPOSED
    if not ours & theirs:
        return Relation.UNRELATED
    if ours == theirs:
        return Relation.SAME
    return Relation.OVERLAPPING if ours < theirs or theirs < ours else Relation.UNRELATED


def _meanings(name: str) -> set[str]:
    plain = " ".join(words(_COUNT.sub("", name).replace("n't", " not")))
    return set(_SYNONYM.sub(lambda synonym: _MEANINGS[synonym[0]], plain).split()) - _FILLERS


def _speaks_against(gained: set[str], lost: set[str]) -> bool:
    other_number = all(any(map(str.isdigit, "".join(side))) for side in (gained, lost))
    negated = any(prefix + word in gained for word in lost for prefix in _NEGATIONS)
    turned = any(one in gained and other in lost for one, other in _OPPOSITES)
    repurposed = not gained.isdisjoint(_PURPOSES) and not lost.isdisjoint({*_PURPOSES, "save"})
    return other_number or negated or turned or repurposed or not gained.isdisjoint(_DECISIVE)


def is_english(name: str) -> bool:
    """Tell whether a name has one of the words that are known here, so that an opposed name would be noticed."""
    return not _meanings(name).isdisjoint(
        {*_SYNONYMS, *_DECISIVE, *_PURPOSES, *(word for pair in _OPPOSITES for word in pair)}
    )
