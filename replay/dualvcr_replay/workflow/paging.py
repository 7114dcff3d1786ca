"""Lists of several pages: the presses that only turned a page, and the control that turns one."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import CLICK, SCROLL
from dualvcr_replay.locate.candidates import Candidates
from dualvcr_replay.locate.markup import sends_a_form
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import Target, is_entry
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.model import WorkflowStep

_NEXT = re.compile(
    r"(go to )?(the )?(next|older|weiter|nächste|suivante?|siguiente|successiv[oa]|volgende|próxim[oa]|次へ|下一页)"
    r"( (page|seite|entries|posts|results))?[ ›»>→]*|[›>→]|(load|show|see) more.*|mehr (laden|anzeigen)|page suivante"  # noqa: RUF001
)


def is_listed(target: Target) -> bool:
    """Tell whether a target is an entry of a list that words identify, and so may be on another of its pages."""
    is_named = bool(target.row_words or target.inner_words) or is_entry(target.page, target.element)
    return is_named and target.position is None and (len(target.group) > 1 or target.row.is_marked)


def fold_paging(steps: list[WorkflowStep]) -> list[WorkflowStep]:
    """Drop the presses that turned the pages of a list, and give their control to the step that they led to."""
    folded: list[WorkflowStep] = []
    for step in steps:
        start = len(folded)
        while step.target and step.op != SCROLL and start and _may_turn_page(folded[start - 1], step.target):
            start -= 1
        presses = [earlier.target for earlier in folded[start:] if earlier.op == CLICK and earlier.target]
        is_repeated = len(presses) > 1 and len({press.name for press in presses}) == 1
        if presses and (
            is_repeated or all(_is_next(press.page, press.element) or press.name.isdecimal() for press in presses)
        ):
            folded[start:] = [replace(step, pager=presses[0])]
        else:
            folded.append(step)
    return folded


def shows_the_list(target: Target, page: PageIndex) -> bool:
    """Tell whether a page has entries like the target, whatever their words."""
    return bool(Candidates(target, page).in_its_group())


def pager_on(page: PageIndex, target: Target, recorded: Target | None, number: int = 2) -> int | None:
    """Return the control that shows more of the target's list: the recorded one, Next, or this page number."""
    if not shows_the_list(target, page):
        return None
    if recorded and not recorded.name.isdecimal():
        with suppress(NoMatchError):
            element = locate(recorded, page).element
            return element if is_enabled(page, element) else None
    usable = [element for element in page.pressable if is_enabled(page, element) and not sends_a_form(page, element)]
    numbered = (
        element
        for element in usable
        if page.name(element) == str(number) and "page" in _address_and_classes(page, element)
    )
    return next((element for element in usable if _is_next(page, element)), next(numbered, None))


def is_enabled(page: PageIndex, element: int) -> bool:
    """Tell whether neither a control nor the element around it is marked as disabled."""
    nodes = (page.nodes[element], page.nodes[page.nodes[element].parent])
    return not any(
        "disabled" in node.attributes
        or node.attributes.get("aria-disabled") == "true"
        or "disabled" in node.attributes.get("class", "").split()
        for node in nodes
    )


def _may_turn_page(step: WorkflowStep, target: Target) -> bool:
    """Tell whether a step was taken on the target's list, on a page without the target, and sent nothing."""
    if (
        step.op not in (CLICK, SCROLL)
        or not step.page
        or not is_listed(target)
        or any(write.is_required for write in step.writes)
    ):
        return False
    is_aside = step.op == SCROLL or (step.target and not sends_a_form(step.page, step.target.element))
    wanted = set(map(comparable, target.row_words.texts or target.inner_words.texts or [target.name]))
    is_absent = step.op == SCROLL or not wanted <= set(step.page.comparable_texts.values())
    return bool(is_aside) and is_absent and shows_the_list(target, step.page)


def _is_next(page: PageIndex, element: int) -> bool:
    name = comparable(page.name(element))
    is_icon = not name and any(re.search(r"(^|[-_])next\b", name) for name in page.classes(element))
    return is_icon or page.nodes[element].attributes.get("rel") == "next" or bool(_NEXT.fullmatch(name))


def _address_and_classes(page: PageIndex, element: int) -> str:
    """Return the markup that may tell a page's number from another number: `?p=2` counts as a page."""
    around = [element, *page.ancestors(element)][:4]
    address = re.sub(r"[?&]p=", "page", page.nodes[element].attributes.get("href", ""))
    return " ".join(
        (address, *(name.replace("pagina", "page") for node in around for name in page.classes(node)))
    ).lower()
