"""Where an episode starts, and where its addresses lie on another host."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dualvcr_replay.episode.episode import Step
from dualvcr_replay.errors import UserError

_ORIGIN = re.compile(r"https?://[^/?#]*|file://.*(?=/)", re.IGNORECASE)


def origin_of(address: str) -> str:
    """For a file, its folder. Empty for what is no address of a site, such as a blank tab's."""
    return match[0] if (match := _ORIGIN.match(address)) else ""


def first_address(steps: Sequence[Step]) -> str:
    """That of the first page, or of the first that was opened from a blank tab."""
    for step in steps:
        for address in (step.capture.url, step.action.value if step.action.op == "GOTO" else ""):
            if origin_of(address):
                return address
    raise UserError("it does not say on which page it starts")


@dataclass(frozen=True)
class Relocation:
    recorded_start: str
    start: str

    def __call__(self, address: str) -> str:
        origin = origin_of(address)
        is_moved = origin == origin_of(self.recorded_start)
        return origin_of(self.start) + address.removeprefix(origin) if is_moved else address
