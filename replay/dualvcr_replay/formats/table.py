"""The table of file formats. Commands, the web app and the readers of folders all ask here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_replay.episode.episode import Episode

Watch = Callable[[BinaryIO, str, int], BinaryIO]
"""Lets a progress bar follow the reading. It takes a file, its name and its size, and gives the file to read."""

Observation = Literal["html", "axtree", "screenshot"]
"""How a format that is written for models shows them the page."""

Columns = dict[str, Any]
"""The shape of a record: by key, a type, a list of one shape, or further columns. `bytes` stands for an image."""

JSON_SUFFIXES = (".json", ".jsonl")
PARQUET_SUFFIX = ".parquet"
COMPRESSED_SUFFIX = ".xz"
PICTURE_FOLDER = ".pictures"
"""Not `.screenshots`, or `out.jsonl` would replace the pictures of `out.json`."""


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
    """A format, and the module that implements it.

    The module has `write` if the format has a suffix. One for JSON has `episode_of` to read a record, and `columns`
    and `row_of` to put one into a data set's table.
    """

    name: str
    """The format's name, as `--format` spells it."""
    title: str
    module: str
    suffix: str | None = None
    """The suffix of the files that are written. The first format with a suffix is the default for it."""
    record_keys: tuple[str, ...] = ()
    """A JSON record with all these keys is of this format."""
    is_read: bool = False
    picture_folder: str | None = None
    """The suffix of the folder beside the file, if its pictures lie in one."""
    has_all_actions: bool = True
    observation: Observation | None = None
    """The default, if its writer takes one."""

    @property
    def code(self) -> ModuleType:
        """Return the module that implements the format. It is imported on first use, as some are slow to import."""
        return import_module(self.module)

    def write(self, episodes: Iterable[Episode], path: Path, observation: Observation | None) -> Written:
        """Write the episodes to `path` in this format, and return the counts."""
        options = {"observation": observation or self.observation} if self.observation else {}
        written: Written = self.code.write(episodes, path, **options)
        return written


FORMATS = {
    file_format.name: file_format
    for file_format in (
        FileFormat(
            "json",
            "Mind2Web JSON",
            "dualvcr_replay.formats.mind2web_json",
            ".json",
            record_keys=("annotation_id",),
            is_read=True,
            picture_folder=".screenshots",
            has_all_actions=False,
        ),
        FileFormat(
            "parquet",
            "Multimodal-Mind2Web Parquet",
            "dualvcr_replay.formats.mind2web_parquet",
            PARQUET_SUFFIX,
            is_read=True,
            has_all_actions=False,
        ),
        FileFormat(
            "episodes",
            "Whole episodes",
            "dualvcr_replay.formats.episodes",
            ".jsonl",
            record_keys=("format_version",),
            is_read=True,
        ),
        FileFormat(
            "chat",
            "Conversations for fine-tuning",
            "dualvcr_replay.formats.chat",
            ".jsonl",
            record_keys=("messages",),
            picture_folder=PICTURE_FOLDER,
            observation="html",
        ),
        FileFormat(
            "atif",
            "Agent Trajectory Interchange Format",
            "dualvcr_replay.formats.atif",
            ".jsonl",
            record_keys=("schema_version", "agent"),
            picture_folder=PICTURE_FOLDER,
            observation="axtree",
        ),
        FileFormat(
            "browsergym",
            "BrowserGym runs",
            "dualvcr_replay.formats.browsergym.runs",
            record_keys=("id", "task", "steps"),
            is_read=True,
        ),
    )
}

DEFAULT_FORMAT = "json"


def written_formats() -> dict[str, FileFormat]:
    """Return the formats that can be written, by name."""
    return {name: entry for name, entry in FORMATS.items() if entry.suffix}


def format_named(name: str, observation: Observation | None = None) -> FileFormat:
    """Return the writable format of this name. Raise UserError if there is none, or if it takes no such observation."""
    if name not in (formats := written_formats()):
        raise UserError(f"there is no format {name} to write; choose from {', '.join(formats)}")
    if observation and not formats[name].observation:
        takers = " and ".join(entry.name for entry in formats.values() if entry.observation)
        raise UserError(f"--observation is for the formats {takers}; add --format, or leave it out")
    return formats[name]


def writer_for(path: Path, name: str | None = None, observation: Observation | None = None) -> FileFormat:
    """Return the format of this name, or else the one that the file's name asks for."""
    choices = [format_named(name)] if name else list(written_formats().values())
    for file_format in choices:
        if path.suffix.lower() == file_format.suffix:
            return format_named(file_format.name, observation)
    suffixes = dict.fromkeys(str(choice.suffix) for choice in choices)
    raise UserError(f"{path}: the name must end in {' or '.join(suffixes)}")


def format_of_record(record: object) -> FileFormat:
    """Return the format that a JSON record's keys show. Refuse a record that shows none."""
    keys = record.keys() if isinstance(record, Mapping) else set()
    fitting = (entry for entry in FORMATS.values() if entry.record_keys and keys >= set(entry.record_keys))
    if file_format := next(fitting, None):
        return file_format
    *titles, last = (f"{entry.title} ({entry.name})" for entry in FORMATS.values() if entry.is_read)
    raise UserError(f"it has no known format; those that are read are {', '.join(titles)} and {last}")


def is_data_file(name: str) -> bool:
    """Return whether a file's name has a suffix that some format reads."""
    return name.lower().removesuffix(COMPRESSED_SUFFIX).endswith(JSON_SUFFIXES) or name.lower().endswith(PARQUET_SUFFIX)
