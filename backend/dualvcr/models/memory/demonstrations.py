"""An episode as memory holds it: its outline, and its pages only once they are asked for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from dualvcr.models.memory.pages import PageSignature
from dualvcr.models.memory.slots import TaskPattern
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import GENERATED_MARK, Episode, Step, step_key, task_wording
from dualvcr_replay.episode.outline import Outline
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.target import Target, describe
from dualvcr_replay.redaction.episodes import redact_episode, redact_outline
from dualvcr_replay.text.words import word_stems
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.model import Workflow

# Both hold whole pages.
_KEPT_SCENES = 128
_KEPT_WORKFLOWS = 8


class Scene(NamedTuple):
    """A step's page, and the elements that the step used."""

    page: PageSignature
    target: Target | None
    destination: Target | None


class Demonstration:
    def __init__(
        self,
        outline: Outline,
        read_step: Callable[[int], Step | None],
        read_episode: Callable[[], Episode | None] = lambda: None,
    ) -> None:
        """`read_episode` gives None if the episode's pages are no snapshots."""
        self.outline = redact_outline(outline)
        self.read_step, self.read_episode = read_step, read_episode

    @cached_property
    def pattern(self) -> TaskPattern:
        return TaskPattern(self.outline.task, [step.action for step in self.outline.steps])

    @cached_property
    def terms(self) -> frozenset[str]:
        """The words that say what kind of task it is. The values that were typed do not."""
        own = frozenset(word_stems(self.outline.task))
        typed = (word_stems(step.action.value) for step in self.outline.steps if step.is_in_mind2web)
        return own.difference(*typed) or own

    @cached_property
    def wording(self) -> str:
        return task_wording(self.outline.task)

    def gives_away(self, task: str, key: str) -> bool:
        """Tell whether a sample is being scored, and this is its episode, its source, or of the very same task."""
        episode = self.outline.id
        is_own = key.startswith(episode) and any(key == step_key(episode, step.id) for step in self.outline.steps)
        return is_own or key.startswith(episode + GENERATED_MARK) or (bool(key) and self.wording == task_wording(task))

    def scene(self, index: int) -> Scene | None:
        """Read the page of a step. Return None if it has none."""
        return _scene(self, index) if index < len(self.outline.steps) else None

    def workflow(self) -> Workflow | None:
        """Compile the episode. Return None if it cannot be performed."""
        return _workflow(self)


@lru_cache(_KEPT_SCENES)
def _scene(demonstration: Demonstration, index: int) -> Scene | None:
    step = demonstration.read_step(index)
    if not step or not step.has_page:
        return None
    page = (
        PageIndex(step.capture.snapshot) if isinstance(step.capture, BrowserCapture) else step.capture.page(None).index
    )

    def target_of(id_: str | None) -> Target | None:
        node = None if id_ is None else page.node_of(id_)
        return None if node is None else describe(page, _operated(page, node), demonstration.outline.task)

    return Scene(PageSignature.of(page), target_of(step.action.element), target_of(step.action.destination))


def _operated(page: PageIndex, node: int) -> int:
    """Return the control around a node. Mind2Web often names a label, for the field in it."""
    control = page.names.control_around(node)
    inside = page.subtree(control) if page.nodes[control].tag == "label" else ()
    return next((field for field in inside if page.kind(field) in ("field", "list", "toggle")), control)


@lru_cache(_KEPT_WORKFLOWS)
def _workflow(demonstration: Demonstration) -> Workflow | None:
    with suppress(UserError):
        episode = demonstration.read_episode()
        return compile_workflow(redact_episode(episode)) if episode else None
    return None
