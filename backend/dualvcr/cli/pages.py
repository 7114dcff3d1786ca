"""Commands that show what a model makes of one page."""

from __future__ import annotations

import time
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dualvcr.cli.options import ApiKey, BaseUrl, Changes, ChatModel, Device, Json, ModelName, TaskText
from dualvcr.models.presets import DEFAULT_MODEL, check_model, load_model
from dualvcr_replay.errors import UserError


def suggest(
    location: Annotated[str, Argument(metavar="URL_OR_FILE")],
    task: TaskText,
    model: ModelName = DEFAULT_MODEL,
    changes: Changes = None,
    device: Device = None,
    base_url: BaseUrl = None,
    api_key: ApiKey = None,
    chat_model: ChatModel = None,
    as_json: Json = False,
) -> None:
    """Capture a page without a window, and print the best next actions."""
    from dualvcr.browser.capturing import capture_url
    from dualvcr.browser.extension import address_of
    from dualvcr.cli.output import action_words, print_json, print_table, say
    from dualvcr.models.catalogue import parse_changes
    from dualvcr.server.suggestions import live_sample, presented

    check_model(model, settings := parse_changes(changes))
    started = time.perf_counter()
    capture = capture_url(address_of(location))
    sample = live_sample(task, (), capture.snapshot, capture.picture)
    capture_ms = round((time.perf_counter() - started) * 1000, 1)
    prediction = load_model(model, device=device, settings=settings).predict(sample)
    if prediction.failure:
        raise UserError(f"the call failed: {prediction.failure}")
    suggestions = presented(prediction, sample)
    if as_json:
        found = [suggestion.model_dump() for suggestion in suggestions]
        timings = {"capture": capture_ms, **prediction.timings_ms}
        print_json(
            {
                "suggestions": found,
                "sure": prediction.is_sure,
                "elements": len(sample.page.candidates),
                "timings_ms": timings,
            }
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
        say("The model suggests nothing." if sample.page.candidates else "The page has nothing to act on.")


def inspect(
    file: Annotated[Path, Argument(metavar="FILE")],
    step: Annotated[int, Option(min=0, help="Counted from 0 through the file.")] = 0,
    model: ModelName = DEFAULT_MODEL,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Print the text that the ranker is fed for one step, without loading weights."""
    from dualvcr.cli.output import print_json, print_table, say
    from dualvcr.models.catalogue import parse_changes
    from dualvcr.models.checkpoint import find
    from dualvcr.models.ranker_text import RankerText
    from dualvcr.models.scene import Scene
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
