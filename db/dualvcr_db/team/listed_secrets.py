"""Keeping a listed task's secrets out of the database, for the annotator who has to type them.

A row holds its task and address masked. Beside them are the whole ones, encrypted with a key outside the store.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cryptography.fernet import Fernet, InvalidToken
from platformdirs import user_data_path

from dualvcr_db.schema.tables import AssignmentRow
from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.sample.model import MASK


class Wording(NamedTuple):
    """A task and the address at which it starts."""

    task: str
    url: str

    def masked(self) -> Wording:
        """Return both with their secrets masked."""
        redactor = Redactor.for_task(self.task)
        return Wording(redactor.task(self.task), redactor.text(self.url))


def store_wording(row: AssignmentRow, wording: Wording) -> None:
    """Put a task and its address into a row, masked, and encrypt the whole ones if they differ."""
    row.task, row.url = masked = wording.masked()
    row.encrypted = "" if masked == wording else _cipher().encrypt(json.dumps(wording).encode()).decode()


def whole_wording(row: AssignmentRow) -> Wording | None:
    """Return a row's task and address with their secrets, or None if another key has encrypted them."""
    if not row.encrypted:
        return Wording(row.task, row.url)
    with suppress(InvalidToken):
        return Wording(*json.loads(_cipher().decrypt(row.encrypted)))
    return None


def require_wording(row: AssignmentRow) -> Wording:
    """Return a row's task and address with their secrets. Raise UserError if they cannot be decrypted."""
    if wording := whole_wording(row):
        return wording
    raise UserError(
        f"The secrets of task {row.number} were encrypted by another account or machine. "
        f"The owner can upload the list again, or copy {_key_file().name} from that data folder to the server's."
    )


def with_secrets_kept(edited: Wording, row: AssignmentRow) -> Wording:
    """Put a row's secrets back where an edit of its masked wording still has their masks."""
    if not row.encrypted or not any(MASK in text for text in edited):
        return edited
    return Wording(*map(_unmasked, edited, (row.task, row.url), require_wording(row)))


def _unmasked(edited: str, masked: str, whole: str) -> str:
    if MASK not in edited:
        return edited
    hidden = re.fullmatch("(.+?)".join(map(re.escape, masked.split(MASK))), whole, re.DOTALL)
    if not hidden or len(hidden.groups()) != edited.count(MASK):
        raise UserError(f"It is unclear which secret each {MASK} stands for. Type the secrets in their place.")
    secrets = iter(hidden.groups())
    return re.sub(re.escape(MASK), lambda _: next(secrets), edited)


def _key_file() -> Path:
    return user_data_path("dualvcr", appauthor=False) / "task-list.key"


def _cipher() -> Fernet:
    path = _key_file()
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_atomically(path, Fernet.generate_key())
            path.chmod(0o600)
        return Fernet(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: cannot be used as the key of the task list's secrets ({error})") from error
