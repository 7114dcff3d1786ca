"""The people who share a store, and their tokens. Only a token's hash is kept."""

from __future__ import annotations

import hashlib
import secrets
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete, select

from dualvcr_db.assignments import is_done
from dualvcr_db.database import Database
from dualvcr_db.tables import ClaimRow, MemberRow
from dualvcr_replay.errors import UserError

Role = Literal["annotator", "reviewer"]

_LONGEST_NAME = 80


@dataclass(frozen=True)
class Member:
    name: str
    is_reviewer: bool

    def may_open(self, annotator: str) -> bool:
        return self.is_reviewer or annotator == self.name


OWNER = Member("owner", is_reviewer=True)
"""Whoever has the server's own token, or the database itself."""


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Members:
    database: Database

    def invite(self, name: str, role: Role) -> str:
        """Gives the new token. One who was revoked gets their sessions back with it."""
        name, token = " ".join(name.split()), new_token()
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable() or name.casefold() == OWNER.name:
            raise UserError(f"a name has 1 to {_LONGEST_NAME} printable characters, and is not {OWNER.name}")
        with self.database.transaction(writes=True) as db:
            if (known := db.get(MemberRow, name)) and known.token_digest:
                raise UserError(f"{name} has a token already; revoke it first, or choose another name")
            db.merge(MemberRow(name=name, role=role, token_digest=_digest(token)))
        return token

    def revoke(self, name: str) -> None:
        """Their sessions stay, and their unfinished tasks go back on the list."""
        with self.database.transaction(writes=True) as db:
            if not (member := db.get(MemberRow, name)):
                raise UserError(f"the team has no member {name}; `dualvcr team` lists them")
            member.token_digest = None
            db.execute(
                delete(ClaimRow).where(ClaimRow.annotator == name, ClaimRow.skipped_because.is_(None), ~is_done())
            )

    def identify(self, token: str) -> Member | None:
        with self.database.transaction() as db:
            row = db.scalar(select(MemberRow).where(MemberRow.token_digest == _digest(token)))
        return Member(row.name, row.role == "reviewer") if row else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
