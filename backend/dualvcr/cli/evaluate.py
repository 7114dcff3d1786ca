"""The command that lets an agent try whole tasks, and judges it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dualvcr.cli import options
from dualvcr.models.loading import DEFAULT_MODEL, check_model
from dualvcr_replay.errors import UserError


def evaluate(
    names: Annotated[
        list[str] | None, Argument(metavar="[ID|FILE]...", help="With none, the stored episodes that have an archive.")
    ] = None,
    db: options.Db = None,
    model: options.ModelName = DEFAULT_MODEL,
    agent: Annotated[
        str | None, Option(metavar="COMMAND", help="A program in the place of a model. It gets a browser over CDP.")
    ] = None,
    live: Annotated[bool, Option("--live", help="Use the real site, and change it, in the place of archives.")] = False,
    practice: Annotated[bool, Option("--practice", help="Take the tasks of the practice site.")] = False,
    signed_in: Annotated[
        bool, Option("--signed-in", help="Start after a demonstration's steps for signing in.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the results and a report. The same command resumes.")
    ] = None,
    jobs: Annotated[int, Option(min=1, max=64, help="How many tasks run side by side.")] = 1,
    max_steps: Annotated[int, Option(min=1, max=1000, help="For a model.")] = 30,
    timeout: Annotated[float, Option(min=1, max=3600, metavar="SECONDS", help="For a program, on each task.")] = 600,
    changes: options.Changes = None,
    memory: options.Memory = None,
    approved: options.Approved = False,
    websites: options.Websites = None,
    sessions: options.SessionList = None,
    device: options.Device = None,
    base_url: options.BaseUrl = None,
    api_key: options.ApiKey = None,
    chat_model: options.ChatModel = None,
    headless: options.Headless = False,
    files: options.UploadFolder = None,
    as_json: options.Json = False,
) -> None:
    """Let a model or any program try each task from its first page, offline, and judge it by the task's evidence."""
    from dualvcr.cli.evaluating import AgentChoice, EvaluateCommand
    from dualvcr.cli.evaluation_tasks import opened_tasks
    from dualvcr.models.presets import parse_changes

    if agent is not None and (changes or memory or model != DEFAULT_MODEL or not agent.strip()):
        raise UserError("--agent takes a command in the place of a model; leave out --model, --set and --memory")
    if practice and (names or live):
        raise UserError("--practice has its own tasks, and runs offline; leave out the ids and --live")
    if signed_in and live:
        raise UserError("only an archive can skip signing in; leave out --signed-in or --live")
    choice = AgentChoice(agent, timeout, model, parse_changes(changes), memory or (), device, max_steps, files)
    if not agent:
        check_model(model, choice.settings)
    selection = options.selection_of(approved, False, websites, None)
    selection = replace(selection, ids=options.ids_in(sessions)) if sessions else selection
    with opened_tasks(names or (), db, selection, is_practice=practice, is_live=live) as tasks:
        raise Exit(EvaluateCommand(tasks, choice, live, signed_in, jobs, headless, out, as_json).run())
