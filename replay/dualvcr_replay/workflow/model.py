"""A workflow: what an episode means, in a form that a person can read and correct."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.outcome import SentRequest
from dualvcr_replay.locate.target import Target

InputType = Literal["text", "number", "date", "choice", "list", "secret", "file"]
Value = str | tuple[str, ...]
"""A tuple for an input of type `list`."""
OutputKind = Literal["value", "list", "table"]
OutputValue = str | list[str] | list[dict[str, str]]
"""For a table, each row's cells by their headings."""
Item = Literal["first", "previous", "current", "last", "all"]
"""Which items of a list a step uses. `previous` and `current` are for the steps that repeat."""


@dataclass(frozen=True)
class Input:
    name: str
    type: InputType
    example: Value
    """Its value in the demonstration, in the task's words."""
    label: str = ""
    """The name of the field that took it."""
    options: tuple[str, ...] = ()
    """The values that the recorded page offered in its place."""


class Slot(NamedTuple):
    """Where an input stands in the demonstration's task."""

    input: str
    start: int
    end: int


@dataclass(frozen=True)
class Template:
    task: str
    slots: tuple[Slot, ...]

    def filled(self, values: Mapping[str, str]) -> str:
        """Return the task with these values in its slots."""
        text = self.task
        for slot in reversed(self.slots):
            text = text[: slot.start] + values[slot.input] + text[slot.end :]
        return text

    def __str__(self) -> str:
        return self.filled({slot.input: f"{{{slot.input}}}" for slot in self.slots})


class Use(NamedTuple):
    """A step's use of an input."""

    input: str
    example: str
    """The words that the step used in the demonstration. Of a list, one item."""
    item: Item | None = None


@dataclass(frozen=True)
class ValueSource:
    """How the value of a step is made from inputs. With no uses, it is a constant."""

    uses: tuple[Use, ...] = ()
    is_whole: bool = False
    """Whether the value is the input, as against a text that holds it."""
    format: str = ""
    """`number` or a pattern for `strftime`, if the input is rewritten for the field."""
    given_format: str = ""
    """How the task wrote a date in figures. That tells whether 03/06 begins with the day."""
    separator: str = ", "
    """What stands between the items of a list."""


@dataclass(frozen=True)
class Write:
    """A request of the demonstration that may have changed the site."""

    request: SentRequest
    carried: Mapping[Use, frozenset[str]]
    """The names of the fields that held each input. The path is called "/"."""
    is_required: bool
    """If not, a run may send it, but need not."""


@dataclass(frozen=True)
class DayChoice:
    """A press on a day of a calendar, which first has to show the right month."""

    day: date
    use: Use | None
    turners: Mapping[int, Target]
    """The recorded controls that turn the calendar on (1) or back (-1)."""


@dataclass(frozen=True)
class CreatedRecord:
    """A step's dependence on the record that an earlier step created."""

    step: int
    """The number of that step."""
    ids: tuple[str, ...]
    """The words by which the demonstration's record differs from the next one, such as its number."""


@dataclass(frozen=True)
class WorkflowStep:
    number: int
    """Of the recorded step, from 1."""
    recorded: Step
    page: PageIndex | None
    target: Target | None = None
    destination: Target | None = None
    value: ValueSource = ValueSource()
    identified_by: tuple[Use, ...] = ()
    """The inputs whose words stand in the target or the destination, or in their rows."""
    position: Use | None = None
    """The input that gives the target's position, as in "the first result"."""
    state: Mapping[str, str] = field(default_factory=dict)
    """What a press is to make of its target. It is left out if the target is so already."""
    is_optional: bool = False
    repeats_for: str | None = None
    """The list for whose further items it is done again."""
    pager: Target | None = None
    """The control that the demonstration pressed until the target showed."""
    day: DayChoice | None = None
    created: CreatedRecord | None = None
    writes: tuple[Write, ...] = ()

    @property
    def op(self) -> str:
        return self.recorded.action.op


@dataclass(frozen=True)
class Output:
    """A place on a page from which a value is read."""

    name: str
    example: str
    step: int
    """The number of the step whose page showed it."""
    page: PageIndex
    nodes: tuple[int, ...]
    """The texts that held it. If several fit equally, a run's must all agree. Or the one element around them."""
    kind: OutputKind = "value"
    part: int = 0
    """In a list, the element that was pointed at. The same part of every item is read."""


@dataclass(frozen=True)
class Workflow:
    episode: Episode
    template: Template
    inputs: tuple[Input, ...]
    steps: tuple[WorkflowStep, ...]
    outputs: tuple[Output, ...]
    sign_in_length: int = 0
    """How many of its first steps only sign in."""

    @property
    def examples(self) -> dict[str, Value]:
        """The demonstration's value for each input that is no secret."""
        return {input_.name: input_.example for input_ in self.inputs if input_.type != "secret"}

    def input(self, name: str) -> Input:
        return next(input_ for input_ in self.inputs if input_.name == name)

    def looks_up(self, name: str) -> bool:
        """Tell whether an input names something that must be on the site before the first write."""
        for step in self.steps:
            if any(use.input == name for use in step.identified_by):
                return True
            if any(use.input == name for write in step.writes for use in write.carried):
                return False
        return bool(self.outputs) and not self.has_writes

    @property
    def knows_writes(self) -> bool:
        """Whether its recorder watched the requests."""
        return any(step.recorded.outcome is not None for step in self.steps)

    @property
    def has_writes(self) -> bool:
        """Whether the task itself writes. That signing in worked says nothing of the rest."""
        return any(write.is_required for step in self.steps[self.sign_in_length :] for write in step.writes)
