"""A site that answers from an episode's archive, and notes what it is asked."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock
from urllib.parse import urlsplit

from dualvcr_replay.episode.archive import ACTIVE_TYPES, Archive, Exchange
from dualvcr_replay.evaluation.differences import RequestComparer
from dualvcr_replay.evaluation.known_writes import archived_writes, is_write
from dualvcr_replay.evaluation.write_log import WriteLog
from dualvcr_replay.workflow.plan import Plan
from dualvcr_replay.workflow.requests import Request


class OfflineSite:
    """The task's writes divide the archive into stages. A read is answered from the stage that the run has reached."""

    def __init__(self, plan: Plan, archive: Archive) -> None:
        self.plan, self.archive = plan, archive
        self._comparer = RequestComparer(plan.workflow, archive.exchanges)
        self.writes = WriteLog(archived_writes(plan, archive, self._comparer))
        self.misses: list[Request] = []
        """The requests for pages and data that the archive has no answer to."""
        self._requests = list(map(Request.from_exchange, archive.exchanges))
        self._positions = defaultdict[str, list[int]](list)
        for position, request in enumerate(self._requests):
            self._positions[request.endpoint].append(position)
        self._times_asked = Counter[tuple[int, ...]]()
        self._lock = Lock()

    def sign_in(self) -> None:
        """Go on as if the run had signed in."""
        self.writes.sent.update(write for write in self.writes.known if write.role == "sign_in")

    def answer(self, request: Request) -> Exchange | None:
        """Return the response to a request, or None if the archive has none. Any thread may call this."""
        request = replace(request, method="GET") if request.method == "HEAD" else request
        is_active = request.resource_type in ACTIVE_TYPES
        matters = is_active and (request.is_navigation or urlsplit(request.url).netloc in self._hosts)
        writes = matters and is_write(request, self.plan, self.archive.start)
        with self._lock:
            if matters and (known := self.writes.add(request, is_write=writes)):
                return self.archive.exchanges[known.position]
            if not writes and (positions := self._same_reads(request, matters)):
                return self.archive.exchanges[self._chosen(positions)]
            if not writes and request.is_navigation and (shell := self._app_shell(request.url)):
                return shell
            if matters and not (writes or request.is_telemetry or request.is_prefetch):
                self.misses.append(request)
        return None

    def _same_reads(self, request: Request, matters: bool) -> list[int]:
        """Find a read as it is, or else but for what the page makes up. A part of a page may have any query."""
        at_endpoint = self._positions.get(request.endpoint, [])
        if exact := [position for position in at_endpoint if self._requests[position].fields == request.fields]:
            return exact
        if not matters:
            return at_endpoint
        return [
            position
            for position in at_endpoint or range(len(self._requests))
            if self._comparer.differences(self._requests[position], request, position, is_write=False) == []
        ]

    def _app_shell(self, address: str) -> Exchange | None:
        """Return a single-page app's only document, for an address that the demonstration reached without a request."""
        asked, pages = urlsplit(address), (urlsplit(page.snapshot.url) for page in self.plan.pages)
        was_shown = any((asked.path, asked.query) == (page.path, page.query) for page in pages)
        is_own = was_shown and asked.netloc == urlsplit(self.archive.start).netloc
        documents = [one for one in self.archive.exchanges if one.resource_type == "Document" and one.status == 200]
        return documents[0] if is_own and len({document.body for document in documents}) == 1 else None

    def _chosen(self, positions: Sequence[int]) -> int:
        """Take this stage's responses in turn. With none, take the latest earlier one, or else the first later one."""
        start, end = self._stage()
        current = [position for position in positions if start < position < end]
        own = tuple(position for position in current if not self.archive.exchanges[position].is_crawled)
        if turns := own or tuple(current):
            self._times_asked[turns] += 1
            return turns[min(self._times_asked[turns], len(turns)) - 1]
        return max((position for position in positions if position <= start), default=positions[0])

    def _stage(self) -> tuple[float, float]:
        """Return the positions of the first write that is still to come, and of the one before it."""
        log = self.writes
        has_begun = len(log.missing) < len(log.required)  # Offline, nothing forces a run to sign in first.
        milestones = [write for write in log.known if write.role != "optional"]
        due = (write for write in milestones if write not in log.sent and not (has_begun and write.role == "sign_in"))
        end = next((write.position for write in due), math.inf)
        return max((write.position for write in milestones if write.position < end), default=-1), end

    @cached_property
    def _hosts(self) -> set[str]:
        """The hosts that gave pages or data, or took a write of the task. The others serve adverts and statistics."""
        needed = {write.position for write in self.writes.known if write.role != "optional"}
        optional = {write.position for write in self.writes.known} - needed
        return {
            urlsplit(request.url).netloc
            for position, request in enumerate(self._requests)
            if request.resource_type in ACTIVE_TYPES and position not in optional and not request.is_telemetry
        }
