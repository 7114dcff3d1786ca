"""One headless capture of a page, made by the extension itself."""

from __future__ import annotations

import tempfile
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Page, TimeoutError, sync_playwright
from pydantic import BaseModel

from dualvcr.browser.chromium import launch
from dualvcr.browser.extension import Extension
from dualvcr.browser.navigation import visit
from dualvcr_db.sessions.changes import Picture
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.errors import UserError

_SETTLE_MS = 3000


class Capture(BaseModel):
    snapshot: Snapshot
    picture: Picture | None


def capture_url(url: str) -> Capture:
    with (
        tempfile.TemporaryDirectory(prefix="dualvcr-", ignore_cleanup_errors=True) as profile,
        sync_playwright() as playwright,
        launch(playwright, Path(profile), headless=True) as context,
    ):
        return capture(Extension(context), context.pages[0], url)


def capture(extension: Extension, page: Page, url: str) -> Capture:
    extension.command("state")  # Content scripts reach only pages that open after the extension has loaded.
    visit(page, url)
    with suppress(TimeoutError):  # Some pages never stop loading.
        page.wait_for_load_state("networkidle" if url.startswith("http") else "load", timeout=_SETTLE_MS)
    try:
        return Capture.model_validate_json(extension.command("capture"))
    except UserError as error:
        raise UserError(f"cannot capture {url}: {error}") from error
