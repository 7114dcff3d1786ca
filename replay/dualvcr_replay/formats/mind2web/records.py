"""Mind2Web's records. They stay plain dictionaries, so that keys we do not know survive a round trip."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired, cast

from pydantic import AfterValidator, Field, Json, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic refuses typing's own before Python 3.12.

from dualvcr_replay.episode.episode import Episode, step_key
from dualvcr_replay.episode.operations import checked_mind2web_operation
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.limits import MAX_ELEMENTS
from dualvcr_replay.sample.screenshot import Screenshot


class OperationRecord(TypedDict):
    """The `operation` of a Mind2Web action."""

    op: Annotated[str, AfterValidator(checked_mind2web_operation)]
    original_op: NotRequired[str]
    value: str


class CandidateRecord(TypedDict):
    """An entry of a Mind2Web action's `pos_candidates` or `neg_candidates`."""

    tag: str
    backend_node_id: str
    attributes: Annotated[str, "A JSON object, encoded as a string."]
    is_original_target: NotRequired[bool]
    is_top_level_target: NotRequired[bool]


class ActionRecord(TypedDict):
    """An entry of a Mind2Web task's `actions`."""

    action_uid: str
    raw_html: NotRequired[str]
    cleaned_html: str
    operation: OperationRecord
    pos_candidates: Annotated[list[CandidateRecord], Field(max_length=MAX_ELEMENTS)]
    neg_candidates: Annotated[list[CandidateRecord], Field(max_length=MAX_ELEMENTS)]


class _TaskRecord(TypedDict):
    annotation_id: str
    confirmed_task: str
    website: NotRequired[str]
    domain: NotRequired[str]
    subdomain: NotRequired[str]
    action_reprs: list[str]
    actions: list[ActionRecord]


@dataclass(frozen=True)
class TaskStep:
    """An entry of a task's `actions`, with what the file says of it elsewhere."""

    action: ActionRecord
    description: str
    """This step's entry in `action_reprs`."""
    screenshot: Screenshot | None = None
    absent_before: tuple[str, ...] = ()
    absent_after: tuple[str, ...] = ()
    """The `action_reprs` of adjacent steps that have no row, as when a Parquet shard ends inside a task."""

    def descriptions(self) -> tuple[str, ...]:
        """Return the step's entry in `action_reprs`, between those of the adjacent steps that have no row."""
        return (*self.absent_before, self.description, *self.absent_after)


@dataclass(frozen=True)
class Task:
    """A task as Mind2Web's files hold it. The public `read_tasks` gives these."""

    id: str
    instruction: str
    details: Mapping[str, Any]
    """`website`, `domain`, `subdomain`, and whatever else the source said about the task."""
    steps: Iterable[TaskStep]
    source: Episode | None = field(default=None, compare=False, repr=False)
    """The whole episode, of which this is Mind2Web's view."""

    @property
    def website(self) -> str:
        """Return the task's website, or an empty string if it has none."""
        return str(self.details.get("website", ""))

    @property
    def domain(self) -> str:
        """Return the task's domain, or an empty string if it has none."""
        return str(self.details.get("domain", ""))

    def key_of(self, step: TaskStep) -> str:
        """Return the key that identifies one of the task's steps among those of all tasks."""
        return step_key(self.id, step.action["action_uid"])

    def header(self) -> dict[str, Any]:
        """Return the task's record without its `actions` and `action_reprs`."""
        return {**self.details, "annotation_id": self.id, "confirmed_task": self.instruction}


_DETAILS = ("website", "domain", "subdomain")
_TASK = TypeAdapter(_TaskRecord)
_ACTION = TypeAdapter(ActionRecord)
_ATTRIBUTES = TypeAdapter(list[Json[dict[str, Any]]])


def parse_task(value: object) -> Task:
    """Check a decoded JSON value against the schema. A detail that is null counts as absent."""
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item is not None or key not in _DETAILS}
    try:
        _TASK.validate_python(value, strict=True)
    except ValidationError as error:
        raise UserError(f"not a Mind2Web task ({first_problem(error)})") from error
    details = dict(cast("dict[str, Any]", value))
    actions, descriptions = details.pop("actions"), details.pop("action_reprs")
    if len(actions) != len(descriptions):
        raise UserError(f"it has {len(actions)} actions but {len(descriptions)} action_reprs")
    for index, action in enumerate(actions):
        try:
            _check_attributes(action)
        except ValidationError as error:
            raise UserError(f"a candidate of action {index} has attributes that are no JSON object") from error
    steps = [TaskStep(action, description) for action, description in zip(actions, descriptions, strict=True)]
    return Task(details.pop("annotation_id"), details.pop("confirmed_task"), details, steps)


def checked_action(action: ActionRecord) -> ActionRecord:
    """Return the action if it fits the schema, and raise a ValidationError otherwise."""
    _ACTION.validate_python(action, strict=True)
    _check_attributes(action)
    return action


def _check_attributes(action: ActionRecord) -> None:
    _ATTRIBUTES.validate_python(
        [candidate["attributes"] for candidate in action["pos_candidates"] + action["neg_candidates"]]
    )
