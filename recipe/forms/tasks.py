"""Drawing a form, wording a task for it, and filling it from top to bottom."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from faker import Faker

from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import CLICK, ENTER
from dualvcr_replay.sample.model import MASK
from recipe.forms.fields import KINDS, Filling
from recipe.forms.purposes import CREATING, THINGS, Purpose
from recipe.layout import Draft
from recipe.step_types import done_step_on
from recipe.steps import PageState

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
_FILLED_ALREADY_SHARE = 0.15
_REFUSED_SHARE = 0.15
_COMPLAINTS = ("{} is required", "Please fill in {}.", "Could not save: {} is missing", "Error: enter a valid {}")
_LOCALES = ("en_US", "en_US", "en_GB", "en_IN", "es_ES", "de_DE", "fr_FR", "sv_SE")


@dataclass(frozen=True)
class _Field:
    kind: str
    caption: str
    filling: Filling
    is_given: bool
    held: str
    """What it holds at first."""

    @property
    def is_to_fill(self) -> bool:
        """Return whether the solution fills this field. A password is filled in even if the task does not give it."""
        is_wanted = self.is_given and self.held != self.filling.typed
        return is_wanted or self.filling.input_type == "password"


def form_tasks(name: str, count: int, purposes: Sequence[Purpose] = CREATING) -> Iterator[Episode]:
    """Generate `count` forms, each with a task and its steps. The same name gives the same tasks."""
    fakers = [Faker(locale) for locale in _LOCALES]
    for number in range(count):
        rng = Random(f"{name} {number}")
        fake = rng.choice(fakers)
        fake.seed_instance(rng.random())
        purpose = rng.choice(purposes)
        request = rng.choice(purpose.requests).format(rng.choice(THINGS))
        fields = _fields(purpose, fake, rng)
        steps = list(_steps(request, fields, rng.choice(purpose.buttons), rng))
        yield Episode(f"{name} {number}", _task(request, purpose, fields, rng), {"website": purpose.kinds}, steps)


def _fields(purpose: Purpose, fake: Faker, rng: Random) -> list[_Field]:
    first, *others = purpose.kinds.split()
    needed = set((purpose.always_given or "").split())
    kinds = [first, *(kind for kind in others if rng.random() < 0.7 or kind in ("last", "password", *needed))]
    needed = {first, "last"} if purpose.always_given is None else needed
    given = needed.union(rng.sample(kinds, min(len(kinds), rng.randint(1, 3 - (purpose.always_given == "")))))
    if len(kinds) > 2 and rng.random() < 0.3:
        rng.shuffle(kinds)
    to_give = [kind for kind in kinds if kind in given]

    def field(kind: str) -> _Field:
        captions, fill = KINDS[kind].captions, KINDS[kind].fill
        filling, held = fill(fake), fill(fake).typed if purpose.is_edit and rng.random() < 0.7 else ""
        # The first that the task gives is always left to do.
        may_be_filled = kind in to_give[1:] and not filling.options and filling.input_type != "password"
        is_filled = may_be_filled and rng.random() < _FILLED_ALREADY_SHARE
        return _Field(kind, rng.choice(captions), filling, kind in given, filling.typed if is_filled else held)

    return list(map(field, kinds))


def _task(request: str, purpose: Purpose, fields: list[_Field], rng: Random) -> str:
    given = {field.kind: field for field in fields if field.is_given}
    parts = []
    if {"first", "last"} <= given.keys() and purpose.always_given != "" and rng.random() < 0.75:
        first, last = given.pop("first").filling.said, given.pop("last").filling.said
        parts.append(rng.choice(("for {}", "as {}", "named {}", "{}", "with the name {}")).format(f"{first} {last}"))
    later = [_phrase(field, purpose, rng) for field in given.values()]
    parts += rng.sample(later, len(later)) if rng.random() < 0.3 else later
    text = f"{request} {parts[0]}"
    for part in parts[1:]:
        text += rng.choice((", ", " and ", " ", ", and ")) + part
    return text + rng.choice(purpose.endings)


def _phrase(field: _Field, purpose: Purpose, rng: Random) -> str:
    kind = KINDS[field.kind]
    if rng.random() < len(kind.phrases) / (len(kind.phrases) + 2) and purpose.always_given != "":
        return rng.choice(kind.phrases).format(field.filling.said)
    name = rng.choice((field.caption, rng.choice(kind.captions))).lower().removeprefix("your ")
    return rng.choice(purpose.wordings).format(name=name, value=field.filling.said)


def _steps(request: str, fields: list[_Field], button: str, rng: Random) -> Iterator[Step]:
    """Fill the form and send it. Now and then it was sent too early, and the page complains of the last field."""
    state, nodes, submit = _drawn(request, fields, button, rng)
    to_fill = [(field, node) for field, node in zip(fields, nodes, strict=True) if field.is_to_fill]
    is_refused = submit is not None and len(to_fill) > 1 and rng.random() < _REFUSED_SHARE
    for field, node in to_fill:
        early_click: tuple[str, ...] = ()
        if is_refused and node == to_fill[-1][1]:
            state = state.with_alert(rng.choice(_COMPLAINTS).format(field.caption))
            early_click = (PastAction("button", button, CLICK).line,)
        shown = MASK if field.filling.input_type == "password" else field.filling.typed
        step, last = state.step(str(node), [node], shown), node
        past = PastAction("combobox" if field.filling.options else "textbox", field.caption, step.action.op, shown)
        action = replace(step.action, value=field.filling.typed if field.is_given else "")
        yield replace(step, action=action, wording=past.line, absent_before=early_click)
        state = state.after(node, shown)
    step = state.step("send", [last if submit is None else submit], "")
    if submit is None:
        step = replace(step, action=replace(step.action, op=ENTER), wording=replace(past, op=ENTER).line)
    yield step
    if rng.random() < 0.5:
        page = _drawn(rng.choice((request, "Thank you", "Results", "Saved", "Welcome")), [], "Continue", rng)
        yield done_step_on(step if rng.random() < 0.3 else page[0].step("end", [1], ""))


def _drawn(title: str, fields: list[_Field], button: str, rng: Random) -> tuple[PageState, list[int], int | None]:
    """Draw the form, and return the page, the node of each field, and that of the button."""
    draft = Draft()
    header = draft.add(Node(0, "nav", box=(0, 0, 1280, 50)))
    for column, words in enumerate(rng.sample(_LINKS, rng.randint(2, 7))):
        draft.add(Node(header, "a", box=(20 + 110 * column, 10, 90, 24), clickable=True), words)
    if rng.random() < 0.4 and all(field.kind != "query" for field in fields):
        draft.add(
            Node(
                header,
                "input",
                attributes={"type": "search", "placeholder": "Search"},
                box=(900, 10, 200, 28),
                clickable=True,
            )
        )
    draft.add(Node(0, rng.choice(("h1", "h2")), box=(40, 70, 500, 36)), rng.choice((title, title, "Welcome")))
    form, layout = draft.add(Node(0, rng.choice(("form", "form", "div")), box=(40, 120, 700, 900))), rng.random()
    nodes = [_add_field(draft, form, field, 130 + 70 * row, layout) for row, field in enumerate(fields)]
    y = 140 + 70 * len(fields)
    submit = (
        draft.add(Node(form, "button", attributes={"type": "submit"}, box=(40, y, 120, 32), clickable=True), button)
        if button
        else None
    )
    for column, words in enumerate(rng.sample(("Cancel", "Back", "Reset", "Need help?", "Delete"), rng.randint(0, 2))):
        draft.add(Node(form, rng.choice(("a", "button")), box=(180 + 110 * column, y, 90, 32), clickable=True), words)
    return PageState(draft.snapshot()), nodes, submit


def _add_field(draft: Draft, form: int, field: _Field, y: int, layout: float) -> int:
    """Add a field with its caption in it, beside it or above it, and return its node."""
    filling, is_inside, is_beside = field.filling, layout < 0.25, layout > 0.6
    row = draft.add(Node(form, "div", box=(40, y, 700, 60)))
    if not is_inside:
        draft.add(Node(row, "label", box=(40, y, 130, 22)), field.caption + ":" * is_beside)
    box = (190, y, 300, 28) if is_beside else (40, y + 24, 300, 28)
    attributes = {"aria-label": field.caption} if is_inside else {}
    if filling.options:
        return draft.add_list(row, box, attributes, list(filling.options), filling.options[0])
    attributes |= {"type": filling.input_type} | ({"placeholder": filling.hint} if filling.hint else {})
    return draft.add(Node(row, "input", attributes=attributes, box=box, value=field.held or None, clickable=True))
