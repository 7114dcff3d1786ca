"""Finding a recorded element on another page, or saying why that cannot be done. A wrong one is worse than none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.names import role_of
from dualvcr_replay.locate.rows import Row, rows_of_twins, steady_words, words_in
from dualvcr_replay.locate.synonyms import Kinship, dice, is_destructive, kinship
from dualvcr_replay.locate.target import Description, is_entry, link_address
from dualvcr_replay.text.words import comparable

_WEIGHTS = {"row": 3, "handles": 2, "classes": 1, "path": 1, "role": 0.5}
_CLEAR_LEAD = 0.5
_BY_WORDING = {Kinship.SAME: 2, Kinship.PARTLY: 1, Kinship.UNRELATED: 0}
_ENOUGH_SIGNS = 2
_FEW_PEERS = 2


class Match(NamedTuple):
    element: int
    changes: tuple[str, ...]
    """How it differs from the recorded one, in words."""


class NoMatchError(Exception):
    """The element is gone, or several fit equally."""

    def __init__(self, reason: str, contenders: Sequence[int] = ()) -> None:
        super().__init__(reason)
        self.contenders = contenders


def find(wanted: Description, page: PageIndex) -> Match:
    is_unchanged = not wanted.is_retargeted and wanted.page.content == page.content
    element = wanted.element if is_unchanged else _Search(wanted, page).result()
    return Match(element, tuple(_changes(wanted, page, element)))


def is_still(wanted: Description, page: PageIndex, element: int) -> bool:
    """Whether a node that has outlived a change of its page means what it did."""
    if wanted.inner_needs:
        says_the_same = wanted.inner_needs.are_met_by(page.texts[each] for each in page.texts_in(page.extent(element)))
    else:
        is_box = page.kind(element) == "plain" and len(page.texts_in(page.extent(element))) > 1
        says_the_same = is_box or page.name(element) == wanted.name
    row = rows_of_twins(page, element, wanted.row.levels)[element]
    return says_the_same and wanted.row_needs.are_met_by(words_in(page, row))


@dataclass(frozen=True)
class _Search:
    wanted: Description
    page: PageIndex
    _rows: dict[int, Row] = field(default_factory=dict)

    def result(self) -> int:
        wanted = self.wanted
        if wanted.place is not None:
            return self._at_place(wanted.place)
        for candidates in (self._namesakes, self._with_inner_texts, self._reworded):
            if fitting := [each for each in candidates() if self._is_in_its_row(each) and not self._is_a_twin(each)]:
                return self._best(fitting)
        raise NoMatchError(f"{wanted} is not on the page")

    def _at_place(self, place: int) -> int:
        wanted, page = self.wanted, self.page
        path = wanted.page.path(wanted.element)
        fellows = (
            self._namesakes() if len(wanted.rows) > 1 else [each for each in self._pool() if page.path(each) == path]
        )
        if place >= len(fellows):
            raise NoMatchError(f"number {place + 1} was asked for, and the page has {len(fellows)} like {wanted}")
        return fellows[place]

    def _pool(self) -> list[int]:
        """Text that was pressed may have become a control, but a control does not become mere text."""
        recorded, page = self.wanted.page, self.page
        kind, tag = recorded.kind(self.wanted.element), recorded.nodes[self.wanted.element].tag
        if kind not in ("control", "plain"):
            return list(page.of_kind(kind))
        same_tag = (each for each in page.of_kind("plain") if kind == "plain" and page.nodes[each].tag == tag)
        return sorted({*_pressable(page), *same_tag})

    def _namesakes(self) -> list[int]:
        wanted, page = self.wanted, self.page
        named = [each for each in self._pool() if comparable(page.name(each)) == comparable(wanted.name)]
        return self._one_of_each_nest(named if wanted.name else self._like_icons(named))

    def _like_icons(self, nameless: list[int]) -> list[int]:
        """Those with its id or its classes. If these have changed, it needs its old place among as many as before."""
        recorded, element, page = self.wanted.page, self.wanted.element, self.page
        classes, handles = _classes(recorded, element), _handles(recorded, element)
        now = [each for each in nameless if page.nodes[each].tag == recorded.nodes[element].tag]
        if alike := [each for each in now if handles & _handles(page, each) or _classes(page, each) == classes]:
            return alike
        formerly = [each for each in recorded.peers(element) if not recorded.name(each)]
        if element in formerly and len(formerly) == len(now):
            kinds = list(dict.fromkeys(frozenset(_classes(recorded, each)) for each in formerly))
            return now[formerly.index(element) % len(kinds) :: len(kinds)]
        return []

    def _with_inner_texts(self) -> list[int]:
        wanted, page = self.wanted, self.page
        if not wanted.inner_needs:
            return []
        recorded = wanted.page.nodes[wanted.element]
        most = 2 * len(wanted.page.texts_in(wanted.page.extent(wanted.element))) + 1

        def has_them(element: int) -> bool:
            texts = [page.texts[each] for each in page.texts_in(page.extent(element))]
            given = [*texts, page.name(element)] if wanted.is_retargeted else texts
            return len(texts) <= most and wanted.inner_needs.are_met_by(given)

        alike = (each for each in self._pool() if role_of(page.nodes[each]) == role_of(recorded))
        fitting = filter(has_them, alike)
        return self._one_of_each_nest([each for each in fitting if self._says_the_same(each)])

    def _says_the_same(self, element: int) -> bool:
        """Of "Edit Bob" and "Delete Bob", only one stands for "Delete Ann"."""
        opposed = kinship(*(re.sub(r"\d", "", each) for each in (self.wanted.name, self.page.name(element))))
        return opposed != Kinship.OPPOSED or len(self.page.texts_in(self.page.extent(element))) > 1

    def _reworded(self) -> list[int]:
        """Those that the recorded page does not account for, and that show signs of being the one."""
        wanted, recorded, page = self.wanted, self.wanted.page, self.page
        kind = recorded.kind(wanted.element)
        if wanted.is_retargeted and wanted.name != recorded.name(wanted.element):
            return []
        if kind == "plain" and not recorded.is_pressable(wanted.element):
            return [each for each in self._pool() if _handles(page, each) & _handles(recorded, wanted.element)]
        before, after = (
            _pressable(each) if kind in ("control", "plain") else each.of_kind(kind) for each in (recorded, page)
        )
        formerly = Counter(comparable(recorded.name(each)) for each in before)
        now = Counter(comparable(page.name(each)) for each in after)
        known = {name for name in now if now[name] <= formerly[name]} | set(words_in(recorded, wanted.row))
        new = (each for each in after if comparable(page.name(each)) not in known)
        return self._one_of_each_nest([each for each in new if self._signs(each) >= _ENOUGH_SIGNS])

    def _signs(self, element: int) -> int:
        recorded, original, page = self.wanted.page, self.wanted.element, self.page
        wording = kinship(self.wanted.name, page.name(element))
        if wording == Kinship.OPPOSED:
            return 0
        shared = _handles(recorded, original) & _handles(page, element)
        handles = {name for name, value in shared if _is_unique(recorded, name, value)}
        if is_entry(recorded, original):
            is_it = wording == Kinship.SAME or "href" in handles or (handles and wording == Kinship.PARTLY)
            return _ENOUGH_SIGNS * bool(is_it)
        if wording == Kinship.UNRELATED and is_destructive(self.wanted.name):
            return 0
        fields = _fields_sent_by(recorded, original) if len(self.wanted.rows) == 1 else set()
        kind = recorded.kind(original)
        has_its_job = not fields.isdisjoint(_fields_sent_by(page, element)) or (
            kind in ("field", "list") and len(recorded.of_kind(kind)) == len(page.of_kind(kind)) == 1
        )
        neighbours = sum(map(str.__eq__, _neighbours(recorded, original), _neighbours(page, element)))
        # Among many peers, an element that has taken its place may just be the next entry of a list.
        place = neighbours if len(recorded.peers(original)) <= _FEW_PEERS else min(neighbours, 1)
        return _BY_WORDING[wording] + 2 * bool(handles) + 2 * has_its_job + place

    def _one_of_each_nest(self, elements: list[int]) -> list[int]:
        """Of elements that lie in each other: the one with the recorded tag, or else the innermost."""
        page, tag = self.page, self.wanted.page.nodes[self.wanted.element].tag
        same = page.innermost([each for each in elements if page.nodes[each].tag == tag])
        apart = (
            each for each in elements if not any(each in page.extent(one) or one in page.extent(each) for one in same)
        )
        return sorted({*same, *page.innermost(list(apart))})

    def _row(self, element: int) -> Row:
        if element not in self._rows:
            self._rows.update(rows_of_twins(self.page, element, self.wanted.row.levels))
        return self._rows[element]

    def _is_in_its_row(self, element: int) -> bool:
        """A row that has grown past all measure is rather a whole list, which has every row's words."""
        wanted, row = self.wanted, self._row(element)
        is_overgrown = bool(wanted.row_needs) and len(row.texts) > 3 * len(wanted.row.texts) + 3
        return not is_overgrown and wanted.row_needs.are_met_by(words_in(self.page, row))

    def _is_a_twin(self, element: int) -> bool:
        """Whether it is more like one of the recorded element's twins than like that element."""
        wanted = self.wanted
        rivals = (each for each, row in wanted.rows.items() if wanted.row_needs.are_met_by(words_in(wanted.page, row)))
        own = self._likeness(wanted.element, element)
        return not wanted.is_retargeted and any(self._likeness(each, element) > own for each in rivals)

    def _likeness(self, original: int, element: int, ignored: Collection[str] = ()) -> float:
        recorded, page = self.wanted.page, self.page
        shares = {
            "row": dice(steady_words(recorded, self.wanted.rows[original]), steady_words(page, self._row(element))),
            "handles": bool(_handles(recorded, original) & _handles(page, element)),
            "classes": dice(_classes(recorded, original), _classes(page, element)),
            "path": dice(set(enumerate(recorded.path(original))), set(enumerate(page.path(element)))),
            "role": role_of(recorded.nodes[original]) == role_of(page.nodes[element]),
        }
        # What the recorded element's row and address were says nothing of the one that is meant in its place.
        ignored = ("row", "handles") if self.wanted.is_retargeted else ignored
        ignored = ignored if self._row_is_its_own else (*ignored, "row")
        return sum(_WEIGHTS[name] * share for name, share in shares.items() if name not in ignored)

    @cached_property
    def _row_is_its_own(self) -> bool:
        """Beside a lone entry of a list stand only the other entries, which say nothing of it."""
        wanted = self.wanted
        return len(wanted.rows) > 1 or wanted.row.is_marked or not is_entry(wanted.page, wanted.element)

    def _best(self, fitting: Sequence[int]) -> int:
        wanted = self.wanted
        scores = {each: self._likeness(wanted.element, each) for each in fitting}
        best = [each for each in fitting if scores[each] > max(scores.values()) - _CLEAR_LEAD]
        address = link_address(wanted.page, wanted.element)
        if address and all(link_address(self.page, each) == address for each in best) and not wanted.is_retargeted:
            return max(best, key=scores.__getitem__)
        # Elements that no words told apart can be told by their order, as long as nothing has moved.
        lookalikes = [] if wanted.is_retargeted else wanted.lookalikes
        if len(best) == 1 and self._has_own_markup(best[0], lookalikes):
            return best[0]
        if lookalikes and (twin := self._twin_in_its_place(best[0])) in fitting:
            return twin
        if len(best) == 1:
            raise NoMatchError(
                f"{wanted} was one of {len(lookalikes) + 1} that looked alike, and they have changed", best
            )
        raise NoMatchError(f"{len(best)} elements fit {wanted} equally", best)

    def _has_own_markup(self, element: int, lookalikes: Collection[int]) -> bool:
        own = self._likeness(self.wanted.element, element, ["row"])
        return all(own >= self._likeness(each, element, ["row"]) + _CLEAR_LEAD for each in lookalikes)

    def _twin_in_its_place(self, element: int) -> int:
        """-1 unless the twins have the same rows as before, in the same order."""
        wanted, twins = self.wanted, self.page.twins(element)
        formerly = [words_in(wanted.page, row) for row in wanted.rows.values()]
        is_as_before = formerly == [words_in(self.page, self._row(each)) for each in twins]
        return twins[list(wanted.rows).index(wanted.element)] if is_as_before else -1


