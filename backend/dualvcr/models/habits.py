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

_NAME_LENGTH = 50


class Habits:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        # Text that quotes the task, such as a page's own instructions, matches it best of all.
        words = scene.sample.task.split()
        self._task_opening = " ".join(words[:8]) if len(words) > 4 else ""
        self._done = {action.name.strip().casefold() for action in scene.past if action.op != "HOVER"} - {""}
        self._given = {action.value for action in scene.past if action.value}
        self._just_typed = scene.past[-1].value if scene.past and scene.past[-1].op == "TYPE" else ""
        fields = [element for element in scene.elements if element.op != "CLICK"]
        self._asked_for = {field for field in fields if not self.is_done(field) and has_named_value(scene, field)}
        self._unfinished_forms = set(map(_form, self._asked_for)) - {None}
        self._started_forms = {_form(field) for field in fields if self.is_done(field)} - {None}

    def bonus(self, element: Element) -> float:
        if self.is_done(element):
            return _DONE_ALREADY
        if self.completes_typing(element):
            return _COMPLETES_TYPING
        if not element.is_control:
            return _NOT_A_CONTROL + _REPEATS_TASK * self.quotes_task(element)
        return (
            _SAME_FORM * self.is_in_started_form(element)
            + _ASKED_FOR_FIELD * self.is_asked_for(element)
            + _FORM_NOT_FULL * (element.role == "button" and self.is_in_unfinished_form(element))
        )

    def is_done(self, element: Element) -> bool:
        if element.op == "SELECT":
            return element.chosen in self._given
        if element.op == "TYPE":
            return bool(element.value) and any(mentions(element.value, value) for value in self._given)
        # Of several controls with one name, history does not say which was used.
        return self.was_named(element) and not self._scene.has_twin(element)

    def was_named(self, element: Element) -> bool:
        return not self._done.isdisjoint(self._names(element))

    def last_used(self) -> Element | None:
        """The element of the last action, if the page still has it. History gives only its name and value."""
        if not self._scene.past:
            return None
        last, elements = self._scene.past[-1], self._scene.elements
        named = [each for each in elements if last.name and last.name.strip().casefold() in self._names(each)]
        filled = [each for each in elements if each.op == last.op and last.value in {each.value, each.chosen} - {""}]
        found = [each for each in named if each in filled] or filled or [each for each in named if each.is_control]
        return next(iter(found or named), None)

    def completes_typing(self, element: Element) -> bool:
        is_offered = element.role in ("option", "menuitem") or element.node.tag == "li"
        return is_offered and mentions(element.label, self._just_typed)

    def continues_typing(self, element: Element) -> bool:
        return bool(self._just_typed) and self._just_typed.casefold() in element.label.casefold()

    def quotes_task(self, element: Element) -> bool:
        return mentions(element.label, self._task_opening)

    def echoes_task(self, element: Element) -> bool:
        return not element.is_control and self.quotes_task(element)

    def is_asked_for(self, element: Element) -> bool:
        return element in self._asked_for

    def is_in_started_form(self, element: Element) -> bool:
        return _form(element) in self._started_forms

    def is_in_unfinished_form(self, element: Element) -> bool:
        return _form(element) in self._unfinished_forms

    def _names(self, element: Element) -> set[str]:
        names = self._scene.name(element), self._scene.caption(element), element.label
        return {name[:_NAME_LENGTH].strip().casefold() for name in names}


def _form(element: Element) -> etree._Element | None:
    return next(element.node.iterancestors("form"), None)
