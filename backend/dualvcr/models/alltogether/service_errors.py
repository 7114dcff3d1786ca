"""What a chat service means by an error. Services agree on neither statuses nor codes, so its words count too."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal

Cause = Literal["key", "credit", "address", "length"]

_WRONG_KEY = re.compile(
    r"(invalid|incorrect|valid|missing).(x.)?api.?key|api.?key.(is.)?(not.valid|invalid|expired)", re.I
)
_NO_CREDIT = re.compile(
    r"insufficient.(quota|balance|credit|fund)|current quota|credit.balance|billing.hard|arrearage|usage.limit", re.I
)
_NO_QUOTA_TODAY = re.compile(r"limit: 0\b|quotaValue\W+0\b|quotaId\W+\w*PerDay")
"""Gemini hints at a retry even then."""
_PASSING = re.compile(r"per.?minute|retry.?(in|delay)", re.I)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|too.(long|large|many.tokens)|maximum.*(tokens|length)|max_(model_len|length)"
    r"|(token|input|prompt).(limit|length)|reduce the length|tokens.{0,40}must (be <=|have less)|less than \d+ tokens",
    re.I,
)
_STATED_WAIT = re.compile(r"(?:retry.?(?:in|delay|after)|try again in)\W*((?:\d+(?:\.\d+)? ?(?:ms|[hms]))+)", re.I)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_LONGEST_BODY = 10_000


def cause_of(status: int, body: str) -> Cause | None:
    """Return what an error means, or None if it is transient, as a rate limit does."""
    body = body[:_LONGEST_BODY]
    if status == 429 and _NO_QUOTA_TODAY.search(body):
        return "credit"
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(body) and not _PASSING.search(body)):
        return "credit"
    if status == 401 or (status in (400, 403) and _WRONG_KEY.search(body)):
        return "key"
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(body)) or "Request too large" in body:
        return "length"
    return "address" if status == 404 else "key" if status == 403 else None


def stated_wait(headers: Mapping[str, str], body: str) -> float:
    """Return the seconds after which the service asks to be tried again, or 0 if it says so nowhere."""
    said = f"retry after {headers.get('retry-after-ms')}ms, retry after {headers.get('retry-after')}s, {body}"
    if not (match := _STATED_WAIT.search(said[:_LONGEST_BODY])):
        return 0
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([\d.]+) ?(ms|[hms])", match[1].lower()))
