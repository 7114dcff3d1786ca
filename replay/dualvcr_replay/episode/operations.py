"""The table of operations. Whatever validates, shows, exports or scores an action asks here."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Operation:
    """A kind of action, and the parts that it takes."""

    name: str
    meaning: str
    """What it does, as prompts and tool definitions tell a model."""
    element: Literal["needed", "optional", "none"] = "none"
    value: str = ""
    """What its value holds, if it takes one."""
    in_mind2web: str | None = None
    """The `op` that Mind2Web writes for it. With None, Mind2Web's files, history and metrics leave the step out."""


OPERATIONS = {
    operation.name: operation
    for operation in (
        Operation("CLICK", "Click an element", "needed", in_mind2web="CLICK"),
        Operation("TYPE", "Replace the text of a field", "needed", "the text", in_mind2web="TYPE"),
        Operation("SELECT", "Choose in a list", "needed", "the option's label", in_mind2web="SELECT"),
        Operation("HOVER", "Rest the pointer on an element", "needed", in_mind2web="CLICK"),
        Operation("ENTER", "Press Enter in a field", "needed", in_mind2web="CLICK"),
        Operation("PRESS", "Press keys", "optional", "the keys, such as Escape or Control+k"),
        Operation("SCROLL", "Scroll the page, or a box in it", "optional", "up, down, left or right"),
        Operation("DRAG", "Drag an element to a destination", "needed"),
        Operation("UPLOAD", "Give files to a field", "needed", "their names"),
        Operation("BACK", "Go back a page"),
        Operation("FORWARD", "Go forward a page"),
        Operation("RELOAD", "Reload the page"),
        Operation("GOTO", "Open an address", value="the URL"),
        Operation("SWITCH_TAB", "Turn to another tab", value="its URL"),
        Operation("ACCEPT", "Press OK in a dialog", value="the text for a prompt"),
        Operation("DISMISS", "Press Cancel in a dialog"),
        Operation("DONE", "End the task", value="the answer, if the task asks for one"),
    )
}

# For code that means one operation in particular.
CLICK, TYPE, SELECT, HOVER, ENTER = "CLICK", "TYPE", "SELECT", "HOVER", "ENTER"
PRESS, SCROLL, DRAG, DONE = "PRESS", "SCROLL", "DRAG", "DONE"
ANSWERS_TO_DIALOGS = ("ACCEPT", "DISMISS")
SCROLL_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


# Imported files and users' models may name an operation that the table lacks. Nothing of such an action is dropped.
def needs_element(op: str) -> bool:
    """Return whether the operation must have an element."""
    return op not in OPERATIONS or OPERATIONS[op].element == "needed"


def takes_element(op: str) -> bool:
    """Return whether the operation may have an element."""
    return op not in OPERATIONS or OPERATIONS[op].element != "none"


def takes_value(op: str) -> bool:
    """Return whether the operation may have a value."""
    return op not in OPERATIONS or bool(OPERATIONS[op].value)


def is_in_mind2web(op: str) -> bool:
    """Return whether Mind2Web can express the operation, under its own name or another."""
    return op not in OPERATIONS or OPERATIONS[op].in_mind2web is not None


def as_in_mind2web(op: str) -> str:
    """Return the name that Mind2Web has for the operation, or its own if Mind2Web has none."""
    return (OPERATIONS[op].in_mind2web or op) if op in OPERATIONS else op


def mind2web_operations() -> list[str]:
    """Return the operations that Mind2Web writes as `op`, and that models written for it predict."""
    return [name for name, operation in OPERATIONS.items() if operation.in_mind2web == name]


def checked_operation(op: str) -> str:
    """Return the operation if the table has it, and raise ValueError otherwise. This is a pydantic validator."""
    return _one_of(list(OPERATIONS), op)


def checked_mind2web_operation(op: str) -> str:
    """Return the operation if Mind2Web writes it as `op`, and raise ValueError otherwise."""
    return _one_of(mind2web_operations(), op)


def _one_of(names: list[str], op: str) -> str:
    if op not in names:
        raise ValueError(f"the operation must be one of {', '.join(names)}")
    return op
