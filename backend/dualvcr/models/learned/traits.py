"""What can be said of an element in numbers: its kind, its state, its place, and its tie to the last action."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from dualvcr.models.elements import Element
from dualvcr.models.habits import Habits
from dualvcr.models.learned.progress import Progress
from dualvcr.models.scene import Scene
from dualvcr.models.values import mentions
from dualvcr.models.words import terms

_ROLES = (
    *({"link"}, {"button"}, {"textbox"}, {"search box"}, {"dropdown"}, {"checkbox", "switch"}, {"radio"}),
    *({"tab"}, {"option", "menuitem"}, {"image", "img", "icon"}, {""}),
)
_TAGS = ({"li"}, {"label"}, {"textarea"}, {"h1", "h2", "h3", "h4", "h5", "h6"}, {"p"}, {"td"})
_TYPES = ("submit", "password", "email")
_REGIONS = (
    {"nav", "navigation", "header", "banner"},
    {"footer", "contentinfo"},
    {"dialog", "alertdialog"},
    {"form"},
    {"listbox", "menu"},
    {"a", "button", "label"},
)
_SCREEN = 1000

TRAITS = 96


class Traits:
    def __init__(self, scene: Scene, elements: Sequence[Element], progress: Progress, habits: Habits) -> None:
        self._scene, self._progress, self._habits = scene, progress, habits
        self._places = {element: place for place, element in enumerate(elements)}
        self._quoted = [progress.task[start:end] for start, end in progress.quotations]
        self._asked, self._spelling = set(progress.terms), _trigrams(progress.terms)
        self._open = {term for term, is_open in zip(progress.terms, progress.is_open, strict=True) if is_open}
        self._last = habits.last_used()
        self._last_lineage = set(self._last.node.iterancestors()) if self._last else set()
        self._empty = [each for each in elements if each.op == "TYPE" and not each.value]
        self._controls_inside = Counter(
            outer for each in elements if each.is_control for outer in each.node.iterancestors()
        )
        self._among_twins = _places_among({each: (each.role, each.label) for each in elements})
        self._among_kind = _places_among({each: each.role for each in elements})
        self._turns = self._turns_in_task(elements)
        self._situation = self._of_situation()

    def of(self, element: Element) -> list[float]:
        return [
            *self._kind(element),
            *self._wording(element),
            *self._state(element),
            *self._place(element),
            *self._menu(element),
            *self._since_last(element),
            *self._situation,
        ]

    def _kind(self, element: Element) -> list[float]:
        around = {name for outer in element.node.iterancestors() for name in (outer.tag, outer.get("role"))}
        return [
            *(element.role in roles for roles in _ROLES),
            *(element.node.tag in tags for tags in _TAGS),
            *(element.node.get("type") == kind for kind in _TYPES),
            *(not around.isdisjoint(names) for names in _REGIONS),
            element.is_control,
            element.has_own_words,
            min(self._controls_inside[element.node], 3) / 3,
        ]

    def _wording(self, element: Element) -> list[float]:
        task, label = self._progress.task, element.label
        own = terms(label)
        spelling = _trigrams(own)
        return [
            not own,
            element.is_named,
            len(spelling & self._spelling) / (len(spelling) or 1),
            math.log1p(len(own)) / 2,
            sum(term in self._asked for term in own) / (len(own) or 1),
            sum(term in self._open for term in own) / (len(own) or 1),
            mentions(task, label),
            bool(label) and label in task,
            label in self._quoted,
            any(own == terms(quoted) for quoted in self._quoted if own),
            any(mentions(label, quoted) for quoted in self._quoted),
            mentions(task, self._scene.caption(element)),
            self._habits.quotes_task(element),
            self._turns.get(element) == 0,
            1 / (1 + self._turns[element]) if element in self._turns else 0,
        ]

    def _state(self, element: Element) -> list[float]:
        habits = self._habits
        return [
            habits.is_done(element),
            habits.was_named(element),
            habits.completes_typing(element),
            habits.continues_typing(element),
            habits.is_asked_for(element),
            habits.is_in_started_form(element),
            habits.is_in_unfinished_form(element),
            element.op == "TYPE" and bool(element.value),
            element.is_checked,
            element in self._empty[:1],
        ]

    def _place(self, element: Element) -> list[float]:
        box, ordinals = element.box, self._progress.ordinals
        shape = [box.x / _SCREEN, math.log1p(max(box.y, 0) / 100), *map(math.log1p, box[2:])] if box else [0.0] * 4
        _, since_heading = self._scene.headings.get(element, (None, None))
        return [
            since_heading == 0,
            since_heading in ordinals,
            box is not None,
            *(min(max(number, -2), 12) / 4 for number in shape),
            self._places[element] / len(self._places),
            self._scene.has_twin(element),
            0 in self._among_twins[element],
            self._scene.has_twin(element) and not ordinals.isdisjoint(self._among_twins[element]),
            not ordinals.isdisjoint(self._among_kind[element]),
        ]

    def _menu(self, element: Element) -> list[float]:
        """Of the menu that it opens, then of the one that it lies in."""
        scene, task = self._scene, self._progress.task
        menu, heads = scene.menus.by_head.get(element), scene.menus.heads_over(element)
        wanted = scene.wanted_entry(element)
        entry = terms(wanted)
        is_shut = any(each.role for each in heads) and not any(map(self._habits.was_named, heads))
        return [
            menu is not None,
            menu is not None and menu.is_closed,
            math.log1p(len(menu.entries)) / 3 if menu else 0,
            sum(term in self._asked for term in entry) / (len(entry) or 1),
            math.log1p(len(self._open.intersection(entry))),
            mentions(task, wanted),
            bool(heads),
            is_shut,
            is_shut and element.box is None,
            self._last in heads,
            any(mentions(task, each.label) for each in heads),
        ]

    def _turns_in_task(self, elements: Sequence[Element]) -> dict[Element, int]:
        """For the controls that the task names and the history does not, the order in which it names them."""
        task = f" {' '.join(terms(self._progress.task))} "
        starts = {
            each: start
            for each in elements
            if each.is_control and not self._open.isdisjoint(own := terms(each.label))
            if (start := task.find(f" {' '.join(own)} ")) >= 0
        }
        order = sorted(set(starts.values()))
        return {element: order.index(start) for element, start in starts.items()}

    def _since_last(self, element: Element) -> list[float]:
        if (last := self._last) is None:
            return [0.0] * 7
        ahead = self._scene.places[element] - self._scene.places[last]
        lineage = enumerate(element.node.iterancestors())
        levels = next((level for level, outer in lineage if outer in self._last_lineage), 99)
        boxes = element.box and last.box and (element.box, last.box)
        return [
            ahead == 0,
            1 / ahead if ahead > 0 else 0,
            math.exp(-ahead / 12) if ahead > 0 else 0,
            math.exp(ahead / 6) if ahead < 0 else 0,
            math.exp(-levels / 3),
            math.exp(-math.dist(boxes[0].centre, boxes[1].centre) / 250) if boxes else 0,
            element.role == last.role,
        ]

    def _of_situation(self) -> list[float]:
        past, progress = self._scene.past, self._progress
        last_op = past[-1].op if past else ""
        return [
            not past,
            math.log1p(len(past)) / 2,
            *(last_op == op for op in ("TYPE", "SELECT", "HOVER")),
            bool(past) and past[-1].role in ("checkbox", "radio"),
            self._last is not None,
            progress.is_open.sum() / max(progress.is_content.sum(), 1),
            math.log1p(progress.is_open.sum()) / 2,
            math.log1p(len(self._empty)) / 2,
            bool(self._quoted),
            math.log1p(len(self._places)) / 4,
        ]


def _trigrams(words: Iterable[str]) -> set[str]:
    """They match in spite of a typing error or another ending."""
    return {f" {word} "[start : start + 3] for word in words for start in range(len(word))}


def _places_among(groups: dict[Element, object]) -> dict[Element, tuple[int, int]]:
    """Each element's index in its group: from the start, and as a negative one."""
    sizes, seen = Counter(groups.values()), Counter[object]()
    places = {}
    for element, group in groups.items():
        places[element] = seen[group], seen[group] - sizes[group]
        seen[group] += 1
    return places
