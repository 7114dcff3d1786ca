"""The sources of steps. Each site is wholly in one part: training, calibration or test."""

from __future__ import annotations

import hashlib
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from pathlib import Path
from random import Random
from typing import Literal

from dualvcr.training.fingerprints import capture_key, task_key
from dualvcr_replay.episode.episode import Episode
from recipe import go_browse, saved_pages, sketches
from recipe.derived import derived_tasks
from recipe.forms.lists import list_tasks
from recipe.forms.tasks import form_tasks
from recipe.mind2web import Labelled, labels_by_site, site_tasks, sparse_tasks
from recipe.miniwob.demonstrations import demonstrations
from recipe.outlooks import with_endings, with_misclicks, with_strays
from recipe.steps import PageState, partly_bare

Part = Literal["training", "calibration", "test"]

# In the order of their hashes, sites are dealt to the parts in turn.
_DEAL: tuple[Part, ...] = ("test", *("training",) * 4, "calibration", *("training",) * 2, "test", *("training",) * 3)


_FORMS: dict[Part, int] = {"training": 1200, "calibration": 40, "test": 120}


def sites_in(part: Part, sites: Iterable[str]) -> list[str]:
    shuffled = sorted(sites, key=lambda site: hashlib.sha256(site.encode()).digest())
    return [site for place, site in enumerate(shuffled) if _DEAL[place % len(_DEAL)] == part]


def _varied(episodes: Iterable[Episode]) -> Iterator[Episode]:
    return with_misclicks(with_strays(with_endings(partly_bare(episodes))))


def _data_folder(argument: str) -> Path:
    for name in ("pages.tar.xz", "mind2web-train-labels", "go-browse"):
        if not Path(argument, name).exists():
            raise ArgumentTypeError(f"{argument} has no {name}")
    return Path(argument)


@dataclass(frozen=True)
class Sources:
    data: Path
    work: Path
    unseen_site: str = "reddit"
    """The site of Go-Browse that is not trained on. A third of its tasks calibrate, and the rest are for tests."""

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
            yield from site_tasks(site, self._labels[site], for_training=part == "training")

    def go_browse(self, part: Part) -> Iterator[Episode]:
        """For tests, the runs are as they were published."""
        folder = self.data / "go-browse"
        if part == "training":
            sites = (site for site in go_browse.SITES if site != self.unseen_site)
            return chain.from_iterable(go_browse.tidied_runs(folder, site) for site in sites)
        runs = (go_browse.runs if part == "test" else go_browse.tidied_runs)(folder, self.unseen_site)
        return (run for run in runs if (Random(run.task).random() < 1 / 3) == (part == "calibration"))

    def forms(self, part: Part) -> Iterator[Episode]:
        return form_tasks(part, _FORMS[part])

    def task_keys(self) -> frozenset[str]:
        """Of the published tasks that are trained on, as their own files name them."""
        labelled = (task for site in sites_in("training", self._labels) for task in self._labels[site])
        keys = {task_key(task.id, task.instruction) for task in labelled}
        return frozenset(keys | {task_key(run.id, run.task) for run in self.go_browse("training")})

    def miniwob(self) -> Iterator[Episode]:
        """All of it is for training. The live benchmark plays other seeds."""
        yield from demonstrations(
            self.work / f"miniwob-{capture_key(Path(__file__).with_name('miniwob').glob('*.py'))}"
        )

    def by_name(self, part: Part) -> dict[str, Iterator[Episode]]:
        """Each source as it is learned from: with endings, wrong pages and clicks, and some of it without boxes."""
        return {
            "go-browse": with_strays(self.go_browse(part)),
            "mind2web": with_strays(partly_bare(self.mind2web(part))),
            "sparse": (
                task for site in sites_in(part, self._labels) for task in sparse_tasks(site, self._labels[site])
            ),
            "pages": _varied(self.pages(part)),
            "derived": _varied(self.derived(part)),
            "sketches": _varied(self.sketches(part)),
            "forms": with_strays(partly_bare(self.forms(part))),
            "lists": with_endings(partly_bare(list_tasks(part, _FORMS[part] // 10))),
            "miniwob": with_misclicks(with_endings(self.miniwob() if part == "training" else ())),
        }

    def training(self) -> Iterator[Episode]:
        return chain.from_iterable(self.by_name("training").values())

    def calibration(self) -> Iterator[Episode]:
        """What templates made is easier than any real site, so it is left out."""
        sources = self.by_name("calibration")
        return chain.from_iterable(sources[name] for name in ("go-browse", "mind2web", "pages", "sketches"))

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
