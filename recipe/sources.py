"""The sources of steps. Each site is wholly in one part: training, calibration or test."""

from __future__ import annotations

import hashlib
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, starmap
from pathlib import Path
from random import Random
from typing import Literal

from benchmarks.workflows.apps import airflow, django_admin, doccano, pretalx, superset, trac, wagtail
from benchmarks.workflows.recording import demonstrations
from dualvcr.training.fingerprints import capture_key, task_key
from dualvcr_replay.episode.episode import Episode
from recipe import go_browse, saved_pages, sketches
from recipe.contrasts import contrast_tasks
from recipe.derived import derived_tasks
from recipe.forms.completions import completion_tasks
from recipe.forms.lists import list_tasks
from recipe.forms.purposes import MORE
from recipe.forms.tasks import form_tasks
from recipe.mind2web import LabelledTask, hard_tasks, labels_by_site, site_tasks, sparse_tasks
from recipe.miniwob.demonstrations import record_missing, solved_episodes
from recipe.miniwob.solutions import SOLUTIONS
from recipe.step_types import with_endings, with_misclicks, with_prohibitions, with_unrelated_tasks
from recipe.steps import PageState, partly_bare

Part = Literal["training", "calibration", "test"]

# In the order of their hashes, sites are dealt to the parts in turn.
_DEAL: tuple[Part, ...] = ("test", *("training",) * 4, "calibration", *("training",) * 2, "test", *("training",) * 3)
_GENERATED: dict[Part, int] = {"training": 1000, "calibration": 40, "test": 120}
"""The number of forms. The other generated sources have a share of it."""
_CALIBRATION_SHARE = 0.5
_CALIBRATION_APPS = [app.APP for app in (airflow, django_admin, doccano, pretalx, superset, trac, wagtail)]
"""Of the workflow benchmark's apps, none of which is set aside. Training on them did not pay."""


def sites_in(part: Part, sites: Iterable[str]) -> list[str]:
    """Return the sites that belong to a part, which follows from the hashes of their names."""
    shuffled = sorted(sites, key=lambda site: hashlib.sha256(site.encode()).digest())
    return [site for index, site in enumerate(shuffled) if _DEAL[index % len(_DEAL)] == part]


def some(episodes: Iterable[Episode], share: float) -> Iterator[Episode]:
    """Yield about this share of the episodes, and always the same ones."""
    return (episode for episode in episodes if Random(f"share {episode.id}").random() < share)


def _varied(episodes: Iterable[Episode]) -> Iterator[Episode]:
    return with_misclicks(with_endings(with_unrelated_tasks(with_prohibitions(partly_bare(episodes)))))


def _data_folder(argument: str) -> Path:
    for name in ("pages.tar.xz", "mind2web-train-labels", "go-browse"):
        if not Path(argument, name).exists():
            raise ArgumentTypeError(f"{argument} has no {name}")
    return Path(argument)


