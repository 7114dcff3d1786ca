"""What people usually do next, whatever the task says. A ranker that only matches words knows none of it."""

from __future__ import annotations

from lxml import etree

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.values import has_named_value
from dualvcr_replay.episode.history import LONGEST_NAME
from dualvcr_replay.episode.operations import HOVER, TYPE
from dualvcr_replay.text.words import mentions

# On the scale of a ranker's logit.
_NOT_A_CONTROL = -12.0
_REPEATS_TASK = -30.0
_DONE_ALREADY = -12.0
_ASKED_FOR_FIELD = 5.0
_FORM_NOT_FULL = -8.0
_COMPLETES_TYPING = 16.0
_SAME_FORM = 5.0


class ActionPriors:
    """Judges the elements of one step by what has been done so far."""

    def __init__(self, parsed: ParsedSample) -> None:
        self._parsed = parsed
        past, task_words = parsed.past, parsed.sample.task.split()
        self._task_opening = " ".join(task_words[:8]) if len(task_words) > 4 else ""
        self._used_names = {action.name.strip().casefold() for action in past if action.op != HOVER} - {""}
        self._given_values = {action.value for action in past if action.value}
        self._just_typed = past[-1].value if past and past[-1].op == TYPE else ""

        fields = [element for element in parsed.elements if element.is_field]
        self._asked_for = {field for field in fields if not self.is_done(field) and has_named_value(parsed, field)}
        self._unfinished_forms = set(map(_form, self._asked_for)) - {None}
        self._started_forms = {_form(field) for field in fields if self.is_done(field)} - {None}

    def bonus(self, element: Element) -> float:
        """Return all the priors together, as a number to add to a logit."""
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
        """Return whether an earlier step has filled or pressed the element."""
        if element.is_dropdown:
            return element.chosen in self._given_values
        if element.is_text_field:
            return bool(element.value) and any(mentions(element.value, value) for value in self._given_values)
        # Of several controls with one name, history does not say which was used.
        return self.was_named(element) and not self._parsed.texts.has_duplicate(element)

    def was_named(self, element: Element) -> bool:
        """Return whether the history has an element of this name."""
        return not self._used_names.isdisjoint(self._names(element))

    def completes_typing(self, element: Element) -> bool:
        """Return whether the element is an entry of a list of completions for what was just typed."""
        is_entry = element.role in ("option", "menuitem") or element.node.tag == "li"
        return is_entry and mentions(element.label, self._just_typed)

    def quotes_task(self, element: Element) -> bool:
        """Return whether the element repeats the task, as a page's own instructions do.

        Such text matches the task best of all.
        """
        return mentions(element.label, self._task_opening)

    def is_asked_for(self, element: Element) -> bool:
        """Return whether the element is a field that the task has a value for."""
        return element in self._asked_for

    def is_in_started_form(self, element: Element) -> bool:
        """Return whether an earlier step has filled a field of the element's form."""
        return _form(element) in self._started_forms

    def is_in_unfinished_form(self, element: Element) -> bool:
        """Return whether the element's form still has a field that the task has a value for."""
        return _form(element) in self._unfinished_forms

    def _names(self, element: Element) -> set[str]:
        """Return the names that a line of history might have given the element."""
        names = self._parsed.texts.name(element), self._parsed.texts.caption(element), element.label
        return {name[:LONGEST_NAME].strip().casefold() for name in names}


def _form(element: Element) -> etree._Element | None:
    return next(element.node.iterancestors("form"), None)
