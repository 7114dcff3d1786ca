"""Keeping a browser on the sites that it may visit."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Error, Page

from dualvcr_replay.errors import UserError

ANY_SITE = "*"


def site_of(address: str) -> str:
    """Its host and port, without "www.". All files are one site."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    host = parts.netloc.rpartition("@")[2].lower().removeprefix("www.")
    return "file:" if parts.scheme == "file" else host.removesuffix(":443").removesuffix(":80")


class SiteLimit:
    """Stops a tab from going elsewhere before the request is sent. Frames within a page may be of any site."""

    def __init__(self, page: Page, addresses: Iterable[str]) -> None:
        self.refused: str | None = None
        """The first site that was asked for in vain."""
        self._sites = set(map(site_of, addresses))
        if ANY_SITE in self._sites:
            return
        if not (browser := page.context.browser):
            raise UserError("with --profile, keeping to a site needs Playwright 1.53 or newer; upgrade it")
        # Playwright's own routes do not see redirects.
        self._devtools = browser.new_browser_cdp_session()
        self._devtools.on("Fetch.requestPaused", self._decide)
        self._devtools.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def _decide(self, paused: dict[str, Any]) -> None:
        site, request = site_of(paused["request"]["url"]), {"requestId": paused["requestId"]}
        with suppress(Error):  # The tab may have closed.
            if site in self._sites or paused["frameId"] not in self._tab_ids():
                self._devtools.send("Fetch.continueRequest", request)
            else:
                self.refused = self.refused or site
                self._devtools.send("Fetch.failRequest", {**request, "errorReason": "Aborted"})

    def _tab_ids(self) -> set[str]:
        """A tab has the id of its top frame."""
        targets = self._devtools.send("Target.getTargets")["targetInfos"]
        return {each["targetId"] for each in targets if each["type"] == "page"}
