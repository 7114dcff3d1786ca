"""Showing a long list a page at a time."""

from __future__ import annotations

import math
from typing import NamedTuple

from flask import request

_PAGE_SIZE = 50


class Paging(NamedTuple):
    """One page of a long list. Pages count from 1."""

    total: int
    page: int
    last: int

    @classmethod
    def asked_for(cls, total: int) -> Paging:
        """Return the page that the request asks for, or the nearest that exists."""
        last = max(math.ceil(total / _PAGE_SIZE), 1)
        return cls(total, min(max(request.args.get("page", 1, int), 1), last), last)

    @property
    def indices(self) -> range:
        """Return the indices of the items on this page."""
        return range((self.page - 1) * _PAGE_SIZE, self.page * _PAGE_SIZE)
