"""The steps with which a workflow signs in. Their writes change no data, and many runs can share them."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import urlsplit

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import TYPE
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import Target
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.effects import Effect
from dualvcr_replay.workflow.model import Workflow, WorkflowStep

_SIGN_IN_WORDS = re.compile(r"(?<![a-z])((log|sign)[\W_]?(in|on)|sessions?|auth|authenticate)(?![a-z])", re.IGNORECASE)
_MOST_NAMES = 2
"""A user's name, and perhaps an organisation's."""


@dataclass(frozen=True)
class SignIn:
    steps: tuple[WorkflowStep, ...]
    """The workflow's first steps."""
    form: PageIndex
    """The page that asked for the password."""
    landing: PageIndex
    """The page of the step that follows them."""

    @property
    def inputs(self) -> set[str]:
        """The names of the inputs that say who signs in."""
        return {use.input for step in self.steps for use in (*step.value.uses, *step.identified_by)}

    def is_asked_for(self, page: PageIndex) -> bool:
        """Tell whether a page is the form for signing in."""
        return len(_password_fields(page)) == 1 and (_path(page) == _path(self.form) or self.is_offered_on(page))

    def is_offered_on(self, page: PageIndex) -> bool:
        """Tell whether a page has a control of these steps that the signed-in page lacked, such as a "Sign in" link."""
        targets = (step.target for step in self.steps if step.target and not step.is_optional)
        return any(_has(page, target) and not _has(self.landing, target) for target in targets)

    def has_led_to(self, page: PageIndex) -> bool:
        """Tell whether a page shows most of what signing in brought in the demonstration."""
        return Effect(Effect.between(self.form, self.landing).appeared).share_seen(page) >= 0.5


def find_sign_in(workflow: Workflow) -> SignIn | None:
    """Return the steps with which a workflow begins by signing in, or None.

    Other forms take a password too, as for a new user. Their writes must never be skipped or repeated, so any doubt
    gives None.
    """
    steps = workflow.steps
    at = next((index for index, step in enumerate(steps) if _types_password(step)), None)
    if at is None or not (form := steps[at].page) or len(_password_fields(form)) != 1:
        return None
    own = (*steps[:at], *takewhile(lambda step: step.page and _password_fields(step.page), steps[at:]))
    rest = steps[len(own) :]
    names = [step for step in own if step.op == TYPE and step.recorded.action.value != MASK]
    if not (rest and rest[0].page and any(step.target for step in rest) and 1 <= len(names) <= _MOST_NAMES):
        return None
    field = form.nodes[_password_fields(form)[0]].attributes
    labels = (_path(form), own[-1].recorded.name, *(urlsplit(write.request.url).path for write in own[-1].writes))
    is_named_so = field.get("autocomplete") == "current-password" or any(map(_SIGN_IN_WORDS.search, labels))
    has_written_before = any(write.is_required for step in steps[: steps.index(names[0])] for write in step.writes)
    if not is_named_so or has_written_before or any(step.repeats_for for step in own):
        return None
    return SignIn(own, form, rest[0].page)


def _types_password(step: WorkflowStep) -> bool:
    return step.op == TYPE and bool(step.target and step.target.element in _password_fields(step.target.page))


def _password_fields(page: PageIndex) -> list[int]:
    return [index for index, node in enumerate(page.nodes) if node.attributes.get("type") == "password" and node.box]


def _has(page: PageIndex, target: Target) -> bool:
    """Tell whether a page has the target under its recorded name."""
    with suppress(NoMatchError):
        return page.name(locate(target, page).element) == target.page.name(target.element)
    return False


def _path(page: PageIndex) -> str:
    return urlsplit(page.snapshot.url).path
