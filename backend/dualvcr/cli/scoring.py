"""Commands that run a model on pages and data."""

from __future__ import annotations

import time
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dualvcr.cli.options import Changes, Db, Device, Json, ModelName, Screenshots, Seed, TaskText, open_store
from dualvcr.models.presets import DEFAULT_MODEL, check_model_name, load_model
from dualvcr_replay.errors import UserError


def suggest(
    location: Annotated[str, Argument(metavar="URL_OR_FILE")],
    task: TaskText,
    model: ModelName = DEFAULT_MODEL,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Capture a page without a window, and print the best next actions."""
    from dualvcr.browser.capturing import capture_url
    from dualvcr.browser.extension import address_of
    from dualvcr.cli.output import action_words, print_json, print_table, say
    from dualvcr.server.suggestions import live_page, presented
    from dualvcr_replay.sample.model import Sample

    check_model_name(model)
    started = time.perf_counter()
    capture = capture_url(address_of(location))
    page = live_page(capture.snapshot, capture.picture)
    capture_ms = round((time.perf_counter() - started) * 1000, 1)
    sample = Sample(task, (), page)
    prediction = load_model(model, device=device).predict(sample)
    suggestions = presented(prediction, sample)
    if as_json:
        found = [suggestion.model_dump() for suggestion in suggestions]
        timings = {"capture": capture_ms, **prediction.timings_ms}
        print_json(
            {"suggestions": found, "sure": prediction.is_sure, "elements": len(page.candidates), "timings_ms": timings}
        )
    elif suggestions:
        rows = [
            (f"{each.score:5.0%}", f"<{each.tag}>", action_words(each.op, each.text, each.value))
            for each in suggestions
        ]
        print_table(["score", "element", "action"], rows)
        if not prediction.is_sure:
            say("Not sure: these are guesses.")
    else:
        say("The page has nothing to act on.")


def replay(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="With none, the stored sessions.")] = None,
    db: Db = None,
    model: ModelName = DEFAULT_MODEL,
    top_k: Annotated[int, Option(min=1, help="How many of the ranker's best the predictor sees.")] = 50,
    seed: Seed = 0,
    changes: Changes = None,
    screenshots: Screenshots = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Score a model on Mind2Web files, or on the stored sessions."""
    from dualvcr.cli.output import print_json, print_report, progress_bar, watched
    from dualvcr.models.settings import parse_changes
    from dualvcr_replay.mind2web.files import read_tasks
    from dualvcr_replay.scoring import runner

    check_model_name(model)
    with ExitStack() as stack:
        bar = stack.enter_context(progress_bar())
        if files:
            tasks = read_tasks(files, screenshots=screenshots, watch=partial(watched, bar))
            source, total = ", ".join(map(str, files)), None
        else:
            store = stack.enter_context(open_store(db, create=False))
            tasks, source = store.tasks(), store.name
            total = sum(session.steps for session in store.sessions() if session.is_exported)
        # Bad input should be refused before the wait for the model.
        first = next((task for task in tasks if any(True for _ in task.steps)), None)
        if first is None:
            raise UserError(f"{source}: there are no steps to score")
        loaded = load_model(model, device=device, top_k=top_k, seed=seed, settings=parse_changes(changes))
        steps = bar.add_task("steps", total=total)
        report = runner.replay(loaded, chain([first], tasks), top_k=top_k, on_step=lambda: bar.advance(steps))
    if as_json:
        print_json(report)
    else:
        print_report(report)


def inspect(
    file: Annotated[Path, Argument(metavar="FILE")],
    step: Annotated[int, Option(min=0, help="Counted from 0 through the file.")] = 0,
    model: ModelName = DEFAULT_MODEL,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Print the text that the ranker is fed for one step, without loading weights."""
    from dualvcr.cli.output import print_json, print_table, say
    from dualvcr.models.checkpoint import find
    from dualvcr.models.ranker_text import RankerText
    from dualvcr.models.scene import Scene
    from dualvcr.models.settings import parse_changes
    from dualvcr_replay.mind2web.examples import examples
    from dualvcr_replay.mind2web.files import read_tasks

    settings = find(model, weights=False).changed(parse_changes(changes)).settings
    example = next(islice(chain.from_iterable(map(examples, read_tasks([file]))), step, None), None)
    if example is None:
        raise UserError(f"{file}: there is no step {step}; steps count from 0")
    text = RankerText(Scene(example[0], isolated=settings.isolated), settings.ranker)
    query, candidates = text.query(), {element.id: " ".join(text.parts(element)) for element in text.scene.elements}
    if as_json:
        print_json({"query": query, "candidates": candidates})
    else:
        say(f"Query: {query}")
        print_table(["id", "text"], candidates.items())
