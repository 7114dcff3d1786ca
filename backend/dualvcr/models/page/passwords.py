"""Which words of a task may be offered as a password. A wrong one can lock an account, so none is guessed."""

from __future__ import annotations

import re

from dualvcr.models.page.elements import Element

_NAME = r"\b(?:pass(?:word|phrase|code|wort)|pwd|pin|mot de passe|contraseña)\b"
_QUOTED = r"""(?<!\w)["'“‘«„](?P<value>.{1,200}?)["'”’»“](?!\w)"""  # noqa: RUF001
_NO_PLAIN_WORD = r"(?<!\S)(?=\S*(?:[\d_!#$%&*+=?@^~-]|(?-i:[a-z][A-Z]|[A-Z]{2})))(?P<value>\S*[^\s.,;:])"
_PLAIN_WORD = r"(?P<value>\w+)(?= ?(?:$|[.,;]|and\b|then\b))"
_LINK = r"(?: ?[:=] ?| (?:is |to |of |set to )?)"

# In the order in which they are trusted.
_WORDINGS = [
    re.compile(wording, re.IGNORECASE)
    for wording in (
        *(f"{_NAME}{_LINK}{value}" for value in (_QUOTED, _NO_PLAIN_WORD)),
        *(rf"{value} (?:as|for|in|into) (?:\w+ ){{0,2}}{_NAME}" for value in (_QUOTED, _NO_PLAIN_WORD)),
        *(rf"{_NAME} (?:of|for) \S+(?: \S+)? to {value}" for value in (_QUOTED, _NO_PLAIN_WORD)),
        rf"(?:\b(?:with|and|using)|,) (?:(?:the|new|a) )*{_NAME} {_PLAIN_WORD}",
        rf"{_NAME}(?: ?[:=] ?| (?:is|to) ){_PLAIN_WORD}",
    )
]
_MAIL_ADDRESS = re.compile(r"[\w.+-]@[\w-]+\.[^\W\d]")
_NO_PASSWORDS = {"field", "fields", "box", "reset", "login", "manager", "please", "continue", "required", "too"}


def takes_password(field: Element, name: str) -> bool:
    return field.input_type == "password" or bool(re.search(_NAME, name, re.IGNORECASE))


def passwords_in(task: str) -> list[slice]:
    """The spans that the task gives as a password, the likeliest first."""
    spans = dict.fromkeys(match.span("value") for wording in _WORDINGS for match in wording.finditer(task))
    given = [slice(*span) for span in spans]
    return [span for span in given if not _MAIL_ADDRESS.search(task[span]) and task[span].lower() not in _NO_PASSWORDS]
