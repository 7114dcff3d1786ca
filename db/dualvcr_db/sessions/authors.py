"""Who records or edits a session, and which sessions they may open."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Member:
    name: str
    is_reviewer: bool

    def may_open(self, annotator: str) -> bool:
        return self.is_reviewer or annotator == self.name


OWNER = Member("owner", is_reviewer=True)
"""Whoever has the server's own token, or the database itself."""
