"""Earlier actions, as data and as lines of history in the wording of Mind2Web's `action_reprs`.

The wording is ambiguous: an element's name may itself hold " -> TYPE: x". So a line carries the action that it was
formatted from, and only text from outside is parsed: a data set's own lines, and plain strings that a caller passes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from dualvcr_replay.episode.operations import OPERATIONS, is_in_mind2web, takes_value

LONGEST_NAME = 50
"""A line of history cuts an element's name to this many characters."""

_ELEMENT = r"\[([^\]]*)\] {0,2}(.*?) -> "


@dataclass(frozen=True)
class PastAction:
    """The parts of a line such as `[textbox]  City -> TYPE: Oslo`, or `SCROLL: down` if there is no element."""

    role: str
    name: str
    op: str
    value: str = ""

    @classmethod
    def parse(cls, text: str, op: str = "", value: str = "") -> PastAction | None:
        """Parse a line of history from outside, and return None if it has another form.

        A name that was cut short loses its dots. Give the step's `op` and `value` if they are known: a line that ends
        with them is split there, whatever its name holds.
        """
        ending = f"{op}: {value}" if value else op
        if op in OPERATIONS and text.endswith(ending):
            element = re.fullmatch(_ELEMENT, text.removesuffix(ending), re.DOTALL)
            if element:
                return cls(element[1], _without_dots(element[2]), op, value)
        match = re.fullmatch(rf"(?:{_ELEMENT})??({'|'.join(OPERATIONS)})(?:: (.*))?", text, re.DOTALL)
        if not match:
            return None
        role, name, op, value = match.groups(default="")
        return cls(role, _without_dots(name), op, value)

    @property
    def line(self) -> HistoryLine:
        """Format the action as a line of history. The line carries as much of the action as its text shows."""
        shows_value = takes_value(self.op) or not is_in_mind2web(self.op)
        shown = replace(self, name=self.name[:LONGEST_NAME], value=self.value if shows_value else "")
        return HistoryLine(str(self), shown)

    def __str__(self) -> str:
        name = self.name if len(self.name) <= LONGEST_NAME else self.name[:LONGEST_NAME] + "..."
        if is_in_mind2web(self.op):
            return f"[{self.role}]  {name} -> {self.op}" + (f": {self.value}" if takes_value(self.op) else "")
        element = f"[{self.role}]  {name} -> " if self.role or name else ""
        return element + self.op + (f": {self.value}" if self.value else "")


class HistoryLine(str):
    """A line of history that carries its action. It compares, hashes and serialises as its text."""

    __slots__ = ("action",)

    action: PastAction | None
    """The action, or None for text from outside that could not be parsed."""

    def __new__(cls, text: str, action: PastAction | None) -> HistoryLine:
        line = super().__new__(cls, text)
        line.action = action
        return line

    def __reduce__(self) -> tuple[type[HistoryLine], tuple[str, PastAction | None]]:
        return HistoryLine, (str(self), self.action)

    @classmethod
    def of(cls, text: str, op: str = "", value: str = "") -> HistoryLine:
        """Return a `HistoryLine` as it is, and parse a plain string into one. See `PastAction.parse` for the rest."""
        return text if isinstance(text, HistoryLine) else cls(text, PastAction.parse(text, op, value))


def past_actions(lines: Iterable[str]) -> list[PastAction]:
    """Return the actions of these lines of history, leaving out plain strings that cannot be parsed."""
    return [action for line in lines if (action := HistoryLine.of(line).action)]


def labelled_action(line: HistoryLine, op: str, value: str) -> PastAction:
    """Return the line's element with a step's operation and value, which a data set's line may spell otherwise."""
    return replace(line.action or PastAction("", "", op), op=op, value=value)


def line_of_history(*, role: str, name: str, op: str, value: str, message: str) -> HistoryLine:
    """Format a step as later steps see it. A step that answers a dialog is named by the dialog's message."""
    return (PastAction("dialog", message, op, value) if message else PastAction(role, name, op, value)).line


def _without_dots(name: str) -> str:
    return name.removesuffix("...") if len(name) > LONGEST_NAME else name
