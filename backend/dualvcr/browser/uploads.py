"""The files of an upload. A step has only their names, and a name must not reach any file on this machine."""

from __future__ import annotations

import os
from pathlib import Path

from dualvcr_replay.errors import UserError


def files_named(names: str, folder: Path | None) -> list[Path]:
    """Find the named files in the folder. Raise UserError if one is missing or cannot be read."""
    if folder is None:
        raise UserError(f"it uploads {names[:200]}; give --files, the folder that holds what it may upload")
    is_one_name = "/" not in names and _is_readable(folder / names)
    paths = [folder.absolute() / Path(name).name for name in ([names] if is_one_name else names.split(", "))]
    if missing := next((path for path in paths if not _is_readable(path)), None):
        raise UserError(f"cannot upload {missing.name[:200]}, which is no readable file in {folder}; put it there")
    return paths


def _is_readable(path: Path) -> bool:
    try:
        return os.access(path, os.R_OK) and path.is_file()
    except ValueError:  # The name holds a null character.
        return False
