"""Each check gives what it found, or raises. The words after a UserError's last semicolon are its remedy."""

from __future__ import annotations

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from dualvcr.doctor.task import hotel_search
from dualvcr.locations import default_database
from dualvcr.models.loading import load_model
from dualvcr.server.jobs import last_log_line
from dualvcr_db.store import Store
from dualvcr_replay.atomic import scratch_folder
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.formats.files import write_episodes

_STAGES = ("shortlist", "ranker", "predictor")
_UPDATES = 3
_TOLERANCE = 0.1
"""How far a device's scores and losses may differ from the CPU's. It allows for bfloat16."""
_ON_THE_CPU = "use --device cpu, or update the GPU's driver and torch"


@dataclass(frozen=True)
class Finding:
    """The result of one check, with the remedy if it failed."""

    name: str
    status: Literal["ok", "failed", "skipped"]
    detail: str
    remedy: str = ""


def findings(device: str | None, db: str | None) -> Iterator[Finding]:
    """Run the checks in turn, and yield each result. After a check of the device fails, the later ones are skipped."""
    yield _finding("browser", _browser, "install Chromium, or set DUALVCR_CHROMIUM to it")
    yield _finding("store", partial(_store, db), "choose another --db")
    on_device = (
        ("device", _device, "reinstall torch for this machine"),
        ("suggestion", _suggestion, _ON_THE_CPU),
        ("training", _training, _ON_THE_CPU),
    )
    failed = ""
    for name, check, remedy in on_device:
        if failed:
            yield Finding(name, "skipped", f"the {failed} comes first")
            continue
        yield (finding := _finding(name, partial(check, device), remedy))
        failed = name if finding.status == "failed" else ""


def _finding(name: str, check: Callable[[], str], usual_remedy: str) -> Finding:
    try:
        return Finding(name, "ok", check())
    except UserError as error:
        cause, _, remedy = str(error).rpartition("; ")
        return Finding(name, "failed", cause or remedy, remedy if cause else usual_remedy)
    except Exception as error:  # Whatever breaks is what the user has come to hear of.
        return Finding(name, "failed", f"{type(error).__name__}: {first_line(error)[:200]}", usual_remedy)


def _browser() -> str:
    from playwright.sync_api import sync_playwright

    from dualvcr.browser.chromium import find_chromium, has_display, launch
    from dualvcr.browser.extension import Extension

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        sync_playwright() as playwright,
        launch(playwright, Path(profile), headless=True) as context,
    ):
        Extension(context).command("state")
        found = f"{find_chromium(playwright)} runs the extension"
    return found if has_display() else f"{found}. There is no display, so commands need --headless"


def _store(db: str | None) -> str:
    """Check that the store can be written or created, and say which. One that does not exist yet is not created."""
    location = db or str(default_database())
    if "://" in location or Path(location).exists():
        with Store(location, create=False) as store:
            store.try_writing()
            return f"{store.name} can be written, and has {len(store.session_ids()):,} sessions"
    nearest = next(parent for parent in Path(location).absolute().parents if parent.exists())
    with scratch_folder(nearest) as folder, Store(folder / "trial.db"):
        return f"{location} can be made"


def _device(name: str | None) -> str:
    from dualvcr.models.backbones.devices import choose_device, describe_device

    return describe_device(choose_device(name))


def _suggestion(device: str | None) -> str:
    *_, (sample, label) = examples(hotel_search())
    found, reference = (
        load_model(device=device_name, settings={"precision": precision}).predict(sample).action
        for device_name, precision in ((device, "auto"), ("cpu", "float32"))
    )
    if not reference or reference.element not in label.targets:
        raise UserError("lite misses an easy step, so its files may be damaged; reinstall dualvcr")
    if not found or found.element != reference.element or not abs(found.score - reference.score) <= _TOLERANCE:
        raise UserError(f"lite suggests otherwise than on the CPU; --set precision=float32, or {_ON_THE_CPU}")
    return f"right, with a score of {found.score:.3f}, and of {reference.score:.3f} on the CPU in float32"


def _training(name: str | None) -> str:
    from dualvcr.models.backbones.devices import choose_device

    device = str(choose_device(name))
    losses = {device_name: _losses(device_name) for device_name in dict.fromkeys((device, "cpu"))}
    (first, *_, last), reference = losses[device], losses["cpu"]
    if not last < first:
        raise UserError(f"the loss went from {first:.3f} to {last:.3f}; --set precision=float32, or {_ON_THE_CPU}")
    if not all(map(partial(math.isclose, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE), losses[device], reference)):
        raise UserError(f"the loss came to {last:.3f}, and on the CPU to {reference[-1]:.3f}; {_ON_THE_CPU}")
    on_cpu = "" if device == "cpu" else f", and to {reference[-1]:.3f} on the CPU"
    return f"in {_UPDATES} updates the loss fell from {first:.3f} to {last:.3f}{on_cpu}"


def _losses(device: str) -> list[float]:
    """Train briefly, and return the sum of the stages' losses at each update.

    `train` runs in a process of its own, as a process can train on only one device.
    """
    schedule = {"epochs": _UPDATES, "dropout": "false", "warmup_epochs": 0, "hard_negatives": 0}
    changes = [f"--set={stage}.training.{name}={value}" for stage in _STAGES for name, value in schedule.items()]
    with tempfile.TemporaryDirectory() as folder:
        write_episodes([hotel_search()], task := Path(folder, "task.json"))
        arguments = ["train", str(task), f"--out={folder}/out", f"--device={device}", *changes]
        trained = subprocess.run([sys.executable, "-m", "dualvcr", *arguments], capture_output=True, check=False)
        if trained.returncode:
            raise UserError(last_log_line(trained.stderr) or f"training ended with status {trained.returncode}")
        by_stage = json.loads(Path(folder, "out", "training.json").read_bytes())["losses"]
    return list(map(sum, zip(*by_stage.values(), strict=True)))
