"""The sources of steps. Each site is wholly in one part: training, calibration or test."""

from __future__ import annotations

import hashlib
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from pathlib import Path
from typing import Literal

from dualvcr.training.fingerprints import capture_key, task_key
from dualvcr_replay.episode.episode import Episode
from recipe import saved_pages, sketches
from recipe.derived import derived_tasks
from recipe.mind2web import Labelled, labels_by_site, site_tasks
from recipe.miniwob.demonstrations import demonstrations
from recipe.steps import PageState, partly_bare

Part = Literal["training", "calibration", "test"]

# In the order of their hashes, sites are dealt to the parts in turn.
_DEAL: tuple[Part, ...] = ("test", *("training",) * 4, "calibration", *("training",) * 2, "test", *("training",) * 3)


def sites_in(part: Part, sites: Iterable[str]) -> list[str]:
    shuffled = sorted(sites, key=lambda site: hashlib.sha256(site.encode()).digest())
    return [site for place, site in enumerate(shuffled) if _DEAL[place % len(_DEAL)] == part]


def _data_folder(argument: str) -> Path:
    for name in ("pages.tar.xz", "mind2web-train-labels"):
        if not Path(argument, name).exists():
            raise ArgumentTypeError(f"{argument} has no {name}")
    return Path(argument)


@dataclass(frozen=True)
class Sources:
    data: Path
    work: Path

    @staticmethod
    def parser(description: str | None) -> ArgumentParser:
        parser = ArgumentParser(description=description)
        parser.add_argument("data", type=_data_folder, help="the folder that docs/model-card.md describes")
        parser.add_argument("--work", type=Path, default="build/lite", help="keeps what is finished, for the next run")
        return parser

    @classmethod
    def from_command_line(cls, description: str | None) -> Sources:
        arguments = cls.parser(description).parse_args()
        return cls(arguments.data, arguments.work)

    def pages(self, part: Part) -> Iterator[Episode]:
        return chain.from_iterable(starmap(saved_pages.page_tasks, self._page_states(part)))

    def derived(self, part: Part) -> Iterator[Episode]:
        return chain.from_iterable(starmap(derived_tasks, self._page_states(part)))

    def sketches(self, part: Part) -> Iterator[Episode]:
        return chain.from_iterable(map(sketches.sketch_tasks, sites_in(part, sketches.SITES)))

    def mind2web(self, part: Part) -> Iterator[Episode]:
        for site in sites_in(part, self._labels):
            yield from site_tasks(self._labels[site], for_training=part == "training")

    def mind2web_task_keys(self) -> frozenset[str]:
        """Of the tasks whose steps are trained on, as Mind2Web's own files name them."""
        tasks = (task for site in sites_in("training", self._labels) for task in self._labels[site])
        return frozenset(task_key(task.id, task.instruction) for task in tasks)

    def miniwob(self) -> Iterator[Episode]:
        """All of it is for training. The live benchmark plays other seeds."""
        return demonstrations(self.work / f"miniwob-{capture_key(Path(__file__).with_name('miniwob').glob('*.py'))}")

    def mixed(self, part: Part) -> Iterator[Episode]:
        """All but MiniWoB++."""
        return partly_bare(chain(self.pages(part), self.derived(part), self.sketches(part), self.mind2web(part)))

    def _page_states(self, part: Part) -> Iterator[tuple[PageState, str]]:
        saved_pages.capture_pages(self.data / "pages.tar.xz", self._captures)
        for site in sites_in(part, saved_pages.SITES):
            yield saved_pages.captured_state(self._captures, site), site

    @cached_property
    def _captures(self) -> Path:
        return self.work / f"captures-{capture_key([self.data / 'pages.tar.xz'])}"

    @cached_property
    def _labels(self) -> dict[str, list[Labelled]]:
        return labels_by_site(self.data / "mind2web-train-labels")
