"""Drawing a form, wording a task for it, and filling it from top to bottom."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from faker import Faker

from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import ENTER
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.snapshot import Node
from recipe.forms.fields import KINDS, Filling
from recipe.layout import Draft
from recipe.outlooks import ending_on
from recipe.steps import PageState


class Purpose(NamedTuple):
    """`{}` in a request stands for one of the things that an office application keeps."""

    requests: tuple[str, ...]
    kinds: str
    buttons: tuple[str, ...]


_SAVE = ("Save", "Create", "Add", "Submit", "OK")
_SEARCH = Purpose(
    ("Search for", "Look up", "Find", "Search the site for", "Show me results for"), "query", ("Search", "Go", "")
)
_PURPOSES = (
    Purpose(
        ("Sign up", "Register", "Create an account"),
        "first last user mail password birth",
        ("Sign up", "Register", "Continue"),
    ),
    Purpose(("Log in", "Sign in", "Access my account"), "user password", ("Log in", "Sign in", "Continue")),
    Purpose(("Log in", "Sign in", "Open my account"), "mail password", ("Log in", "Sign in", "Next")),
    Purpose(
        ("Add a user", "Add user", "Invite a member", "Create a customer"), "user first last mail password job", _SAVE
    ),
    Purpose(
        ("Add a contact", "Save a new client", "Enter an employee"), "first last company phone mail city birth", _SAVE
    ),
    Purpose(
        ("Apply", "Send an application", "Fill in the form"),
        "first last mail phone site country",
        ("Apply", "Submit", "Next"),
    ),
    Purpose(
        ("Ship the order", "Check out", "Enter the delivery details"),
        "person street city postcode country phone",
        ("Continue", "Place order"),
    ),
    Purpose(
        ("Find flights", "Book a trip", "Search trains", "I need a bus"),
        "origin destination start end people class",
        ("Search", "Find tickets"),
    ),
    Purpose(
        ("Find a hotel", "Book a room", "Rent a flat"), "city start end people price", ("Search", "Check availability")
    ),
    Purpose(
        ("Reserve a table", "Make an appointment", "Book a visit"),
        "start time people person phone",
        ("Reserve", "Book now", "Confirm"),
    ),
    Purpose(("Contact support", "Send a message", "Write to them"), "person mail title body", ("Send", "Submit")),
    Purpose(
        ("Create a {}", "Add a new {}", "Add the {}", "New {}"),
        "title body due priority status price quantity site",
        _SAVE,
    ),
    Purpose(
        ("Track the order", "Find my booking", "Check the status"),
        "code last mail postcode",
        ("Track", "Find", "Continue"),
    ),
    Purpose(("Subscribe to the newsletter", "Join the mailing list"), "mail first", ("Subscribe", "Join", "")),
    *[_SEARCH] * 3,
)
_THINGS = ("ticket", "project", "product", "post", "group", "invoice", "note", "category", "task", "report", "team")
_NAMED = (
    "with {name} {value}",
    "{name} {value}",
    '{name} "{value}"',
    "{name}: {value}",
    "with the {name} '{value}'",
    "set {name} to {value}",
    "the {name} is {value}",
    "using {value} as the {name}",
)
_LINKS = (
    "Home",
    "Help",
    "About us",
    "Pricing",
    "Blog",
    "Settings",
    "Dashboard",
    "Users",
    "Privacy",
    "Log in",
    "Contact",
    "Orders",
)
_LOCALES = ("en_US", "en_US", "en_GB", "en_IN", "es_ES", "de_DE", "fr_FR", "sv_SE")


@dataclass(frozen=True)
class _Field:
    kind: str
    caption: str
    filling: Filling
    is_given: bool


def form_tasks(name: str, count: int) -> Iterator[Episode]:
    """The same name gives the same tasks."""
    fakers = [Faker(locale) for locale in _LOCALES]
    for number in range(count):
        chance = Random(f"{name} {number}")
        fake = chance.choice(fakers)
        fake.seed_instance(chance.random())
        purpose = chance.choice(_PURPOSES)
        request = chance.choice(purpose.requests).format(chance.choice(_THINGS))
        fields = _fields(purpose, fake, chance)
        steps = list(_steps(request, fields, chance.choice(purpose.buttons), chance))
        yield Episode(f"{name} {number}", _task(request, fields, chance), {"website": purpose.kinds}, steps)


def _fields(purpose: Purpose, fake: Faker, chance: Random) -> list[_Field]:
    first, *others = purpose.kinds.split()
    kinds = [first, *(kind for kind in others if chance.random() < 0.7 or kind in ("last", "password"))]
    given = {first, "last", *chance.sample(kinds, min(len(kinds), chance.randint(1, 3)))}
    if len(kinds) > 2 and chance.random() < 0.3:
        chance.shuffle(kinds)
    return [_Field(kind, chance.choice(KINDS[kind].captions), KINDS[kind].fill(fake), kind in given) for kind in kinds]


def _task(request: str, fields: list[_Field], chance: Random) -> str:
    given = {field.kind: field for field in fields if field.is_given}
    parts = []
    if {"first", "last"} <= given.keys() and chance.random() < 0.75:
        first, last = given.pop("first").filling.said, given.pop("last").filling.said
        parts.append(chance.choice(("for {}", "as {}", "named {}", "{}", "with the name {}")).format(f"{first} {last}"))
    later = [_phrase(field, chance) for field in given.values()]
    parts += chance.sample(later, len(later)) if chance.random() < 0.3 else later
    text = f"{request} {parts[0]}"
    for part in parts[1:]:
        text += chance.choice((", ", " and ", " ", ", and ")) + part
    return text + chance.choice(("", "", ".", ", please", " and submit the form."))


def _phrase(field: _Field, chance: Random) -> str:
    kind = KINDS[field.kind]
    if chance.random() < len(kind.phrases) / (len(kind.phrases) + 2):
        return chance.choice(kind.phrases).format(field.filling.said)
    name = chance.choice((field.caption, chance.choice(kind.captions))).lower().removeprefix("your ")
    return chance.choice(_NAMED).format(name=name, value=field.filling.said)


def _steps(request: str, fields: list[_Field], button: str, chance: Random) -> Iterator[Step]:
    """A password is filled in even if the task does not give it, and stays masked as it does in a recording."""
    state, nodes, submit = _drawn(request, fields, button, chance)
    for field, node in zip(fields, nodes, strict=True):
        if field.is_given or field.kind == "password":
            shown = MASK if field.kind == "password" else field.filling.typed
            step, last = state.step(str(node), [node], shown), node
            line = PastAction("combobox" if field.filling.options else "textbox", field.caption, step.action.op, shown)
            action = replace(step.action, value=field.filling.typed if field.is_given else "")
            yield replace(step, action=action, wording=str(line))
            state = state.after(node, shown)
    step = state.step("send", [last if submit is None else submit], "")
    if submit is None:
        step = replace(step, action=replace(step.action, op=ENTER), wording=str(replace(line, op=ENTER)))
    yield step
    if chance.random() < 0.5:
        page = _drawn(chance.choice((request, "Thank you", "Results", "Saved", "Welcome")), [], "Continue", chance)
        yield ending_on(step if chance.random() < 0.3 else page[0].step("end", [1], ""))


def _drawn(title: str, fields: list[_Field], button: str, chance: Random) -> tuple[PageState, list[int], int | None]:
    """The page, the node of each field, and that of the button."""
    draft = Draft()
    header = draft.add(Node(0, "nav", box=(0, 0, 1280, 50)))
    for column, words in enumerate(chance.sample(_LINKS, chance.randint(2, 7))):
        draft.add(Node(header, "a", box=(20 + 110 * column, 10, 90, 24), clickable=True), words)
    if chance.random() < 0.4 and all(field.kind != "query" for field in fields):
        draft.add(
            Node(
                header,
                "input",
                attributes={"type": "search", "placeholder": "Search"},
                box=(900, 10, 200, 28),
                clickable=True,
            )
        )
    draft.add(Node(0, chance.choice(("h1", "h2")), box=(40, 70, 500, 36)), chance.choice((title, title, "Welcome")))
    form, layout = draft.add(Node(0, chance.choice(("form", "form", "div")), box=(40, 120, 700, 900))), chance.random()
    nodes = [_add_field(draft, form, field, 130 + 70 * row, layout) for row, field in enumerate(fields)]
    y = 140 + 70 * len(fields)
    submit = (
        draft.add(Node(form, "button", attributes={"type": "submit"}, box=(40, y, 120, 32), clickable=True), button)
        if button
        else None
    )
    for column, words in enumerate(
        chance.sample(("Cancel", "Back", "Reset", "Need help?", "Delete"), chance.randint(0, 2))
    ):
        draft.add(
            Node(form, chance.choice(("a", "button")), box=(180 + 110 * column, y, 90, 32), clickable=True), words
        )
    return PageState(draft.snapshot()), nodes, submit


def _add_field(draft: Draft, form: int, field: _Field, y: int, layout: float) -> int:
    """With its caption in it, beside it or above it."""
    filling, is_inside, is_beside = field.filling, layout < 0.25, layout > 0.6
    row = draft.add(Node(form, "div", box=(40, y, 700, 60)))
    if not is_inside:
        draft.add(Node(row, "label", box=(40, y, 130, 22)), field.caption + ":" * is_beside)
    box = (190, y, 300, 28) if is_beside else (40, y + 24, 300, 28)
    attributes = {"aria-label": field.caption} if is_inside else {}
    if filling.options:
        return draft.add_list(row, box, attributes, list(filling.options), filling.options[0])
    attributes |= {"type": filling.input_type} | ({"placeholder": filling.hint} if filling.hint else {})
    return draft.add(Node(row, "input", attributes=attributes, box=box, clickable=True))
