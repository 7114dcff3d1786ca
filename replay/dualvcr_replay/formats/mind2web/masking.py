"""Masking a Mind2Web action. Its HTML is model input, so all that is not masked stays byte for byte."""

from __future__ import annotations

import html
import json
import re

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.formats.mind2web.records import ActionRecord, CandidateRecord
from dualvcr_replay.sample.cleaning import BOX, TARGET_MARKER
from dualvcr_replay.sample.masks import STRUCTURAL_ATTRIBUTES, Mask, Place
from dualvcr_replay.sample.page import NODE_ID

_KEPT = STRUCTURAL_ATTRIBUTES | {NODE_ID, BOX, TARGET_MARKER, f"{TARGET_MARKER}_candidate", "is_clickable"}
_TAG_AND_TEXT = re.compile(r"""(<(/?)([^\s<>/]+)(?:"[^"]*"|'[^']*'|[^<>"'])*+>)([^<]*)""")
_ATTRIBUTE = re.compile(r"""(?<=\s)([^\s=]++)=(["'])(.*?)\2""", re.DOTALL)
_SHOWS_TEXT = ("text", "input", "textarea", "select")
_NEVER_CLOSED = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr")


def masked_action(action: ActionRecord, mask: Mask) -> tuple[ActionRecord, list[Box]]:
    """Return a masked copy of a Mind2Web action, and the boxes in which something was masked."""
    masker, masked = _Masker(mask), action.copy()
    for candidate in action["pos_candidates"] + action["neg_candidates"]:
        masker.boxes[candidate["backend_node_id"]] = Box.parse(str(json.loads(candidate["attributes"]).get(BOX)))
    if "raw_html" in action:  # It comes first, as it has the boxes of the cleaned page's texts.
        masked["raw_html"] = masker.html(action["raw_html"])
    masked["cleaned_html"] = masker.html(action["cleaned_html"])
    masked["pos_candidates"] = list(map(masker.candidate, action["pos_candidates"]))
    masked["neg_candidates"] = list(map(masker.candidate, action["neg_candidates"]))
    if any(masker.reaches(positive) for positive in action["pos_candidates"]) or mask.reaches(Place(None)):
        masked["operation"] = {**action["operation"], "value": mask.applied(action["operation"]["value"])}
    return masked, masker.masked_boxes


class _Masker:
    def __init__(self, mask: Mask) -> None:
        self._mask, self._reached = mask, set[str]()
        self._open: list[tuple[str, bool, Box | None]] = []
        self._texts: dict[int, str] = {}
        self.boxes: dict[str, Box | None] = {}
        self.masked_boxes: list[Box] = []

    def html(self, document: str) -> str:
        self._open = [("", self._mask.reaches(Place(None)), None)]
        texts = {
            match.start(): html.unescape(match[4]) for match in _TAG_AND_TEXT.finditer(document) if match[4].strip()
        }
        self._texts = dict(zip(texts, self._mask.across(list(texts.values())), strict=True))
        return _TAG_AND_TEXT.sub(self._piece, document)

    def reaches(self, record: CandidateRecord) -> bool:
        id_ = record["backend_node_id"]
        return id_ in self._reached or self._mask.reaches(Place(self.boxes[id_]))

    def candidate(self, record: CandidateRecord) -> CandidateRecord:
        if not self.reaches(record):
            return record
        old = json.loads(record["attributes"])
        new = {
            name: self._mask.applied(v) if isinstance(v, str) and name not in _KEPT else v for name, v in old.items()
        }
        return record if new == old else {**record, "attributes": json.dumps(new, ensure_ascii=False)}

    def _piece(self, match: re.Match[str]) -> str:
        """Mask one tag and the text after it, and keep track of the open elements."""
        tag, closes, name, text = match.groups()
        if not closes:
            tag = self._opened(tag, name)
        if (closes or tag.endswith("/>") or name in _NEVER_CLOSED) and self._open[-1][0] == name:
            self._open.pop()
        return tag + self._escaped(text, self._texts.get(match.start()))

    def _opened(self, tag: str, name: str) -> str:
        attributes = {key: value for key, _, value in _ATTRIBUTE.findall(tag)}
        id_, (_, in_reached_parent, outer) = attributes.get(NODE_ID, ""), self._open[-1]
        box = self.boxes[id_] = Box.parse(attributes.get(BOX, "")) or (self.boxes.get(id_) if id_ else None)
        place = box or (outer if name == "text" else None)
        is_reached = self._mask.reaches(Place(place, name in _SHOWS_TEXT, in_reached_parent))
        if is_reached:
            self._reached.add(id_)
        self._open.append((name, is_reached, box or outer))
        return _ATTRIBUTE.sub(lambda m: m[0] if m[1] in _KEPT else f"{m[1]}={m[2]}{self._escaped(m[3])}{m[2]}", tag)

    def _escaped(self, escaped: str, masked_across: str | None = None) -> str:
        """Mask an escaped text or attribute value of the innermost open element, and return it escaped."""
        _, is_reached, box = self._open[-1]
        text = html.unescape(escaped)
        if not is_reached or (masked := self._mask.applied(masked_across or text)) == text:
            return escaped
        self.masked_boxes += filter(None, [box])
        return html.escape(masked)
