"""The files of an upload. A step has only their names, and a name must not reach any file on this machine."""

from __future__ import annotations

import mimetypes
from pathlib import Path

from playwright.sync_api import FilePayload

from dualvcr_replay.errors import UserError


def files_named(names: str, folder: Path | None) -> list[FilePayload]:
    """With no folder, each is an empty file of its name."""
    whole = folder is not None and "/" not in names and (folder / names).is_file()
    return [_file(Path(name).name, folder) for name in ([names] if whole else names.split(", "))]


def _file(name: str, folder: Path | None) -> FilePayload:
    try:
        content = (folder / name).read_bytes() if folder else b""
    except OSError as error:
        raise UserError(f"cannot upload {name} from {folder} ({error.strerror})") from error
    return {"name": name, "mimeType": mimetypes.guess_type(name)[0] or "application/octet-stream", "buffer": content}
