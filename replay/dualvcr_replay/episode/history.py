"""Earlier actions as lines of history, in the words of Mind2Web's `action_reprs`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from dualvcr_replay.episode.operations import OPERATIONS, is_in_mind2web, takes_value

LONGEST_NAME = 50
"""A line of history has only so many characters of an element's name."""


@dataclass(frozen=True)
class PastAction:
    """The parts of a line such as `[textbox]  City -> TYPE: Oslo`, or `SCROLL: down` if there is no element."""

    role: str
    name: str
    op: str
    value: str = ""

    @classmethod
    def parse(cls, line: str) -> PastAction | None:
        """Read a line of history. A name that was cut short loses its dots."""
        operations = "|".join(OPERATIONS)
        match = re.fullmatch(rf"(?:\[([^\]]*)\] {{0,2}}(.*?) -> )??({operations})(?:: (.*))?", line, re.DOTALL)
        if not match:
            return None
        role, name, op, value = match.groups(default="")
        return cls(role, name.removesuffix("...") if len(name) > LONGEST_NAME else name, op, value)

    def __str__(self) -> str:
        name = self.name if len(self.name) <= LONGEST_NAME else self.name[:LONGEST_NAME] + "..."
        if is_in_mind2web(self.op):
            return f"[{self.role}]  {name} -> {self.op}" + (f": {self.value}" if takes_value(self.op) else "")
        element = f"[{self.role}]  {name} -> " if self.role or name else ""
        return element + self.op + (f": {self.value}" if self.value else "")


def line_of_history(*, role: str, name: str, op: str, value: str, message: str) -> str:
    """A step as later steps see it. The answer to a dialog is told by the dialog's message."""
    return str(PastAction("dialog", message, op, value) if message else PastAction(role, name, op, value))
