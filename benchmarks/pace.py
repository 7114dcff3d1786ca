"""`python -m benchmarks.pace`: how many steps get a fresh screenshot at one action a second, on two real apps."""

from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from types import ModuleType

from benchmarks.apps import django_admin, swagger_ui
from benchmarks.apps.person import Person
from benchmarks.bench import scratch
from dualvcr import load_model
from dualvcr.browser.paired import PairedBrowser, open_paired_browser
from dualvcr.cli.output import say
from dualvcr.server.hosting import hosted
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store

APPS = {"django-admin": django_admin, "swagger-ui": swagger_ui}


def record(browser: PairedBrowser, website: str, app: ModuleType, address: str, rounds: int) -> list[str]:
    """Perform the app's tasks, and give the ids of the sessions."""
    page, extension, sessions = browser.page, browser.extension, []
    page.goto(address)
    app.prepare(page)
    for script in (script for round_ in range(rounds) for script in app.scripts(round_)):
        page.goto(address)
        sessions.append(extension.command("start", task=script.task, website=website, answer=script.answer))
        person = Person(page)
        script.perform(person)
        person.pause()
        extension.finish()
    return sessions


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lite", help="suggests all the while, on the same cores")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--db", type=Path, help="keeps the recordings")
    options = parser.parse_args()
    model = load_model(options.model)
    with scratch() as folder, Store(options.db or folder / "steps.db") as store:
        sites = {website: app.application(folder) for website, app in APPS.items()}
        for website, app in APPS.items():
            with (
                hosted(sites[website]) as address,
                open_paired_browser(store, Inference(options.model, lambda: model), headless=True) as browser,
            ):
                sessions = record(browser, website, app, address, options.rounds)
            steps = [step for session in sessions for step in store.episode(session).steps]
            for step in steps:
                if not step.screenshot:
                    say(f"  No fresh screenshot: {step.description}")
            fresh = sum(step.screenshot is not None for step in steps)
            say(f"{website}: {fresh} of {len(steps)} steps have a fresh screenshot, {fresh / len(steps):.1%}")


if __name__ == "__main__":
    main()