@dataclass(frozen=True)
class Sources:
    """Reads and generates the episodes of every source, from a folder of data and a folder for finished work."""

    data: Path
    work: Path
    unseen_site: str = "reddit"
    """The site of Go-Browse that is not trained on. A third of its tasks calibrate, and the rest are for tests."""

    @staticmethod
    def parser(description: str | None) -> ArgumentParser:
        """Return a parser for the arguments that name both folders."""
        parser = ArgumentParser(description=description)
        parser.add_argument("data", type=_data_folder, help="the folder that docs/model-card.md describes")
        parser.add_argument("--work", type=Path, default="build/lite", help="keeps what is finished, for the next run")
        return parser

    @classmethod
    def from_command_line(cls, description: str | None) -> Sources:
        """Build the sources from the program's arguments."""
        arguments = cls.parser(description).parse_args()
        return cls(arguments.data, arguments.work)

    def pages(self, part: Part) -> Iterator[Episode]:
        """Return the model-labelled tasks on the part's saved pages."""
        return chain.from_iterable(starmap(saved_pages.page_tasks, self._page_states(part)))

    def derived(self, part: Part) -> Iterator[Episode]:
        """Return the tasks that the part's saved pages label by themselves."""
        return chain.from_iterable(starmap(derived_tasks, self._page_states(part)))

    def sketches(self, part: Part, collection: str) -> Iterator[Episode]:
        """Yield the tasks on the part's sketched sites of one collection."""
        for site in sites_in(part, sketches.SITES[collection]):
            yield from sketches.sketch_tasks(collection, site)

    def mind2web(self, part: Part) -> Iterator[Episode]:
        """Yield Mind2Web's steps on the part's sites, each among many negatives."""
        for site in sites_in(part, self._labels):
            yield from site_tasks(site, self._labels[site], for_training=part == "training")

    def sparse(self, part: Part) -> Iterator[Episode]:
        """Yield Mind2Web's steps on the part's sites, each among a few negatives and with no boxes."""
        for site in sites_in(part, self._labels):
            yield from sparse_tasks(site, self._labels[site])

    def hard(self, part: Part) -> Iterator[Episode]:
        """Yield Mind2Web's steps on the part's sites, each among hard negatives."""
        labels = {site: self._labels[site] for site in sites_in(part, self._labels)}
        for site in labels:
            yield from hard_tasks(site, labels, draws=2 if part == "training" else 1)

    def go_browse(self, part: Part) -> Iterator[Episode]:
        """Return tidied runs for training, and otherwise the runs as they were published."""
        folder = self.data / "go-browse"
        if part == "training":
            sites = (site for site in go_browse.SITES if site != self.unseen_site)
            return chain.from_iterable(go_browse.tidied_runs(folder, site) for site in sites)
        runs = (go_browse.runs if part == "test" else go_browse.tidied_runs)(folder, self.unseen_site)
        return (run for run in runs if (Random(run.task).random() < 1 / 3) == (part == "calibration"))

    def forms(self, part: Part) -> Iterator[Episode]:
        """Yield the part's generated forms."""
        yield from self._generated(form_tasks, part, 1)
        yield from self._generated(lambda name, count: form_tasks(f"more {name}", count, MORE), part, 0.6)

    def contrasts(self, part: Part) -> Iterator[Episode]:
        """Return the part's generated tasks that differ in one detail."""
        return self._generated(contrast_tasks, part, 0.8)

    def element_names(self) -> list[str]:
        """Return the distinct names of the elements on the training sites, without drawing their pages."""
        saved = (element.label for state, _ in self._page_states("training") for element in state.parsed.elements)
        sketched = (
            name
            for collection, sites in sketches.SITES.items()
            for site in sites_in("training", sites)
            for name in sketches.element_names(collection, site)
        )
        tasks = (task for site in sites_in("training", self._labels) for task in self._labels[site])
        used = (use.action.name for task in tasks for use in task.uses if use)
        return sorted({*saved, *sketched, *used})

    def task_keys(self) -> frozenset[str]:
        """Return the keys of the published tasks that are trained on, as their own files name them."""
        labelled = (task for site in sites_in("training", self._labels) for task in self._labels[site])
        keys = {task_key(task.id, task.instruction) for task in labelled}
        return frozenset(keys | {task_key(run.id, run.task) for run in self.go_browse("training")})

    def miniwob(self) -> Iterator[Episode]:
        """Yield the MiniWoB++ episodes, which are all for training. The live benchmark plays other seeds."""
        record_missing(self._recordings)
        for name in SOLUTIONS:
            yield from solved_episodes(self._recordings, name)

    def capture(self) -> None:
        """Do the work that needs a browser now, so that sources which are read side by side do not each do it."""
        saved_pages.capture_pages(self.data / "pages.tar.xz", self._captures)
        record_missing(self._recordings)
        for app in _CALIBRATION_APPS:
            demonstrations(app)

    def by_name(self, part: Part) -> dict[str, Iterator[Episode]]:
        """Return each source by name, with endings, wrong pages and wrong clicks added, and some of it made bare."""
        return {
            "go-browse": with_unrelated_tasks(self.go_browse(part)),
            "mind2web": with_unrelated_tasks(partly_bare(self.mind2web(part))),
            "sparse": self.sparse(part),
            "hard": self.hard(part),
            "pages": _varied(self.pages(part)),
            "derived": _varied(self.derived(part)),
            **{collection: _varied(self.sketches(part, collection)) for collection in sketches.SITES},
            "forms": with_unrelated_tasks(partly_bare(self.forms(part))),
            "completions": with_unrelated_tasks(partly_bare(self._generated(completion_tasks, part, 0.25))),
            "lists": with_endings(partly_bare(self._generated(list_tasks, part, 0.12))),
            "contrasts": partly_bare(self.contrasts(part)),
            "miniwob": with_misclicks(with_endings(self.miniwob() if part == "training" else ())),
        }

    def calibration(self) -> Iterator[Episode]:
        """Yield the episodes that are most like real use: those on real pages, and those with people's labels.

        Sketched apps come too, as no other source has absent rows.
        """
        sources = self.by_name("calibration")
        for name in ("go-browse", "mind2web", "hard", "pages", "apps"):
            yield from some(sources[name], _CALIBRATION_SHARE)
        yield from with_unrelated_tasks(chain.from_iterable(map(demonstrations, _CALIBRATION_APPS)))

    def _generated(self, make: Callable[[str, int], Iterator[Episode]], part: Part, share: float) -> Iterator[Episode]:
        return make(part, round(share * _GENERATED[part]))

    def _page_states(self, part: Part) -> Iterator[tuple[PageState, str]]:
        saved_pages.capture_pages(self.data / "pages.tar.xz", self._captures)
        for site in sites_in(part, saved_pages.SITES):
            yield saved_pages.captured_state(self._captures, site), site

    @cached_property
    def _captures(self) -> Path:
        return self.work / f"captures-{capture_key([self.data / 'pages.tar.xz'])}"

    @cached_property
    def _recordings(self) -> Path:
        return self.work / f"miniwob-{capture_key(Path(__file__).with_name('miniwob').glob('*.py'))}"

    @cached_property
    def _labels(self) -> dict[str, list[LabelledTask]]:
        return labels_by_site(self.data / "mind2web-train-labels")
