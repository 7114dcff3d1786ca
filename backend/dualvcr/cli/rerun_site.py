"""Where `rerun` acts: on the live site, on that while keeping an archive, or offline from one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import sync_playwright

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.rerun.batch import Performer
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError


@dataclass(frozen=True)
class RerunSite:
    address: str | None
    profile: Path | None
    headless: bool
    keeps_archive: bool
    crawled_pages: int
    is_offline: bool

    def check(self, *, has_rows: bool, has_other_values: bool, records: bool) -> None:
        """Raise UserError if the flags do not go together."""
        if self.crawled_pages and not self.keeps_archive:
            raise UserError("--crawl adds to an archive; give --archive too")
        if self.keeps_archive and (has_rows or (has_other_values and not records)):
            raise UserError("an archive belongs to one episode; for other values give --record too, and not --rows")
        if self.is_offline and (self.keeps_archive or self.address or self.profile or has_rows or records):
            raise UserError(
                "--offline uses no site, so it takes none of --archive, --url, --profile, --rows and --record"
            )

    @contextmanager
    def performer(self, store: Store) -> Iterator[Performer]:
        """Open the browser, and yield what performs plans in it."""
        with ExitStack() as stack:
            playwright = stack.enter_context(sync_playwright())

            def browser(
                *flags: str, profile: Path | None = self.profile, headless: bool = self.headless
            ) -> PlainBrowser:
                return stack.enter_context(PlainBrowser(playwright, profile, headless=headless, flags=flags))

            if not (self.is_offline or self.keeps_archive):
                yield Performer(browser(), self.address)
                return
            from dualvcr.browser.archive.proxy import serving_proxy
            from dualvcr.browser.archive.rerunning import ArchivingPerformer, OfflinePerformer

            if self.is_offline:
                proxy = stack.enter_context(serving_proxy())
                yield OfflinePerformer(browser(*proxy.chromium_flags), proxy=proxy)
            else:
                crawling = browser(profile=None, headless=True) if self.crawled_pages else None
                yield ArchivingPerformer(
                    browser(), self.address, store=store, crawling_browser=crawling, crawled_pages=self.crawled_pages
                )