def _changes(wanted: Description, page: PageIndex, element: int) -> Iterator[str]:
    recorded, original = wanted.page, wanted.element
    before, after = recorded.nodes[original], page.nodes[element]
    if role_of(before) != role_of(after):
        yield f"it is a {role_of(after)} now"
    if wanted.is_retargeted:
        return
    if comparable(page.name(element)) != comparable(wanted.name):
        yield f'it is called "{page.name(element)[:80]}" now'
    if before.attributes.get("id") != after.attributes.get("id"):
        yield "its id has changed"
    # A class that comes or goes may only stand for the pointer or the focus.
    classes = _classes(recorded, original), _classes(page, element)
    if classes[0] - classes[1] and classes[1] - classes[0]:
        yield "its classes have changed"
    if _position(recorded, original) != _position(page, element):
        yield "it has moved"


def _pressable(page: PageIndex) -> list[int]:
    return sorted(filter(page.is_pressable, (*page.of_kind("control"), *page.of_kind("plain"))))


def _position(page: PageIndex, element: int) -> object:
    siblings = page.names.children[page.nodes[element].parent]
    return page.path(element), page.peers(element).index(element), siblings.index(element)


def _classes(page: PageIndex, element: int) -> set[str]:
    return set(page.nodes[element].attributes.get("class", "").split())


