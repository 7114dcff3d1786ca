"""From a snapshot to Mind2Web's two forms of HTML. The cleaned form does not depend on the target."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from xml.sax.saxutils import escape

from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.sample import candidacy
from dualvcr_replay.sample.page import NODE_ID, Candidate, Page
from dualvcr_replay.sample.parts import mark_parts
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.sample.tree import SALIENT_ATTRIBUTES, TreeNode, build_tree

BOX = "bounding_box_rect"
TARGET_MARKER = "data_pw_testid_buckeye"

_EMPTY_VALUES = {("role", "presentation"), ("role", "none"), ("role", "link"), ("type", "hidden")}
_ATTRIBUTE_ESCAPES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


class CleanedSnapshot:
    """A snapshot as a tree, with the nodes that Mind2Web's cleaning keeps and the candidates among them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self.url = snapshot, snapshot.url
        self.nodes = build_tree(snapshot)
        mark_parts(self.nodes)
        self._kept = candidacy.kept_nodes(self.nodes)
        self.candidates = candidacy.candidate_nodes([node for node in self.nodes if node in self._kept])

    def page(self, screenshot: Screenshot | None = None) -> Page:
        """Return the page as models see it."""
        candidates = (Candidate(str(node.id), node.tag, node.box, node.attributes) for node in self.candidates)
        return Page(self.cleaned_html(), candidates, screenshot, self.url, self._snapshot)

    def raw_html(self, target: TreeNode | None, action_uid: str) -> str:
        """Return Mind2Web's `raw_html`: the page with boxes, and with the target marked by the step's id."""
        kept = self._kept.union(target.lineage() if target else ())

        def attributes(node: TreeNode) -> Mapping[str, str]:
            return raw_attributes(node) | ({TARGET_MARKER: action_uid} if node is target else {})

        children = {node: [child for child in node.children if child in kept] for node in kept}
        return "\n".join(_lines(self.nodes[0], children, attributes, lambda text: text))

    def cleaned_html(self) -> str:
        """Return Mind2Web's `cleaned_html`: the page with salient attributes only, and without wrappers that say
        nothing.
        """
        candidates = set(self.candidates)
        attributes = {node: _cleaned_attributes(node) for node in self._kept}
        children: dict[TreeNode, list[TreeNode]] = {}

        def stand_ins(node: TreeNode) -> list[TreeNode]:
            inner = children[node]
            says_nothing = len(attributes[node]) == 1 and not any(child.is_text for child in (node, *inner))
            return inner if says_nothing and len(inner) <= 1 and node not in candidates else [node]

        for node in reversed(self.nodes):
            if node in self._kept:
                children[node] = [
                    stand_in for child in node.children if child in self._kept for stand_in in stand_ins(child)
                ]
        return "\n".join(_lines(self.nodes[0], children, attributes.__getitem__, _collapse))


def raw_attributes(node: TreeNode) -> dict[str, str]:
    """Return a node's attributes as `raw_html` writes them, with its id and its box."""
    return {NODE_ID: str(node.id), BOX: str(node.box) if node.box else "-1,-1,-1,-1", **node.attributes}


def _cleaned_attributes(node: TreeNode) -> dict[str, str]:
    cleaned = {NODE_ID: str(node.id)}
    for name, value in node.attributes.items():
        if name == "class" and node.tag == "svg":
            value = " ".join(token for token in value.split() if "icon" in token.lower())
        elif name not in SALIENT_ATTRIBUTES:
            continue
        if (value := _collapse(value)) and (name, value) not in _EMPTY_VALUES:
            cleaned[name] = value
    return cleaned


def _collapse(text: str) -> str:
    return " ".join(text.split())


def _attribute(name: str, value: str) -> str:
    # Most attributes are ids, which have nothing to escape.
    return f' {name}="{value if value.isalnum() else escape(value, _ATTRIBUTE_ESCAPES)}"'


def _lines(
    root: TreeNode,
    children: Mapping[TreeNode, list[TreeNode]],
    attributes: Callable[[TreeNode], Mapping[str, str]],
    tidy: Callable[[str], str],
) -> Iterator[str]:
    """Yield a tree as indented XML, one node a line. MindAct's only spaces between nodes come from this indentation."""
    stack: list[tuple[TreeNode | str, str]] = [(root, "")]
    while stack:
        node, indent = stack.pop()
        if isinstance(node, str):
            yield f"{indent}</{node}>"
            continue
        pairs = "".join([_attribute(name, value) for name, value in attributes(node).items()])
        if node.is_text:
            yield f"{indent}<text{pairs}>{escape(tidy(node.text))}</text>"
        elif children[node]:
            yield f"{indent}<{node.tag}{pairs}>"
            stack.append((node.tag, indent))
            stack.extend((child, indent + "  ") for child in reversed(children[node]))
        else:
            yield f"{indent}<{node.tag}{pairs}/>"
