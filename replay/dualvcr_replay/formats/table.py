"""The table of file formats. Commands, the web app and the readers of folders all ask here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_replay.episode.episode import Episode
    from dualvcr_replay.formats.sources import Shard

Watch = Callable[[BinaryIO, str, int], BinaryIO]
"""Lets a progress bar follow the reading. It takes a file, its name and its size, and gives the file to read."""


@dataclass
class Written:
    """What a writer wrote, and what it could not."""

    episodes: int = 0
    steps: int = 0
    without_target: int = 0
    without_picture: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """The steps that the format has no place for, by operation."""


@dataclass(frozen=True)
class FileFormat:
    name: str
    """As `--format` spells it. With a dot before it, it is also the suffix of the files that are written."""
    title: str
    module: str
    """It has `write`, and `read` if there are suffixes to read. It is imported on first use, as some are slow to."""
    reads: tuple[str, ...] = ()
    """The suffixes of the files that it reads."""
    picture_folder: str | None = None
    """The suffix of the folder beside the file, if its pictures lie in one."""

    @property
    def suffix(self) -> str:
        return f".{self.name}"

    def read(self, shards: Sequence[Shard], watch: Watch) -> Iterator[Episode]:
        episodes: Iterator[Episode] = import_module(self.module).read(shards, watch)
        return episodes

    def write(self, episodes: Iterable[Episode], path: Path) -> Written:
        written: Written = import_module(self.module).write(episodes, path)
        return written


FORMATS = {
    file_format.name: file_format
    for file_format in (
        FileFormat(
            "json",
            "Mind2Web JSON",
            "dualvcr_replay.formats.mind2web_json",
            reads=(".json", ".jsonl"),
            picture_folder=".screenshots",
        ),
        FileFormat(
            "parquet",
            "Multimodal-Mind2Web Parquet",
            "dualvcr_replay.formats.mind2web_parquet",
            reads=(".parquet",),
        ),
    )
}

DEFAULT_FORMAT = "json"


def format_named(name: str) -> FileFormat:
    if name not in FORMATS:
        raise UserError(f"there is no format {name}; choose {' or '.join(FORMATS)}")
    return FORMATS[name]


def writer_for(path: Path) -> FileFormat:
    """The format that a file's name asks for."""
    for file_format in FORMATS.values():
        if path.suffix.lower() == file_format.suffix:
            return file_format
    raise UserError(f"{path}: the name must end in {' or '.join(each.suffix for each in FORMATS.values())}")


def reader_for(name: str) -> FileFormat | None:
    """The format that reads files of this name, if one does."""
    return next((each for each in FORMATS.values() if Path(name).suffix.lower() in each.reads), None)
