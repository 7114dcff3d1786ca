"""The table of operations. Whatever validates, shows, exports or scores an action asks here."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Operation:
    name: str
    needs_element: bool
    """If not, an action may still name one."""
    takes_value: bool
    in_mind2web: str | None
    """The `op` that Mind2Web writes for it. With None, Mind2Web's files, history and metrics leave the step out."""


OPERATIONS = {
    operation.name: operation
    for operation in (
        Operation("CLICK", needs_element=True, takes_value=False, in_mind2web="CLICK"),
        Operation("TYPE", needs_element=True, takes_value=True, in_mind2web="TYPE"),
        Operation("SELECT", needs_element=True, takes_value=True, in_mind2web="SELECT"),
        Operation("HOVER", needs_element=True, takes_value=False, in_mind2web="CLICK"),
        Operation("ENTER", needs_element=True, takes_value=False, in_mind2web="CLICK"),
    )
}

# For code that means one operation in particular.
CLICK, TYPE, SELECT, HOVER = "CLICK", "TYPE", "SELECT", "HOVER"


# Imported files and users' models may name an operation that the table lacks. Nothing of such an action is dropped.
def needs_element(op: str) -> bool:
    return op not in OPERATIONS or OPERATIONS[op].needs_element


def takes_value(op: str) -> bool:
    return op not in OPERATIONS or OPERATIONS[op].takes_value


def is_in_mind2web(op: str) -> bool:
    return op not in OPERATIONS or OPERATIONS[op].in_mind2web is not None


def as_in_mind2web(op: str) -> str:
    """The name that Mind2Web has for the operation, or its own if Mind2Web has none."""
    return (OPERATIONS[op].in_mind2web or op) if op in OPERATIONS else op


def mind2web_operations() -> list[str]:
    """The operations that Mind2Web writes as `op`, and that models written for it predict."""
    return [name for name, operation in OPERATIONS.items() if operation.in_mind2web == name]


def checked_operation(op: str) -> str:
    """A validator for any operation of the table."""
    return _one_of(list(OPERATIONS), op)


def checked_mind2web_operation(op: str) -> str:
    """A validator for Mind2Web's `op`."""
    return _one_of(mind2web_operations(), op)


def _one_of(names: list[str], op: str) -> str:
    if op not in names:
        raise ValueError(f"the operation must be one of {', '.join(names)}")
    return op
