"""Scripts that solve the tasks on which `lite` is trained. They make demonstrations; no model consults them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from dualvcr.practice.tasks import Move

_SUBMIT = Move("CLICK", "#area button:text-is('Submit')")
_FIELD_BESIDE = "#area :text-matches('{}', 'i') >> nth=0 >> xpath=ancestor-or-self::*[.//input][1]//input"
_WIDGETS = "#area [data-type='{}'] >> nth=0"


def _click(selector: str) -> Move:
    return Move("CLICK", selector)


def _named(selector: str, words: str) -> Move:
    return _click(f"{selector}:text-is({json.dumps(words)}) >> nth=0")


def _tick(names: str) -> list[Move]:
    wanted = [] if names == "nothing" else names.split(", ")
    return [*(_click(f"label:text-is('{name}') input >> nth=0") for name in wanted), _SUBMIT]


def _search_movies(genre: str, director: str, year: str) -> list[Move]:
    values = {"Genre": genre, "Director": director, "Year|Date": year}
    moves = [Move("TYPE", _FIELD_BESIDE.format(caption), value) for caption, value in values.items()]
    return [*moves, _click("#area :is(button, .final, .ui-submit) >> nth=-1")]


def _in_email(sender: str, part: str) -> Move:
    return _click(f"#main .email-thread:has(.email-sender:text-is('{sender}')) {part} >> nth=0")


SOLUTIONS: dict[str, tuple[str, Callable[..., list[Move]]]] = {
    "choose-list": ("Select (.*) from", lambda option: [Move("SELECT", "select", option), _SUBMIT]),
    "click-button": ('"(.*)"', lambda words: [_named("#area button", words)]),
    "click-button-sequence": ("", lambda: [_click("#subbtn"), _click("#subbtn2")]),
    "click-checkboxes": ("Select (.*) and click", _tick),
    "click-collapsible-nodelay": ("", lambda: [_click("#area h3 >> nth=0"), _SUBMIT]),
    "click-dialog": ("", lambda: [_click(".ui-dialog-titlebar-close")]),
    "click-dialog-2": (
        '"(.*)"',
        lambda words: [_click(".ui-dialog-titlebar-close") if words == "x" else _named(".ui-dialog button", words)],
    ),
    "click-link": ('"(.*)"', lambda words: [_named(".alink", words)]),
    "click-option": ("Select (.*) and click", _tick),
    "click-tab": (r"(Tab #\d)", lambda words: [_named("#area a", words)]),
    "click-test": ("", lambda: [_click("#subbtn")]),
    "click-test-2": ("", lambda: [_click("#subbtn")]),
    "click-widget": ('"(.*)"', lambda kind: [_click(_WIDGETS.format(kind))]),
    "email-inbox-delete": (r"by (\S+) and", lambda sender: [_in_email(sender, ".trash")]),
    "email-inbox-important": (r"by (\S+) and", lambda sender: [_in_email(sender, ".star")]),
    "email-inbox-reply": (
        r'by (\S+) and.*"(.*)"',
        lambda sender, text: [
            _in_email(sender, ".email-sender"),
            _click(".email-reply"),
            Move("TYPE", "#reply-text", text),
            _click("#send-reply"),
        ],
    ),
    "enter-password": (
        '"(.*)"',
        lambda word: [Move("TYPE", "#password", word), Move("TYPE", "#verify", word), _SUBMIT],
    ),
    "enter-text": ('"(.*)"', lambda text: [Move("TYPE", "#tt", text), _SUBMIT]),
    "focus-text": ("", lambda: [_click("#tt")]),
    "focus-text-2": (r"(\d)", lambda number: [_click(f"#tt{number}")]),
    "login-user": (
        '"(.*)" and.*"(.*)"',
        lambda name, word: [Move("TYPE", "#username", name), Move("TYPE", "#password", word), _click("#subbtn")],
    ),
    "multi-layouts": (r"for (.*) movies directed by (.*) from year (\d+)", _search_movies),
    "multi-orderings": (r"for (.*) movies directed by (.*) from year (\d+)", _search_movies),
    "use-autocomplete-nodelay": (
        'starts with "(.*?)"(?: and ends with "(.*)")?',
        lambda start, end: [
            Move("TYPE", "#tags", start),
            _click(f".ui-menu-item :text-matches('{end}$') >> nth=0"),
            _SUBMIT,
        ],
    ),
}


def solution(name: str, instruction: str) -> list[Move]:
    """Return the moves that solve one instruction of a task."""
    pattern, moves = SOLUTIONS[name]
    if not (match := re.search(pattern, instruction)):
        raise ValueError(f"{name} has an instruction that its script cannot read: {instruction}")
    return moves(*match.groups(default=""))
