"""From what a user names to the files that hold the tasks."""

from __future__ import annotations

import glob
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources.abc import Traversable
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.formats.table import JSON_SUFFIXES, PARQUET_SUFFIX, is_data_file

CARD_FILE = "card.json"
"""A data set's card, which lies beside its tasks and holds none."""

TABLES_FOLDER = "for-datasets"
"""The folder with a second copy of a data set's tasks, in the form that the `datasets` library loads."""

_HUB_SPLIT = re.compile(r"hub:([\w.-]+/[\w.-]+):(\w+)")
_IS_ENCRYPTED = 1
_ZIP_PASSWORD = b"mind2web"  # Its authors publish it. It only keeps crawlers out of the test data.


@dataclass(frozen=True, order=True)
class Shard:
    """A file of tasks, on disk or inside a zip archive."""

    path: Path
    member: str = ""
    """Its name inside a zip archive."""

    def __str__(self) -> str:
        return str(self.path / self.member)

    @property
    def name(self) -> str:
        """Return the file's name, without its folders."""
        return (self.path / self.member).name

    def beside(self, suffix: str) -> Traversable:
        """Return the folder that has the file's name with this suffix.

        It is in the same archive if the file is in one.
        """
        if not self.member:
            return self.path.with_suffix(suffix)
        return zipfile.Path(self._archive) / str(PurePosixPath(self.member).with_suffix(suffix))

    def encrypted_as(self) -> str | None:
        """Return a fingerprint of the content if this is an encrypted member of an archive, and otherwise None."""
        info = self.member and self._archive.getinfo(self.member)
        return f"{info.filename} {info.file_size} {info.CRC}" if info and info.flag_bits & _IS_ENCRYPTED else None

    @property
    def _archive(self) -> zipfile.ZipFile:
        return _opened_archive(self.path, self.path.stat().st_mtime_ns)

    @contextmanager
    def open(self) -> Iterator[tuple[BinaryIO, int]]:
        """Open the file for reading, and yield it with its size."""
        if not self.member:
            with self.path.open("rb") as file:
                yield file, self.path.stat().st_size
            return
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member, pwd=_ZIP_PASSWORD) as member:
                yield cast("BinaryIO", member), archive.getinfo(self.member).file_size
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise UserError(f"cannot be unpacked ({first_line(error)[:120]})") from error


@lru_cache(maxsize=2)
def _opened_archive(path: Path, _version: int) -> zipfile.ZipFile:
    """Open an archive once for each of its versions, so that its table of contents is not read for every task."""
    return zipfile.ZipFile(path)


def locate(sources: Sequence[str | Path]) -> list[Shard]:
    """Expand files, folders, globs, archives and Hub splits into shards. Raise UserError for one that has none."""
    shards = []
    for source in sources:
        if not (found := list(_shards(str(source)))):
            raise UserError(
                f"{source}: {'it holds no JSON or Parquet file' if Path(source).exists() else 'no such file'}"
            )
        shards += found
    return shards


def _shards(source: str) -> Iterator[Shard]:
    path = Path(source)
    if source.startswith("hub:"):
        yield from _hub_shards(source.replace("\\", "/"))  # On Windows it has been through a path.
    elif path.is_dir():
        for file in _numerically(map(str, path.rglob("*"))):
            if Path(file).is_file() and _holds_data(Path(file).relative_to(path).as_posix()):
                yield from _shards(file)
    elif archive := next(
        (ancestor for ancestor in (path, *path.parents) if ancestor.suffix == ".zip" and ancestor.is_file()), None
    ):
        yield from _members(archive, path.relative_to(archive).parts)
    elif path.exists():
        yield Shard(path)
    else:
        for match in _numerically(glob.glob(source, recursive=True)):  # noqa: PTH207 (Path.glob takes no absolute pattern)
            yield from _shards(match) if Path(match).exists() else ()


def _members(archive: Path, folders: Sequence[str]) -> Iterator[Shard]:
    """Yield an archive's data files. `test.zip/test_task` means the members that lie in a folder of that name."""
    try:
        with zipfile.ZipFile(archive) as opened:
            names = opened.namelist()
    except (zipfile.BadZipFile, OSError) as error:
        raise UserError(f"{archive}: not a readable zip archive; copy or download it again") from error
    for name in _numerically(names):
        if (
            name.endswith((*JSON_SUFFIXES, PARQUET_SUFFIX))
            and _holds_data(name)
            and set(folders) <= set(PurePosixPath(name).parts)
        ):
            yield Shard(archive, name)


def _hub_shards(source: str) -> Iterator[Shard]:
    from huggingface_hub import snapshot_download

    if not (match := _HUB_SPLIT.fullmatch(source)):
        raise UserError(f"{source}: write a Hub data set as hub:OWNER/NAME:SPLIT")
    repository, split = match.groups()

    def download(patterns: list[str]) -> Path:
        try:
            return Path(snapshot_download(repository, repo_type="dataset", allow_patterns=patterns))
        except OSError as error:
            raise UserError(f"{source}: cannot be downloaded ({first_line(error)[:160]})") from error

    patterns = [f"data/{split}/*.json", f"data/{split}-*.parquet"]
    folder = download(patterns)
    found = [
        Shard(Path(file)) for file in _numerically(str(file) for pattern in patterns for file in folder.glob(pattern))
    ]
    if not found and split.startswith("test") and (archive := download(["test.zip"]) / "test.zip").exists():
        found = list(_members(archive, [split]))
    if not found:
        raise UserError(f"{source}: the data set has no split {split}")
    yield from found


def _holds_data(name: str) -> bool:
    """Return whether a file may hold tasks. The hidden copies that macOS adds to archives and shared folders do not."""
    path = PurePosixPath(name)
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    is_extra = path.name == CARD_FILE or path.parent.name == TABLES_FOLDER
    return (path.suffix == ".zip" or is_data_file(name)) and not is_extra and not is_hidden


def _numerically(names: Iterable[str]) -> list[str]:
    """Sort names with their numbers compared as numbers, so that train_2 comes before train_10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))
