"""The part of a page around some candidates, as XML. Only that part is walked; the page is never copied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple, cast
from xml.sax.saxutils import escape

from lxml import etree

from dualvcr_replay.sample.page import NODE_ID

SIBLINGS = 3

_DESCENDANTS, _LEVELS = 50, 6
_DESCRIBING = (
    *("role", "aria_role", "type", "alt", "aria_description", "aria_label", "label", "title", "name"),
    *("text_value", "value", "placeholder", "input_checked", "input_value", "option_selected", "class"),
)
_MEANINGLESS = {"hidden", "none", "presentation", "null", "undefined"}
_GAP = "\0"  # No XML has it.
_ID, _IN_ORDER = attrgetter("id"), attrgetter("order")


@dataclass(slots=True, eq=False)
class Node:
    """An element, with the pieces of XML that it always contributes. The whitespace is model input too."""

    order: int
    depth: int
    tag: str
    id: str
    meta: str
    text: str
    tail: str
    is_bare: bool
    """Whether it has no attribute besides its id."""
    is_in_text: bool
    is_in_anonymous: bool
    """Whether it, or an element around it, has no id."""
    parent: Node | None
    children: list[Node] = field(default_factory=list)
    elements: list[Node] = field(default_factory=list)
    texts: list[Node] = field(default_factory=list)
    anonymous: list[Node] = field(default_factory=list)
    index: int = 0
    """Its index in its parent's `elements`."""


@dataclass(frozen=True)
class Pruned:
    """A page, pruned to what lies around some candidates."""

    xml: str
    subtrees: dict[str, str]
    """The XML of each candidate, in document order."""


class Excerpt(NamedTuple):
    """The page around one candidate. The first three parts make up its XML, from which the candidate is cut out."""

    before: str
    near: str
    """What its parent holds. The parts on each side are the same for all its siblings."""
    after: str
    subtree: str


class Tree:
    """A page's nodes, indexed once so that each pruning is cheap."""

    def __init__(self, root: etree._Element) -> None:
        nodes: dict[etree._Element | None, Node] = {}
        for order, element in enumerate(root.iter(etree.Element)):
            node = nodes[element] = _node(order, element, nodes.get(element.getparent()))
            if parent := node.parent:
                node.index = len(parent.elements)
                parent.children.append(node)
                (parent.texts if node.tag == "text" else parent.elements).append(node)
                if not node.id and node.tag != "text":
                    parent.anonymous.append(node)
        self._root = nodes[root]
        self._by_id = {node.id: node for node in reversed(nodes.values())}
        self._shells: dict[tuple[Node, bool], str | None] = {}
        self._frames = {(self._root, keeps_anonymous): ("", "") for keeps_anonymous in (False, True)}

    def prune(self, ids: Iterable[str], *, siblings: int = SIBLINGS) -> Pruned:
        """Keep only what lies around these candidates."""
        candidates = sorted({self._by_id[id_] for id_ in ids}, key=_IN_ORDER)
        marked = {
            node
            for candidate in candidates
            for node in (*_inside(candidate), *_beside(candidate, siblings), *_lineage(candidate))
        }
        numbers = {node: number for number, node in enumerate(candidates)}
        remains = _pruned(self._root, marked, numbers, keeps_anonymous=not all(map(_ID, marked)))
        return Pruned(remains[self._root] or "", {node.id: remains.get(node) or "" for node in candidates})

    def excerpt(self, id_: str) -> Excerpt:
        """Return what `prune` keeps for one candidate, with the work that candidates have in common done once."""
        node = self._by_id[id_]
        if node.is_in_text:
            return Excerpt("", self.prune([id_]).xml, "", "")
        inside, beside = _inside(node), _beside(node, SIBLINGS)
        keeps_anonymous = node.is_in_anonymous or not all(map(_ID, inside + beside))
        subtree = _pruned(node, inside, {node: 0}, keeps_anonymous=keeps_anonymous)[node] or ""
        near = ""
        while node.parent and not near:  # Wrappers that held nothing else go with it.
            near, node, beside = self._parent_with(node, near, beside, keeps_anonymous), node.parent, []
        before, after = self._frame(node, keeps_anonymous)
        return Excerpt(before, near, after, subtree)

    def _parent_with(self, node: Node, xml: str, beside: Sequence[Node], keeps_anonymous: bool) -> str:
        """Return what remains of a node's parent, if the node leaves this XML."""
        parent = cast("Node", node.parent)
        if len(parent.children) == 1:
            return _remains(parent, [xml], None) or ""
        kept = beside or [node]
        if parent.texts or parent.anonymous:
            kept = sorted({*kept, *parent.texts, *(parent.anonymous if keeps_anonymous else ())}, key=_IN_ORDER)
        inner = [xml if child is node else self._shell(child, keeps_anonymous) for child in kept]
        return _remains(parent, [part for part in inner if part is not None], None) or ""

    def _shell(self, node: Node, keeps_anonymous: bool) -> str | None:
        """Return what remains of a node that has nothing marked inside it."""
        if node.tag == "text":
            return _text_xml(node)
        if (node, keeps_anonymous) not in self._shells:
            self._shells[node, keeps_anonymous] = _pruned(node, (), {}, keeps_anonymous=keeps_anonymous)[node]
        return self._shells[node, keeps_anonymous]

    def _frame(self, node: Node, keeps_anonymous: bool) -> tuple[str, str]:
        """Return the XML of a node's ancestors, on each side of it."""
        frames = self._frames
        for outer in reversed(
            list(takewhile(lambda ancestor: (ancestor, keeps_anonymous) not in frames, _lineage(node)))
        ):
            before, _, after = self._parent_with(outer, _GAP, (), keeps_anonymous).partition(_GAP)
            outer_before, outer_after = frames[cast("Node", outer.parent), keeps_anonymous]
            frames[outer, keeps_anonymous] = outer_before + before, after + outer_after
        return frames[node, keeps_anonymous]


