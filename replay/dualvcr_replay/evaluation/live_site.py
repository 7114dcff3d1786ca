"""The writes of a run on a live site, which itself says which of them it took."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from dualvcr_replay.episode.archive import ACTIVE_TYPES, Exchange
from dualvcr_replay.evaluation.known_writes import is_write, recorded_writes
from dualvcr_replay.evaluation.write_log import WriteLog
from dualvcr_replay.workflow.plan import Plan
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.write_matching import WriteMatcher


def log_of_live_writes(plan: Plan, start: str, exchanges: Iterable[Exchange], routine: Collection[object]) -> WriteLog:
    """Book the writes that the site accepted, apart from those with the signature of one that a page sends by itself.

    If the demonstration's writes are unknown, none can be called unwanted.
    """
    log = WriteLog(recorded_writes(plan))
    for exchange in exchanges if plan.workflow.knows_writes else ():
        request = Request.from_exchange(exchange)
        is_sent_write = exchange.resource_type in ACTIVE_TYPES and is_write(request, plan, start)
        if is_sent_write and request.signature not in routine and not _was_refused(plan, exchange, request):
            log.add(request)
    return log


def _was_refused(plan: Plan, exchange: Exchange, request: Request) -> bool:
    """A form that comes back, where the demonstration's was redirected, shows an error."""
    recorded = (write.request for step in plan.workflow.steps for write in step.writes)
    statuses = [
        sent.status or 0
        for sent in recorded
        if sent.kind == "form" and WriteMatcher(plan).has_same_shape(sent, request)
    ]
    return exchange.status >= 400 or (
        exchange.status < 300 and bool(statuses) and all(300 <= status < 400 for status in statuses)
    )
