"""An episode and its steps. The store and every file format read and write these."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import urlsplit
from uuid import uuid4

from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.episode.assistance import Assistance
from dualvcr_replay.episode.capture import Capture, MissingCapture
from dualvcr_replay.episode.history import HistoryLine, PastAction, labelled_action, line_of_history
from dualvcr_replay.episode.operations import is_in_mind2web
from dualvcr_replay.episode.outcome import Outcome
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.text.words import words

Labeller = Literal["person", "model", "rerun"]

LABELLED_BY = "labelled_by"
"""The key of an episode's details that says who chose its actions. Without it, a person did."""

FOLLOWS = "follows"
"""The key of an episode's details that names the episode whose workflow the panel performed in it."""

UNFINISHED = "unfinished"
"""The key of an episode's details that is true if it was still being recorded."""

GENERATED_MARK = ".rerun-"
"""In the id of an episode that a rerun has generated, this follows its source's id. Every file format keeps ids."""

GENERATED_FROM = "generated_from"
"""The key of such an episode's details that names its source, for other programs."""


@dataclass(frozen=True)
class Step:
    """One action, with the page from before it."""

    id: str
    capture: Capture
    action: Action
    role: str = ""
    name: str = ""
    """The accessible name of the action's element."""
    caption: str = ""
    """For a field with no name, the words that stand beside it."""
    also_accepted: tuple[str, ...] = ()
    """Further elements on which the action would have been right."""
    screenshot: Screenshot | None = None
    at: int | None = None
    """When it happened, in milliseconds since 1970, if the source says."""
    distance: float | None = None
    """How far a scroll went, in CSS pixels."""
    message: str = ""
    """What the dialog said that the step answers."""
    assistance: Assistance | None = None
    """What a model suggested for it, or None if the source does not say."""
    warnings: tuple[str, ...] = ()
    wording: str | None = None
    """The source's own line of history for it. Such a line is model input, so it is kept as it is."""
    absent_before: tuple[str, ...] = ()
    absent_after: tuple[str, ...] = ()
    """The lines of adjacent steps that the source lacks, as when a Parquet shard ends inside a task."""
    outcome: Outcome | None = None
    """None if its recorder did not watch for one, as before release 0.3."""

    @property
    def description(self) -> HistoryLine:
        """Return the step's line in the history of later steps."""
        name, action = self.name or self.caption, self.action
        if self.wording is not None:
            return HistoryLine.of(self.wording, action.op, action.value)
        return line_of_history(role=self.role, name=name, op=action.op, value=action.value, message=self.message)

    @property
    def past_action(self) -> PastAction:
        """Return the step's element as its line of history names it, with the step's own operation and value."""
        return labelled_action(self.description, self.action.op, self.action.value)

    @property
    def assisted(self) -> bool | None:
        """Return whether its author saw suggestions, or None if the source does not say."""
        return self.assistance.feedback != "not_shown" if self.assistance else None

    @property
    def has_page(self) -> bool:
        """Return whether the page before the step was captured."""
        return not isinstance(self.capture, MissingCapture)

    @property
    def is_on_background(self) -> bool:
        """Return whether the step was a press on no element, as opposed to one whose element the source has lost."""
        return self.action.element is None and self.action.point is not None

    @property
    def is_in_mind2web(self) -> bool:
        """Return whether Mind2Web's files and metrics can hold the step."""
        return is_in_mind2web(self.action.op) and self.has_page and not self.is_on_background

    def targets(self) -> frozenset[str]:
        """Return the ids of all the elements that count as right."""
        element = self.action.element
        own = frozenset() if element is None else self.capture.targets_for(element)
        return own.union(self.also_accepted)


@dataclass(frozen=True)
class Episode:
    """A task, and the steps that were taken for it."""

    id: str
    task: str
    details: Mapping[str, Any]
    """`website`, `domain`, `subdomain`, and whatever else the source said about the task."""
    steps: Iterable[Step]
    """The steps in order. They may be loaded only as they are reached, but can be iterated more than once."""
    blind: bool = False
    """Whether it was recorded with the suggestions hidden."""
    masks: tuple[Mapping[str, Any], ...] = field(default=(), compare=False)
    """The `redaction.rules.Rule`s that review has set, as JSON. Only the store has them: no export does."""
    read_archive: Callable[[], Archive] | None = field(default=None, compare=False, repr=False)
    """Loads the site's responses, if they were kept."""

    @property
    def labelled_by(self) -> Labeller:
        """Return who chose the episode's actions."""
        if self.is_generated:
            return "rerun"
        return "model" if self.details.get(LABELLED_BY) == "model" else "person"

    @property
    def is_generated(self) -> bool:
        """Return whether the episode is a recorded rerun of another."""
        return GENERATED_MARK in self.id

    def relabelled_by(self, labeller: Labeller) -> Episode:
        """Return the episode with its labels credited to a person or to a model."""
        others = {key: value for key, value in self.details.items() if key != LABELLED_BY}
        return replace(self, details=others | {LABELLED_BY: labeller} if labeller == "model" else others)

    @property
    def is_unfinished(self) -> bool:
        """Return whether the episode was still being recorded when it was read."""
        return self.details.get(UNFINISHED) is True

    def marked(self, *, unfinished: bool) -> Episode:
        """Return the episode with or without the mark of a recording that is under way."""
        if unfinished == self.is_unfinished:
            return self
        others = {key: value for key, value in self.details.items() if key != UNFINISHED}
        return replace(self, details=others | {UNFINISHED: True} if unfinished else others)

    @property
    def website(self) -> str:
        """Return the name of the episode's website, or an empty string if it has none."""
        return str(self.details.get("website") or "")

    @property
    def domain(self) -> str:
        """Return the episode's domain in Mind2Web's sense, such as "Travel", or an empty string if it has none."""
        return str(self.details.get("domain") or "")


def website_of(address: str) -> str:
    """Return a site's default name, which is its host without "www.". It is empty for anything but an http(s) URL."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    return (parts.hostname or "").removeprefix("www.") if parts.scheme in ("http", "https") else ""


def task_wording(task: str) -> str:
    """Reduce a task to its words, so that two recordings of it are equal whatever their case and punctuation."""
    return " ".join(words(task)) or task


def generated_id(episode_id: str) -> str:
    """Return a new id for a rerun of this episode. That of a rerun's rerun names the first source."""
    return f"{source_id(episode_id)}{GENERATED_MARK}{uuid4().hex[:12]}"


def source_id(episode_id: str) -> str:
    """Return the id of the episode that this one was generated from, or else its own."""
    return episode_id.partition(GENERATED_MARK)[0]


def step_key(episode_id: str, step_id: str) -> str:
    """Return the key that identifies a step among those of all episodes."""
    return f"{episode_id}_{step_id}"
