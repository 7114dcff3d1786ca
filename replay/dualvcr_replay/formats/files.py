"""Reading and writing episodes in the format that a file's name asks for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.mind2web import raw_dump
from dualvcr_replay.formats.sources import Shard, locate
from dualvcr_replay.formats.table import DEFAULT_FORMAT, FORMATS, FileFormat, Watch, Written, reader_for, writer_for


def read_episodes(
    sources: Sequence[str | Path], *, screenshots: Path | None = None, watch: Watch = lambda file, *_: file
) -> Iterator[Episode]:
    """Stream the episodes of files, folders, globs, zip archives and Hub splits.

    `screenshots` is the folder of Mind2Web's raw dump.
    """
    episodes = _read(locate(sources), watch)
    return raw_dump.with_screenshots(episodes, screenshots) if screenshots else episodes


def write_episodes(episodes: Iterable[Episode], path: Path) -> Written:
    """Write the episodes to `path`, which changes only once all of them are written."""
    file_format = writer_for(path)
    try:
        with atomic_write(path) as draft:
            written = file_format.write(episodes, draft)
            if suffix := file_format.picture_folder:
                _replace_pictures(path.with_suffix(suffix), draft.with_suffix(suffix))
    except OSError as error:
        raise UserError(f"{path}: cannot be written ({error.strerror})") from error
    return written


def _read(shards: list[Shard], watch: Watch) -> Iterator[Episode]:
    """Each format gets all of its shards together, as an episode may span several."""
    for file_format in FORMATS.values():
        if own := [shard for shard in shards if _format_of(shard) == file_format]:
            yield from file_format.read(own, watch)


def _format_of(shard: Shard) -> FileFormat:
    return reader_for(shard.name) or FORMATS[DEFAULT_FORMAT]


def _replace_pictures(folder: Path, new: Path) -> None:
    """Move in an export's pictures. Those of an earlier export must go, or they would outlive a deleted session."""
    for picture in folder.glob("*_*.jpg"):
        picture.unlink()
    for picture in new.glob("*"):
        folder.mkdir(exist_ok=True)
        picture.replace(folder / picture.name)
