"""`python -m benchmarks.naming PAGES`: how often the recorder and Chromium give a control the same name."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Page, sync_playwright

from benchmarks.bench import scratch
from dualvcr.browser.chromium import launch
from dualvcr.browser.extension import Extension
from dualvcr.browser.navigation import visit
from dualvcr.cli.output import say
from dualvcr.locations import EXTENSION_ORIGIN

CONTROL_ROLES = {
    *("button", "checkbox", "combobox", "DisclosureTriangle", "link", "listbox", "menuitem", "menuitemcheckbox"),
    *("menuitemradio", "option", "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem"),
}
_LONGEST_NAME = 200


class Names(NamedTuple):
    role: str
    chromium: str
    ours: str


def names_on(page: Page) -> Iterator[Names]:
    """Every control in the top frame's accessibility tree. Ours come from the extension's own content script."""
    devtools = page.context.new_cdp_session(page)
    worlds: list[dict[str, Any]] = []
    devtools.on("Runtime.executionContextCreated", lambda event: worlds.append(event["context"]))
    devtools.send("Runtime.enable")
    top = devtools.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
    world = next(
        world["id"] for world in worlds if (world["origin"], world["auxData"]["frameId"]) == (EXTENSION_ORIGIN, top)
    )

    controls = [
        node
        for node in devtools.send("Accessibility.getFullAXTree")["nodes"]
        if not node["ignored"] and node["role"]["value"] in CONTROL_ROLES and "backendDOMNodeId" in node
    ]
    for node in controls:
        element = devtools.send(
            "DOM.resolveNode", {"backendNodeId": node["backendDOMNodeId"], "executionContextId": world}
        )
        call = {
            "objectId": element["object"]["objectId"],
            "functionDeclaration": "function () { return dualvcrContent.accessibleName(this) }",
        }
        ours = devtools.send("Runtime.callFunctionOn", call)["result"].get("value", "")
        yield Names(node["role"]["value"], _tidy(node["name"]["value"]), _tidy(ours))


def _tidy(name: str) -> str:
    """As a step stores it."""
    return " ".join(name.split())[:_LONGEST_NAME]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    names: list[Names] = []
    with scratch() as profile, sync_playwright() as playwright, launch(playwright, profile, headless=True) as browser:
        Extension(browser).command("state")
        for path in sorted(parser.parse_args().pages.resolve().glob("*html")):
            visit(browser.pages[0], path.as_uri())
            browser.pages[0].wait_for_load_state()
            names += names_on(browser.pages[0])
    differing = [name for name in names if name.ours != name.chromium]
    for name in dict.fromkeys(differing):
        say(f"{name.role}: Chromium {name.chromium!r}, ours {name.ours!r}")
    say(f"{len(names) - len(differing):,} of {len(names):,} controls agree: {1 - len(differing) / len(names):.1%}")


if __name__ == "__main__":
    main()
