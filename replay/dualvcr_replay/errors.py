"""The one exception that is the user's to fix."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """Bad input or a missing prerequisite. The message is one line with the cause and the remedy."""


def first_line(error: BaseException) -> str:
    """What a library's exception says, short enough to quote in a UserError."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def first_problem(error: ValidationError) -> str:
    """Where validation first failed and why. The input is not quoted: it may be huge or private."""
    problem = error.errors(include_input=False, include_url=False)[0]
    place = ".".join(str(part)[:40] for part in problem["loc"])
    reason = problem["msg"].removeprefix("Value error, ")[:200]
    return f"{place}: {reason}" if place else reason
