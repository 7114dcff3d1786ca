"""Taking a secret out of a capture: its words, and its pixels."""

from __future__ import annotations

import io
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from PIL import Image, ImageDraw

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.names import touch
from dualvcr_replay.dom.snapshot import TEXT, Node, Snapshot
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.phrase import Phrase, Span, beginnings_in, may_hold
from dualvcr_replay.sample.screenshot import Screenshot

# These say what an element is. Without them it could stop being a candidate.
STRUCTURAL_ATTRIBUTES = frozenset({"contenteditable", "role", "type"})

_UNSEEN_ATTRIBUTES = frozenset(
    {"class", "data-icon", "data-testid", "download", "for", "href", "id", "list", "name", "rel"}
)
_CUT_LENGTHS = (50, 200, 5000)
"""History, the recorder's names and its texts are cut at these, with no dots."""
_SHORTEST_BEGINNING = 3
_CONTEXT = 30
_GRAZE = 2
_LONG_TEXT = 10_000


class Place(NamedTuple):
    """A node, as a mask sees it."""

    box: Box | None
    shows_text: bool = False
    in_reached_parent: bool = False
    node: int | None = None
    """Its index, if it is of a snapshot."""


class Mask(ABC):
    """Something to hide in a capture: which nodes it reaches, and what it does to their texts."""

    @abstractmethod
    def reaches(self, place: Place) -> bool:
        """Return whether the mask applies to this node."""

    @abstractmethod
    def applied(self, text: str) -> str:
        """Return a text or an attribute of a node that the mask reaches, with the secret replaced by `[masked]`."""

    def across(self, texts: Sequence[str], touching: Collection[int] = ()) -> list[str]:
        """Return all the texts of a page, in order, with a secret that spans several of them masked.

        `touching` holds the indices of those that are known to continue the word before.
        """
        return list(texts)


class TextMask(Mask):
    """Masks some words wherever they stand."""

    def reaches(self, place: Place) -> bool:
        """Return True, as the words may stand in any node."""
        return True

    @abstractmethod
    def spans_in(self, text: str) -> Iterable[Span]:
        """Find what is to be masked in a text. The spans may overlap."""

    def applied(self, text: str) -> str:
        """Return the text with `[masked]` in the place of each span."""
        return replace_spans(text, self.spans_in(text))

    def across(self, texts: Sequence[str], touching: Collection[int] = ()) -> list[str]:
        """Return the texts, each masked by itself."""
        return list(map(self.applied, texts))


class ValueMask(TextMask):
    """A phrase as whole words: in any case, with any spaces, over several nodes, and as it stands in a URL."""

    def __init__(self, value: str | Phrase) -> None:
        """Make a mask for a phrase.

        Given the words themselves, it also finds their beginning where a text is cut short.
        """
        self.phrase = Phrase.of(value) if isinstance(value, str) else value
        self._words = value if isinstance(value, str) else ""
        self.found = Counter[str]()
        """Each place, with the words around it. A bar stands where the page splits it."""

    def spans_in(self, text: str) -> set[Span]:
        """Find each occurrence of the phrase, and count it in `found`."""
        # A script of megabytes takes seconds to search, and mostly lacks even one of the words.
        if len(text) > _LONG_TEXT and self._words and not may_hold(text, self._words):
            return set()
        return self._spans(text)

    def across(self, texts: Sequence[str], touching: Collection[int] = ()) -> list[str]:
        """Return the texts with the phrase masked, also where it spans several.

        Where it is not known whether a space stands between two texts, both readings are tried.
        """
        matches = {
            (index, span): [(index, span)] for index, text in enumerate(texts) for span in self._beginnings(text)
        }
        for gap in (" ", ""):
            pieces = [text + ("" if index + 1 in touching else gap) for index, text in enumerate(texts)]
            starts = [0, *accumulate(map(len, pieces))]
            for start, end in self._spans("".join(pieces), is_counted=False):
                parts = [
                    (index, (max(start - starts[index], 0), min(end - starts[index], len(texts[index]))))
                    for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))
                ]
                matches[parts[0]] = max(parts, matches.get(parts[0], []), key=len)
        spans = defaultdict[int, set[Span]](set)
        for parts in matches.values():
            self.found["|".join(_in_context(texts[index], span) for index, span in parts)] += 1
            for index, span in parts:
                spans[index].add(span)
        return [replace_spans(text, spans[index]) for index, text in enumerate(texts)]

    def _spans(self, text: str, *, is_counted: bool = True) -> set[Span]:
        masked = [match.span() for match in re.finditer(re.escape(MASK), text)]
        found = (*self.phrase.spans_in(text), *(self._beginnings(text) if is_counted else ()))
        spans = {
            candidate
            for candidate in found
            if not any(start <= candidate[0] and candidate[1] <= end for start, end in masked)
        }
        self.found.update(_in_context(text, span) for span in spans if is_counted)
        return spans

    def _beginnings(self, text: str) -> list[Span]:
        is_cut = len(text) in _CUT_LENGTHS
        if not self._words or not (is_cut or "..." in text or "…" in text):
            return []
        spans = beginnings_in(text, self._words)
        return [
            (start, end)
            for start, end in spans
            if (end < len(text) and (end - start >= _SHORTEST_BEGINNING or end in _CUT_LENGTHS))
            or (is_cut and end == len(text))
        ]


