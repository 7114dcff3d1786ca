"""Reading the lines of an accessibility tree, such as `[12] textbox 'City' value='Oslo', required`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from dualvcr_replay.text.formatting import well_formed

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LINE = re.compile(
    rf"(?P<indent>\t*)(?:\[(?P<id>[\w-]+)\] )?(?P<role>[A-Za-z][\w-]*)(?: (?P<name>{_STRING}))?(?P<rest>.*)"
)
_PROPERTY = re.compile(rf"[, ] ?(\w+)(?:=({_STRING}|[\w.-]+))?")
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4}|[nrt\\'\"])")


@dataclass(frozen=True)
class TreeLine:
    """One node of an accessibility tree."""

    depth: int
    id: str | None
    role: str
    name: str
    properties: dict[str, str]


def parse_tree(tree: str) -> list[TreeLine]:
    """Parse a tree into its nodes. Lines that are no nodes, such as a note that the tree was cut short, are skipped."""
    return [
        TreeLine(
            depth=len(match["indent"]),
            id=match["id"],
            role=match["role"],
            name=_unquoted(match["name"] or ""),
            properties={name: _unquoted(value or "True") for name, value in _PROPERTY.findall(match["rest"])},
        )
        for match in map(_LINE.match, tree.split("\n"))
        if match
    ]


def replace_strings(tree: str, reword: Callable[[list[str]], list[str]]) -> str:
    """Return the tree with its names and values changed by one call of `reword`. Ids and roles stay as they were."""
    strings = re.compile(rf"(?P<whole>{_STRING})|['\"].*")  # The tree may be cut short inside a string.
    olds = [_unquoted(string[0]) if string["whole"] else string[0] for string in strings.finditer(tree)]
    changes = zip(olds, reword(olds), strict=True)

    def requoted(match: re.Match[str]) -> str:
        old, new = next(changes)
        return match[0] if new == old else repr(new) if match["whole"] else new

    return strings.sub(requoted, tree)


def _unquoted(literal: str) -> str:
    """Decode a string that Python's `repr` wrote. A bare word stays as it is."""
    if literal[:1] not in ("'", '"'):
        return literal
    text = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), literal[1:-1])
    return well_formed(text).replace("\0", "")