def _pruned(
    top: Node, marked: Iterable[Node], numbers: Mapping[Node, int], *, keeps_anonymous: bool
) -> dict[Node, str | None]:
    """Return what remains of each element that stays, from `top` down.

    MindAct marks by id, so one marked node with no id, such as <body>, keeps all others with none.
    """
    if not top.elements:
        return {top: _remains(top, list(map(_text_xml, top.texts)), numbers.get(top))}
    by_parent: dict[Node | None, list[Node]] = {}
    for node in marked:
        if node.id and node.tag != "text":
            by_parent.setdefault(node.parent, []).append(node)
    kept, stack = {}, [top]
    while stack:
        node = stack.pop()
        elements = by_parent.get(node, []) + node.anonymous if keeps_anonymous else by_parent.get(node, [])
        is_whole = len(elements) == len(node.elements)
        kept[node] = node.children if is_whole else sorted(elements + node.texts, key=_IN_ORDER)
        stack += elements
    remains: dict[Node, str | None] = {}
    for node, children in reversed(kept.items()):
        inner = [
            xml for child in children if (xml := remains[child] if child in kept else _text_xml(child)) is not None
        ]
        remains[node] = _remains(node, inner, numbers.get(node))
    return remains


def _remains(node: Node, inner: list[str], number: int | None) -> str | None:
    """Return what a node leaves in its parent: its XML, an only child's if it is unwrapped, or nothing."""
    if number is None and node.is_bare and node.parent and not node.texts and len(inner) <= 1:
        return inner[0] if inner else None
    opening = f"<{node.tag}{node.meta}" if number is None else f'<{node.tag} id="{number}"{node.meta}'
    content = node.text + "".join(inner)
    return f"{opening}>{content}</{node.tag}>{node.tail}" if content else f"{opening}/>{node.tail}"


def _text_xml(node: Node) -> str:
    return f"<text>{node.text}</text>{node.tail}"


def _inside(node: Node) -> list[Node]:
    """Return a node's first descendants, down to a few levels."""
    found: list[Node] = []
    waiting, deepest = node.children[:_DESCENDANTS][::-1], node.depth + _LEVELS
    while waiting and len(found) < _DESCENDANTS:
        found.append(descendant := waiting.pop())
        if descendant.children and descendant.depth < deepest:
            waiting += descendant.children[:_DESCENDANTS][::-1]
    return found


def _beside(node: Node, siblings: int) -> list[Node]:
    return node.parent.elements[max(node.index - siblings, 0) : node.index + siblings + 1] if node.parent else []


def _lineage(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent


def _node(order: int, element: etree._Element, parent: Node | None) -> Node:
    tag, attributes = str(element.tag), dict(element.items())
    id_ = attributes.pop(NODE_ID, "")
    description = _description(tuple(map(attributes.get, _DESCRIBING))) if attributes else ""
    return Node(
        order,
        parent.depth + 1 if parent else 0,
        tag,
        id_,
        meta=description,
        text=escape(first_words(element.text or "", 20)) if tag == "text" else _between_tags(element.text),
        tail=_between_tags(element.tail),
        is_bare=not attributes,
        is_in_text=tag == "text" or bool(parent and parent.is_in_text),
        is_in_anonymous=not id_ or bool(parent and parent.is_in_anonymous),
        parent=parent,
    )


def _between_tags(text: str | None) -> str:
    """Escape the text between two tags. It is mostly indentation, which is reduced to one space."""
    return "" if not text else " " if text.isspace() else escape(text)


@lru_cache(4096)
def _description(attributes: tuple[str | None, ...]) -> str:
    """Return the `meta` attribute that stands for these values of `_DESCRIBING`."""
    values = (value.lower() for value in attributes if value is not None)
    phrases = (
        " ".join([word for word in value.split() if len(word) < 15][:5])
        for value in values
        if value not in _MEANINGLESS and not value.startswith("http")
    )
    words = first_words(" ".join(dict.fromkeys(phrases)), 20)
    return f' meta="{escape(words, {chr(34): "&quot;"})}"' if words else ""


def first_words(text: str, count: int) -> str:
    """Return the first `count` words of a text, with single spaces between them."""
    return " ".join(text.split(maxsplit=count)[:count])
