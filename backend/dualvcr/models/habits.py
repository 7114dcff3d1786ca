"""What people usually do next, whatever the task says. A ranker that only matches words knows none of it."""

from __future__ import annotations

from lxml import etree

from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr.models.values import has_named_value, mentions

# On the scale of a ranker's logit.
_NOT_A_CONTROL = -12.0
_REPEATS_TASK = -30.0
_DONE_ALREADY = -12.0
_ASKED_FOR_FIELD = 5.0
_FORM_NOT_FULL = -8.0
_COMPLETES_TYPING = 16.0
_SAME_FORM = 5.0


class Habits:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        # Text that quotes the task, such as a page's own instructions, matches it best of all.
        words = scene.sample.task.split()
        self._task_opening = " ".join(words[:8]) if len(words) > 4 else ""
        self._done = {action.name.casefold() for action in scene.past if action.name and action.op != "HOVER"}
        self._given = {action.value for action in scene.past if action.value}
        self._just_typed = scene.past[-1].value if scene.past and scene.past[-1].op == "TYPE" else ""
        fields = [element for element in scene.elements if element.op != "CLICK"]
        self._asked_for = {field for field in fields if not self._is_done(field) and has_named_value(scene, field)}
        self._unfinished_forms = set(map(_form, self._asked_for)) - {None}
        self._started_forms = {_form(field) for field in fields if self._is_done(field)} - {None}

    def bonus(self, element: Element) -> float:
        if self._is_done(element):
            return _DONE_ALREADY
        if self._completes_typing(element):
            return _COMPLETES_TYPING
        if not element.is_control:
            return _NOT_A_CONTROL + _REPEATS_TASK * mentions(element.label, self._task_opening)
        form = _form(element)
        return (
            _SAME_FORM * (form in self._started_forms)
            + _ASKED_FOR_FIELD * (element in self._asked_for)
            + _FORM_NOT_FULL * (element.role == "button" and form in self._unfinished_forms)
        )

    def _is_done(self, element: Element) -> bool:
        if element.op == "SELECT":
            return element.chosen in self._given
        if element.op == "TYPE":
            return bool(element.value) and any(mentions(element.value, value) for value in self._given)
        # Of several controls with one name, history does not say which was used.
        name = self._scene.name(element)[:50].casefold()
        return name in self._done and not self._scene.has_twin(element)

    def _completes_typing(self, element: Element) -> bool:
        is_offered = element.role in ("option", "menuitem") or element.node.tag == "li"
        return is_offered and mentions(element.label, self._just_typed)


def _form(element: Element) -> etree._Element | None:
    return next(element.node.iterancestors("form"), None)
