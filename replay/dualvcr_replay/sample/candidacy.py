"""Mind2Web's rules for which nodes stay, which are candidates, and which count as the target.

docs/data.md lists where these rules are more generous than the published ones.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from dualvcr_replay.dom.roles import Trait, roles_with
from dualvcr_replay.sample.tree import SALIENT_ATTRIBUTES, TreeNode

_FORM_TAGS = {"a", "button", "select", "option", "input"}
_CLICKABLE_TAGS = {"a", "button", "input", "label", "textarea", "li", "td", "img", "svg"}
_CLICKABLE_ROLES = roles_with(Trait.MIND2WEB_CLICKABLE)
_DESCRIBING_ATTRIBUTES = SALIENT_ATTRIBUTES - {"role", "type"}
_LEVELS_COUNTED = 6


def kept_nodes(nodes: Sequence[TreeNode]) -> set[TreeNode]:
    """Return the nodes that remain once empty and invisible leaves are dropped, from the bottom up."""
    in_control: set[TreeNode] = set()
    for node in nodes:
        if node.tag in _FORM_TAGS or node.parent in in_control:
            in_control.add(node)
    kept = {nodes[0]}
    for node in reversed(nodes):
        has_content = bool(node.text.strip()) or not SALIENT_ATTRIBUTES.isdisjoint(node.attributes)
        if node in kept or _is_control(node) or (has_content and (node in in_control or _is_visible(node))):
            kept.update((node, node.parent or node))
    return kept


def candidate_nodes(nodes: Sequence[TreeNode]) -> list[TreeNode]:
    """Return the candidates among `nodes`, which are the kept nodes in document order."""
    kept = set(nodes)
    described = {node for node in nodes if _is_described(node, kept)}
    described_below = dict.fromkeys(nodes, 0)
    for node in described:
        for ancestor, _ in zip(node.lineage(), range(_LEVELS_COUNTED + 1), strict=False):
            described_below[ancestor] += ancestor is not node

    candidates = []
    nearest_clickable: dict[TreeNode | None, TreeNode | None] = {None: None}
    for node in nodes:
        clickable, owner = _is_clickable(node), nearest_clickable[node.parent]
        nearest_clickable[node] = node if clickable else owner
        if node.is_text or not _is_on_page(node) or (not clickable and owner and _covers(owner, node)):
            continue
        if node in described or _is_control(node) or described_below[node] >= (1 if clickable else 2):
            candidates.append(node)
    return candidates


def top_level_target(target: TreeNode, candidates: Collection[TreeNode]) -> TreeNode:
    """Return the candidate that an action on `target` really operates."""
    clickable = [node for node in target.lineage() if node in candidates and _is_clickable(node)]
    covering = (node for node in clickable if node is target or _covers(node, target))
    return next(covering, None) or (clickable[0] if clickable and target not in candidates else target)


def acceptable_targets(target: TreeNode, top_level: TreeNode) -> set[TreeNode]:
    """Return the top-level target, and those of its descendants that lie inside the target's box and do the same."""
    acceptable = {top_level}
    for node in top_level.descendants() if _is_clickable(top_level) else ():
        if node.parent in acceptable and not _is_another_control(node, top_level):
            acceptable.add(node)
    return {top_level} | {node for node in acceptable if target.box and node.box and target.box.encloses(node.box)}


def _is_another_control(node: TreeNode, owner: TreeNode) -> bool:
    """Return whether a node inside `owner` is a control of its own.

    A press on a dialog's backdrop is no press on its buttons. A link that fills its list item is the same.
    """
    if node.is_part:
        return True
    if "is_clickable" not in node.attributes or owner.tag == "label" or not node.box or not owner.box:
        return False
    return node.box.width * node.box.height < owner.box.width * owner.box.height / 2


def _is_on_page(node: TreeNode) -> bool:
    return node.box is not None and node.is_reachable and max(node.box.width, node.box.height) > 1


def _is_visible(node: TreeNode) -> bool:
    return node.box is not None and _is_on_page(node) and min(node.box.width, node.box.height) > 1


def _is_control(node: TreeNode) -> bool:
    """Return whether a node is visible and clickable. People act on these even when nothing describes them."""
    return (node.is_part or "is_clickable" in node.attributes) and _is_visible(node)


def _is_clickable(node: TreeNode) -> bool:
    is_marked = node.is_part or "is_clickable" in node.attributes
    return is_marked or node.tag in _CLICKABLE_TAGS or node.attributes.get("role") in _CLICKABLE_ROLES


def _covers(outer: TreeNode, inner: TreeNode) -> bool:
    return outer.box is not None and inner.box is not None and outer.box.holds_centre_of(inner.box)


def _is_described(node: TreeNode, kept: set[TreeNode]) -> bool:
    for name, value in node.attributes.items():
        describes = (
            (name in _DESCRIBING_ATTRIBUTES and not (name == "alt" and value in ("placeholder", "default")))
            or (name == "id" and node.tag == "input")
            or (name == "class" and "icon" in value.lower())
        )
        if describes and value.strip("|-_;, "):
            return True
    return any(child.is_text and child in kept for child in node.children)
