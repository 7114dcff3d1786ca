"""BrowserGym's actions, such as `fill('12', 'Oslo')`, as ours and back. They are parsed, and never run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.operations import (
    CLICK,
    DONE,
    DRAG,
    ENTER,
    HOVER,
    PRESS,
    SCROLL,
    SCROLL_DIRECTIONS,
    SELECT,
    TYPE,
)
from dualvcr_replay.sample.model import Action
from dualvcr_replay.text.formatting import well_formed

_LONGEST_ACTION = 100_000
_CALL = re.compile(r"\s*(\w+)\s*+(?:\((.*))?", re.DOTALL)
_BID = re.compile(r"""["']([a-z]*\d+)["'\\]*""")
_BID_AND_TEXT = re.compile(r"""["']([a-z]*\d+)["'], ?["'](.*)["']""", re.DOTALL)
_SCROLLED = 0.8
_ENDINGS = ("stop", "send_msg_to_user", "report_infeasible")


class Performed(NamedTuple):
    """A parsed action, with the distance of a scroll, and whether its source was malformed."""

    action: Action
    distance: float | None = None
    is_repaired: bool = False


def action_name(source: str) -> str:
    """Return the name of the function that an action calls, for counting those that have no operation here."""
    return match[1][:40] if (match := _CALL.fullmatch(source)) else "unreadable"


def parse_action(source: str) -> Performed | None:
    """Parse a BrowserGym action. Return None if it cannot be read, or does nothing to the page, as with `noop`."""
    match = _CALL.fullmatch(source[:_LONGEST_ACTION])
    if not match or match[1] not in _READERS:
        return None
    name, inside = match[1], (match[2] or ")").rstrip().removesuffix("}")
    with suppress(SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return _call(name, inside)
    action = _repaired(name, inside.removesuffix(")"))
    return Performed(action, is_repaired=True) if action else None


def action_source(action: Action, bids: Mapping[str, str], tabs: Sequence[str], viewport: Box) -> str | None:
    """Format an action as BrowserGym's code, or return None if BrowserGym cannot do it.

    It answers dialogs itself, and a model may not choose a file to upload.
    """
    bid, value = bids.get(action.element or ""), action.value
    across, down = SCROLL_DIRECTIONS.get(value, (0, 0))
    calls: dict[str, tuple[object, ...]] = {
        CLICK: ("click", bid),
        TYPE: ("fill", bid, value),
        SELECT: ("select_option", bid, value),
        HOVER: ("hover", bid),
        ENTER: ("press", bid, "Enter"),
        PRESS: ("press", bid, value) if bid else ("keyboard_press", value),
        SCROLL: ("scroll", round(across * _SCROLLED * viewport.width), round(down * _SCROLLED * viewport.height)),
        DRAG: ("drag_and_drop", bid, bids.get(action.destination or "")),
        "BACK": ("go_back",),
        "FORWARD": ("go_forward",),
        "GOTO": ("goto", value if value.startswith(("http://", "https://")) else None),
        "SWITCH_TAB": ("tab_focus", list(tabs).index(value) if value in tabs else None),
        DONE: ("send_msg_to_user", value or "Done."),
    }
    name, *arguments = calls.get(action.op, ("", None))
    return None if None in arguments else f"{name}({', '.join(map(repr, arguments))})"


def _repaired(name: str, inside: str) -> Action | None:
    """Read a malformed action if its meaning is beyond doubt, and return None otherwise.

    Agents leave quotation marks unescaped, and logs cut actions short.
    """
    if name in _ENDINGS:
        return Action(None, DONE, _text(inside.strip("'\"\\")))
    if _READERS[name] is _click and (match := _BID.fullmatch(inside)):
        return Action(match[1], CLICK)
    if name == "fill" and (match := _BID_AND_TEXT.fullmatch(inside)):
        return Action(match[1], TYPE, _text(match[2]))
    return None


def _call(name: str, inside: str) -> Performed:
    with warnings.catch_warnings(action="ignore"):  # About escapes that Python does not know.
        call = ast.parse(f"action({inside}", mode="eval").body
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise ValueError("it is more than one call")
    keywords = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    result = _READERS[name](*map(ast.literal_eval, call.args), **keywords)
    return result if isinstance(result, Performed) else Performed(result)


def _text(value: object) -> str:
    """Convert an argument to a step's value. A list, as of options or files, is joined as the recorder joins it."""
    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return well_formed(text).replace("\0", "")


def _click(bid: object, *_: object, **__: object) -> Action:
    return Action(_text(bid), CLICK)


def _press(bid: object, key_comb: object) -> Action:
    return Action(_text(bid), ENTER) if key_comb == "Enter" else Action(_text(bid), PRESS, _text(key_comb))


def _scroll(delta_x: float, delta_y: float) -> Performed:
    across, down = float(delta_x), float(delta_y)
    if not abs(across) + abs(down) < 1e9:
        raise ValueError("no page is so large")
    if abs(across) > abs(down):
        return Performed(Action(None, SCROLL, "right" if across > 0 else "left"), abs(across))
    return Performed(Action(None, SCROLL, "up" if down < 0 else "down"), abs(down))


def _end(*said: object, **named: object) -> Action:
    return Action(None, DONE, _text(next(iter((*said, *named.values())), "")))


_READERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("click", "dblclick", "focus", "check", "uncheck"), _click),
    **dict.fromkeys(_ENDINGS, _end),
    "fill": lambda bid, value, *_, **__: Action(_text(bid), TYPE, _text(value)),
    "clear": lambda bid: Action(_text(bid), TYPE),
    "select_option": lambda bid, options: Action(_text(bid), SELECT, _text(options)),
    "hover": lambda bid: Action(_text(bid), HOVER),
    "press": _press,
    "keyboard_press": lambda key: Action(None, PRESS, _text(key)),
    "scroll": _scroll,
    "drag_and_drop": lambda from_bid, to_bid: Action(_text(from_bid), DRAG, destination=_text(to_bid)),
    "upload_file": lambda bid, file: Action(_text(bid), "UPLOAD", _text(file)),
    "goto": lambda url: Action(None, "GOTO", _text(url)),
    "go_back": lambda: Action(None, "BACK"),
    "go_forward": lambda: Action(None, "FORWARD"),
    "tab_focus": lambda index: Action(None, "SWITCH_TAB"),
}
