"""Commands that show an episode's workflow, or write it as a program."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from dualvcr.cli.options import Db, Json, open_store
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_db.store import Store

_ITEMS_SHOWN = 3

EpisodeId = Annotated[str | None, Argument(metavar="[ID]", help="With none, the newest episode.")]


def workflow(episode_id: EpisodeId = None, db: Db = None, as_json: Json = False) -> None:
    """Show what an episode means: its template, inputs, steps, writes and outputs."""
    from dualvcr.cli.binding import workflow_of
    from dualvcr.cli.output import print_json
    from dualvcr_replay.workflow.describing import workflow_json

    with open_store(db, create=False) as store:
        described = workflow_json(workflow_of(store, episode_id or finished_episodes(store)[-1]))
    if as_json:
        print_json(described)
    else:
        _print(described)


def script(episode_id: EpisodeId = None, db: Db = None) -> None:
    """Print an episode's workflow as a Playwright program."""
    from dualvcr.browser.script.program import program
    from dualvcr_replay.workflow.compiling import compile_workflow

    with open_store(db, create=False) as store:
        episode = store.episode(episode_id or finished_episodes(store)[-1])
        try:
            sys.stdout.buffer.write(program(compile_workflow(episode)).encode())
        except UserError as error:
            raise UserError(f"no script can be made of {episode.id}: {error}") from error


def finished_episodes(store: Store) -> list[str]:
    """Return the ids of the sessions that count, oldest first. Raise UserError if there are none."""
    if ids := list(store.outlines.revisions()):
        return ids
    raise UserError(f"{store.name} has no finished episode; record one, or check --db")


def _print(described: dict[str, Any]) -> None:
    from dualvcr.cli.output import say
    from dualvcr_replay.workflow.describing import output_text
    from dualvcr_replay.workflow.readings import spoken

    def begin_section(line: str) -> None:
        say("")
        say(line)

    say(f"{described['template']} ({described['id']})")
    begin_section("Inputs" if described["inputs"] else "It has no inputs.")
    for input_ in described["inputs"]:
        say(f"  {input_['name']} ({input_['type']}): {spoken(input_['example'])}")
    begin_section("Steps")
    for step in described["steps"]:
        value = step["value"] and f"with {step['value']}" if step["target"] else step["value"]
        say(
            f"  {step['number']:>2} "
            + " ".join(filter(None, (step["op"], step["target"], value, "(optional)" * step["optional"])))
        )
        for line in (*step["notes"], *(f"must send {write}" for write in step["writes"])):
            say(f"       {line}")
    for output in described["outputs"]:
        if output["kind"] == "value":
            begin_section(f'The {output["name"]} is read from where "{output["example"]}" stood.')
        else:
            begin_section(
                f"The output {output['name']} is read before step {output['step']}. It was {output['summary']}:"
            )
            for item in output["example"][:_ITEMS_SHOWN]:
                say(f"  {output_text(item)}")
    begin_section(f"{described['evidence']}")
