"""Going to a page, with errors that name the cause."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Error, Page

from dualvcr_replay.errors import UserError, first_line


def address_of(location: str) -> str:
    """A URL, a file's path, or a bare host name, as a URL."""
    if location.partition(":")[0].lower() in ("http", "https", "file", "about"):
        return location
    if Path(location).is_file():
        return Path(location).resolve().as_uri()
    host = location.partition("/")[0].partition(":")[0]
    if host == "localhost" or host.startswith("127."):
        return f"http://{location}"
    if host.startswith("www."):
        return f"https://{location}"
    raise UserError(f"{location}: no such file; a web address starts with http:// or https://")


def visit(page: Page, url: str) -> None:
    navigating(f"open {url}", lambda: page.goto(url, wait_until="domcontentloaded"))


def navigating(purpose: str, navigate: Callable[[], object]) -> None:
    try:
        navigate()
    except Error as error:
        cause = first_line(error).split(": ", 1)[-1].partition(" at ")[0]
        raise UserError(f"cannot {purpose} ({cause}); check the address") from None
