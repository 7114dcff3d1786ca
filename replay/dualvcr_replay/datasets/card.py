"""A data set's card: what it holds, how it was made, and its hash."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator

from pydantic import BaseModel, computed_field
from pydantic.dataclasses import dataclass

from dualvcr_replay.formats.sources import TABLES_FOLDER
from dualvcr_replay.formats.table import PARQUET_SUFFIX, FileFormat, Observation, format_named
from dualvcr_replay.text.formatting import listed_counts

_WHY_EMPTY = {
    "test_task": "it needs a website with two different tasks",
    "test_website": "it needs two websites of one domain that have no task in common",
    "test_domain": "it needs two domains that have no task or website in common",
}
_CREATORS = {"person": "other", "model": "machine-generated", "rerun": "machine-generated"}
"""The Hub's term for each labeller. It has no word for people who may be neither experts nor a crowd."""


@dataclass(frozen=True)
class Recipe:
    """How a data set was made: its source, its file format and the parameters of its split."""

    source: str
    format: str
    test_share: float
    seed: int
    observation: Observation | None = None

    @property
    def file_format(self) -> FileFormat:
        """Return the entry of the format table that `format` names."""
        return format_named(self.format, self.observation)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def suffix(self) -> str:
        """Return the suffix of the splits' files."""
        return str(self.file_format.suffix)

    @property
    def counted_steps(self) -> str:
        """Return the words that say which steps the card counts in this format."""
        if not self.file_format.has_all_actions:
            return "that Mind2Web can hold: a click, typing or a choice on an element"
        return "with a page" if self.file_format.is_read else "that a model can be shown, with their element"

    def table_of(self, split: str) -> str:
        """Return the path of the Parquet file from which the `datasets` library loads a split."""
        name = f"{split}{PARQUET_SUFFIX}"
        return name if self.suffix == PARQUET_SUFFIX else f"{TABLES_FOLDER}/{name}"


class Contents(BaseModel):
    """The counts of one split."""

    tasks: int = 0
    steps: int = 0
    screenshots: int = 0
    without_target: int = 0
    operations: Counter[str] = Counter()
    websites: Counter[str] = Counter()
    domains: Counter[str] = Counter()
    labelled_by: Counter[str] = Counter()
    """Tasks, by whether a person or a model chose their actions, or a rerun repeated another task's."""
    content_hash: str = ""
    """The hash that `replay --out` reports for this file, with `--actions all` if the format has them."""


class Card(BaseModel):
    """A data set's description. It is stored as `card.json`, and rendered as its README."""

    format_version: int = 1
    recipe: Recipe
    content_hash: str
    splits: dict[str, Contents]
    assisted_steps: int
    left_out: list[str] = []
    """Release 0.1 left out test tasks that would have leaked, and listed their ids here."""
    left_out_sessions: dict[str, int] = {}
    """Stored sessions that meet the filters and do not count, by the reason."""
    left_out_tasks: int = 0
    """The number of tasks with no step that the format can hold."""
    left_out_steps: int = 0
    """Steps of the written tasks that are not among the counted ones."""

    def remarks(self) -> Iterator[str]:
        """Yield sentences on what was left out, and on what might mislead a reader of the counts."""
        yield from missing_splits(self.recipe, self.splits)
        yield f"The steps that are counted are those {self.recipe.counted_steps}."
        if self.left_out_steps:
            yield f"Further steps of these tasks: {self.left_out_steps:,}."
        if self.left_out_tasks:
            yield f"Tasks left out, as this format can hold none of their steps: {self.left_out_tasks:,}."
        if by_models := sum(contents.labelled_by["model"] for contents in self.splits.values()):
            yield f"Model-labelled tasks, whose actions no person chose: {by_models:,}."
        if generated := sum(contents.labelled_by["rerun"] for contents in self.splits.values()):
            yield f"Tasks that reruns generated, each in the split of the demonstration that it repeats: {generated:,}."
        if self.assisted_steps:
            yield f"Steps whose authors saw a model's suggestions, and which flatter it: {self.assisted_steps:,}."

    def markdown(self) -> str:
        """Render the card as a README for the Hugging Face Hub."""
        rows = (
            f"| {name}{self.recipe.suffix} | {contents.tasks:,} | {contents.steps:,} | {contents.screenshots:,} "
            f"| {contents.without_target:,} | {_counts(contents.operations)} | {len(contents.websites):,} "
            f"| {_counts(contents.labelled_by)} |"
            for name, contents in self.splits.items()
        )
        sites = (f"- {name}: {_counts(contents.websites)}" for name, contents in self.splits.items())
        return "\n".join(
            [
                *self._front_matter(),
                "\n# Web demonstrations",
                f"\nFormat: {self.recipe.file_format.title}. `datasets.load_dataset` loads this folder.",
                f"\nMade by dualvcr from {_literal(self.recipe.source)}, with seed {self.recipe.seed}.",
                f"\nContent hash (SHA-256): `{self.content_hash}`",
                "\n| File | Tasks | Steps | Screenshots | Without a target | Operations | Websites | Labelled by |",
                "|---|---|---|---|---|---|---|---|",
                *rows,
                "\n## Leak check\n",
                *(["The files were read back."] if self.recipe.file_format.is_read else []),
                "No test task has the id or the wording of a training task.",
                "Training has no website of test_website or test_domain, and no domain of test_domain.",
                "Hosts under one registrable domain are one website.",
                *(f"\n{remark}" for remark in self.remarks()),
                *([f"\nLeft out: {listed_counts(self.left_out_sessions)}."] if self.left_out_sessions else []),
                "\n## Tasks by website\n",
                *sites,
                "",
            ]
        )

    def _front_matter(self) -> Iterator[str]:
        """Yield the lines of the YAML header that the Hub and the `datasets` library read."""
        labellers = {labeller for contents in self.splits.values() for labeller in contents.labelled_by}
        yield from ("---", "annotations_creators:")
        yield from dict.fromkeys(f"- {_CREATORS[labeller]}" for labeller in sorted(labellers))
        yield from ("configs:", "- config_name: default", "  data_files:")
        for name in self.splits:
            yield from (f"  - split: {name}", f"    path: {self.recipe.table_of(name)}")
        yield "---"


def missing_splits(recipe: Recipe, present: Collection[str]) -> list[str]:
    """Return a sentence for each test split that was asked for and is empty, which says why."""
    return [
        f"There is no {name}: {why}." for name, why in _WHY_EMPTY.items() if recipe.test_share and name not in present
    ]


def _counts(counter: Counter[str]) -> str:
    return ", ".join(f"{_literal(name)} {number:,}" for name, number in counter.most_common())


def _literal(text: str) -> str:
    """Escape a text so that Markdown shows it as it is, on one line."""
    return re.sub(r"[\\`*_\[\]<>|#!&~$]", r"\\\g<0>", " ".join(text.split()))
