"""Which of the demonstration's writes an agent has sent, and which others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from dualvcr_replay.evaluation.differences import Difference
from dualvcr_replay.evaluation.known_writes import KnownWrite
from dualvcr_replay.redaction.detection import secret_spans
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.writes import PATH

_DIFFERENCES_SHOWN = 3
_LONGEST_VALUE = 60


class StrayWrite(NamedTuple):
    """A write that the demonstration did not send."""

    request: Request
    nearest: KnownWrite | None = None
    differences: Sequence[Difference] = ()
    """From the nearest. With none, it is that write once more."""

    def __str__(self) -> str:
        called = f"{self.request.method} {urlsplit(self.request.url).path}"
        if not self.nearest:
            return f"{called}, which the demonstration did not send"
        shown = [
            f'{"its path" if name == PATH else name} has "{_shown(name, sent)}" for "{_shown(name, recorded)}"'
            for name, recorded, sent in self.differences[:_DIFFERENCES_SHOWN]
        ]
        return f"{called}, where {', and '.join(shown)}" if shown else f"{called}, once more"


@dataclass
class WriteLog:
    known: Sequence[KnownWrite]
    sent: set[KnownWrite] = field(default_factory=set)
    strays: list[StrayWrite] = field(default_factory=list)

    @property
    def required(self) -> list[KnownWrite]:
        return [write for write in self.known if write.role == "required"]

    @property
    def missing(self) -> list[KnownWrite]:
        return [write for write in self.required if write not in self.sent]

    def add(self, request: Request, *, is_write: bool = True) -> KnownWrite | None:
        """Book a request, and return the demonstration's nearest write. A read is booked only if it is one of them."""
        compared = ((write, write.differences(request)) for write in self.known)
        alike = [(write, differences) for write, differences in compared if differences is not None]
        nearest, differences = min(
            alike, key=lambda pair: (len(pair[1]), pair[0].role == "optional", pair[0] in self.sent), default=(None, [])
        )
        if nearest and not differences and (nearest.is_repeatable or nearest not in self.sent):
            self.sent.add(nearest)
            self.strays = [stray for stray in self.strays if not _is_earlier_draft(stray, nearest, request)]
        elif not is_write:
            return None
        # What the page sends in passing may have other values, unless the task's own writes look the same.
        elif needed := [pair for pair in alike if pair[0].role != "optional"]:
            self.strays.append(StrayWrite(request, *min(needed, key=lambda pair: len(pair[1]))))
        elif not nearest:
            self.strays.append(StrayWrite(request))
        return nearest


def _is_earlier_draft(stray: StrayWrite, write: KnownWrite, request: Request) -> bool:
    is_same_record = stray.request.url == request.url and len(stray.differences) == 1
    return (
        write.is_draft and stray.nearest is write and is_same_record and not stray.differences[0].recorded.isdecimal()
    )


def _shown(name: str, value: str) -> str:
    """Cut a field's value short, or mask it if it would be masked as a parameter of an address."""
    return MASK if secret_spans("?" + urlencode({name: value})) else value[:_LONGEST_VALUE]
