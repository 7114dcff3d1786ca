"""The sites that a browser may visit."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from dualvcr_replay.errors import UserError

ANY_SITE = "*"

_SCHEMES = ("http", "https", "ws", "wss")


def site_of(address: str) -> str:
    """Return the host and port of a URL, without "www.". All files are one site, and a blank tab has none."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    if parts.scheme not in _SCHEMES:
        return "file:" if parts.scheme == "file" else ""
    host = parts.netloc.rpartition("@")[2].lower().removeprefix("www.").removesuffix(":443").removesuffix(":80")
    name, colon, port = host.partition(":")
    return _punycode(name.removesuffix(".")) + colon + port


def parse_sites(hosts: Iterable[str]) -> frozenset[str]:
    """Read the values of `--allow-site`, each a host, a URL or `*`."""
    sites = {host: site_of(host if "://" in host else f"http://{host}") for host in hosts}
    for host, site in sites.items():
        if not site or ("*" in site and site != ANY_SITE):
            raise UserError(f"--allow-site {host!r} names no site; give a host such as example.com:8080, or *")
    return frozenset(sites.values())


@dataclass(frozen=True)
class SiteLimit:
    allowed: frozenset[str] = frozenset({ANY_SITE})
    """Where a tab may go. Frames and other parts of a page may come from any site."""
    blocked: frozenset[str] = frozenset()
    """Where no request of any kind may go."""

    @classmethod
    def of(cls, addresses: Iterable[str]) -> Self:
        """Allow only the sites of these URLs."""
        return cls(frozenset(filter(None, map(site_of, addresses))))

    def allowing(self, sites: frozenset[str]) -> SiteLimit:
        """Allow further sites. A blocked one must be named, as `*` does not unblock it."""
        return SiteLimit(self.allowed | sites, self.blocked - sites)

    def allows_tab(self, address: str) -> bool:
        """Say whether a tab may show this URL."""
        site = site_of(address)
        return not site or (site not in self.blocked and not self.allowed.isdisjoint({site, ANY_SITE}))

    def blocks(self, address: str) -> bool:
        """Say whether every request to this URL is to fail."""
        return site_of(address) in self.blocked

    @property
    def is_unlimited(self) -> bool:
        return ANY_SITE in self.allowed and not self.blocked


def _punycode(host: str) -> str:
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host
