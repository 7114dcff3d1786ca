"""The part of a page around some candidates, as XML. Only that part is walked; the page is never copied."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from xml.sax.saxutils import escape

from lxml import etree

from dualvcr_replay.sample.page import NODE_ID, is_bare

SIBLINGS = 3

_DESCENDANTS, _LEVELS = 50, 6
_DESCRIBING = (
    *("role", "aria_role", "type", "alt", "aria_description", "aria_label", "label", "title", "name"),
    *("text_value", "value", "placeholder", "input_checked", "input_value", "option_selected", "class"),
)
_MEANINGLESS = {"hidden", "none", "presentation", "null", "undefined"}


@dataclass(slots=True, eq=False)
class Node:
    """An element, with the pieces of XML that it always contributes. The whitespace is model input too."""

    order: int
    tag: str
    id: str
    meta: str
    text: str
    tail: str
    is_bare: bool
    """Whether it has no attribute besides its id."""
    parent: Node | None
    children: list[Node] = field(default_factory=list)
    elements: list[Node] = field(default_factory=list)
    texts: list[Node] = field(default_factory=list)
    anonymous: list[Node] = field(default_factory=list)
    place: int = 0
    """Its index in its parent's `elements`."""


@dataclass(frozen=True)
class Pruned:
    xml: str
    subtrees: dict[str, str]
    """The XML of each candidate, in document order."""


class Tree:
    """A page's nodes, indexed once so that each pruning is cheap."""

    def __init__(self, root: etree._Element) -> None:
        nodes: dict[etree._Element | None, Node] = {}
        for order, element in enumerate(root.iter(etree.Element)):
            node = nodes[element] = _node(order, element, nodes.get(element.getparent()))
            if parent := node.parent:
                node.place = len(parent.elements)
                parent.children.append(node)
                (parent.texts if node.tag == "text" else parent.elements).append(node)
                if not node.id and node.tag != "text":
                    parent.anonymous.append(node)
        self._root = nodes[root]
        self._by_id = {node.id: node for node in reversed(nodes.values())}

    def prune(self, ids: Iterable[str], *, detach: bool = False, siblings: int = SIBLINGS) -> Pruned:
        """Keep only what lies around these candidates. With `detach`, they themselves are then cut out of `xml`."""
        candidates = sorted({self._by_id[each] for each in ids}, key=_in_order)
        numbers = {node: number for number, node in enumerate(candidates)}
        kept = _kept_children(self._root, candidates, siblings)
        subtrees: dict[Node, str] = {}
        # What each node leaves in its parent: its XML, an only child's if it is unwrapped, or nothing.
        remains: dict[Node, str | None] = {}
        for node, children in reversed(kept.items()):
            inner = [xml for child in children if (xml := remains.get(child, _text_xml(child))) is not None]
            number = numbers.get(node)
            if number is None and node.is_bare and node.parent and not node.texts and len(inner) <= 1:
                remains[node] = inner[0] if inner else None
                continue
            opening = f"<{node.tag}{node.meta}" if number is None else f'<{node.tag} id="{number}"{node.meta}'
            content = node.text + "".join(inner)
            xml = f"{opening}>{content}</{node.tag}>" if content else f"{opening}/>"
            remains[node] = "" if detach and number is not None else xml + node.tail
            if number is not None:
                subtrees[node] = xml + node.tail
        return Pruned(remains[self._root] or "", {node.id: subtrees.get(node, "") for node in candidates})


def _text_xml(node: Node) -> str | None:
    return f"<text>{node.text}</text>{node.tail}" if node.tag == "text" else None


def _in_order(node: Node) -> int:
    return node.order


def _kept_children(root: Node, candidates: Sequence[Node], siblings: int) -> dict[Node, list[Node]]:
    """Each element that stays, parents first, with its children that stay."""
    marked: set[Node] = set()
    for candidate in candidates:
        marked.update(islice(_descendants(candidate, _LEVELS), _DESCENDANTS))
        if parent := candidate.parent:
            marked.update(parent.elements[max(candidate.place - siblings, 0) : candidate.place + siblings + 1])
        ancestor: Node | None = candidate
        while ancestor:
            marked.add(ancestor)
            ancestor = ancestor.parent
    # MindAct marks by id, so one marked node with no id, such as <body>, marks all others with none.
    keeps_anonymous = any(not node.id for node in marked)
    by_parent = defaultdict(list)
    for node in marked:
        if node.id and node.tag != "text":
            by_parent[node.parent].append(node)

    kept, stack = {}, [root]
    while stack:
        node = stack.pop()
        elements = by_parent[node] + node.anonymous if keeps_anonymous else by_parent[node]
        kept[node] = sorted(elements + node.texts, key=_in_order)
        stack += elements
    return kept


def _descendants(node: Node, levels: int) -> Iterator[Node]:
    for child in node.children:
        yield child
        if levels > 1 and child.children:
            yield from _descendants(child, levels - 1)


def _node(order: int, element: etree._Element, parent: Node | None) -> Node:
    tag, text = str(element.tag), element.text or ""
    bare = is_bare(element)
    description = "" if bare else _description(element)
    return Node(
        order,
        tag,
        id=element.get(NODE_ID, ""),
        meta=f' meta="{escape(description, {chr(34): "&quot;"})}"' if description else "",
        text=escape(first_words(text, 20) if tag == "text" else text),
        tail=escape(element.tail or ""),
        is_bare=bare,
        parent=parent,
    )


def _description(element: etree._Element) -> str:
    values = (value.lower() for name in _DESCRIBING if (value := element.get(name)) is not None)
    phrases = (
        " ".join([word for word in value.split() if len(word) < 15][:5])
        for value in values
        if value not in _MEANINGLESS and not value.startswith("http")
    )
    return first_words(" ".join(dict.fromkeys(phrases)), 20)


def first_words(text: str, count: int) -> str:
    return " ".join(text.split(maxsplit=count)[:count])
