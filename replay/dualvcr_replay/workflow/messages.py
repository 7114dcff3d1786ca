"""The messages that a page gives its user, and which of them tell of an error."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.outcome import Announcement
from dualvcr_replay.text.words import comparable, dice
from dualvcr_replay.workflow.effects import gist
from dualvcr_replay.workflow.substitution import Substitution, Swap

_ERROR_CLASS = re.compile(
    r"(^|[-_ ])(error(s|list|note)?|invalid-feedback|(alert|toast|notification|message|flash)[-_]+danger)($|[-_ ])"
)
_MESSAGE_CLASS = re.compile(r"(^|[-_ ])(success|toast|flash|messagelist|snackbar)($|[-_ ])")
_ERROR_WORDS = re.compile(
    r"\b(error|errors|fail\w*|invalid|denied|forbidden|unable|cannot|not|wrong|incorrect|already|fehler\w*|nicht"
    r"|ungültig\w*|erreur|échec|impossible|errore|erro|ошибка)\b|n['’]t\b|错误|失败|エラー|失敗",  # noqa: RUF001
    re.IGNORECASE,
)
_MOST_TEXTS = 8
_LEAST_SIMILARITY = 0.5
_LEVELS_TO_A_FIELD = 5


class Message(NamedTuple):
    text: str
    is_alert: bool = False
    is_styled_as_error: bool = False
    is_at_a_field: bool = False

    @classmethod
    def of(cls, announcement: Announcement) -> Message:
        return cls(announcement.text, announcement.role == "alert")

    @property
    def is_error(self) -> bool:
        """Whether its words or its style say that something went wrong. "0 failed" does not."""
        return self.is_styled_as_error or bool(_ERROR_WORDS.search(re.sub(r"\b(0|no) \w+", "", self.text)))

    def resembles(self, other: Message) -> bool:
        return (
            self.is_error == other.is_error and dice(set(gist(self.text)), set(gist(other.text))) >= _LEAST_SIMILARITY
        )


def is_message(node: Node) -> bool:
    """Tell whether an element is marked up as a message to the user."""
    classes = node.attributes.get("class", "")
    return (
        node.tag == "output"
        or node.attributes.get("role") in ("alert", "status")
        or bool(classes and _MESSAGE_CLASS.search(classes))
    )


def messages_on(page: PageIndex) -> list[Message]:
    """Return the alerts, status messages and error texts that a page shows."""
    found = []
    for index, node in enumerate(page.nodes):
        is_error = "class" in node.attributes and bool(_ERROR_CLASS.search(node.attributes["class"]))
        if node.box and node.tag not in ("input", "textarea", "select") and (is_error or is_message(node)):
            texts = page.texts_of(index)
            if 0 < len(texts) <= _MOST_TEXTS:
                is_alert = node.attributes.get("role") == "alert"
                found.append(Message(" ".join(texts), is_alert, is_error, _is_at_a_field(page, index)))
    return found


def _is_at_a_field(page: PageIndex, message: int) -> bool:
    """Tell whether a message shares a wrapper with one field, and with no button that has words."""
    for wrapper in map(page.subtree, islice(page.names.lineage(message), _LEVELS_TO_A_FIELD)):
        drawn = [(inner, page.nodes[inner].tag) for inner in wrapper if page.nodes[inner].box]
        if fields := sum(tag in ("input", "textarea") for _, tag in drawn):
            return fields == 1 and not any(tag == "button" and page.texts_of(inner) for inner, tag in drawn)
    return False


def new_messages(
    messages: Iterable[Message], known: Iterable[Message], page: PageIndex, values: Sequence[str]
) -> Iterator[tuple[Message, bool]]:
    """Yield each message that is like no known one, apart from the `values` in it, and whether it is an error."""
    unquote = Substitution([Swap(value, "") for value in sorted(values, key=len, reverse=True)])
    expected = [message._replace(text=unquote(message.text)) for message in known]
    # Some frameworks announce each page's title as an alert.
    headings = (" ".join(page.texts_of(index)) for index, node in enumerate(page.nodes) if node.tag == "h1")
    titles = set(map(comparable, (page.snapshot.title, *headings)))
    for message in (message for message in messages if comparable(message.text) not in titles):
        bare = message._replace(text=unquote(message.text))
        if not any(
            bare.resembles(other) or (gist(bare.text) == gist(other.text) and bare.is_styled_as_error)
            for other in expected
        ):
            yield message, bare.is_error
