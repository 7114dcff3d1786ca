"""Scripts for MiniWoB++ tasks that `lite` is not trained on, and whose instructions hold all their values."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime

from benchmarks.apps.person import Person


def _submit(person: Person) -> None:
    person.click(person.page.get_by_role("button", name="Submit"))


def _enter(person: Person, keys: str) -> None:
    person.type(person.page.locator("#tt"), keys)
    _submit(person)


def _enter_parts(person: Person, keys: str) -> None:
    """A click would start in whichever part of a date or a time it hit."""
    person.page.focus("#tt")
    person.page.keyboard.type(keys)
    _submit(person)


def _forward(person: Person, sender: str, recipient: str) -> None:
    page = person.page
    person.click(page.locator(f"#main .email-sender:text-is('{sender}')").first)
    person.click(page.locator(".email-forward"))
    person.type(page.locator(".forward-sender"), recipient)
    person.click(page.locator("#send-forward"))


def _tick(person: Person, names: str) -> None:
    for name in names.split(", "):
        person.click(person.page.locator(f"label:text-is('{name}') input").first)
    _submit(person)


def _react(person: Person, user: str, button: str) -> None:
    post = person.page.locator(".media", has=person.page.locator(f".username:text-is('{user}')")).first
    if button in ("Reply", "Retweet", "Like"):
        person.click(post.locator(f".{button.lower()}"))
    else:
        person.click(post.locator(".more"))
        person.click(post.locator("li", has_text=button))


def _search(person: Person, query: str, place: str) -> None:
    page, (turn, row) = person.page, divmod(int(place) - 1, 3)
    person.type(page.locator("#search-text"), query)
    person.click(page.locator("#search"))
    if turn:
        person.click(page.locator(f"#pagination a:text-is('{turn + 1}')"))
    person.click(page.locator(".search-title").nth(row))


def _check_and_enter(person: Person, radio: str, number: str, field: str) -> None:
    person.click(person.page.locator("[type=radio]").nth(int(radio) - 1))
    person.type(person.page.locator(f"#input-{field}"), number)
    _submit(person)


def _choose_and_answer(person: Person, option: str, button: str) -> None:
    person.click(person.page.locator(".selectric"))
    person.click(person.page.locator(f".selectric-items li:text-is('{option}')"))
    person.click(person.page.get_by_role("button", name=button, exact=True))


SCRIPTS: dict[str, tuple[str, Callable[..., None]]] = {
    "click-checkboxes-large": ("Select (.*) and click", _tick),
    "email-inbox-forward": (r"by (\S+) and .* to (\S+)\.", _forward),
    "enter-date": (r"Enter (\S+)", lambda person, date: _enter_parts(person, date.replace("/", ""))),
    "enter-text-dynamic": ('"(.*)"', _enter),
    "enter-time": (
        r"Enter (\S+ .M)",
        lambda person, time: _enter_parts(person, f"{datetime.strptime(time, '%I:%M %p'):%I%M%p}"[:-1]),
    ),
    "form-sequence-2": (r'the (\d).* "(.*)" into the (\d)', _check_and_enter),
    "form-sequence-3": ('Choose (.*) from .*"(.*)"', _choose_and_answer),
    "search-engine": (r'enter "(.*?)".* the (\d+)', _search),
    "social-media": (r'user (\S+), .*"(.*)"', _react),
    "unicode-test": (
        '"(.*)"',
        lambda person, words: person.click(person.page.get_by_role("button", name=words, exact=True).first),
    ),
}


def perform(name: str, instruction: str, person: Person) -> None:
    pattern, script = SCRIPTS[name]
    if not (match := re.search(pattern, instruction)):
        raise ValueError(f"{name} has an instruction that its script cannot read: {instruction}")
    script(person, *match.groups())
