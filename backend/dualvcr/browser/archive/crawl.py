"""Adding to an archive the pages that lie one link off a demonstration's path."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import unquote, urldefrag, urljoin

from playwright.sync_api import Error

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.guard.interception import Guard
from dualvcr.browser.guard.sites import SiteLimit, site_of
from dualvcr.browser.observing import Observation
from dualvcr.browser.tabs import Tabs
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.redaction.detection import split_words
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.meanings import VERB_MEANINGS, units_of
from dualvcr_replay.workflow.plan import Plan

_SECONDS_FOR_A_PAGE = 10
_VERBS_OF_PAGES = {"create", "change", "ask", "open", "login"}
"""A link such as "Add product" or "Edit" leads to a form. One with any other verb may act at once."""
_ACTING = re.compile(
    r"log.?o(ut|ff)|sign.?o(ut|ff)|abmelden|d.connexion|(?<![a-z])(un[a-z]{4,}|toggle|vote|star|like|follow)(?![a-z])"
)


@dataclass
class Crawler:
    """Opens the links of each page as a rerun reaches it, so that they show the site as it is at that step."""

    browser: PlainBrowser
    """Another than the rerun's, whose guard would take the crawl's requests for its own."""
    plan: Plan
    pages_left: int
    _seen: set[str] = field(default_factory=set)

    def before_move(self, index: int, seen: Observation) -> None:
        """Open some of the links that are new on this page. Later pages with new links get an equal share."""
        self._seen.add(urldefrag(seen.tab.url).url)
        new = [link for link in dict.fromkeys(_harmless_links(seen)) if link not in self._seen]
        self._seen.update(new)
        recorded = [_hrefs(move.page) for move in self.plan.moves[index:] if move.page and move.target]
        to_come = sum(bool(later - earlier) for earlier, later in pairwise(recorded))
        if links := new[: math.ceil(self.pages_left / (1 + to_come))]:
            self.pages_left -= len(links)
            with self.browser.context(seen.tab.context.storage_state()) as context:
                for link in links:
                    with self.browser.page(context) as page, suppress(Error):
                        Guard(page, SiteLimit.of([link]), approve=lambda _: False).begin_step()
                        with Tabs(page, lambda dialog: dialog.dismiss()) as tabs:
                            page.goto(link, timeout=1000 * _SECONDS_FOR_A_PAGE)
                            tabs.settle()


def _hrefs(page: PageIndex) -> set[str]:
    return {node.attributes["href"] for node in page.nodes if "href" in node.attributes}


def _harmless_links(seen: Observation) -> Iterator[str]:
    """Yield the page's links to its own site, apart from those that may act by GET or that hold a token."""
    for element, node in enumerate(seen.snapshot.nodes):
        href = node.attributes.get("href", "")
        if node.tag != "a" or not node.box or MASK in href or "download" in node.attributes:
            continue
        with suppress(ValueError):
            link = urldefrag(urljoin(seen.elements[element].frame.url, href)).url
            text = split_words(f"{seen.index.name(element)} {unquote(link).split('/', 3)[-1]}")
            acts = any(unit.meaning in VERB_MEANINGS - _VERBS_OF_PAGES for unit in units_of(re.sub(r"\W", " ", text)))
            is_marked = "nofollow" in node.attributes.get("rel", "") or node.attributes.get("role") == "button"
            if site_of(link) == site_of(seen.tab.url) and not (acts or is_marked or _ACTING.search(text)):
                yield link
