"""The features of each element: its kind, its words, its state, its place, and its tie to the last action."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dualvcr.models.legacy.lite.features.priors import ActionPriors
from dualvcr.models.legacy.lite.features.task_progress import TaskProgress
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.operations import HOVER, SELECT, TYPE
from dualvcr_replay.text.words import mentions, terms

_SCREEN_WIDTH = 1000
_UNRELATED_LEVELS = 99

Features = dict[str, float]


class _Position(NamedTuple):
    """An element's index among others of its group."""

    from_start: int
    from_end: int
    """The index from the end, which is -1 for the last."""


class ElementFeatures:
    """Computes the features of one step's elements. Every element gets the same names, and values of about 0 to 1."""

    def __init__(
        self, parsed: ParsedSample, elements: Sequence[Element], progress: TaskProgress, priors: ActionPriors
    ) -> None:
        self._parsed, self._progress, self._priors = parsed, progress, priors
        self._indices = {element: index for index, element in enumerate(elements)}

        self._quotations = [progress.task[start:end] for start, end in progress.quotations]
        self._task_terms = set(progress.terms)
        self._task_trigrams = _trigrams(progress.terms)
        self._open_terms = {term for term, is_open in zip(progress.terms, progress.is_open, strict=True) if is_open}

        self._last_used = priors.last_used()
        self._around_last_used = set(self._last_used.node.iterancestors()) if self._last_used else set()
        self._empty_fields = [element for element in elements if element.is_text_field and not element.value]
        controls = (element for element in elements if element.is_control)
        self._controls_inside = Counter(outer for control in controls for outer in control.node.iterancestors())
        self._among_duplicates = _positions({element: (element.role, element.label) for element in elements})
        self._among_role = _positions({element: element.role for element in elements})
        self._turns = self._turns_in_task(elements)
        self._of_whole_step = self._step()

    def of(self, element: Element) -> Features:
        """Return all the features of one element, by name."""
        return {
            **self._kind(element),
            **self._wording(element),
            **self._state(element),
            **self._place(element),
            **self._menu(element),
            **self._tie_to_last_action(element),
            **self._of_whole_step,
        }

    def _kind(self, element: Element) -> Features:
        role, tag, input_type = element.role, element.node.tag, element.node.get("type")
        around = {name for outer in element.node.iterancestors() for name in (outer.tag, outer.get("role"))}
        return {
            "is_link": role == "link",
            "is_button": role == "button",
            "is_textbox": role == "textbox",
            "is_search_box": role == "search box",
            "is_dropdown": role == "dropdown",
            "is_checkbox": role in ("checkbox", "switch"),
            "is_radio": role == "radio",
            "is_tab": role == "tab",
            "is_option": role in ("option", "menuitem"),
            "is_image": role in ("image", "img", "icon"),
            "has_no_role": role == "",
            "is_list_item": tag == "li",
            "is_label": tag == "label",
            "is_textarea": tag == "textarea",
            "is_heading": tag in ("h1", "h2", "h3", "h4", "h5", "h6"),
            "is_paragraph": tag == "p",
            "is_table_cell": tag == "td",
            "is_submit": input_type == "submit",
            "is_password": input_type == "password",
            "is_email": input_type == "email",
            "is_in_header": not around.isdisjoint(("nav", "navigation", "header", "banner")),
            "is_in_footer": not around.isdisjoint(("footer", "contentinfo")),
            "is_in_dialog": not around.isdisjoint(("dialog", "alertdialog")),
            "is_in_form": "form" in around,
            "is_in_listbox": not around.isdisjoint(("listbox", "menu")),
            "is_in_control": not around.isdisjoint(("a", "button", "label")),
            "is_control": element.is_control,
            "has_own_words": element.has_own_words,
            "controls_inside": min(self._controls_inside[element.node], 3) / 3,
        }

    def _wording(self, element: Element) -> Features:
        task, label = self._progress.task, element.label
        words = terms(label)
        trigrams = _trigrams(words)
        turn = self._turns.get(element)
        return {
            "has_no_words": not words,
            "is_named": element.is_named,
            "share_of_trigrams_in_task": len(trigrams & self._task_trigrams) / (len(trigrams) or 1),
            "word_count": math.log1p(len(words)) / 2,
            "share_of_words_in_task": _share_among(words, self._task_terms),
            "share_of_words_still_open": _share_among(words, self._open_terms),
            "task_mentions_label": mentions(task, label),
            "task_has_label_verbatim": bool(label) and label in task,
            "label_is_quotation": label in self._quotations,
            "label_has_words_of_quotation": bool(words) and words in map(terms, self._quotations),
            "label_mentions_quotation": any(mentions(label, quotation) for quotation in self._quotations),
            "task_mentions_caption": mentions(task, self._parsed.texts.caption(element)),
            "label_quotes_task": self._priors.quotes_task(element),
            "is_named_next_in_task": turn == 0,
            "earliness_in_task": 0 if turn is None else 1 / (1 + turn),
        }

    def _state(self, element: Element) -> Features:
        priors = self._priors
        return {
            "is_done": priors.is_done(element),
            "is_named_in_history": priors.was_named(element),
            "completes_typing": priors.completes_typing(element),
            "contains_typing": priors.contains_typing(element),
            "task_has_value_for_it": priors.is_asked_for(element),
            "is_in_started_form": priors.is_in_started_form(element),
            "is_in_unfinished_form": priors.is_in_unfinished_form(element),
            "is_filled": element.is_text_field and bool(element.value),
            "is_checked": element.is_checked,
            "is_first_empty_field": element in self._empty_fields[:1],
        }

    def _place(self, element: Element) -> Features:
        box, ordinals = element.box, self._progress.ordinals
        heading, has_duplicate = self._parsed.texts.headings.get(element), self._parsed.texts.has_duplicate(element)
        return {
            "is_first_under_heading": heading is not None and heading.controls_since == 0,
            "has_asked_ordinal_under_heading": heading is not None and heading.controls_since in ordinals,
            "has_box": box is not None,
            "left": _bounded(box.x / _SCREEN_WIDTH) if box else 0,
            "top": _bounded(math.log1p(max(box.y, 0) / 100)) if box else 0,
            "width": _bounded(math.log1p(box.width)) if box else 0,
            "height": _bounded(math.log1p(box.height)) if box else 0,
            "place_in_document": self._indices[element] / len(self._indices),
            "has_twin": has_duplicate,
            "is_first_of_twins": self._among_duplicates[element].from_start == 0,
            "has_asked_ordinal_among_twins": has_duplicate and not ordinals.isdisjoint(self._among_duplicates[element]),
            "has_asked_ordinal_among_role": not ordinals.isdisjoint(self._among_role[element]),
        }

    def _menu(self, element: Element) -> Features:
        """Return the features of the menu that the element opens, then of the one that it lies in."""
        parsed, task = self._parsed, self._progress.task
        menu, entry = parsed.menus.by_head.get(element), parsed.wanted_entry(element)
        entry_words = terms(entry)
        heads = parsed.menus.heads_over(element)
        is_in_unopened_menu = any(head.role for head in heads) and not any(map(self._priors.was_named, heads))
        return {
            "opens_menu": menu is not None,
            "opens_closed_menu": menu is not None and menu.is_closed,
            "menu_size": math.log1p(len(menu.entries)) / 3 if menu else 0,
            "share_of_menu_entry_in_task": _share_among(entry_words, self._task_terms),
            "open_words_in_menu_entry": math.log1p(len(self._open_terms.intersection(entry_words))),
            "task_mentions_menu_entry": mentions(task, entry),
            "is_in_menu": bool(heads),
            "is_in_unopened_menu": is_in_unopened_menu,
            "is_in_unopened_menu_with_no_box": is_in_unopened_menu and element.box is None,
            "is_in_menu_just_opened": self._last_used in heads,
            "task_mentions_its_menu": any(mentions(task, head.label) for head in heads),
        }

    def _tie_to_last_action(self, element: Element) -> Features:
        """Return how the element relates to the one that was used last. All are 0 if the page no longer has that."""
        last, indices = self._last_used, self._parsed.indices
        ahead = indices[element] - indices[last] if last else 0
        distance = math.dist(element.box.centre, last.box.centre) if last and last.box and element.box else math.inf
        return {
            "is_last_used": element is last,
            "is_just_after_last_used": 1 / ahead if ahead > 0 else 0,
            "nearness_after_last_used": math.exp(-ahead / 12) if ahead > 0 else 0,
            "nearness_before_last_used": math.exp(ahead / 6) if ahead < 0 else 0,
            "nearness_to_last_used_in_tree": math.exp(-self._levels_to_last_used(element) / 3) if last else 0,
            "nearness_to_last_used_on_screen": math.exp(-distance / 250),
            "has_role_of_last_used": last is not None and element.role == last.role,
        }

    def _step(self) -> Features:
        """Return the features that are the same for every element."""
        past, progress = self._parsed.past, self._progress
        last_op = past[-1].op if past else ""
        return {
            "is_first_step": not past,
            "steps_so_far": math.log1p(len(past)) / 2,
            "last_action_typed": last_op == TYPE,
            "last_action_selected": last_op == SELECT,
            "last_action_hovered": last_op == HOVER,
            "last_action_toggled": bool(past) and past[-1].role in ("checkbox", "radio"),
            "page_has_last_used": self._last_used is not None,
            "share_of_task_open": progress.is_open.sum() / max(progress.is_content.sum(), 1),
            "open_word_count": math.log1p(progress.is_open.sum()) / 2,
            "empty_field_count": math.log1p(len(self._empty_fields)) / 2,
            "task_has_quotation": bool(self._quotations),
            "element_count": math.log1p(len(self._indices)) / 4,
        }

    def _levels_to_last_used(self, element: Element) -> int:
        """Count the levels up to the element's first ancestor that also holds the one that was used last."""
        for level, outer in enumerate(element.node.iterancestors()):
            if outer in self._around_last_used:
                return level
        return _UNRELATED_LEVELS

    def _turns_in_task(self, elements: Sequence[Element]) -> dict[Element, int]:
        """Return the order in which the task names the controls that the history does not."""
        task = f" {' '.join(terms(self._progress.task))} "
        starts = {}
        for element in elements:
            words = terms(element.label)
            if element.is_control and not self._open_terms.isdisjoint(words):
                start = task.find(f" {' '.join(words)} ")
                if start >= 0:
                    starts[element] = start
        order = sorted(set(starts.values()))
        return {element: order.index(start) for element, start in starts.items()}


def _share_among(words: Sequence[str], wanted: set[str]) -> float:
    return sum(word in wanted for word in words) / len(words) if words else 0


def _bounded(number: float) -> float:
    return min(max(number, -2), 12) / 4


def _trigrams(words: Iterable[str]) -> set[str]:
    """Return the runs of three letters in some words. They match in spite of a typing error or another ending."""
    return {f" {word} "[start : start + 3] for word in words for start in range(len(word))}


def _positions(groups: Mapping[Element, object]) -> dict[Element, _Position]:
    """Return each element's position among those that have the same value in `groups`."""
    sizes, seen = Counter(groups.values()), Counter[object]()
    positions = {}
    for element, group in groups.items():
        positions[element] = _Position(seen[group], seen[group] - sizes[group])
        seen[group] += 1
    return positions