def _handles(page: PageIndex, element: int) -> set[tuple[str, str]]:
    """What scripts and servers know it by. An id with a digit is often only a count, which another row can get."""
    attributes, is_field = page.nodes[element].attributes, page.kind(element) in ("field", "list")
    handles = {(name, attributes[name]) for name in ("id", "name", "autocomplete") if attributes.get(name)}
    if attributes.get("href", "#").partition("#")[0] and not attributes["href"].startswith("javascript:"):
        handles.add(("href", attributes["href"]))
    if attributes.get("type") in ("email", "password", "tel"):
        handles.add(("type", attributes["type"]))
    counted = {
        (name, value) for name, value in handles if re.search(r"\d", value) and not (is_field and name == "name")
    }
    return handles - counted - {("autocomplete", "off"), ("autocomplete", "on")}


def _is_unique(page: PageIndex, name: str, value: str) -> bool:
    return name == "href" or sum(node.attributes.get(name) == value for node in page.nodes) == 1


def _neighbours(page: PageIndex, element: int) -> tuple[str, str]:
    """The text before it and the one after it, apart from its own label."""
    own, name = page.extent(element), comparable(page.name(element))
    sides = reversed(page.texts_in(range(own.start))), page.texts_in(range(own.stop, len(page.nodes)))
    before, after = (
        next((text for each in side if (text := comparable(page.texts[each])) != name), "") for side in sides
    )
    return before, after


def _fields_sent_by(page: PageIndex, element: int) -> set[str]:
    """The names of its form's fields, if it is the only button that sends the form."""
    form = next((page.extent(each) for each in page.ancestors(element) if page.nodes[each].tag == "form"), range(0))
    if [each for each in page.of_kind("control") if each in form and _submits(page, each)] != [element]:
        return set()
    fields = (each for each in form if each != element and page.nodes[each].tag in ("input", "select", "textarea"))
    return {name for each in fields for name in (page.name(each), page.nodes[each].attributes.get("name")) if name}


def _submits(page: PageIndex, element: int) -> bool:
    node = page.nodes[element]
    return node.attributes.get("type", "submit" if node.tag == "button" else "").lower() == "submit"
