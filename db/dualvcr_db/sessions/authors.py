"""Who records or edits a session, and which sessions they may open."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Member:
    """A person who uses the store. A reviewer can open and judge every session."""

    name: str
    is_reviewer: bool

    def may_open(self, annotator: str) -> bool:
        """Return whether this member may open the sessions of this annotator."""
        return self.is_reviewer or annotator == self.name


OWNER = Member("owner", is_reviewer=True)
"""Whoever has the server's own token, or the database itself."""
