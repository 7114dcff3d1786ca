"""What a chat service means by an error. Services agree on neither statuses nor codes, so its words count too."""

from __future__ import annotations

import re
from typing import Literal

Cause = Literal["key", "credit", "address", "length"]

_WRONG_KEY = re.compile(
    r"(invalid|incorrect|valid|missing).(x.)?api.?key|api.?key.(is.)?(not.valid|invalid|expired)", re.I
)
_NO_CREDIT = re.compile(
    r"insufficient.(quota|balance|credit|fund)|current quota|credit.balance|billing.hard|arrearage", re.I
)
_PASSING = re.compile(r"per.?minute|retry.?(in|delay)", re.I)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|too.(long|large|many.tokens)|maximum.*(tokens|length)|max_(model_len|length)"
    r"|(token|input|prompt).(limit|length)|reduce the length|tokens.{0,40}must (be <=|have less)|less than \d+ tokens",
    re.I,
)


def cause_of(status: int, body: str) -> Cause | None:
    """None for what may pass, such as a rate limit."""
    body = body[:2000]
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(body) and not _PASSING.search(body)):
        return "credit"
    if status == 401 or (status in (400, 403) and _WRONG_KEY.search(body)):
        return "key"
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(body)) or "Request too large" in body:
        return "length"
    return "address" if status == 404 else "key" if status == 403 else None
