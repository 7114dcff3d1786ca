"""The sources of steps. Each site is wholly in one part: training, calibration or test."""

from __future__ import annotations

import hashlib
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from pathlib import Path
from typing import Literal

from dualvcr_replay.mind2web.schema import Task
from recipe import saved_pages, sketches
from recipe.derived import derived_tasks
from recipe.mind2web import Labelled, labels_by_site, site_tasks
from recipe.miniwob.demonstrations import demonstrations
from recipe.steps import Sheet, partly_bare

Part = Literal["training", "calibration", "test"]

# In the order of their hashes, sites are dealt to the parts in turn.
_DEAL: tuple[Part, ...] = ("test", *("training",) * 4, "calibration", *("training",) * 2, "test", *("training",) * 3)


def sites_in(part: Part, sites: Iterable[str]) -> list[str]:
    shuffled = sorted(sites, key=lambda site: hashlib.sha256(site.encode()).digest())
    return [site for place, site in enumerate(shuffled) if _DEAL[place % len(_DEAL)] == part]


@dataclass(frozen=True)
class Sources:
    data: Path
    work: Path

    @classmethod
    def from_command_line(cls, description: str | None) -> Sources:
        parser = ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the folder that docs/model-card.md describes")
        parser.add_argument("--work", type=Path, default="build/lite", help="keeps what is finished, for the next run")
        arguments = parser.parse_args()
        for name in ("pages.tar.xz", "mind2web-train-labels"):
            if not (arguments.data / name).exists():
                parser.error(f"{arguments.data} has no {name}")
        return cls(arguments.data, arguments.work)

    def pages(self, part: Part) -> Iterator[Task]:
        return chain.from_iterable(starmap(saved_pages.page_tasks, self._sheets(part)))

    def derived(self, part: Part) -> Iterator[Task]:
        return chain.from_iterable(starmap(derived_tasks, self._sheets(part)))

    def sketches(self, part: Part) -> Iterator[Task]:
        return chain.from_iterable(map(sketches.sketch_tasks, sites_in(part, sketches.SITES)))

    def mind2web(self, part: Part) -> Iterator[Task]:
        for site in sites_in(part, self._labels):
            yield from site_tasks(self._labels[site], for_training=part == "training")

    def miniwob(self) -> Iterator[Task]:
        """All of it is for training. The live benchmark plays other seeds."""
        return demonstrations(self.work / "miniwob")

    def mixed(self, part: Part) -> Iterator[Task]:
        """All but MiniWoB++."""
        return partly_bare(chain(self.pages(part), self.derived(part), self.sketches(part), self.mind2web(part)))

    def _sheets(self, part: Part) -> Iterator[tuple[Sheet, str]]:
        saved_pages.capture_pages(self.data / "pages.tar.xz", self.work / "captures")
        for site in sites_in(part, saved_pages.SITES):
            yield saved_pages.captured_sheet(self.work / "captures", site), site

    @cached_property
    def _labels(self) -> dict[str, list[Labelled]]:
        return labels_by_site(self.data / "mind2web-train-labels")
