"""Who may talk to the server: the paired extension, its own pages, and no other."""

from __future__ import annotations

import hmac
import ipaddress
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from dualvcr.locations import EXTENSION_ID, data_folder
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.team.members import Members, new_token
from dualvcr_replay.errors import UserError


@dataclass(frozen=True)
class Access:
    """The owner's token, and the host names and extensions that the server accepts."""

    token: str
    hosts: Collection[str] = ()
    """Names and addresses, besides loopback, by which clients reach the server."""
    extensions: Collection[str] = ()
    """The ids of further builds of the extension. Chrome's store gives each listing its own."""

    def __post_init__(self) -> None:
        if wrong := [extension_id for extension_id in self.extensions if not re.fullmatch("[a-p]{32}", extension_id)]:
            raise UserError(f"{wrong[0][:40]!r} is no extension's id; copy its 32 letters from chrome://extensions")

    def objection(self, host: str, origin: str | None, *, for_own_pages: bool) -> str | None:
        """Return why a request with these headers is refused, or None if it is not.

        Browsers name the page in `Origin`. A page that rebinds its own name to this computer shows in `Host`.
        """
        builds = (f"chrome-extension://{extension_id}" for extension_id in (EXTENSION_ID, *self.extensions))
        allowed = (f"http://{host}", f"https://{host}") if for_own_pages else tuple(builds)
        if origin is not None and origin not in allowed:
            if origin.startswith("chrome-extension:") and not for_own_pages:
                return "This build of the extension is not allowed. Start the server with --allow-extension."
            return "Other sites may not connect. Behind a proxy, pass the Host header on."
        name = urlsplit(f"//{host}").hostname or ""
        if not is_loopback(name) and name not in map(str.lower, self.hosts):
            return "This server does not answer to that host name. Start it with --allow-host."
        return None

    def identify(self, token: str, members: Members) -> Member | None:
        """Return the owner or the member who has this token, or None if nobody does."""
        return OWNER if hmac.compare_digest(token.encode(), self.token.encode()) else members.identify(token)


def is_loopback(host: str) -> bool:
    """Return whether a host name or address means this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def persistent_token() -> str:
    """Return `DUALVCR_TOKEN`, or else a token kept in the data folder, so that pairing outlives the server."""
    if token := os.environ.get("DUALVCR_TOKEN"):
        return token
    path = data_folder() / "token"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(new_token())
    return path.read_text().strip()
