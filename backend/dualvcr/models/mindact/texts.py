"""The texts that MindAct makes of a task and of an element."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from weakref import WeakKeyDictionary

from dualvcr.models.mindact.pruning import Tree, first_words
from dualvcr_replay.sample.model import Sample
from dualvcr_replay.sample.page import Page

_ENTITIES = {
    "&quot;": '"',
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&nbsp;": " ",
    "&ndash;": "-",
    "&rsquo;": "'",
    "&lsquo;": "'",
    "&ldquo;": '"',
    "&rdquo;": '"',
    "&#39;": "'",
    "&#40;": "(",
    "&#41;": ")",
}
_CLOSING_TAG = re.compile(r"</.+?>")


class _PageTexts:
    """A page's tree, and the texts that serve many candidates, in the ranker and in the predictor."""

    def __init__(self, page: Page) -> None:
        self.tree = tree = Tree(page.node(page.candidates[0].id).getroottree().getroot())
        self.excerpt = excerpt = cache(tree.excerpt)
        self.subtree = cache(lambda element: render(excerpt(element).subtree))
        self.bracketed = cache(_bracketed)


_TEXTS: WeakKeyDictionary[Page, _PageTexts] = WeakKeyDictionary()


def _texts_of(page: Page) -> _PageTexts:
    return _TEXTS.get(page) or _TEXTS.setdefault(page, _PageTexts(page))


def tree_of(page: Page) -> Tree:
    """Return the page's tree for pruning, which is built once. The page must have a candidate."""
    return _texts_of(page).tree


def render(xml: str) -> str:
    """Turn XML into MindAct's parenthesis form. As in MindAct, the edits also hit page text that happens to match."""
    return _tidied(_bracketed(xml))


def _bracketed(xml: str) -> str:
    """Apply those of `render`'s edits that never cross the start of a tag, and so can be made on parts."""
    text = xml.replace('"', " ").replace("meta= ", "").replace("id= ", "id=").replace(" >", ">")
    text = text.replace("<text>", "").replace("</text>", "").replace("/>", "$/$>")
    return _CLOSING_TAG.sub(")", text).replace("<", "(").replace(">", "")


def _tidied(text: str) -> str:
    text = text.replace("$/$", ")")
    if "&" in text:
        for entity, character in _ENTITIES.items():
            text = text.replace(entity, character)
    return " ".join(text.split())


def ranker_query(sample: Sample, history: int) -> str:
    """Return the task and the last `history` actions, as MindAct's ranker reads them."""
    return f"task is: {sample.task}\nPrevious actions: {'; '.join(last_actions(sample.history, history))}"


def ranker_text(page: Page, element: str) -> str:
    """Return a candidate as the ranker reads it: the path of its ancestors, then its own subtree."""
    texts = _texts_of(page)
    before, near, after, _ = texts.excerpt(element)
    path = _tidied(texts.bracketed(before) + _bracketed(near) + texts.bracketed(after))
    path = path.replace(" (", "(").replace("( ", "(").replace("(", "/")
    context = path.replace(" )", ")").replace(") ", ")").replace(")", "").rsplit(maxsplit=50)[-50:]
    return f"ancestors: {' '.join(context)}\ntarget: {first_words(texts.subtree(element), 100)}"


def neighbour_text(page: Page, element: str) -> str:
    """Return an element's text as another's neighbour: as long as one of the predictor's options, and with no id."""
    return first_words(_texts_of(page).subtree(element).replace(" id=0", "", 1), 10)


def last_actions(history: Sequence[str], count: int | str) -> Sequence[str]:
    """Return the last `count` actions of a history, or all of them if the count is `all`."""
    if isinstance(count, str):
        return history
    return history[-count:] if count else ()
