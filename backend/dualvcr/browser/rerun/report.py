"""A rerun's report: one page that needs no other file."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from dualvcr.browser.rerun.results import EpisodeResult, Picture
from dualvcr_replay.atomic import scratch_folder, write_atomically
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.errors import UserError

REPORT_FILE = "report.html"


class ReportFile:
    """A report that is rewritten as the work goes on, so that a killed rerun leaves a record of what it did."""

    def __init__(self, folder: Path, episodes: int) -> None:
        """Check that the folder can be written. An earlier report stays until there is something to tell."""
        self.path, self._episodes = folder / REPORT_FILE, episodes
        self._sections: list[tuple[bool, str]] = []
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with scratch_folder(folder):
                pass
        except OSError as error:
            raise self._unwritable(error) from error

    def show_progress(self, unfinished: EpisodeResult) -> None:
        """Write the report with the episode that is under way. Its pictures come once it has ended."""
        self._write([_section(unfinished, len(self._sections), with_pictures=False), *self._sections])

    def add(self, result: EpisodeResult) -> None:
        """Write the report with one more episode that has ended."""
        self._sections.append(_section(result, len(self._sections)))
        self._write(self._sections)

    def _write(self, sections: Sequence[tuple[bool, str]]) -> None:
        try:
            write_atomically(self.path, _page(sections, self._episodes))
        except OSError as error:
            raise self._unwritable(error) from error

    def _unwritable(self, error: OSError) -> UserError:
        return UserError(f"{self.path.parent}: cannot be written ({error.strerror}); choose another --out")


def report_page(results: Sequence[EpisodeResult]) -> str:
    """Render the report of episodes that have all ended."""
    return _page([_section(result, number) for number, result in enumerate(results)], len(results))


def _page(sections: Sequence[tuple[bool, str]], episodes: int) -> str:
    """Those that did not pass come first."""
    ordered = [html for _, html in sorted(sections, key=lambda section: section[0])]
    passed = sum(has_passed for has_passed, _ in sections)
    return _templates().get_template("rerun.html").render(sections=ordered, passed=passed, episodes=episodes)


def _section(result: EpisodeResult, number: int, *, with_pictures: bool = True) -> tuple[bool, str]:
    template = _templates().get_template("episode.html")
    return result.passed, template.render(
        result=result, episode=number, with_pictures=with_pictures, embedded=_embedded
    )


@cache
def _templates() -> Environment:
    loader = ChoiceLoader([PackageLoader(__package__, "."), PackageLoader("dualvcr_replay.report", ".")])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined)


def _embedded(picture: Picture | None) -> tuple[str, Box] | None:
    """As a data URL, with the area of the page that it shows."""
    if not picture or not (area := picture.screenshot.extent()):
        return None
    return "data:image/jpeg;base64," + base64.b64encode(picture.screenshot.read()).decode(), area
