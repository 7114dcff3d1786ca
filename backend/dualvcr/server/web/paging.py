"""Showing a long list a page at a time."""

from __future__ import annotations

import math
from typing import NamedTuple

from flask import request

_PAGE_SIZE = 50


class Paging(NamedTuple):
    total: int
    page: int
    last: int

    @classmethod
    def asked_for(cls, total: int) -> Paging:
        last = max(math.ceil(total / _PAGE_SIZE), 1)
        return cls(total, min(max(request.args.get("page", 1, int), 1), last), last)

    @property
    def places(self) -> range:
        return range((self.page - 1) * _PAGE_SIZE, self.page * _PAGE_SIZE)