class PlaceMask(Mask):
    """All the words of some part of a page."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self.boxes = boxes
        """To be painted over."""
        self.hidden: set[str] = set()

    def applied(self, text: str) -> str:
        """Return `[masked]` for any text that is not blank, and note the text in `hidden`."""
        self.hidden.add(text.strip())
        return MASK if text.strip() else text


class RegionMask(PlaceMask):
    """Any text that the region cuts into, and elements that lie mostly inside it."""

    def __init__(self, region: Box) -> None:
        super().__init__([region])

    def reaches(self, place: Place) -> bool:
        """Return whether the region cuts into the node's text, or covers at least half of its box."""
        box = place.box
        if not box or not box.width * box.height:
            return place.in_reached_parent
        if not (inside := box.intersection(self.boxes[0])):
            return False
        is_cut_into = place.shows_text and min(inside.width, inside.height) > _GRAZE
        return is_cut_into or 2 * inside.width * inside.height >= box.width * box.height


class NodeMask(PlaceMask):
    """Some nodes of one snapshot, with all that is in them."""

    def __init__(self, nodes: Collection[int], boxes: Sequence[Box]) -> None:
        super().__init__(boxes)
        self._nodes = nodes

    def reaches(self, place: Place) -> bool:
        """Return whether the node is one of the masked nodes, or lies inside one."""
        return place.in_reached_parent or place.node in self._nodes


def masked_text(text: str, masks: Iterable[Mask]) -> str:
    """Return a text with each of the masks applied in turn."""
    for mask in masks:
        text = mask.applied(text)
    return text


def reached_nodes(snapshot: Snapshot, mask: Mask) -> set[int]:
    """Return the indices of the snapshot's nodes that a mask applies to."""
    reached = set[int]()
    for index, node in enumerate(snapshot.nodes):
        shows_text = node.tag in (TEXT, "select") or node.value is not None
        if mask.reaches(Place(Box(*node.box) if node.box else None, shows_text, node.parent in reached, index)):
            reached.add(index)
    return reached


def masked_snapshot(snapshot: Snapshot, mask: Mask) -> tuple[Snapshot, list[Box]]:
    """Return a masked copy of a snapshot, and the boxes in which something was masked."""
    nodes, boxes, is_by_value = list(snapshot.nodes), [], isinstance(mask, TextMask)
    written = [index for index, node in enumerate(nodes) if node.text]
    pairs = enumerate(pairwise(nodes[index].box for index in written), start=1)
    texts = mask.across(
        [nodes[index].text for index in written], {position for position, pair in pairs if touch(*pair)}
    )
    texts_by_node = dict(zip(written, texts, strict=True))
    for index in sorted(reached_nodes(snapshot, mask)):
        node = nodes[index]
        attributes = {
            name: value if name in STRUCTURAL_ATTRIBUTES else mask.applied(value)
            for name, value in node.attributes.items()
        }
        text = texts_by_node.get(index, "") if is_by_value else mask.applied(node.text)
        nodes[index] = replace(node, text=text, value=node.value and mask.applied(node.value), attributes=attributes)
        if node.tag == "option" and not is_by_value:  # Which of them is chosen would tell the value.
            nodes[index].checked = False
        if _shown(nodes[index]) != _shown(node) and (drawn := _drawn_at(snapshot, index)):
            boxes.append(drawn)
    header = {"url": mask.applied(snapshot.url), "title": mask.applied(snapshot.title)} if is_by_value else {}
    return snapshot.model_copy(update={"nodes": nodes, **header}), boxes


def covered(screenshot: Screenshot, boxes: Iterable[Box]) -> bytes | None:
    """Return the screenshot as a JPEG with these boxes blacked out, or None if it cannot be read."""
    if not (area := screenshot.extent()):
        return None
    file = io.BytesIO()
    try:
        original = Image.open(io.BytesIO(screenshot.read()))
        image = original.convert("RGB")
        for box in filter(None, map(area.intersection, boxes)):
            ImageDraw.Draw(image).rectangle(box.in_pixels(area, image.size), "black")
        image.save(file, "JPEG", quality=90, comment=original.info.get("comment", b""))
    except OSError:
        return None
    return file.getvalue()


def _drawn_at(snapshot: Snapshot, index: int) -> Box | None:
    """Return the box in which a node is drawn. An option has no box of its own, but shows in its list."""
    node = snapshot.nodes[index]
    while not node.box and node.tag in (TEXT, "option", "optgroup"):
        node = snapshot.nodes[node.parent]
        if node.parent < 0:
            return None
    return Box(*node.box) if node.box else None


def _shown(node: Node) -> object:
    """Return the parts of a node that may show in its pixels. An image's description mostly says what it shows."""
    return (
        node.text,
        node.value,
        {name: value for name, value in node.attributes.items() if name not in _UNSEEN_ATTRIBUTES},
    )


def _in_context(text: str, span: Span) -> str:
    return " ".join(text[max(span[0] - _CONTEXT, 0) : span[1] + _CONTEXT].split())


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Put one `[masked]` in the place of each span, or of several that overlap."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]
