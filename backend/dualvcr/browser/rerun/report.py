"""A rerun's report: one page that needs no other file."""

from __future__ import annotations

import base64
from collections.abc import Sequence

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from dualvcr.browser.rerun.results import EpisodeResult, Picture
from dualvcr_replay.sample.geometry import Box


def report_page(results: Sequence[EpisodeResult]) -> str:
    loader = ChoiceLoader([PackageLoader(__package__, "."), PackageLoader("dualvcr_replay.report", ".")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return templates.get_template("rerun.html").render(results=results, embedded=_embedded)


def _embedded(picture: Picture | None) -> tuple[str, Box] | None:
    """As a data URL, with the area of the page that it shows."""
    if not picture or not (area := picture.screenshot.extent()):
        return None
    return "data:image/jpeg;base64," + base64.b64encode(picture.screenshot.read()).decode(), area
