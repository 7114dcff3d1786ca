"""Tasks that differ in one detail on the same list of records: another verb, a negation, or a row that is absent.

Word overlap alone picks the same button for all of them, and on a real site that button may delete something.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from faker import Faker

from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.episode import Episode, Step
from recipe import wording
from recipe.layout import Draft
from recipe.step_types import back_step_on
from recipe.steps import PageState

COMMANDS: tuple[tuple[str, ...], ...] = (
    ("delete", "remove", "erase", "trash"),
    ("edit", "modify", "change", "update"),
    ("view", "open", "show", "inspect"),
    ("copy", "duplicate", "clone"),
    ("approve", "accept", "authorise"),
    ("reject", "decline", "deny"),
    ("enable", "activate", "turn on"),
    ("disable", "deactivate", "suspend", "turn off"),
    ("download", "export"),
    ("send", "submit", "dispatch"),
    ("pay", "settle"),
    ("cancel", "call off"),
    ("block", "ban"),
    ("unblock", "unban"),
    ("restore", "recover"),
    ("message", "contact", "email"),
    ("start", "run", "launch"),
    ("stop", "halt", "pause"),
    ("flag", "report"),
    ("star", "favourite", "bookmark"),
    ("renew", "extend"),
    ("move", "transfer"),
    ("buy", "purchase"),
    *((verb,) for verb in ("archive", "rename", "print", "share", "refund", "assign", "invite", "promote", "merge")),
    *((verb,) for verb in ("lock", "unlock", "publish", "unpublish", "follow", "unfollow", "hide", "reset", "revoke")),
    *((verb,) for verb in ("restart", "verify", "mute", "pin", "close", "reopen", "install", "uninstall", "schedule")),
)
"""Verbs by meaning. A page uses one of a group, and a task any."""

_RECORDS: Mapping[str, Callable[[Faker], str]] = {
    **dict.fromkeys(("user", "member", "student", "guest"), lambda fake: fake.first_name()),
    **dict.fromkeys(("customer", "employee", "contact", "account"), lambda fake: fake.name()),
    **dict.fromkeys(("order", "invoice", "ticket", "booking"), lambda fake: fake.bothify("??-####").upper()),
    **dict.fromkeys(("project", "post", "product", "group"), lambda fake: " ".join(fake.words(2)).capitalize()),
    **dict.fromkeys(("supplier", "client"), lambda fake: fake.company()),
    "file": lambda fake: fake.file_name(),
    "server": lambda fake: fake.hostname(0),
}
_OBJECTS = ("the {kind} {name}", "{kind} {name}", "{name}", 'the {kind} "{name}"', "the {kind} named {name}")
_REQUESTS = ("{}", "{}", "{}.", "please {}", "I want to {}", "can you {}?", "{} for me", "don't forget to {}")
_ALTERNATIVES = (
    "do not {wrong} {it}, {right} it",
    "{right} {it}, but don't {wrong} it",
    "{right} {it} instead of trying to {wrong} it",
    "never {wrong} {it}; just {right} it",
)
_EXCEPTIONS = ("{right} {it}, not {other}", "don't {right} {other}, {right} {it}", "keep {other} and {right} {it}")
_LINKS = ("Home", "Dashboard", "Settings", "Help", "Sign out", "Reports", "Profile", "Billing")
_MARKUP = ("words", "words", "link", "icon", "named")


@dataclass(frozen=True)
class _RecordList:
    """A drawn page. Its rows have a button for each command that it offers."""

    state: PageState
    kind: str
    buttons: Mapping[tuple[str, int], int]
    """The node of each button, by the record's name and the command's index in `COMMANDS`."""
    links: Mapping[str, int]
    """The link that opens each record, if the page has such links."""
    search: int | None


def contrast_tasks(name: str, count: int) -> Iterator[Episode]:
    """Generate so many pages, with several one-step tasks for each. The same name gives the same tasks."""
    fake = Faker()
    for number in range(count):
        rng = Random(f"contrast {name} {number}")
        fake.seed_instance(rng.random())
        kind = rng.choice(list(_RECORDS))
        *names, absent = dict.fromkeys(_RECORDS[kind](fake) for _ in range(12))
        # Destructive and everyday commands come first in the list, and real pages have them most often.
        commands = rng.choices(range(len(COMMANDS)), [8, 5, *[1] * (len(COMMANDS) - 2)], k=rng.choice((1, 1, 2, 3, 4)))
        page = _drawn(kind, names[: rng.choice((1, 2, 3, 4, 6, 8))], list(dict.fromkeys(commands)), fake, rng)
        for index, (task, step) in enumerate(_tasks(page, absent, rng)):
            task = task[0].upper() + task[1:] if rng.random() < 0.8 else task
            yield Episode(f"contrast {name} {number} {index}", task, {"website": kind}, [step])


def _tasks(page: _RecordList, absent: str, rng: Random) -> Iterator[tuple[str, Step]]:
    (name, command), button = rng.choice(list(page.buttons.items()))
    offered = {command for _, command in page.buttons}
    missing = [other for other in range(len(COMMANDS)) if other not in offered]
    press, nothing = page.state.step("press", [button], ""), back_step_on(page.state.step("none", [], ""))

    def verb(command: int) -> str:
        return rng.choice(COMMANDS[command])

    def called(name: str) -> str:
        return rng.choice(_OBJECTS).format(kind=page.kind, name=name)

    def request(command: int, name: str) -> str:
        return rng.choice(_REQUESTS).format(f"{verb(command)} {called(name)}")

    yield request(command, name), press
    yield rng.choice(wording.PROHIBITIONS).format(f"{verb(command)} {called(name)}"), nothing
    # A command that the list lacks may be on the record's own page.
    elsewhere = page.state.step("open", [page.links[name]], "") if page.links else nothing
    yield request(rng.choice((*missing[:3], *rng.sample(missing, 4))), name), elsewhere
    yield request(command, absent), page.state.step("search", [page.search], absent) if page.search else nothing
    wrong = verb(rng.choice(sorted(offered - {command}) or missing))
    yield rng.choice(_ALTERNATIVES).format(right=verb(command), wrong=wrong, it=called(name)), press
    if others := [key for key in page.buttons if key[0] != name]:
        other = rng.choice(others)
        yield request(other[1], other[0]), page.state.step("other", [page.buttons[other]], "")
        if rng.random() < 0.4:
            yield rng.choice(_EXCEPTIONS).format(right=verb(command), it=called(name), other=other[0]), press


def _drawn(kind: str, names: Sequence[str], commands: Sequence[int], fake: Faker, rng: Random) -> _RecordList:
    draft, buttons, links = Draft(), {}, {}
    for column, words in enumerate(rng.sample(_LINKS, rng.choice((0, 0, 2, 4, 6)))):
        draft.add(Node(0, "a", box=(20 + 110 * column, 10, 90, 24), clickable=True), words)
    if rng.random() < 0.7:
        draft.add(Node(0, rng.choice(("h1", "h2")), box=(40, 50, 400, 30)), f"{kind}s".capitalize())
    search = Node(0, "input", attributes={"placeholder": "Search"}, box=(500, 50, 200, 28), clickable=True)
    search_node = draft.add(search) if rng.random() < 0.25 else None
    table_tag, row_tag, cell_tag = rng.choice((("table", "tr", "td"), ("ul", "li", "span"), ("div", "div", "span")))
    table = draft.add(Node(0, table_tag, box=(40, 100, 1100, 40 * len(names))))
    labels = {command: rng.choice(COMMANDS[command][:2]).capitalize() for command in commands}
    has_links, markup, details = (
        rng.random() < 0.25,
        rng.choice(_MARKUP),
        rng.sample((fake.city, fake.date), rng.randint(0, 2)),
    )
    for index, name in enumerate(names):
        y = 100 + 40 * index
        row = draft.add(Node(table, row_tag, box=(40, y, 1100, 36)))
        first = Node(row, cell_tag, box=(40, y, 220, 30))
        if has_links:
            links[name] = draft.add(replace(first, tag="a", clickable=True), name)
        else:
            draft.add(first, name)
        for column, detail in enumerate(details):
            draft.add(Node(row, cell_tag, box=(280 + 170 * column, y, 160, 30)), detail())
        for column, (command, label) in enumerate(labels.items()):
            button = Node(
                row, "a" if markup == "link" else "button", box=(640 + 110 * column, y, 100, 30), clickable=True
            )
            if markup == "icon":
                buttons[name, command] = draft.add(replace(button, attributes={"aria-label": label}))
            else:
                buttons[name, command] = draft.add(button, f"{label} {name}" if markup == "named" else label)
    return _RecordList(PageState(draft.snapshot()), kind, buttons, links, search_node)
