"""The contract between data and models: a Sample goes in, a Prediction comes out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, runtime_checkable

from dualvcr_replay.dom.geometry import Box, Point
from dualvcr_replay.sample.page import Page

MASK = "[masked]"
"""What the extension writes in place of a secret."""

Button = Literal["left", "middle", "right"]
Modifier = Literal["Alt", "Control", "Meta", "Shift"]

Actions = Literal["mind2web", "all"]
"""The operations in play: those that Mind2Web has, under its names for them, or every one under its own."""


@dataclass(frozen=True)
class Example:
    """A task like the present one, and the actions with which someone did it."""

    task: str
    actions: tuple[str, ...]


@dataclass(frozen=True)
class Sample:
    """Everything that a model may know. `history` holds the earlier actions as Mind2Web writes them."""

    task: str
    history: tuple[str, ...]
    page: Page
    key: str = ""
    """`{annotation_id}_{action_uid}` in replay, for looking up what was computed elsewhere."""
    full_history: tuple[str, ...] = ()
    """All the earlier actions, also those that Mind2Web has no operation for."""
    dialog: str | None = None
    """The message of the alert, confirm or prompt box that is waiting for an answer, if one is."""
    actions: Actions = "mind2web"
    """Which operations may be the answer."""
    examples: tuple[Example, ...] = ()
    """The nearest demonstrations, if the model is given a memory."""


@dataclass(frozen=True)
class Targets:
    """The places on a page where an action is right."""

    ids: frozenset[str]
    boxes: tuple[Box, ...] = ()

    def are_hit_by(self, element: str | None, point: Point | None) -> bool:
        """Return whether an action is on a target.

        An element decides if one is named. Otherwise the point must lie in a box.
        """
        if element is not None:
            return element in self.ids
        return point is not None and any(box.holds(point) for box in self.boxes)


@dataclass(frozen=True)
class Label:
    """The answer, which travels beside the Sample. `targets` is empty if no candidate is right."""

    targets: frozenset[str]
    op: str
    value: str
    boxes: tuple[Box, ...] = ()
    """The boxes of the targets."""
    needs_element: bool = True
    """Whether the action must name an element. If not, it is right to name none."""
    destinations: Targets | None = None
    """Where a drag must end, if that is known."""
    original_op: str = ""
    """The operation that was performed, where `op` is Mind2Web's name for it."""

    @property
    def is_value_masked(self) -> bool:
        """Return whether the true value is a secret, which no model can know or should learn."""
        return MASK in self.value


@dataclass(frozen=True)
class Origin:
    """The demonstration that an action follows."""

    episode: str
    task: str
    step: int
    """The number of the demonstration's step, counted from 1."""


@dataclass(frozen=True)
class Action:
    """An operation, on the element with this id if it has one. `score` lies between 0 and 1.

    A `point`, in the page's coordinates, can stand in for the element. A drag ends on its `destination`, which is an
    id too, or at its `drop_point`.
    """

    element: str | None
    op: str
    value: str = ""
    score: float = 1.0
    point: Point | None = None
    destination: str | None = None
    drop_point: Point | None = None
    origin: Origin | None = None
    modifiers: tuple[str, ...] = ()
    """The keys that are held during a click or a drag: `Alt`, `Control`, `Meta` or `Shift`."""
    button: Button = "left"
    click_count: int = 1
    """2 for a double click."""

    def aimed_on(self, page: Page) -> Action:
        """Return the action with the element that lies at its point, if it names none itself."""
        return replace(self, element=page.element_at(self.element, self.point))


@dataclass(frozen=True)
class Prediction:
    """A model's answer to a sample.

    `ranking` holds candidate ids, best first, if the model ranks. `action` is None if it abstains.
    """

    ranking: tuple[str, ...] | None
    action: Action | None
    suggestions: tuple[Action, ...] = ()
    timings_ms: Mapping[str, float] = field(default_factory=dict, compare=False)
    is_sure: bool = True
    """Whether the first suggestion can be trusted. It is false if such scores are often wrong."""
    failure: str = ""
    """Why a service that the model calls gave no answer. That is no wrong answer, and no abstention."""
    usage: Mapping[str, int] = field(default_factory=dict, compare=False)
    """Counts of calls and tokens, which a replay adds up."""
    nothing_fits: bool = False
    """Whether the model thinks that the way on is not on this page. Its suggestions are then only the least bad."""


class Model(Protocol):
    """Anything that predicts the next action."""

    def predict(self, sample: Sample) -> Prediction:
        """Predict the next action. The same sample must give the same prediction, live or in replay."""
        ...


@runtime_checkable
class RememberingModel(Model, Protocol):
    """A model that draws on demonstrations."""

    def remembered(self) -> dict[str, int]:
        """Return how many episodes each of its sources holds, by the source's name."""
        ...

    def has_other_recording(self, episode_id: str, task: str) -> bool:
        """Tell whether it holds another episode of the very same task, which a replay must not draw on."""
        ...


@runtime_checkable
class BatchModel(Model, Protocol):
    """A model that gains from being given several steps together."""

    @property
    def steps_at_once(self) -> int:
        """Return how many samples `predict_many` should be given together."""

    def predict_many(self, samples: Sequence[Sample]) -> list[Prediction]:
        """Predict the next action for each sample, as `predict` would."""
