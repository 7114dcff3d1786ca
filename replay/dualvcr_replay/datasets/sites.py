"""Which hosts are one site, by the public suffix list."""

from __future__ import annotations

import ipaddress
from contextlib import suppress
from functools import cache

from publicsuffixlist import PublicSuffixList

from dualvcr_replay.episode.episode import website_of

_suffixes = cache(PublicSuffixList)


def site_of(website: str) -> str:
    """Return the registrable domain of a host or URL: `en.shop.co.uk` is `shop.co.uk`. Any other name stays."""
    name = website.strip().casefold()
    host = website_of(name if "://" in name else f"https://{name}").rstrip(".")
    if "." not in host or " " in name:
        return host if "://" in name and host else name
    with suppress(ValueError):
        return str(ipaddress.ip_address(host))
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    return _suffixes().privatesuffix(host) or host
