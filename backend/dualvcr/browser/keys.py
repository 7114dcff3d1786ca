"""Reading and pressing a key combination such as `Control+k`."""

from __future__ import annotations

import re
from contextlib import ExitStack

from playwright.sync_api import Page

from dualvcr_replay.errors import UserError

MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
"""As `Input.dispatchKeyEvent` of the DevTools protocol takes them."""

_NAMES = (
    *(*MODIFIER_BITS, "ControlOrMeta", "ArrowDown", "ArrowLeft", "ArrowRight", "ArrowUp", "Backspace", "Delete"),
    *("End", "Enter", "Escape", "Home", "Insert", "PageDown", "PageUp", "Space", "Tab"),
    *(f"F{number}" for number in range(1, 13)),
)
_SPELLINGS = {
    **{name.lower(): name for name in _NAMES},
    **{way.lower(): f"Arrow{way}" for way in ("Down", "Left", "Right", "Up")},
    **dict.fromkeys(("cmd", "command", "super", "win"), "Meta"),
    "ctrl": "Control",
    "option": "Alt",
    "return": "Enter",
    "esc": "Escape",
    "del": "Delete",
    "ins": "Insert",
    "pgup": "PageUp",
    "pgdn": "PageDown",
    "spacebar": "Space",
    "plus": "+",
}


def parse_keys(combination: str) -> list[str]:
    """Split a combination into its keys, and spell them as Playwright does: `ctrl+return` is Control, Enter."""
    keys = [piece.strip() for piece in re.findall(r"\s*(\+|[^+]+)\s*\+?", combination.strip())]
    if not keys:
        raise UserError("PRESS needs keys, such as Escape or Control+k")
    return [_SPELLINGS.get(re.sub(r"[ _]", "", key).lower(), key) for key in keys]


def is_off_layout(key: str) -> bool:
    """Say whether the key is a character that Playwright's US keyboard lacks."""
    return len(key) == 1 and not key.isascii()


def character_events(key: str, held: list[str]) -> list[dict[str, object]]:
    """Return the DevTools events that press and release a key of another layout."""
    names = ("Control" if modifier == "ControlOrMeta" else modifier for modifier in held)
    event = {"key": key, "modifiers": sum({MODIFIER_BITS.get(key_name, 0) for key_name in names})}
    return [{"type": "keyDown", **event, "text": key if set(held) <= {"Shift"} else ""}, {"type": "keyUp", **event}]


def press_keys(tab: Page, combination: str) -> None:
    """Press the last key while the others are held. They are released even if that fails."""
    *held, last = parse_keys(combination)
    with ExitStack() as releases:
        for key in held:
            tab.keyboard.down(key)
            releases.callback(tab.keyboard.up, key)
        if not is_off_layout(last):
            tab.keyboard.press(last)
            return
        devtools = tab.context.new_cdp_session(tab)
        releases.callback(devtools.detach)
        for event in character_events(last, held):
            devtools.send("Input.dispatchKeyEvent", event)
