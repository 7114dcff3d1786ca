"""Banners and dialogs that may or may not come: passing over a recorded one, and closing a new one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.operations import CLICK, ENTER, HOVER, PRESS
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.model import WorkflowStep

_BANNER_MARKUP = re.compile(
    "cookie|consent|gdpr|banner|modal|popup|overlay|toast|notice|announce|onboard|tour", re.IGNORECASE
)
_DECLINING = re.compile(
    r"((use |accept |allow )?(only )?(strictly )?(necessary|essential|required)( cookies)?( only)?"
    r"|(reject|decline|deny|refuse)( all)?( cookies)?"
    r"|no,? thanks?( you)?|not now|(maybe|remind me) later|later|skip( .{1,12})?|nur (notwendige|essenzielle).*"
    r"|(alle )?ablehnen|später|(tout )?refuser|rechazar( tod[oa]s?)?|rifiuta|weigeren)[.!]?"
)
_CLOSING = re.compile(
    r"((close|dismiss)( (this )?(dialog|modal|banner|popup|message|notice|window))?|got it|understood"
    r"|[×✕✖x]|schlie(ß|ss)en|fermer|cerrar|chiudi|sluiten|閉じる|关闭)[.!]?"  # noqa: RUF001
)
DISMISSING_NAME = re.compile(f"{_DECLINING.pattern}|{_CLOSING.pattern}")


def closes_an_overlay(steps: Sequence[WorkflowStep], index: int, task: str) -> bool:
    """Tell whether a step only closed a banner or a dialog that came by itself."""
    step, following = steps[index], steps[index + 1 :]
    if step.op != CLICK or not step.target or not any(later.target for later in following):
        return False
    page, next_page = step.target.page, following[0].page
    overlay = overlay_around(page, step.target.element)
    if overlay is None or not next_page or (step.target.name and has_phrase(task, step.target.name)):
        return False
    texts = {comparable(text) for text in page.texts_of(overlay)}
    is_gone = 2 * len(texts.difference(next_page.comparable_texts.values())) > len(texts)
    return is_gone and (_dismisses(page, step.target.element) or not _was_used_or_opened(steps[:index], page, texts))


def overlay_around(page: PageIndex, element: int) -> int | None:
    """Return the innermost dialog or banner that holds an element."""
    return next((outer for outer in page.ancestors(element) if _is_overlay(page.nodes[outer])), None)


def covering_overlay(page: PageIndex, element: int | None) -> int | None:
    """Return the dialog or banner that lies over an element. With no element, return any modal dialog."""
    box = None if element is None else page.box(element)
    for overlay in overlays_apart_from(page, element):
        node, area = page.nodes[overlay], page.box(overlay)
        is_modal = node.tag == "dialog" or node.attributes.get("aria-modal") == "true"
        if is_modal or (box and area and area.holds_centre_of(box)):
            return overlay
    return None


def overlays_apart_from(page: PageIndex, element: int | None) -> list[int]:
    """Return the banners and dialogs that a control can dismiss, the last first, without the element's own."""
    around = [] if element is None else [outer for outer in page.ancestors(element) if _is_overlay(page.nodes[outer])]
    own = page.subtree(around[-1]) if around else ()  # Its header may be marked up like an overlay too.
    found = (index for index, node in enumerate(page.nodes) if node.box and _is_overlay(node) and index not in own)
    return [overlay for overlay in found if dismissing_control(page, overlay) is not None][::-1]


def dismissing_control(page: PageIndex, overlay: int) -> int | None:
    """Return the control that declines an overlay, or else closes it. None of them agrees to anything."""
    controls = [element for element in page.pressable if element in page.subtree(overlay)]
    declining = (control for control in controls if _DECLINING.fullmatch(comparable(page.name(control))))
    return next(declining, next((control for control in controls if _dismisses(page, control)), None))


def _dismisses(page: PageIndex, control: int) -> bool:
    name = comparable(page.name(control))
    is_close_icon = not name and any("close" in name.lower() for name in page.classes(control))
    return is_close_icon or bool(DISMISSING_NAME.fullmatch(name))


def _is_overlay(node: Node) -> bool:
    attributes = node.attributes
    if node.tag == "dialog" or attributes.get("role") in ("dialog", "alertdialog") or "aria-modal" in attributes:
        return True
    return node.tag not in ("html", "body") and bool(
        _BANNER_MARKUP.search(f"{attributes.get('id')} {attributes.get('class')}")
    )


def _was_used_or_opened(earlier: Sequence[WorkflowStep], page: PageIndex, texts: set[str]) -> bool:
    """Tell whether an earlier step brought the overlay with these texts, as a press on Delete brings a question."""
    for step in reversed(earlier):
        if not step.page or step.page.snapshot.url != page.snapshot.url:
            return False
        if 2 * len(texts.difference(step.page.comparable_texts.values())) > len(texts):
            return step.op in (CLICK, ENTER, HOVER, PRESS, "SELECT", "DRAG", "UPLOAD")
        if step.target and overlay_around(step.page, step.target.element) is not None:
            return True
    return False
