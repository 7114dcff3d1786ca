"""The `dualvcr` command. Commands import what they need when they run, so that `--help` is quick."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from dualvcr.cli import agent, data, doctor, evaluate, evidence, live, mcp, pages, running, team, training, workflows
from dualvcr_replay.errors import UserError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, no_args_is_help=True)
_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": live.demo,
    "doctor": doctor.doctor,
    "serve": live.serve,
    "record": live.record,
    "suggest": pages.suggest,
    "workflow": workflows.workflow,
    "rerun": running.rerun,
    "script": workflows.script,
    "mcp": mcp.mcp,
    "run": agent.run,
    "export": data.export,
    "import": data.import_,
    "sessions": data.sessions,
    "delete": data.delete,
    "dataset": data.dataset,
    "replay": evidence.replay,
    "evaluate": evaluate.evaluate,
    "compare": evidence.compare,
    "replay-chunks": evidence.replay_chunks,
    "inspect": pages.inspect,
    "train": training.train,
    "reproduce": training.reproduce,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)
app.add_typer(team.app, name="team")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("dualvcr"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Suggest the next action on a web page, record demonstrations, and replay them as Mind2Web samples."""


def main() -> None:
    """Run the command line. A user's mistake prints one line, and exits with status 2."""
    # Windows would write to a pipe in a code page that lacks most scripts.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(app(args=sys.argv[1:] or ["--help"], prog_name="dualvcr", standalone_mode=False))
    except UserError as error:
        _refuse(str(error))
    except typer.TyperException as error:
        _refuse(f"{error.format_message()} See `dualvcr --help`.")


def _refuse(reason: str) -> None:
    from dualvcr.cli.output import warn

    warn(f"dualvcr: {reason}")
    sys.exit(2)
