"""The one exception that is the user's to fix."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """Bad input or a missing prerequisite. The message is one line with the cause and the remedy."""


def first_line(error: BaseException) -> str:
    """Return the first line of a library's exception, which is short enough to quote in a UserError."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def first_problem(error: ValidationError) -> str:
    """Return where validation first failed and why. The input is not quoted: it may be huge or private."""
    problem = error.errors(include_input=False, include_url=False)[0]
    location = ".".join(str(part)[:40] for part in problem["loc"])
    reason = problem["msg"].removeprefix("Value error, ")[:200]
    return f"{location}: {reason}" if location else reason
