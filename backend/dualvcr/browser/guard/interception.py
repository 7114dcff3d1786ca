"""Deciding on each request of a browser before it is sent."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from playwright.sync_api import BrowserContext, CDPSession, Error, Page
from playwright.sync_api import Request as PlaywrightRequest

from dualvcr.browser.guard.sites import ANY_SITE, SiteLimit, site_of
from dualvcr_replay.episode.archive import ACTIVE_TYPES
from dualvcr_replay.workflow.ledger import Ledger
from dualvcr_replay.workflow.requests import SAFE_METHODS, WEBSOCKET, Request

if TYPE_CHECKING:
    from playwright.sync_api import WebSocketRoute

Approver = Callable[[Request], bool]
"""Says whether a write may be sent. It runs in an event handler, and must not call Playwright."""

_GUARDS: dict[BrowserContext, Guard] = {}
"""The guard that is in force in each context."""


class Guard:
    """Keeps a page and its popups within a site limit, and holds back the writes that `approve` rejects.

    Make it before the page opens its first address. After its first refusal it lets nothing through. It stays in
    force until the page has closed or has got another guard, since a page can still send as it closes.
    """

    def __init__(
        self, page: Page, sites: SiteLimit, approve: Approver | None = None, ledger: Ledger | None = None
    ) -> None:
        """With a workflow's `ledger`, a write that this does not admit is dropped, and the work goes on."""
        self.sites, self._ledger = sites, ledger
        self._awaited: dict[str, Request] = {}
        """The admitted writes whose responses have not come, by the id of their interception."""
        self.held_write: Request | None = None
        self.blocked_requests = 0
        """How many requests to a blocked site have failed without stopping the work, as for pictures."""
        self._page, self._approve = page, approve
        self._earlier_tabs = set(page.context.pages) - {page}
        self._refused_site: str | None = None
        self._step: tuple[str, str] | None = None
        self._background: set[object] = set()
        self._frame_sites: set[str] = set()
        # A popup that an earlier guard refused may have outlived its page.
        if (earlier := _GUARDS.get(page.context)) and (earlier._page.is_closed() or earlier._page == page):
            for tab in earlier._tabs:
                if tab != page:
                    tab.close()
            earlier._release()
        if approve or ledger or not sites.is_unlimited:
            self._devtools = self._intercept()
            _GUARDS[page.context] = self

    def begin_step(self, control_name: str = "", frame_url: str = "") -> None:
        """Attribute the requests from now on to a step. Those from before the first step are the page's own."""
        self._step = control_name, frame_url

    @contextmanager
    def allowing_any_site(self) -> Iterator[None]:
        """Let tabs go anywhere but to a blocked site until the block ends."""
        sites, self.sites = self.sites, self.sites.allowing(frozenset({ANY_SITE}))
        try:
            yield
        finally:
            self.sites = sites

    @property
    def refused_site(self) -> str | None:
        """The first site that was asked for in vain. A page from a cache arrives with no request, and counts too."""
        for tab in self._tabs:
            self._check_tab(tab.url)
        return self._refused_site

    @property
    def _tabs(self) -> list[Page]:
        return [tab for tab in self._page.context.pages if tab not in self._earlier_tabs]

    def _intercept(self) -> CDPSession:
        context = self._page.context
        assert context.browser  # PlainBrowser has made sure.
        # Playwright's own routes see neither redirects nor what service workers send.
        devtools = context.browser.new_browser_cdp_session()
        devtools.on("Fetch.requestPaused", self._on_paused)
        # Pausing every script and picture would slow a large app down.
        sees_all = self._approve or self.sites.blocked
        devtools.send(
            "Fetch.enable", {} if sees_all else {"patterns": [{"resourceType": type_} for type_ in ACTIVE_TYPES]}
        )
        _restart_service_workers(self._page)
        if sees_all:
            context.route_web_socket(lambda url: bool(self._approve) or self.sites.blocks(url), self._on_websocket)
        context.on("request", self._on_request)
        context.on("page", self._on_page)
        context.on("close", self._release)
        return devtools

    def _on_page(self, page: Page) -> None:
        """A profile's context outlives its pages. A page that opens after all of ours have closed is not ours."""
        if self._page.is_closed() and self._tabs == [page]:
            self._release()

    def _release(self, *_: object) -> None:
        context = self._page.context
        if _GUARDS.get(context) is self:
            del _GUARDS[context]
        context.remove_listener("request", self._on_request)
        context.remove_listener("page", self._on_page)
        context.remove_listener("close", self._release)
        with suppress(Exception):  # The browser or its driver may have gone.
            self._devtools.detach()

    def _on_request(self, request: PlaywrightRequest) -> None:
        """This hears of a navigation that a service worker answers, which is paused late or never."""
        with suppress(Error):  # A popup's first request has no frame yet.
            if request.is_navigation_request() and request.frame.parent_frame:
                self._frame_sites.add(site_of(request.url))
            elif request.is_navigation_request():
                self._check_tab(request.url)

    def _on_paused(self, paused: dict[str, Any]) -> None:
        request, answer = Request.from_paused(paused), {"requestId": paused["requestId"]}
        with suppress(Exception):  # The tab, the browser or its driver may have gone.
            if self._ledger and (answered := self._awaited.pop(paused["requestId"], None)):
                self._ledger.note_response(answered, paused.get("responseStatusCode", 0))
                self._devtools.send("Fetch.continueRequest", answer)
                return
            is_foreign = request.is_navigation and not self.sites.allows_tab(request.url)
            if is_foreign and self._is_for_tab(request, paused["frameId"]):
                self._check_tab(request.url)
            if self._lets_through(request):
                if is_awaited := bool(self._ledger and self._ledger.has_booked(request)):
                    self._awaited[paused["requestId"]] = request
                self._devtools.send("Fetch.continueRequest", {**answer, "interceptResponse": is_awaited})
            else:
                # Any other reason would replace the page with an error page.
                self._devtools.send("Fetch.failRequest", {**answer, "errorReason": "Aborted"})

    def _on_websocket(self, socket: WebSocketRoute) -> None:
        server = None if self.sites.blocks(socket.url) else socket.connect_to_server()
        opened_in = self._step

        def forward(message: str | bytes) -> None:
            request = Request.from_message(socket.url, message)
            # What a page says on a socket that it has just opened is its greeting.
            if self._lets_through(request, is_background=self._step is opened_in) and server:
                server.send(message)

        socket.on_message(forward)

    def _lets_through(self, request: Request, *, is_background: bool = False) -> bool:
        if self._refused_site or self.held_write or request.is_prefetch:
            return False
        if self.sites.blocks(request.url):
            self._note_blocked(request)
            return False
        if not (self._approve or self._ledger):
            return True
        if self._step is None or is_background:
            self._background.add(request.signature)
            return True
        control_name, frame_url = self._step
        page_urls = [frame_url, *(tab.url for tab in self._tabs)]
        is_routine = request.signature in self._background
        if self._ledger:  # The recorder sees neither GET nor websockets.
            is_write = request.method not in (*SAFE_METHODS, "SEND") and request.is_write(page_urls)
            return not is_write or self._ledger.admit(request, is_routine=is_routine)
        if is_routine or not self._approve or not request.is_write(page_urls, control_name):
            return True
        if request.resource_type == "Ping" and not request.is_deletion(control_name):
            return False  # No page waits for a beacon, so it is not worth a question.
        if self._approve(request):
            return True
        self.held_write = request
        return False

    def _note_blocked(self, request: Request) -> None:
        # Unlike a missing picture, a blocked request of these types may be what a step was for.
        if self._step and request.resource_type in (*ACTIVE_TYPES, WEBSOCKET) and not request.is_telemetry:
            self._refused_site = site_of(request.url)
        else:
            self.blocked_requests += 1

    def _check_tab(self, address: str) -> None:
        if not self.sites.allows_tab(address):
            self._refused_site = self._refused_site or site_of(address)

    def _is_for_tab(self, navigation: Request, frame_id: str) -> bool:
        """A service worker does not say for which frame it asks."""
        if navigation.resource_type != "Document":
            return site_of(navigation.url) not in self._frame_sites
        return is_tab(self._devtools, frame_id)


def is_tab(devtools: CDPSession, frame_id: str) -> bool:
    """Tell whether a frame is the top one of a tab, which has the same id."""
    targets = devtools.send("Target.getTargets")["targetInfos"]
    return any(target["type"] == "page" and target["targetId"] == frame_id for target in targets)


def _restart_service_workers(page: Page) -> None:
    """Stop the workers that are running. Only the requests of one that starts from now on are intercepted."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("ServiceWorker.enable")
    devtools.send("ServiceWorker.stopAllWorkers")
    devtools.detach()
