"""Commands that score models."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dualvcr.cli import options
from dualvcr.models.loading import DEFAULT_MODEL, check_model
from dualvcr_replay.errors import UserError

_MOST_LISTED_STEPS = 20


def replay(
    files: options.Files = None,
    db: options.Db = None,
    model: options.ModelName = DEFAULT_MODEL,
    predictions: Annotated[Path | None, Option(metavar="FILE", help="Score these instead of a model.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write predictions and a report. The same command resumes.")
    ] = None,
    actions: Annotated[
        Literal["mind2web", "all"], Option(help="Score the steps that Mind2Web has, or every one with the answer.")
    ] = "mind2web",
    top_k: Annotated[int, Option(min=1, help="How many of the ranker's best the predictor sees.")] = 50,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    memory: options.Memory = None,
    approved: options.Approved = False,
    blind: options.BlindOnly = False,
    websites: options.Websites = None,
    annotators: options.Annotators = None,
    unfinished: options.Unfinished = False,
    sessions: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, dir_okay=False, help="Only the sessions of this JSON list of ids."),
    ] = None,
    screenshots: options.Screenshots = None,
    device: options.Device = None,
    base_url: options.BaseUrl = None,
    api_key: options.ApiKey = None,
    chat_model: options.ChatModel = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on files, or on the stored sessions."""
    from dualvcr.cli.output import print_json, print_report, say, say_left_out, warn
    from dualvcr.cli.replaying import ReplayedModel, run_replay
    from dualvcr.cli.source import opened_source
    from dualvcr.models.presets import parse_changes

    if predictions and (changes or memory or model != DEFAULT_MODEL):
        raise UserError("--predictions takes the place of a model; leave out --model, --set and --memory")
    replayed = ReplayedModel(model, parse_changes(changes), predictions, top_k, seed, actions, memory or ())
    check_model(model, replayed.settings)
    selection = options.selection_of(approved, blind, websites, annotators, unfinished and not files)
    if sessions:
        selection = replace(selection, ids=_ids_in(sessions))
    with opened_source(files, screenshots, db, selection) as source:
        result = run_replay(replayed, source, out, device)
    if result and as_json:
        say_left_out(result.left_out, warn)
        print_json(result.report)
    elif result:
        print_report(result.report)
        say_left_out(result.left_out)
        if out:
            say(f"The report, with intervals and failures: {out / 'report.html'}")


def _ids_in(path: Path) -> frozenset[str]:
    from dualvcr_replay.formats.json_stream import read_records

    try:
        with path.open("rb") as file:
            return frozenset(map(str, read_records(file)))
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def compare(
    run_a: Annotated[Path, Argument(metavar="RUN_A")],
    run_b: Annotated[Path, Argument(metavar="RUN_B")],
    as_json: options.Json = False,
) -> None:
    """Compare two folders of `replay --out`, step by step."""
    from dualvcr.cli.output import count, print_json, print_table, say, warn
    from dualvcr_replay.scoring import comparison
    from dualvcr_replay.scoring.intervals import metric_title
    from dualvcr_replay.scoring.run_folder import RunFolder
    from dualvcr_replay.scoring.summary import ASSISTED_WARNING

    result = comparison.compare(RunFolder(run_a), RunFolder(run_b))
    if result.assisted_steps:
        warn(f"Assisted: {count(result.assisted_steps, 'step')}. {ASSISTED_WARNING}")
    for run, failed in result.failed_steps.items():
        if failed:
            warn(f"In run {run.upper()}, calls failed on {count(failed, 'step')}, which score zero.")
    if as_json:
        print_json(result.model_dump())
        return
    say(f"{count(result.tasks, 'task')}, {count(result.steps, 'step')}. A is {run_a}, and B is {run_b}. In percent:")
    rows = (
        [metric_title(name), f"{100 * metric.a:5.1f}", f"{100 * metric.b:5.1f}", metric.difference.words("+")]
        for name, metric in result.metrics.items()
    )
    print_table(["", "    A", "    B", "B less A (95% interval)"], rows)
    for title, steps in (("fixed", result.fixed), ("broken", result.broken)):
        say(f"B has {title} {count(len(steps), 'step')}{':' if steps else '.'}")
        for step in steps[:_MOST_LISTED_STEPS]:
            say(f"  {step.annotation_id} {step.action_uid} ({step.error})")
        if len(steps) > _MOST_LISTED_STEPS:
            say("  --json lists the rest.")


def replay_chunks(
    files: options.Files = None,
    db: options.Db = None,
    model: options.ModelName = "alltogether",
    oracle_window: Annotated[
        int | None, Option(min=0, metavar="N", help="An oracle: show N lines on each side of the true target.")
    ] = None,
    seed: options.Seed = 0,
    changes: options.Changes = None,
    unfinished: options.Unfinished = False,
    device: options.Device = None,
    base_url: options.BaseUrl = None,
    api_key: options.ApiKey = None,
    chat_model: options.ChatModel = None,
    as_json: options.Json = False,
) -> None:
    """Score a chat model as the AllTogether paper does: on chunks, of which some hold the target."""
    from dualvcr.cli.output import print_chunk_report, print_json, progress_bar, say_left_out, warn
    from dualvcr.cli.source import opened_source
    from dualvcr.models.alltogether.chunk_scores import ChunkScoring
    from dualvcr.models.assembly import StageBuilder
    from dualvcr.models.loading import find_checkpoint
    from dualvcr.models.presets import parse_changes
    from dualvcr.models.settings import ChatPredictorSettings, VlmSettings
    from dualvcr_db.sessions.listing import Selection

    checkpoint = find_checkpoint(model).changed(parse_changes(changes))
    settings = checkpoint.settings
    if not isinstance(settings.predictor, ChatPredictorSettings) or isinstance(settings.predictor, VlmSettings):
        raise UserError(f"{model} is no chat model that reads HTML; use alltogether, or a checkpoint trained from it")
    selection = Selection(unfinished=unfinished and not files)
    with opened_source(files, None, db, selection) as source, progress_bar() as bar:
        say_left_out(source.left_out, warn)
        chat = StageBuilder(checkpoint, device, seed).chat
        scoring = ChunkScoring(chat, settings.chat, settings.predictor, oracle_window)
        steps = bar.add_task("steps", total=source.count_steps())
        report = scoring.report(source.episodes(bar), lambda: bar.advance(steps))
    if as_json:
        print_json(report)
    else:
        print_chunk_report(report)
