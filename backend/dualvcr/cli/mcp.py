"""The command that serves workflows to agents."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from dualvcr.cli.options import AllowedSites, Db, Profile, StartUrl, StepTimeout, UploadFolder, open_store
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr_db.store import Store
    from dualvcr_replay.workflow.model import Workflow


def mcp(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="With none, the approved episodes.")] = None,
    db: Db = None,
    url: StartUrl = None,
    sites: AllowedSites = None,
    profile: Profile = None,
    files: UploadFolder = None,
    timeout: StepTimeout = 10,
) -> None:
    """Serve workflows as MCP tools on standard input and output."""
    import asyncio

    from dualvcr.browser.guard.sites import parse_sites
    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.rerun.performing import Conditions
    from dualvcr.cli.binding import workflow_of
    from dualvcr.cli.output import warn
    from dualvcr.mcp.server import WorkflowServer

    conditions = Conditions(seconds=timeout, files=files, allowed_sites=parse_sites(sites or ()))
    with open_store(db, create=False) as store:
        workflows = [workflow_of(store, id_) for id_ in dict.fromkeys(ids)] if ids else _approved_workflows(store)
        server = WorkflowServer(workflows, conditions, url and address_of(url), profile)
        for name, workflow in server.workflows.items():
            warn(f"Serving {name} ({workflow.episode.id})")
        asyncio.run(server.serve())


def _approved_workflows(store: Store) -> list[Workflow]:
    """Compile the approved demonstrations, and say which cannot be performed. Raise UserError if none can."""
    from dualvcr.cli.binding import workflow_of
    from dualvcr.cli.output import warn
    from dualvcr_db.sessions.listing import Selection

    demonstrations, workflows = store.outlines.revisions(), []
    for session in store.sessions(Selection("approved")):
        try:
            workflows += [workflow_of(store, session.id)] if session.id in demonstrations else []
        except UserError as error:
            warn(f"Left out: {error}")
    if not workflows:
        raise UserError(f"{store.name} has no approved workflow; approve an episode in review, or give its id")
    return workflows
