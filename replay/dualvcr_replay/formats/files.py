"""Reading and writing episodes in the format that a file's name asks for."""

from __future__ import annotations

import lzma
import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.archive_cache import cached_records
from dualvcr_replay.formats.json_stream import read_records
from dualvcr_replay.formats.mind2web import raw_dump
from dualvcr_replay.formats.sources import Shard, locate
from dualvcr_replay.formats.table import (
    COMPRESSED_SUFFIX,
    FORMATS,
    PARQUET_SUFFIX,
    Observation,
    Watch,
    Written,
    format_of_record,
    writer_for,
)


def read_episodes(
    sources: Sequence[str | Path], *, screenshots: Path | None = None, watch: Watch = lambda file, *_: file
) -> Iterator[Episode]:
    """Stream the episodes of files, folders, globs, zip archives and Hub splits.

    `screenshots` is the folder of Mind2Web's raw dump.
    """
    episodes = _read(locate(sources), watch)
    return raw_dump.with_screenshots(episodes, screenshots) if screenshots else episodes


def write_episodes(
    episodes: Iterable[Episode], path: Path, format_name: str | None = None, observation: Observation | None = None
) -> Written:
    """Write the episodes to `path`, which changes only once all of them are written."""
    file_format = writer_for(path, format_name, observation)
    try:
        with atomic_write(path) as draft:
            written = file_format.write(episodes, draft, observation)
            if suffix := file_format.picture_folder:
                _replace_pictures(path.with_suffix(suffix), draft.with_suffix(suffix))
    except OSError as error:
        raise UserError(f"{path}: cannot be written ({error.strerror})") from error
    return written


def _read(shards: list[Shard], watch: Watch) -> Iterator[Episode]:
    """Yield the episodes of all shards. The Parquet shards are read together, as an episode may span several."""
    tables = [shard for shard in shards if shard.name.lower().endswith(PARQUET_SUFFIX)]
    for shard in shards:
        if shard not in tables:
            yield from _read_json(shard, watch)
    if tables:
        yield from FORMATS["parquet"].code.read(tables)


def _read_json(shard: Shard, watch: Watch) -> Iterator[Episode]:
    try:
        read, fingerprint = partial(_records, shard, watch), shard.encrypted_as()
        for number, record in enumerate(cached_records(fingerprint, read) if fingerprint else read(), start=1):
            yield _episode_of(record, number, shard)
    except UserError as error:
        raise UserError(f"{shard}: {error}") from error
    except (lzma.LZMAError, EOFError) as error:
        raise UserError(f"{shard}: cannot be unpacked; copy or download it again") from error
    except OSError as error:
        raise UserError(f"{shard}: cannot be read ({error.strerror})") from error


def _records(shard: Shard, watch: Watch) -> Iterator[object]:
    with shard.open() as (raw, size):
        file = watch(raw, shard.name, size)
        if shard.name.lower().endswith(COMPRESSED_SUFFIX):
            file = cast("BinaryIO", lzma.LZMAFile(file))  # noqa: SIM115 (It closes with the shard.)
        yield from read_records(file)


def _episode_of(record: object, number: int, shard: Shard) -> Episode:
    file_format = format_of_record(record)
    if not file_format.is_read:
        raise UserError(f"it has the format {file_format.name}, which keeps too little to be read; export episodes")
    try:
        episode: Episode = file_format.code.episode_of(record, shard)
    except UserError as error:
        raise UserError(f"task {number}: {error}") from error
    return episode


def _replace_pictures(folder: Path, new: Path) -> None:
    """Swap the folder of screenshots for the new one, keeping any other files in it.

    The former screenshots must go, or they would outlive a deleted session.
    """
    for other in (entry for entry in folder.glob("*") if not entry.match("*_*.jpg")):
        new.mkdir(exist_ok=True)
        (shutil.copytree if other.is_dir() else shutil.copy2)(other, new / other.name)
    if folder.is_dir():
        folder.rename(new.with_suffix(".former"))
    if new.is_dir():
        new.rename(folder)
