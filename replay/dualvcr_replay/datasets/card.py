"""A data set's card: what it holds, how it was made, and its hash."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import BaseModel

_WHY_EMPTY = {
    "test_task": "it needs a website with two different tasks",
    "test_website": "it needs two websites of one domain",
    "test_domain": "it needs tasks of two domains",
}


@dataclass(frozen=True)
class Recipe:
    source: str
    suffix: str
    test_share: float
    seed: int


class Contents(BaseModel):
    tasks: int = 0
    steps: int = 0
    screenshots: int = 0
    without_target: int = 0
    operations: Counter[str] = Counter()
    websites: Counter[str] = Counter()
    domains: Counter[str] = Counter()
    content_hash: str = ""
    """As `replay --out` reports it for this file."""


class Card(BaseModel):
    format_version: int = 1
    recipe: Recipe
    content_hash: str
    splits: dict[str, Contents]
    assisted_steps: int
    left_out: list[str]
    """The ids of test tasks that would have leaked."""

    def remarks(self) -> Iterator[str]:
        for name, reason in _WHY_EMPTY.items():
            if self.recipe.test_share and name not in self.splits:
                yield f"There is no {name}: {reason}."
        if self.left_out:
            yield f"Test tasks left out, as they shared a wording or a website with training: {len(self.left_out):,}."
        if self.assisted_steps:
            yield f"Steps whose authors saw a model's suggestions, and which flatter it: {self.assisted_steps:,}."

    def markdown(self) -> str:
        rows = (
            f"| {name}{self.recipe.suffix} | {each.tasks:,} | {each.steps:,} | {each.screenshots:,} "
            f"| {each.without_target:,} | {_counts(each.operations)} | {len(each.websites):,} |"
            for name, each in self.splits.items()
        )
        sites = (f"- {name}: {_counts(each.websites)}" for name, each in self.splits.items())
        return "\n".join(
            [
                "# Web demonstrations in Mind2Web's format",
                f"\nMade by dualvcr from {_literal(self.recipe.source)}, with seed {self.recipe.seed}.",
                f"\nContent hash (SHA-256): `{self.content_hash}`",
                "\n| File | Tasks | Steps | Screenshots | Steps without a target | Operations | Websites |",
                "|---|---|---|---|---|---|---|",
                *rows,
                "\n## Leak check\n",
                "The files were read back. No test task has the id or the wording of a training task.",
                "Training has no website of test_website or test_domain, and no domain of test_domain.",
                *(f"\n{remark}" for remark in self.remarks()),
                "\n## Tasks by website\n",
                *sites,
                "",
            ]
        )


def _counts(counter: Counter[str]) -> str:
    return ", ".join(f"{_literal(name)} {number:,}" for name, number in counter.most_common())


def _literal(text: str) -> str:
    """Markdown makes nothing of it."""
    return re.sub(r"[\\`*_\[\]<>|#!&~$]", r"\\\g<0>", " ".join(text.split()))
