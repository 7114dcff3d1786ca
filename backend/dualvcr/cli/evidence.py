"""Commands that score models."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dualvcr.cli import options
from dualvcr.models.loading import DEFAULT_MODEL, check_model
from dualvcr_replay.errors import UserError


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
    sessions: options.SessionList = None,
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
        selection = replace(selection, ids=options.ids_in(sessions))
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


def compare(
    run_a: Annotated[Path, Argument(metavar="RUN_A")],
    run_b: Annotated[Path, Argument(metavar="RUN_B")],
    as_json: options.Json = False,
) -> None:
    """Compare two folders of `replay --out` step by step, or two of `evaluate --out` task by task."""
    from dualvcr.cli.comparing import print_step_comparison, print_task_comparison
    from dualvcr_replay.evaluation.results import EvaluationFolder

    kinds = {EvaluationFolder(run).holds_evaluation for run in (run_a, run_b) if (run / "run.json").exists()}
    if len(kinds) > 1:
        raise UserError("one run is a replay and the other an evaluation; compare two of a kind")
    (print_task_comparison if True in kinds else print_step_comparison)(run_a, run_b, as_json=as_json)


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
