"""Commands that show what a model makes of one page."""

from __future__ import annotations

import time
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dualvcr.cli.options import ApiKey, BaseUrl, Changes, ChatModel, Device, Json, Memory, ModelName, TaskText
from dualvcr.models.loading import DEFAULT_MODEL, check_model, load_model
from dualvcr_replay.errors import UserError


def suggest(
    location: Annotated[str, Argument(metavar="URL_OR_FILE")],
    task: TaskText,
    model: ModelName = DEFAULT_MODEL,
    changes: Changes = None,
    memory: Memory = None,
    device: Device = None,
    base_url: BaseUrl = None,
    api_key: ApiKey = None,
    chat_model: ChatModel = None,
    as_json: Json = False,
) -> None:
    """Capture a page without a window, and print the best next actions."""
    from dualvcr.browser.capturing import capture_url
    from dualvcr.browser.navigation import address_of
    from dualvcr.cli.output import action_words, print_json, print_table, say
    from dualvcr.models.presets import parse_changes
    from dualvcr.server.suggestions import live_question
    from dualvcr_replay.episode.cases import History
    from dualvcr_replay.episode.operations import mind2web_operations

    check_model(model, settings := parse_changes(changes))
    started = time.perf_counter()
    capture = capture_url(address_of(location))
    question = live_question(task, History(), capture.snapshot, capture.picture, mind2web_operations())
    sample = question.sample
    capture_ms = round((time.perf_counter() - started) * 1000, 1)
    prediction = load_model(model, device=device, settings=settings, memory=memory or ()).predict(sample)
    if prediction.failure:
        raise UserError(f"the call failed: {prediction.failure}")
    suggestions = question.suggestions(prediction)
    if as_json:
        found = [suggestion.model_dump() for suggestion in suggestions]
        timings = {"capture": capture_ms, **prediction.timings_ms}
        print_json(
            {
                "suggestions": found,
                "sure": prediction.is_sure,
                **({"nothing_fits": True} if prediction.nothing_fits else {}),
                "elements": len(sample.page.candidates),
                "timings_ms": timings,
            }
        )
    elif suggestions:
        rows = [
            (
                f"{suggestion.score:5.0%}",
                f"<{suggestion.tag}>" if suggestion.tag else "",
                action_words(suggestion.op, suggestion.text, suggestion.value),
            )
            for suggestion in suggestions
        ]
        print_table(["score", "element", "action"], rows)
        for origin in dict.fromkeys(suggestion.origin for suggestion in suggestions if suggestion.origin):
            say(f'From step {origin.step} of the demonstration "{origin.task}" ({origin.episode}).')
        if prediction.nothing_fits:
            say("Nothing on this page seems to fit the task.")
        elif not prediction.is_sure:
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
    from dualvcr.models.inspection import ranker_input
    from dualvcr.models.loading import find_checkpoint
    from dualvcr.models.presets import parse_changes
    from dualvcr.models.settings import ShortlistSettings
    from dualvcr_replay.episode.cases import cases
    from dualvcr_replay.formats.files import read_episodes

    checkpoint = find_checkpoint(model, weights=False).changed(parse_changes(changes))
    case = next(islice(chain.from_iterable(map(cases, read_episodes([file]))), step, None), None)
    if case is None:
        raise UserError(f"{file}: there is no step {step}; steps count from 0")
    fed = ranker_input(checkpoint, case.sample)
    if as_json:
        shorter = {"shorter_queries": fed.shorter_queries} if fed.shorter_queries else {}
        print_json({"query": fed.query, "candidates": fed.candidates, **shorter})
        return
    say(f"Query: {fed.query}")
    print_table(["id", "text"], fed.candidates.items())
    if fed.shorter_queries:
        print_table(["id", "query, where there is less room for it"], fed.shorter_queries.items())
    if isinstance(shortlist := checkpoint.settings.shortlist, ShortlistSettings):
        most = min(shortlist.contenders or shortlist.size, shortlist.size)
        say(f"The ranker reads at most {most} of these: those that the shortlist puts first.")
