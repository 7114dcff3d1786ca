"""Binding the values that a program gives: texts, numbers, dates and lists, by their inputs' names."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from numbers import Real

from dualvcr_replay.errors import UserError
from dualvcr_replay.text.figures import plain_text
from dualvcr_replay.text.formatting import well_formed
from dualvcr_replay.workflow.binding import bind_inputs
from dualvcr_replay.workflow.model import Input, Workflow
from dualvcr_replay.workflow.readings import Binding


def bind_arguments(workflow: Workflow, arguments: Mapping[str, object], *, needs_all: bool = False) -> Binding:
    """Bind Python values to a workflow's inputs. Raise UserError, which lists the inputs, if one does not fit.

    An input that is left out keeps the demonstration's value, unless `needs_all` is set.
    """
    try:
        if unknown := [name for name in arguments if name not in workflow.examples]:
            is_secret = any(input_.name == unknown[0] for input_ in workflow.inputs)
            raise UserError(
                f"{unknown[0]} is a secret, which is taken from the environment"
                if is_secret
                else f'there is no input "{unknown[0]}"'
            )
        if needs_all and (missing := [name for name in workflow.examples if name not in arguments]):
            raise UserError(f"no value is given for {', '.join(missing)}")
        texts = ((name, text) for name, value in arguments.items() for text in _texts(workflow.input(name), value))
        return bind_inputs(workflow, texts)
    except UserError as error:
        raise UserError(f"{error}; the inputs are: {listed_inputs(workflow)}") from None


def listed_inputs(workflow: Workflow) -> str:
    """List the inputs that take a value, as in `part (text), quantity (number)`."""
    return ", ".join(f"{name} ({workflow.input(name).type})" for name in workflow.examples) or "none"


def _texts(input_: Input, value: object) -> Iterator[str]:
    """Yield a value as text, or each item of a list."""
    items = value if input_.type == "list" and isinstance(value, list | tuple) else [value]
    if not items:
        raise UserError(f"the list {input_.name} is empty")
    for item in items:
        if isinstance(item, bool) or not isinstance(item, str | Real | Decimal | date | time):
            raise UserError(f"a value of type {type(item).__name__} cannot be the input {input_.name}")
        if not isinstance(item, str | date | time) and not math.isfinite(item):
            raise UserError(f"{item} cannot be the input {input_.name}")  # As pandas gives an empty cell.
        yield well_formed(plain_text(item))
