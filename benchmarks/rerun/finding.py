"""Who finds an element again on a changed copy of its page: a rerun, its script, or a plain selector."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, PackageLoader
from playwright.sync_api import ElementHandle, Locator, Page

from dualvcr.browser.driver import ask, ask_for_element
from dualvcr.browser.observing import Observation, look
from dualvcr.browser.script.locators import locator_for
from dualvcr.browser.script.queries import Document
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import Target

Outcome = Literal["right", "stopped", "wrong"]

UNCHANGED, TOGETHER, REMOVED = "Unchanged", "All four at once", "Removed"
CHANGES = ("New ids and classes", "Rows reordered", "Moved", "Reworded")
WORDINGS = {
    "Save": "Save changes",
    "Submit": "Send",
    "Go": "Run action",
    "Execute": "Send request",
    "Clear": "Clear response",
    "Try it out": "Try it",
    "Yes, I\N{RIGHT SINGLE QUOTATION MARK}m sure": "Yes, go ahead",
    "Search": "Find",
    "Schema": "Model",
    "Add user": "New user",
    "Add group": "Create a group",
    "Users": "User accounts",
    "Groups": "Teams",
    "Name:": "Group name:",
    "Username:": "Login:",
    "First name:": "Given name:",
    "Last name:": "Surname:",
    "Email address:": "E-mail:",
    "Password confirmation:": "Repeat the password:",
    "Example Value": "Example",
    "Forward": "Forward mail",
    "Filter by tag or path": "Search the operations",
    "match": "Text to match",
}
"""Written by a model, for the apps' own words."""

_SOURCE = Path(__file__).with_name("changes.js").read_text(encoding="utf-8").strip().removesuffix(";")
_IS_IT = "element => Boolean(element.closest('[data-it]') || element.querySelector(':scope > [data-it]:only-child'))"


@dataclass
class Trials:
    page: Page
    """On which the copies are shown."""
    outcomes: dict[tuple[str, str], Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    """By change and way of finding."""
    misses: list[str] = field(default_factory=list)

    def try_all(self, wanted: Target, task: str, seen: Observation, element: int) -> None:
        """`element` is the wanted one on the live page, which has not changed."""
        target = _handle(seen, element)
        html, (css, xpath) = _call(target, "copy"), _call(target, "selectors")
        live = seen.elements[element]
        script = locator_for(
            wanted.page, wanted.element, "page", task, ask(live.frame, "facts", live.handle, False, "")["name"]
        )
        ways: dict[str, Callable[[], Outcome]] = {
            "rerun": lambda: self._by_rerun(wanted),
            "script": lambda: _outcome(eval(script, {**_script_helpers(), "page": self.page})),
            "role": lambda: _outcome(self._by_role(wanted)),
            "CSS": lambda: _outcome(self.page.locator(css)),
            "XPath": lambda: _outcome(self.page.locator(f"xpath={xpath}")),
        }
        for title, changes in {
            UNCHANGED: (),
            **{change: (change,) for change in CHANGES},
            TOGETHER: CHANGES,
            REMOVED: (REMOVED,),
        }.items():
            self.page.set_content(html, wait_until="domcontentloaded")
            applied = [
                self.page.evaluate(f"([name, words]) => ({_SOURCE})[name](words)", [change, WORDINGS])
                for change in changes
            ]
            for way, outcome in ((way, find_it()) for way, find_it in ways.items() if any(applied) or not changes):
                self.outcomes[title, way][outcome] += 1
                if way == "rerun" and outcome != ("stopped" if title == REMOVED else "right"):
                    self.misses.append(f"{title}, {outcome}: {wanted}")

    def _by_rerun(self, wanted: Target) -> Outcome:
        seen = look(self.page)
        try:
            return "right" if _handle(seen, locate(wanted, seen.index).element).evaluate(_IS_IT) else "wrong"
        except NoMatchError:
            return "stopped"

    def _by_role(self, wanted: Target) -> Locator:
        """By role and name, or else by text. Among several, by its place, as Playwright's recorder does."""
        document = Document.holding(wanted.page, wanted.element, "page")
        role = document.role(wanted.element)
        queries = [document.by_role(role, wanted.page.names.name(wanted.element))] if role else []
        queries += [document.by_text(wanted.name, exact=True), list(document.by_markup(wanted.element))[-1]]
        query = next(query for query in queries if wanted.element in query.matches)
        found: Locator = eval(
            "page" + (query if len(query.matches) == 1 else query.nth(wanted.element)).source, {"page": self.page}
        )
        return found


def _outcome(locator: Locator) -> Outcome:
    """Playwright refuses a locator that matches several elements."""
    hits = locator.evaluate_all(f"elements => elements.map({_IS_IT})")
    return "stopped" if len(hits) != 1 else "right" if hits[0] else "wrong"


def _call(target: ElementHandle, function: str) -> Any:
    return target.evaluate(f"target => ({_SOURCE}).{function}(target)")


def _handle(seen: Observation, element: int) -> ElementHandle:
    live = seen.elements[element]
    handle = ask_for_element(live.frame, "elementOf", live.handle)
    assert handle
    return handle


@cache
def _script_helpers() -> dict[str, Any]:
    """Define the functions that a script's locator may call."""
    template = Environment(loader=PackageLoader("dualvcr.browser.script", ".")).get_template("helpers.py.jinja")
    exec(template.render(uses={"with_any_count"}), names := {"re": re})
    return names
