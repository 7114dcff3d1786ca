"""Who may talk to the server: the paired extension, and no web page."""

from __future__ import annotations

import hmac
import ipaddress
import os
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from dualvcr.locations import EXTENSION_ORIGIN, data_folder


@dataclass(frozen=True)
class Access:
    token: str
    hosts: Collection[str] = ()
    """Names and addresses, besides loopback, by which clients reach the server."""

    def objection(self, host: str, origin: str | None) -> str | None:
        """Why a request with these headers is refused, if it is.

        Browsers name the page in `Origin`. A page that rebinds its own name to this computer shows in `Host`.
        """
        if origin not in (None, EXTENSION_ORIGIN):
            return "Only the dualvcr extension may connect."
        name = urlsplit(f"//{host}").hostname or ""
        if not is_loopback(name) and name not in map(str.lower, self.hosts):
            return "This server does not answer to that host name. Start it with --allow-host."
        return None

    def accepts(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(), self.token.encode())


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def new_token() -> str:
    return secrets.token_urlsafe(24)


def lasting_token() -> str:
    """`DUALVCR_TOKEN`, or else a token kept in the data folder, so that pairing outlives the server."""
    if token := os.environ.get("DUALVCR_TOKEN"):
        return token
    path = data_folder() / "token"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(new_token())
    return path.read_text().strip()
