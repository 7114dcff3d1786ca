"""Commands that run the server, and perhaps a browser."""

from __future__ import annotations

import signal
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dualvcr.cli.options import (
    ApiKey,
    BaseUrl,
    Changes,
    ChatModel,
    Db,
    Device,
    Headless,
    KeepArchive,
    ModelName,
    Profile,
    TaskText,
    as_text,
    open_store,
)
from dualvcr.models.loading import DEFAULT_MODEL, check_model, load_model
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from dualvcr.server.inference import Inference
    from dualvcr_db.store import Store

NoMemory = Annotated[bool, Option("--no-memory", help="Do not draw on the stored sessions.")]


def demo(db: Db = None, model: ModelName = DEFAULT_MODEL, device: Device = None, headless: Headless = False) -> None:
    """Try it on a practice site. With no display, walk one task and score the model on it."""
    from dualvcr.browser.chromium import has_display
    from dualvcr.browser.navigation import visit
    from dualvcr.browser.paired import open_paired_browser
    from dualvcr.cli.output import say
    from dualvcr.cli.walkthrough import walk_through
    from dualvcr.practice.app import practice_app
    from dualvcr.server.hosting import hosted

    check_model(model)
    with ExitStack() as stack:
        site = stack.enter_context(hosted(practice_app()))
        if headless or not has_display():
            # The walk is a script's work, so it stays out of the user's own sessions unless they ask.
            db = db or str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "demo.db"))
            say(f"Loading the {model} model to walk one practice task without a window.")
            walk_through(
                site,
                stack.enter_context(open_store(db, create=True)),
                model,
                load_model(model, device=device),
            )
            return
        store = stack.enter_context(open_store(db, create=True))
        with open_paired_browser(store, _inference(model, {}, device, store), headless=False) as browser:
            visit(browser.page, site)
            browser.extension.open_side_panel()
            say(f"The practice site is open at {site}. Type a task into the side panel.")
            say("Close the browser or press Ctrl-C when you are done.")
            browser.wait_for_user()
        _report_saved(store)


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8765,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that clients reach it by.")
    ] = None,
    allow_extension: Annotated[
        list[str] | None, Option(metavar="ID", help="Also accept this build of the extension, as from Chrome's store.")
    ] = None,
    db: Db = None,
    model: ModelName = DEFAULT_MODEL,
    changes: Changes = None,
    device: Device = None,
    base_url: BaseUrl = None,
    api_key: ApiKey = None,
    chat_model: ChatModel = None,
    no_memory: NoMemory = False,
) -> None:
    """Run the backend for your own browser, and the web app."""
    from dualvcr.cli.output import say
    from dualvcr.locations import extension_folder
    from dualvcr.server.access import Access, persistent_token
    from dualvcr.server.app import assemble_app
    from dualvcr.server.hosting import hosted, pairing_link

    access = Access(persistent_token(), (host, *(allow_host or ())), allow_extension or ())
    settings = _checked(model, changes)
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db, create=True))
        inference = _inference(model, settings, device, None if no_memory else store)
        address = stack.enter_context(hosted(assemble_app(access, store, inference), host, port))
        say(f"Serving at {address}, and saving to {store.name}. Press Ctrl-C to stop.")
        say("1. In chrome://extensions, turn on Developer mode, press Load unpacked, and choose this folder:")
        say(f"     {extension_folder()}")
        say("2. Open the side panel from the extension's icon, and paste this pairing link:")
        say(f"     {pairing_link(address, access.token)}")
        say("3. To review sessions, open the same link in a tab.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops the jobs that it has started.
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)


def record(
    url: Annotated[str, Argument(metavar="URL")],
    task: TaskText,
    db: Db = None,
    model: ModelName = DEFAULT_MODEL,
    changes: Changes = None,
    device: Device = None,
    base_url: BaseUrl = None,
    api_key: ApiKey = None,
    chat_model: ChatModel = None,
    website: Annotated[
        str | None, Option(metavar="NAME", callback=as_text, help="What to call the site. [default: its host]")
    ] = None,
    answer: Annotated[
        str | None, Option(metavar="TEXT", callback=as_text, help="The task's answer. The panel can change it.")
    ] = None,
    blind: Annotated[bool, Option("--blind", help="Store suggestions without showing them.")] = False,
    no_memory: NoMemory = False,
    headless: Headless = False,
    cdp_port: Annotated[int | None, Option(min=1, max=65535, help="Let a DevTools client drive the browser.")] = None,
    profile: Profile = None,
    archive: KeepArchive = False,
) -> None:
    """Open a page in a paired browser and record one task."""
    from dualvcr.browser.archive.recording import RecordingArchiver
    from dualvcr.browser.navigation import address_of, visit
    from dualvcr.browser.paired import open_paired_browser
    from dualvcr.cli.output import count, say

    address, settings = address_of(url), _checked(model, changes)
    with open_store(db, create=True) as store:
        inference = _inference(model, settings, device, None if no_memory else store)
        with (
            open_paired_browser(store, inference, headless=headless, cdp_port=cdp_port, profile=profile) as browser,
            ExitStack() as capturing,
        ):
            if archiver := RecordingArchiver(browser.extension) if archive else None:
                archiver.follow()
                archiver.check_settings()
                capturing.enter_context(archiver.capture.watching(browser.page.context))
            visit(browser.page, address)
            if not headless:
                browser.extension.open_side_panel()
            browser.extension.command("configure", settings={"blind": blind})
            session = browser.extension.command("start", task=task, website=website, answer=answer)
            say(f"Recording to {store.name}. Press Ctrl-C or close the browser to finish.")
            browser.wait_for_user(lambda: archiver.follow(session) if archiver else None)
        _report_saved(store)
        if archiver:
            try:
                kept = archiver.store_in(store, session, address)
            except UserError as error:
                raise UserError(f"the steps are saved, but no archive was kept, since {error}") from error
            say(f"Its archive has {count(len(kept.exchanges), 'response')}. Try it: dualvcr rerun {session} --offline")


def _checked(model: str, changes: list[str] | None) -> dict[str, object]:
    """Parse the changes to the model's settings and return them. Raise UserError if the model would refuse them."""
    from dualvcr.models.presets import parse_changes

    check_model(model, settings := parse_changes(changes))
    return settings


def _inference(model: str, settings: dict[str, object], device: str | None, memory: Store | None) -> Inference:
    from dualvcr.server.inference import Inference

    return Inference.of(model, settings, device, memory)


def _report_saved(store: Store) -> None:
    from dualvcr.cli.output import count, say

    steps = sum(session.steps for session in store.sessions() if session.id in store.started)
    say(f"Saved {count(steps, 'step')} to {store.name}. `dualvcr export` and `dualvcr replay` read them from there.")
