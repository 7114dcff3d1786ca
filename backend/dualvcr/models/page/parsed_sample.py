"""A sample, parsed once for all the stages of a model."""

from __future__ import annotations

from functools import cached_property

from dualvcr.models.page.element_texts import ElementTexts
from dualvcr.models.page.elements import Element, elements_of
from dualvcr.models.page.menus import Menus
from dualvcr.models.page.neighbours import Neighbourhood
from dualvcr_replay.episode.history import past_actions
from dualvcr_replay.sample.model import Sample
from dualvcr_replay.text.words import is_content, terms


class ParsedSample:
    """A sample's elements and earlier actions, and what can be worked out from them.

    If it is `isolated`, each element is described by its own words alone, as in the ablation without neighbours.
    """

    def __init__(self, sample: Sample, *, isolated: bool = False) -> None:
        self.sample = sample
        self.isolated = isolated
        self.elements = elements_of(sample.page)
        self.by_id = {element.id: element for element in self.elements}
        self.indices = {element: index for index, element in enumerate(self.elements)}
        self.past = past_actions(sample.history)
        self.neighbourhood = Neighbourhood(self.elements, isolated=isolated)
        self.texts = ElementTexts(self.elements, self.neighbourhood)
        self._wanted_entries: dict[Element, str] = {}

    @cached_property
    def menus(self) -> Menus:
        """Return the page's menus."""
        return Menus(() if self.isolated else self.elements)

    @cached_property
    def heading(self) -> str:
        """Return what the page says about itself: its messages, then its title or else its first headings."""
        worded = [] if self.isolated else [element for element in self.elements if element.is_named]
        messages = [element for element in worded if element.role in ("alert", "status")]
        titles = [element for element in worded if element.node.tag == "h1"]
        headings = titles[:1] or [element for element in worded if element.node.tag in ("h2", "h3")][:2]
        return " ; ".join(dict.fromkeys(element.label for element in (*messages[:1], *headings)))

    def wanted_entry(self, head: Element) -> str:
        """Return the link in this element's menu that best fits what is left of the task, if any does."""
        if head not in self._wanted_entries:
            menu = self.menus.by_head.get(head)
            self._wanted_entries[head] = menu.best_entry(self._open_terms) if menu else ""
        return self._wanted_entries[head]

    @cached_property
    def _open_terms(self) -> set[str]:
        """Return the task's words that no earlier action has dealt with."""
        used = terms(" ".join(f"{action.name} {action.value}" for action in self.past))
        return set(filter(is_content, terms(self.sample.task))).difference(used)
