"""The people who share a store, and their tokens. Only a token's hash is kept."""

from __future__ import annotations

import hashlib
import secrets
import unicodedata
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from dualvcr_db.schema.database import Database
from dualvcr_db.schema.tables import ClaimRow, MemberRow
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.team.assignments import release_claims
from dualvcr_replay.errors import UserError

Role = Literal["annotator", "reviewer"]

_LONGEST_NAME = 80


def new_token() -> str:
    """Return a new random access token."""
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Members:
    """The part of the store that keeps the team's members."""

    database: Database

    def invite(self, name: str, role: Role) -> str:
        """Add a member, and return their new token. A member who was revoked gets their sessions back with it."""
        name, token = " ".join(name.split()), new_token()
        if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable() or _folded(name) == OWNER.name:
            raise UserError(f"a name has 1 to {_LONGEST_NAME} printable characters, and is not {OWNER.name}")
        with self.database.transaction(writes=True) as db:
            if (known := _named(db, name)) and known.token_digest:
                raise UserError(f"{known.name} has a token already; revoke it first, or choose another name")
            db.merge(MemberRow(name=known.name if known else name, role=role, token_digest=_digest(token)))
        return token

    def revoke(self, name: str) -> None:
        """Revoke a member's token. Their sessions stay, and their unfinished tasks go back on the list."""
        with self.database.transaction(writes=True) as db:
            if not (member := _named(db, name)):
                raise UserError(f"the team has no member {name}; `dualvcr team` lists them")
            member.token_digest = None
            release_claims(db, ClaimRow.annotator == member.name, ClaimRow.skipped_because.is_(None))

    def identify(self, token: str) -> Member | None:
        """Return the member who has this token, or None if nobody does."""
        with self.database.transaction() as db:
            row = db.scalar(select(MemberRow).where(MemberRow.token_digest == _digest(token)))
        return Member(row.name, row.role == "reviewer") if row else None


def _named(db: Session, name: str) -> MemberRow | None:
    """Find a member in any case. The exact spelling comes first, as an older store may have both "Ann" and "ann"."""
    alike = (row for row in db.scalars(select(MemberRow)) if _folded(row.name) == _folded(name))
    return db.get(MemberRow, name) or next(alike, None)


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
