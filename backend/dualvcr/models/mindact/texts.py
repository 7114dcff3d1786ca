"""The texts that MindAct makes of a task and of an element."""

from __future__ import annotations

import re
from collections.abc import Sequence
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

# A page's tree and neighbour texts serve many candidates, in the ranker and in the predictor.
_TREES: WeakKeyDictionary[Page, Tree] = WeakKeyDictionary()
_NEIGHBOUR_TEXTS: WeakKeyDictionary[Page, dict[str, str]] = WeakKeyDictionary()


def tree_of(page: Page) -> Tree:
    """The page, ready for pruning. It must have a candidate."""
    if page not in _TREES:
        _TREES[page] = Tree(page.node(page.candidates[0].id).getroottree().getroot())
    return _TREES[page]


def render(xml: str) -> str:
    """Turn XML into MindAct's parenthesis form. As in MindAct, the edits also hit page text that happens to match."""
    text = xml.replace('"', " ").replace("meta= ", "").replace("id= ", "id=").replace(" >", ">")
    text = text.replace("<text>", "").replace("</text>", "").replace("/>", "$/$>")
    text = _CLOSING_TAG.sub(")", text).replace("<", "(").replace(">", "").replace("$/$", ")")
    if "&" in text:
        for entity, character in _ENTITIES.items():
            text = text.replace(entity, character)
    return " ".join(text.split())


def ranker_query(sample: Sample, history: int) -> str:
    return f"task is: {sample.task}\nPrevious actions: {'; '.join(latest(sample.history, history))}"


def ranker_text(page: Page, element: str) -> str:
    """A candidate as the ranker reads it: the path of its ancestors, then its own subtree."""
    pruned = tree_of(page).prune([element], detach=True)
    path = render(pruned.xml).replace(" (", "(").replace("( ", "(").replace("(", "/")
    context = path.replace(" )", ")").replace(") ", ")").replace(")", "").split()[-50:]
    return f"ancestors: {' '.join(context)}\ntarget: {first_words(render(pruned.subtrees[element]), 100)}"


def neighbour_text(page: Page, element: str) -> str:
    """An element as another's neighbour: as long as one of the predictor's options, and with no id."""
    texts = _NEIGHBOUR_TEXTS.setdefault(page, {})
    if element not in texts:
        subtree = tree_of(page).prune([element]).subtrees[element]
        texts[element] = first_words(render(subtree).replace(" id=0", "", 1), 10)
    return texts[element]


def latest(history: Sequence[str], count: int | str) -> Sequence[str]:
    """So many of the last actions. The count may also be `all`."""
    if isinstance(count, str):
        return history
    return history[-count:] if count else ()
