"""Model-labelled tasks on sketched sites. Unlike saved pages, these change from step to step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from random import Random

from dualvcr_replay.dom.snapshot import Node, Rect
from dualvcr_replay.episode.episode import Episode, Step
from recipe.layout import WIDTH, Draft
from recipe.scripts import FOLDER, Move, blocks
from recipe.step_types import back_step_on, done_step_on
from recipe.steps import PageState

SITES = {
    collection: sorted(path.stem for path in (FOLDER / collection).glob("*.txt"))
    for collection in ("sites", "bookings", "services", "portals", "commands", "apps")
}
"""The names of the sites in each folder of `tasks/`."""

_LAST_STEPS = {"done": done_step_on, "nothing": back_step_on}

# For each kind: the tags that real sites use for it, its attributes, and the one that takes its words, if any.
_MARKUP: dict[str, tuple[tuple[str, ...], dict[str, str], str]] = {
    "link": (("a",), {}, ""),
    "button": (("button", "button", "a"), {}, ""),
    "tab": (("a", "button", "li"), {"role": "tab"}, ""),
    "item": (("div", "span", "li"), {}, ""),
    "option": (("li",), {"role": "option"}, ""),
    "image": (("img",), {}, "alt"),
    "icon": (("button", "a", "span"), {}, "aria-label"),
    "field": (("input",), {"type": "text"}, "placeholder"),
    "search": (("input",), {"type": "search"}, "placeholder"),
    "text": (("p", "span", "div"), {}, ""),
    "heading": (("h1", "h2", "h3"), {}, ""),
    "alert": (("div", "p"), {"role": "alert"}, ""),
}

NodesByName = Mapping[str, list[int]]
"""The nodes of each element, by its kind and words."""


def sketch_tasks(collection: str, site: str) -> Iterator[Episode]:
    """Draw a sketched site's pages, and yield its tasks."""
    path = FOLDER / collection / f"{site}.txt"
    rows = {block.title: block.lines for block in blocks(path, "page")}
    pages = {name: _drawn(list(_included(rows, name)), site) for name in rows}
    for number, block in enumerate(blocks(path, "task")):
        steps: list[Step] = []
        done: list[tuple[str, str]] = []
        for move in map(Move.parse, block.lines):
            state, nodes_by_name = pages[move.where]
            for name, value in done:
                for node in _nodes(nodes_by_name, name)[:1]:
                    state = state.after(node, value)
            step = state.step(str(len(steps)), _nodes(nodes_by_name, move.words), move.value)
            steps.append(_LAST_STEPS[move.words](step) if move.words in _LAST_STEPS else step)
            done.append((move.words, move.value))
        yield Episode(f"{site} {number}", block.title, {"website": site}, steps)


def element_names(collection: str, site: str) -> Iterator[str]:
    """Yield the words of each element on the site's pages."""
    for page in blocks(FOLDER / collection / f"{site}.txt", "page"):
        for part in "|".join(page.lines).split("|"):
            yield part.strip().partition(" {")[0].partition(" ")[2]


def _nodes(nodes_by_name: NodesByName, name: str) -> list[int]:
    words, _, ordinal = name.rpartition(" #")
    if name not in nodes_by_name and ordinal.isdigit():
        return nodes_by_name.get(words, [])[int(ordinal) - 1 : int(ordinal)]
    return nodes_by_name.get(name, [])


def _included(rows: Mapping[str, list[str]], page: str) -> Iterator[str]:
    for row in rows[page]:
        yield from _included(rows, row.removeprefix("include ")) if row.startswith("include ") else [row]


def _drawn(rows: list[str], site: str) -> tuple[PageState, NodesByName]:
    draft, nodes_by_name, form, y = Draft(), defaultdict(list), 0, 10
    for row in rows:
        form = (form or draft.add(Node(0, "form", box=(0, y, WIDTH, 200)))) if row.startswith("+") else 0
        parent, x = draft.add(Node(form, "div", box=(0, y, WIDTH, 40))), Random(site).randrange(20, 200)
        for part in map(str.strip, row.removeprefix("+").split("|")):
            name, _, options = part.partition(" {")
            width = min(24 + 8 * len(name), 500)
            if x + width > WIDTH:
                x, y = 20, y + 40
            nodes_by_name[name].append(_add(draft, parent, (x, y, width, 28), name, options.removesuffix("}"), site))
            x += width + 16
        y += Random(row).choice((44, 60, 90))
    return PageState(draft.snapshot()), nodes_by_name


def _add(draft: Draft, parent: int, box: Rect, name: str, options: str, site: str) -> int:
    kind, _, words = name.partition(" ")
    if kind == "select":
        listed = [option.strip() for option in options.split(";")]
        return draft.add_list(parent, box, {"aria-label": words}, listed, listed[0])
    if kind in ("checkbox", "radio"):
        label = draft.add(Node(parent, "label", box=box, clickable=True))
        toggle = draft.add(Node(label, "input", attributes={"type": kind}, box=(*box[:2], 16, 28), clickable=True))
        draft.add(Node(label, text=words, box=box))
        return toggle
    tags, attributes, holder = _MARKUP[kind]
    tag, is_control = Random(site + kind).choice(tags), kind not in ("text", "heading", "alert")
    attributes = attributes | ({holder: words} if holder and words else {})
    return draft.add(Node(parent, tag, attributes=attributes, box=box, clickable=is_control), "" if holder else words)
