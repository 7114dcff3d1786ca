"""Searches whose fields offer completions, one of which must be chosen before the search is sent."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from faker import Faker

from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import TYPE
from recipe.layout import Draft
from recipe.steps import PageState

_SHARE_WITH_LIST = 0.7


class _Search(NamedTuple):
    wording: str
    """The end of the task, with a slot for each field."""
    captions: Sequence[Sequence[str]]
    value: Callable[[Faker], str]
    detail: Callable[[Faker], str]
    """What a completion adds to the value."""


def _town(fake: Faker) -> str:
    return fake.city()


def _country(fake: Faker) -> str:
    return fake.country().partition(",")[0]


_PLACES = ("Location", "Where?", "City or postcode", "Near", "Area")
_ROUTE = (("From", "Origin", "Leaving from"), ("To", "Going to", "Arrival"))
_SEARCHES = {
    "buses": _Search("from {} to {}", _ROUTE, _town, _country),
    "ferries": _Search("between {} and {}", _ROUTE, _town, _country),
    "flats": _Search("to rent in {}", [_PLACES], _town, _country),
    "restaurants": _Search("near {}", [_PLACES], _town, lambda fake: fake.postcode()),
    "concerts": _Search("by {}", [("Artist", "Performer", "Who?")], lambda fake: fake.name(), _town),
    "reviews": _Search("of {}", [("Company", "Employer", "Name")], lambda fake: fake.company(), _town),
    "vacancies": _Search("for a {}", [("Job title", "Keywords", "What?")], lambda fake: fake.job(), _country),
}
_VERBS = ("Find", "Search", "Show", "Browse", "Look up", "Compare")
_ENTRIES = (("li", "option"), ("div", "option"), ("li", ""), ("a", ""), ("button", ""), ("span", ""))
_LINKS = ("Home", "Help", "Deals", "Sign in", "My trips", "About us", "Saved")


class _Appearance(NamedTuple):
    links: Sequence[str]
    entry: tuple[str, str]
    """The tag and the role of a completion."""
    button: str


def completion_tasks(name: str, count: int) -> Iterator[Episode]:
    """Generate `count` searches. The same name gives the same tasks."""
    fake = Faker()
    for number in range(count):
        rng = Random(f"completion {name} {number}")
        fake.seed_instance(rng.random())
        (things, search), verb = rng.choice(list(_SEARCHES.items())), rng.choice(_VERBS)
        values = {rng.choice(captions): search.value(fake).partition(",")[0] for captions in search.captions}
        button = rng.choice((f"{verb} {things}", f"{verb} {things}", "Search", "Go"))
        appearance = _Appearance(rng.sample(_LINKS, rng.randint(0, 5)), rng.choice(_ENTRIES), button)
        offers = rng.random() < _SHARE_WITH_LIST
        lists = {caption: _completions(value, search, fake, rng) * offers for caption, value in values.items()}
        task = f"{verb} {things} {search.wording.format(*values.values())}"
        yield Episode(f"completion {name} {number}", task, {"website": things}, list(_steps(values, lists, appearance)))


def _completions(value: str, search: _Search, fake: Faker, rng: Random) -> list[str]:
    """Return the completions that a field offers for a value. The first is the right one."""
    right = rng.choice(("{}, {}", "{} ({})", "{} {}", "{}")).format(value, search.detail(fake))
    return [right, *(f"{search.value(fake)}, {search.detail(fake)}" for _ in range(rng.randint(0, 4)))]


def _steps(values: Mapping[str, str], lists: Mapping[str, list[str]], appearance: _Appearance) -> Iterator[Step]:
    held = dict.fromkeys(values, "")
    for caption, value in values.items():
        state, nodes = _drawn(held, {}, appearance)
        yield replace(
            state.step(caption, [nodes[caption]], value), wording=PastAction("textbox", caption, TYPE, value).line
        )
        held[caption] = value
        if entries := lists[caption]:
            state, nodes = _drawn(held, {caption: entries}, appearance)
            yield state.step(f"{caption} completion", [nodes[entries[0]]], "")
            held[caption] = entries[0]
    state, nodes = _drawn(held, {}, appearance)
    yield state.step("send", [nodes[appearance.button]], "")


def _drawn(
    held: Mapping[str, str], lists: Mapping[str, list[str]], appearance: _Appearance
) -> tuple[PageState, dict[str, int]]:
    """Draw the page, and return it with the node of each control by its words."""
    draft, nodes, (tag, role) = Draft(), {}, appearance.entry
    for column, words in enumerate(appearance.links):
        draft.add(Node(0, "a", box=(20 + 110 * column, 10, 90, 24), clickable=True), words)
    y = 20 * len(appearance.links) + 10
    for column, (caption, value) in enumerate(held.items()):
        x, named = 20 + 300 * column, {"placeholder": caption}
        nodes[caption] = draft.add(Node(0, "input", attributes=named, box=(x, y, 260, 32), value=value, clickable=True))
        for row, words in enumerate(lists.get(caption, ()), start=1):
            entry = Node(0, tag, attributes={"role": role} if role else {}, box=(x, y + 36 * row, 260, 32))
            nodes[words] = draft.add(replace(entry, clickable=len(appearance.links) % 2 == 1 or not role), words)
    nodes[appearance.button] = draft.add(
        Node(0, "button", box=(20 + 300 * len(held), y, 140, 32), clickable=True), appearance.button
    )
    return PageState(draft.snapshot()), nodes
