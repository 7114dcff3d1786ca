"""The action priors, with two more that only these features read."""

from __future__ import annotations

from dualvcr.models.lexical import priors
from dualvcr.models.page.elements import Element


class ActionPriors(priors.ActionPriors):
    """The lexical ranker's priors, with two that only the features of release 0.1 read."""

    def last_used(self) -> Element | None:
        """Return the element of the last action, if the page still has it. History gives only its name and value."""
        if not self._parsed.past:
            return None
        last, elements = self._parsed.past[-1], self._parsed.elements
        named = [element for element in elements if last.name and last.name.strip().casefold() in self._names(element)]
        filled = [
            element
            for element in elements
            if element.op == last.op and last.value in {element.value, element.chosen} - {""}
        ]
        named_and_filled = [element for element in named if element in filled]
        named_controls = [element for element in named if element.is_control]
        return next(iter(named_and_filled or filled or named_controls or named), None)

    def contains_typing(self, element: Element) -> bool:
        """Return whether the element's label holds what was just typed."""
        return bool(self._just_typed) and self._just_typed.casefold() in element.label.casefold()
