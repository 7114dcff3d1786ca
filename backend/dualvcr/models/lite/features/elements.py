"""For each element: its kind, its wording, its state, its place, and its tie to the last action."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from collections.abc import Set as AbstractSet
from functools import lru_cache
from itertools import chain

import numpy as np

from dualvcr.models.lite.features.task import TaskWords
from dualvcr.models.lite.features.tensors import Columns
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.history import LONGEST_NAME, PastAction
from dualvcr_replay.episode.operations import CLICK, ENTER, HOVER, SELECT, TYPE
from dualvcr_replay.text.stems import has_phrase, stems

_ROLES = (
    *("", "link", "button", "textbox", "search box", "dropdown", "combobox", "checkbox", "radio", "tab", "option"),
    *("menuitem", "image", "icon"),
)
_TAGS = ("div", "span", "li", "label", "textarea", "p", "td", "th", "tr", "ul", "form")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_INPUT_TYPES = ("submit", "password", "email", "tel", "number")
_SURROUNDINGS = {
    "header": {"nav", "navigation", "header", "banner"},
    "footer": {"footer", "contentinfo"},
    "main": {"main"},
    "dialog": {"dialog", "alertdialog"},
    "form": {"form"},
    "list_of_choices": {"listbox", "menu"},
    "table": {"table"},
    "control": {"a", "button", "label"},
}
_COUNTED_ORDINALS = 4
_SCREEN_WIDTH = 1000


class ElementColumns:
    """Computes the features of one step's elements, with values of about 0 to 1."""

    def __init__(self, parsed: ParsedSample, elements: Sequence[Element], task: TaskWords) -> None:
        self._parsed, self._elements, self._task = parsed, elements, task
        self._labels = {element: stems(element.label) for element in elements}
        self._outer = {element: list(element.node.iterancestors()) for element in elements}
        self._names = {element: self._names_in_history(element) for element in elements}
        self._last = parsed.past[-1] if parsed.past else PastAction("", "", "")
        self._last_used = self._element_of(self._last)

    def columns(self) -> Columns:
        """Return each feature's value for every element, by the feature's name."""
        of_step = {name: np.full(len(self._elements), value) for name, value in self._step().items()}
        return self._kind() | self._wording() | self._state() | self._place() | self._menus() | self._ties() | of_step

    def _per_element(self, feature: Callable[[Element], float]) -> list[float]:
        return list(map(feature, self._elements))

    def _kind(self) -> Columns:
        elements = self._elements
        roles, tags = (
            np.array([element.role for element in elements]),
            np.array([element.node.tag for element in elements]),
        )
        types = np.array([element.input_type for element in elements])
        inside = Counter(chain.from_iterable(self._outer.values()))
        kinds = {node: (node.tag, node.get("role")) for node in inside}

        def lies_in(names: set[str]) -> list[bool]:
            containers = {node for node, kind in kinds.items() if not names.isdisjoint(kind)}
            return [not containers.isdisjoint(nodes) for nodes in self._outer.values()]

        return {
            **{f"role={role}": roles == role for role in _ROLES},
            **{f"tag={tag}": tags == tag for tag in _TAGS},
            **{f"type={kind}": types == kind for kind in _INPUT_TYPES},
            **{f"in_{part}": lies_in(names) for part, names in _SURROUNDINGS.items()},
            "is_heading": np.isin(tags, _HEADINGS),
            "is_control": self._per_element(lambda element: element.is_control),
            "has_own_words": self._per_element(lambda element: element.has_own_words),
            "elements_inside": np.log1p([inside[element.node] for element in elements]) / 2,
            "takes_date": self._per_element(lambda element: element.is_text_field and "%" in element.value_format("")),
        }

    def _wording(self) -> Columns:
        task, labels = self._task, self._labels
        asked = stems(task.task)
        unused = {word for word, is_used in zip(task.stems, task.is_used, strict=True) if not is_used}
        heading, letters = stems(self._parsed.heading), _trigrams(asked)
        return {
            "is_named": self._per_element(lambda element: element.is_named),
            "word_count": np.log1p(list(map(len, labels.values()))) / 2,
            "share_in_task": [_share(set(label), set(asked)) for label in labels.values()],
            "share_in_unused_words": [_share(set(label), unused) for label in labels.values()],
            "share_of_trigrams_in_task": [_share(_trigrams(label), letters) for label in labels.values()],
            "share_of_task_in_label": [_share(set(asked), set(label)) for label in labels.values()],
            "task_has_label": [has_phrase(asked, label) for label in labels.values()],
            "task_has_label_verbatim": self._per_element(
                lambda element: bool(element.label) and element.label in task.task
            ),
            "task_has_caption": self._per_element(
                lambda element: has_phrase(asked, stems(self._parsed.texts.caption(element)))
            ),
            "page_heading_has_label": [has_phrase(heading, label) for label in labels.values()],
        }

    def _state(self) -> Columns:
        past, typed = self._parsed.past, stems(self._last.value)
        used, given = {stems(action.name) for action in past}, {action.value for action in past} - {""}
        empty_fields = [element for element in self._elements if element.is_text_field and not element.value]
        return {
            "is_named_in_history": [not used.isdisjoint(names) for names in self._names.values()],
            "holds_past_value": self._per_element(
                lambda element: element.is_field and (element.value or element.chosen) in given
            ),
            "label_has_last_value": [has_phrase(label, typed) for label in self._labels.values()],
            "label_has_letters_of_last_value": self._per_element(
                lambda element: bool(typed) and self._last.value.casefold() in element.label.casefold()
            ),
            "is_filled": self._per_element(lambda element: element.is_text_field and bool(element.value)),
            "is_checked": self._per_element(lambda element: element.is_checked),
            "is_first_empty_field": self._per_element(lambda element: element in empty_fields[:1]),
        }

    def _place(self) -> Columns:
        texts = self._parsed.texts
        x, y, width, height = np.array([element.box or (0, 0, 0, 0) for element in self._elements], float).T
        return {
            "has_box": self._per_element(lambda element: element.box is not None),
            "left": np.clip(x / _SCREEN_WIDTH, -1, 3) / 2,
            "top": np.log1p(np.clip(y, 0, 1e6) / 100) / 4,
            "width": np.log1p(np.clip(width, 0, 1e4)) / 4,
            "height": np.log1p(np.clip(height, 0, 1e4)) / 4,
            "place_in_document": np.arange(len(x)) / len(x),
            "has_twin": self._per_element(texts.has_duplicate),
            **self._ordinals_among("twins", lambda element: (element.role, element.label)),
            **self._ordinals_among("role", lambda element: element.role),
            **self._ordinals_among("section", lambda element: (element.role, texts.headings.get(element, [None])[0])),
        }

    def _ordinals_among(self, name: str, group_of: Callable[[Element], Hashable]) -> Columns:
        """Return whether each element is the first of its group, the second and so on, or the last."""
        groups, seen, numbers = list(map(group_of, self._elements)), Counter[Hashable](), []
        for group in groups:
            seen[group] += 1
            numbers.append(seen[group])
        return {
            **{f"is_{ordinal}_among_{name}": np.equal(numbers, ordinal) for ordinal in range(1, _COUNTED_ORDINALS + 1)},
            f"is_last_among_{name}": np.equal(numbers, [seen[group] for group in groups]),
        }

    def _menus(self) -> Columns:
        """Return the features of the menu that each element opens, then of the one that it lies in."""
        opened = [self._parsed.menus.by_head.get(element) for element in self._elements]
        heads = list(map(self._parsed.menus.heads_over, self._elements))
        used, asked = {stems(action.name) for action in self._parsed.past}, stems(self._task.task)
        return {
            "opens_closed_menu": [menu is not None and menu.is_closed for menu in opened],
            "menu_size": [math.log1p(len(menu.entries)) / 3 if menu else 0 for menu in opened],
            "task_has_menu_entry": [
                menu is not None and any(has_phrase(asked, stems(entry)) for entry in menu.entries.values())
                for menu in opened
            ],
            "is_in_menu": list(map(bool, heads)),
            "is_in_used_menu": [any(stems(head.label) in used for head in element_heads) for element_heads in heads],
            "is_in_menu_just_used": [self._last_used in element_heads for element_heads in heads],
        }

    def _ties(self) -> Columns:
        """Return how each element relates to the one that was used last. All are 0 if the page no longer has that."""
        last, indices = self._last_used, self._parsed.indices
        ahead = np.array([indices[element] - indices[last] if last else 0 for element in self._elements])
        around_last = set(self._outer[last]) if last else set()
        levels = [
            next((level for level, node in enumerate(nodes) if node in around_last), math.inf)
            for nodes in self._outer.values()
        ]
        distances = [
            math.dist(element.box.centre, last.box.centre) if last and last.box and element.box else math.inf
            for element in self._elements
        ]
        forms_around_last = {node for node in around_last if node.tag == "form"}
        return {
            "is_last_used": self._per_element(lambda element: element is last),
            "is_just_after_last_used": (ahead > 0) / np.maximum(ahead, 1),
            "nearness_after_last_used": (ahead > 0) * np.exp(-np.abs(ahead) / 12),
            "nearness_before_last_used": (ahead < 0) * np.exp(-np.abs(ahead) / 6),
            "nearness_to_last_used_in_tree": np.exp(-np.array(levels) / 3),
            "nearness_to_last_used_on_screen": np.exp(-np.array(distances) / 250),
            "has_role_of_last_used": self._per_element(lambda element: last is not None and element.role == last.role),
            "is_in_form_of_last_used": [not forms_around_last.isdisjoint(nodes) for nodes in self._outer.values()],
        }

    def _step(self) -> dict[str, float]:
        """Return the features that are the same for every element."""
        past, last = self._parsed.past, self._last
        return {
            "is_first_step": not past,
            "steps_so_far": math.log1p(len(past)) / 2,
            **{f"last_op={op}": last.op == op for op in (CLICK, TYPE, SELECT, HOVER, ENTER)},
            **{f"last_role={role}": last.role == role for role in ("link", "button", "checkbox", "radio")},
            "last_action_was_a_repeat": last in past[:-1],
            "page_has_last_used": self._last_used is not None,
            "task_length": math.log1p(len(self._task.words)) / 3,
            "share_of_task_used": float(self._task.is_used.mean()),
        }

    def _names_in_history(self, element: Element) -> set[tuple[str, ...]]:
        """Return the stems of each name that a line of history might have given the element."""
        names = self._parsed.texts.name(element), self._parsed.texts.caption(element), element.label
        return {stems(name[:LONGEST_NAME]) for name in names} - {()}

    def _element_of(self, action: PastAction) -> Element | None:
        """Find the element of an earlier action by its name and the value that it got, or return None."""
        name = stems(action.name)

        def fit(element: Element) -> tuple[bool, bool, bool]:
            holds_value = element.op == action.op and action.value in {element.value, element.chosen} - {""}
            return holds_value, name in self._names[element], element.is_control

        best = max(self._elements, key=fit)
        return best if any(fit(best)[:2]) else None


def _share(own: AbstractSet[str], wanted: AbstractSet[str]) -> float:
    return len(own & wanted) / (len(own) or 1)


@lru_cache(4096)
def _trigrams(words: tuple[str, ...]) -> frozenset[str]:
    letters = f" {' '.join(words)} "
    return frozenset(letters[start : start + 3] for start in range(len(letters) - 2))
