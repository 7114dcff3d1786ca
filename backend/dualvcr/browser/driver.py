"""Running the extension's content scripts in a frame that has no extension, and calling driver.js there.

They hang on the document under a symbol, and write nothing into it.
"""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from playwright.sync_api import ElementHandle, Frame

from dualvcr.locations import extension_folder

_CONTENT_SCRIPTS = (
    *("dom", "naming", "captions", "secret-patterns", "secret-detection", "secrets", "keypads", "frames"),
    *("surroundings", "sealing", "snapshot", "changes", "controls"),
)
_DRIVER = 'document[Symbol.for("dualvcr")]'
_CLOSED_ROOTS = 'window[Symbol.for("dualvcr.roots")]'
_ABSENT = "absent"
_SECONDS_TO_ANSWER = 30

REMEMBER_CLOSED_ROOTS = f"""{{
  const [roots, attach] = [new WeakMap(), Element.prototype.attachShadow];
  {_CLOSED_ROOTS} = roots;
  Element.prototype.attachShadow = function (init) {{
    return roots.set(this, attach.call(this, init)).get(this);
  }};
}}"""
"""Only extensions can look into a closed shadow root. This script lets the driver do so, if it runs first."""


def ask(frame: Frame, function: str, *arguments: object, seconds: float = _SECONDS_TO_ANSWER) -> Any:
    """The result of one of the driver's functions."""
    return json.loads(ask_for_json(frame, function, *arguments, seconds=seconds))


def ask_for_json(frame: Frame, function: str, *arguments: object, seconds: float = _SECONDS_TO_ANSWER) -> str:
    """Unlike `evaluate`, `wait_for_function` gives up on a frame that is blocked, and outlives a navigation."""
    call = f"JSON.stringify((await {_DRIVER}[name](...given)) ?? null)"

    def answer(body: str) -> str:
        source = f"async ([name, ...given]) => {{ {body} }}"
        return str(frame.wait_for_function(source, arg=[function, *arguments], timeout=1000 * seconds).json_value())

    if (answered := answer(f"return {_DRIVER} ? {call} : '{_ABSENT}'")) != _ABSENT:
        return answered
    return answer(f"{_DRIVER} ??= {_source()}; return {call}")


def ask_for_element(frame: Frame, function: str, *arguments: object) -> ElementHandle | None:
    source = f"([name, ...given]) => {_DRIVER}[name](...given) ?? true"
    return frame.wait_for_function(source, arg=[function, *arguments], timeout=1000 * _SECONDS_TO_ANSWER).as_element()


@cache
def _source() -> str:
    """An expression that gives the driver. Its arguments stand in for what only the extension has."""
    files = [
        *(extension_folder() / "content" / f"{name}.js" for name in _CONTENT_SCRIPTS),
        Path(__file__).with_suffix(".js"),
    ]
    scripts = "\n".join(file.read_text(encoding="utf-8") for file in files)
    chrome = f"{{ dom: {{ openOrClosedShadowRoot: (host) => host.shadowRoot ?? {_CLOSED_ROOTS}?.get(host) ?? null }} }}"
    return f"((chrome, overlay, onScroll) => {{\n{scripts}\nreturn driver;\n}})({chrome}, {{ host: null }}, () => {{}})"
