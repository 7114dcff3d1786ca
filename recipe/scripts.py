"""The text format of the files in `tasks/`, which tasks/README.md describes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("tasks")


@dataclass(frozen=True)
class Block:
    """A line `kind: title`, and the indented lines under it."""

    kind: str
    title: str
    lines: list[str]


@dataclass(frozen=True)
class Move:
    """One step of a task: the page or nodes that it is on, its element's words, and its value."""

    where: str
    words: str
    value: str

    @classmethod
    def parse(cls, line: str) -> Move:
        """Parse a line of the form `where > words = value`."""
        where, _, rest = line.partition(" >")
        words, _, value = rest.partition(" = ")
        return cls(where.strip(), words.strip(), value.strip())


def blocks(path: Path, kind: str) -> Iterator[Block]:
    """Yield the blocks of this kind in a file."""
    found: list[Block] = []
    for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith(" "):
            found[-1].lines.append(line.strip())
        else:
            name, _, title = line.partition(":")
            found.append(Block(name, title.strip(), []))
    return (block for block in found if block.kind == kind)
