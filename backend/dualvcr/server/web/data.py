"""Downloading the stored sessions as a data set."""

from __future__ import annotations

import tempfile
import zipfile
from functools import partial
from pathlib import Path
from typing import get_args

from flask import Blueprint, Response, render_template, request, send_file

from dualvcr.server.web.context import backend, require_reviewer
from dualvcr.server.web.sessions import chosen_sessions
from dualvcr_replay.datasets.card import Recipe
from dualvcr_replay.datasets.folder import write_dataset
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.table import DEFAULT_FORMAT, Observation, format_named, written_formats

pages = Blueprint("data", __name__, url_prefix="/data")
pages.before_request(require_reviewer)


@pages.get("")
def shown(error: str = "") -> str:
    sessions = [each for each in backend().store.sessions() if each.is_exported]
    return render_template("data.html", sessions=sessions, formats=written_formats().values(), error=error)


@pages.post("")
def download() -> Response:
    selection, form = chosen_sessions(), request.form
    file_format = format_named(form.get("format", DEFAULT_FORMAT))
    observation = next((each for each in get_args(Observation) if each == form.get("observation")), None)
    recipe = Recipe(
        source=selection.words(),
        format=file_format.name,
        observation=observation if file_format.observation else None,
        test_share=min(max(form.get("percent", 0, int), 0), 30) / 100,
        seed=form.get("seed", 0, int),
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "dataset")
        write_dataset(partial(backend().store.episodes, selection), recipe, folder)
        file = tempfile.TemporaryFile()  # noqa: SIM115 (The response closes it.)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(scratch))
    file.seek(0)
    return send_file(file, "application/zip", as_attachment=True, download_name="dataset.zip")


@pages.errorhandler(UserError)
def _refused(error: UserError) -> tuple[str, int]:
    return shown(str(error)), 400
