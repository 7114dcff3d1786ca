"""The action priors, with two more that only these features read."""

from __future__ import annotations

from dualvcr.models.lexical import priors
from dualvcr.models.page.elements import Element


class ActionPriors(priors.ActionPriors):
    def last_used(self) -> Element | None:
        """The element of the last action, if the page still has it. History gives only its name and value."""
        if not self._parsed.past:
            return None
        last, elements = self._parsed.past[-1], self._parsed.elements
        named = [each for each in elements if last.name and last.name.strip().casefold() in self._names(each)]
        filled = [each for each in elements if each.op == last.op and last.value in {each.value, each.chosen} - {""}]
        named_and_filled = [each for each in named if each in filled]
        named_controls = [each for each in named if each.is_control]
        return next(iter(named_and_filled or filled or named_controls or named), None)

    def contains_typing(self, element: Element) -> bool:
        return bool(self._just_typed) and self._just_typed.casefold() in element.label.casefold()
