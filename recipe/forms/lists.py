"""Lists in which a task has some items ticked. The other sources never tick more than a few."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from faker import Faker

from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import CLICK
from recipe.layout import Draft
from recipe.steps import PageState

_LONGEST_LIST = 16
_ITEMS: dict[str, Callable[[Faker], str]] = {
    "countries": lambda fake: fake.country().partition(",")[0],
    "members": lambda fake: fake.first_name(),
    "colours": lambda fake: fake.color_name(),
    "languages": lambda fake: fake.language_name().partition(",")[0],
    "tags": lambda fake: fake.word(),
    "orders": lambda fake: fake.bothify("??##?"),
}
_REQUESTS = ("Tick {items}", "Select {items}", "Choose the {kind} {items}", "Check {items}", "Include only {items}")
_ENDINGS = ("", " and {button}", ", then press {button}.", " and click {button}.")
_BUTTONS = ("Apply", "Save", "Submit", "Continue", "Export", "Confirm")


def list_tasks(name: str, count: int) -> Iterator[Episode]:
    """Generate `count` lists to tick. The same name gives the same tasks."""
    fake = Faker()
    for number in range(count):
        rng = Random(f"list {name} {number}")
        fake.seed_instance(rng.random())
        kind, button = rng.choice(list(_ITEMS)), rng.choice(_BUTTONS)
        items = list(dict.fromkeys(_ITEMS[kind](fake) for _ in range(rng.randint(4, _LONGEST_LIST))))
        wanted = rng.sample(items, rng.randint(len(items) // 3 or 1, len(items)))
        said = wanted if len(wanted) == 1 or rng.random() < 0.5 else [*wanted[:-2], " and ".join(wanted[-2:])]
        wording = rng.choice(_REQUESTS) + rng.choice(_ENDINGS)
        task = wording.format(items=", ".join(said), kind=kind, button=button)
        yield Episode(f"list {name} {number}", task, {"website": kind}, list(_steps(kind, items, wanted, button)))


def _steps(kind: str, items: list[str], wanted: list[str], button: str) -> Iterator[Step]:
    draft, boxes = Draft(), {}
    draft.add(Node(0, "h2", box=(40, 20, 400, 30)), kind.capitalize())
    for row, item in enumerate(items):
        y = 70 + 26 * row
        label = draft.add(Node(0, "label", box=(40, y, 220, 22), clickable=True))
        boxes[item] = draft.add(
            Node(label, "input", attributes={"type": "checkbox"}, box=(40, y, 16, 16), clickable=True)
        )
        draft.add(Node(label, text=item, box=(64, y, 190, 22)))
    submit = draft.add(Node(0, "button", box=(40, 90 + 26 * len(items), 110, 32), clickable=True), button)
    state = PageState(draft.snapshot())
    for item in wanted:
        yield replace(state.step(item, [boxes[item]], ""), wording=PastAction("checkbox", item, CLICK).line)
        state = state.after(boxes[item], "")
    yield state.step("send", [submit], "")
