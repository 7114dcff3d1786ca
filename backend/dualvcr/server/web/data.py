"""Downloading the stored sessions as a data set."""

from __future__ import annotations

import tempfile
import zipfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from flask import Blueprint, Response, render_template, request, send_file

from dualvcr.server.web.context import backend, require_reviewer
from dualvcr.server.web.sessions import chosen_sessions
from dualvcr_db.sessions.listing import EVERY_SESSION, Selection
from dualvcr_replay.atomic import scratch_folder
from dualvcr_replay.datasets.card import Recipe, missing_splits
from dualvcr_replay.datasets.folder import planned_splits, write_dataset
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.table import DEFAULT_FORMAT, Observation, format_named, written_formats
from dualvcr_replay.text.formatting import listed_counts

pages = Blueprint("data", __name__, url_prefix="/data")
pages.before_request(require_reviewer)


@pages.get("")
def shown(error: str = "", splits: Mapping[str, Collection[str]] | None = None, remarks: Sequence[str] = ()) -> str:
    """Render the page for downloading a data set, with the splits of a check if there was one."""
    store = backend().store
    return render_template(
        "data.html",
        sessions=[session for session in store.sessions(Selection(unfinished=True)) if session.is_exported],
        census=store.census(),
        steps=store.step_counts(EVERY_SESSION),
        formats=written_formats().values(),
        error=error,
        splits=splits,
        remarks=remarks,
    )


@pages.post("/check")
def check() -> str:
    """Show what a download with these settings would hold, and what it would leave out."""
    store, selection, recipe = backend().store, _selection(), _recipe()
    census = store.census(selection)
    splits = planned_splits(store.episodes(replace(selection, ids=census.revisions)), recipe)
    remarks = missing_splits(recipe, splits)
    if census.left_out:
        remarks.append(f"Left out: {listed_counts(census.left_out)}.")
    if emptied := len(census.revisions) - sum(map(len, splits.values())):
        remarks.append(f"Left out, as they have no step that this format can hold: {emptied:,}.")
    return shown(splits=splits, remarks=remarks)


@pages.post("")
def download() -> Response:
    """Write a data set with the form's settings, and send it as a zip archive."""
    store, selection, recipe = backend().store, _selection(), _recipe()
    census = store.census(selection)
    with scratch_folder(Path(tempfile.gettempdir())) as scratch:
        folder = scratch / "dataset"
        write_dataset(
            partial(store.episodes, replace(selection, ids=census.revisions)), recipe, folder, census.left_out
        )
        file = tempfile.TemporaryFile()  # noqa: SIM115 (The response closes it.)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(scratch))
    file.seek(0)
    return send_file(file, "application/zip", as_attachment=True, download_name="dataset.zip")


@pages.errorhandler(UserError)
def _refused(error: UserError) -> tuple[str, int]:
    return shown(str(error)), 400


def _selection() -> Selection:
    return replace(chosen_sessions(), unfinished="unfinished" in request.form)


def _recipe() -> Recipe:
    form = request.form
    file_format = format_named(form.get("format", DEFAULT_FORMAT))
    observation = next((option for option in get_args(Observation) if option == form.get("observation")), None)
    return Recipe(
        source=_selection().words(),
        format=file_format.name,
        observation=observation if file_format.observation else None,
        test_share=min(max(form.get("percent", 0, int), 0), 30) / 100,
        seed=form.get("seed", 0, int),
    )
