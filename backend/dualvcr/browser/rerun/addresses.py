"""Where an episode starts, and where its addresses lie on another host."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dualvcr.browser.guard.sites import SiteLimit, site_of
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
    address: str
    """What the user gave to start at."""

    @property
    def start(self) -> str:
        """The new first address. An origin alone keeps the recorded path."""
        is_origin = self.address.removesuffix("/") == origin_of(self.address)
        return self(self.recorded_start) if is_origin else self.address

    def __call__(self, address: str) -> str:
        origin, recorded = origin_of(address), origin_of(self.recorded_start)
        is_moved = origin == recorded or site_of(origin) == site_of(recorded) != "file:"
        return origin_of(self.address) + address.removeprefix(origin) if is_moved else address

    def site_limit(self, recorded_addresses: Iterable[str]) -> SiteLimit:
        """Block the replaced site, and allow only the new one and the episode's others."""
        old, new = site_of(self.recorded_start), site_of(self.address)
        if old == new:
            return SiteLimit()
        return SiteLimit(SiteLimit.of([self.address, *recorded_addresses]).allowed - {old}, frozenset({old}))
