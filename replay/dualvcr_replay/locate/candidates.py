"""The elements of a page that may be a target, by each kind of evidence. Rows are not looked at here."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import role_of
from dualvcr_replay.locate import markup
from dualvcr_replay.locate.rows import row_texts
from dualvcr_replay.locate.synonyms import Relation, compare_names, is_destructive
from dualvcr_replay.locate.target import Target, is_entry
from dualvcr_replay.text.words import comparable, dice, word_stems, words

_POINTS_FOR_WORDING = {Relation.SAME: 2, Relation.OVERLAPPING: 1, Relation.UNRELATED: 0}
_ENOUGH_POINTS = 2
_FEW_SIBLINGS = 2
_LEAST_WORD_OVERLAP = 0.66


@dataclass(frozen=True)
class Candidates:
    target: Target
    page: PageIndex

    def with_same_name(self) -> list[int]:
        """Return the elements that have the target's name. With no name, those that look like its icon."""
        name = comparable(self.target.name)
        # A field's hint may have held the recorded value only as an example, and then stays as it was.
        names = {name} if self.target.is_substituted else {name, comparable(self.target.page.name(self.target.element))}
        named = [element for element in self._of_its_kind if comparable(self.page.name(element)) in names]
        return self._one_of_each_nest(named if name else self._like_icons(named))

    def with_folded_name(self) -> list[int]:
        """Return the elements that show no words but hold the target's name, as the links of a folded sidebar do."""
        page, wanted = self.page, words(self.target.name)

        def holds_the_name(element: int) -> bool:
            return words(" ".join(page.nodes[node].text for node in page.subtree(element))) == wanted

        wordless = (element for element in self._of_its_kind if not words(page.name(element)))
        return self._one_of_each_nest(list(filter(holds_the_name, wordless))) if wanted else []

    def with_same_content(self) -> list[int]:
        """Return the cards and rows that hold the target's distinguishing texts."""
        target, page = self.target, self.page
        if not target.inner_words:
            return []
        role, most_texts = role_of(target.page.nodes[target.element]), 2 * len(target.page.texts_of(target.element)) + 1

        def fits(element: int) -> bool:
            texts = page.texts_of(element)
            given = [*texts, page.name(element)] if target.is_substituted else texts
            if len(texts) > most_texts or not target.inner_words.are_in(list(map(comparable, given))):
                return False
            # Of "Edit Bob" and "Delete Bob", only one stands for "Delete Ann".
            names = (re.sub(r"\d", "", name) for name in (target.name, page.name(element)))
            return len(texts) > 1 or compare_names(*names) != Relation.OPPOSED

        alike = (element for element in self._of_its_kind if role_of(page.nodes[element]) == role)
        return self._one_of_each_nest(list(filter(fits, alike)))

    def with_other_numbers(self) -> list[int]:
        """Return the element whose name differs only in live numbers: a count beside a link, or a field's hint."""
        recorded, original = self.target.page, self.target.element
        is_field = recorded.kind(original) == "field"

        def wording(page: PageIndex, element: int) -> str:
            return re.sub(r"\d+", "0", page.name(element)) if is_field else markup.without_badges(page, element)

        def is_alike(page: PageIndex, element: int) -> bool:
            has_same_words = gist(page.name(element)) == gist(self.target.name) and wording(page, element) == own
            return has_same_words and _destination(page, element) == _destination(recorded, original)

        def gist(name: str) -> str:
            return re.sub(r"[\d,.]+k?|\W", "", comparable(name))

        own = wording(recorded, original)
        if not own or self.target.name != recorded.name(original) or self.target.inner_words.are_from_task:
            return []
        if sum(is_alike(recorded, sibling) for sibling in recorded.siblings(original)) > 1:
            return []
        return self._one_of_each_nest([element for element in self._of_its_kind if is_alike(self.page, element)])

    def renamed(self) -> list[int]:
        """Return the elements that the recorded page does not account for, and that show signs of being the one."""
        target, recorded, page = self.target, self.target.page, self.page
        kind = recorded.kind(target.element)
        if target.is_substituted and target.name != recorded.name(target.element):
            return []
        if kind == "plain" and not recorded.is_pressable(target.element):
            own = markup.identifiers(recorded, target.element)
            return [element for element in self._of_its_kind if markup.identifiers(page, element) & own]
        before, after = (
            side.pressable if kind in ("control", "plain") else side.of_kind(kind) for side in (recorded, page)
        )
        formerly = Counter(comparable(recorded.name(element)) for element in before)
        now = Counter(comparable(page.name(element)) for element in after)
        known = {name for name in now if now[name] <= formerly[name]} | set(row_texts(recorded, target.row))
        new = (element for element in after if comparable(page.name(element)) not in known)
        return self._one_of_each_nest([element for element in new if self._points(element) >= _ENOUGH_POINTS])

    def with_similar_name(self) -> list[int]:
        """Return the elements whose names share most words with the target's, and are not opposed to it."""
        target, page, wanted = self.target, self.page, set(word_stems(self.target.name))

        def fits(element: int) -> bool:
            name = page.name(element)
            if target.inner_words.are_from_task:
                return target.inner_words.are_in([comparable(name), *map(comparable, page.texts_of(element))])
            is_near = dice(wanted, set(word_stems(name))) >= _LEAST_WORD_OVERLAP
            return is_near and compare_names(target.name, name) != Relation.OPPOSED

        return self._one_of_each_nest(list(filter(fits, self._of_its_kind))) if wanted else []

    def in_its_group(self) -> list[int]:
        """Return the elements among which the target has its position."""
        if self.target.has_duplicates:
            return self.with_same_name()
        path = self.target.page.path(self.target.element)
        return [element for element in self._of_its_kind if self.page.path(element) == path]

    def in_its_place(self) -> list[int]:
        """Return the entry at the target's position, in a list whose entries have all changed, as search results do."""
        target, recorded = self.target, self.target.page
        is_link = recorded.kind(target.element) in ("control", "plain") and not target.has_duplicates
        if not is_link or target.is_substituted or len(target.group) < 2:
            return []
        entries, position = self.in_its_group(), target.group.index(target.element)
        is_other_content = dice(set(map(self.page.name, entries)), set(map(recorded.name, target.group))) < 0.5
        return entries[position : position + 1] if is_other_content else []

    @cached_property
    def _of_its_kind(self) -> Sequence[int]:
        """Text that was pressed may have become a control, but a control does not become mere text."""
        recorded, page = self.target.page, self.page
        kind, tag = recorded.kind(self.target.element), recorded.nodes[self.target.element].tag
        if kind != "plain":
            return page.pressable if kind == "control" else page.of_kind(kind)
        return sorted({*page.pressable, *(other for other in page.of_kind("plain") if page.nodes[other].tag == tag)})

    def _like_icons(self, unnamed: list[int]) -> list[int]:
        """Keep the unnamed elements with the target's icon, id or classes, or else those at its old position."""
        recorded, original, page = self.target.page, self.target.element, self.page
        classes, identifiers = recorded.classes(original), markup.identifiers(recorded, original)
        now = [element for element in unnamed if page.nodes[element].tag == recorded.nodes[original].tag]
        if (icon := recorded.icon(original)) and any(map(page.icon, now)):
            # One mark may have changed, but a mark that all the icons share says nothing.
            shared = frozenset.intersection(icon, *map(page.icon, now)) if len(set(map(page.icon, now))) > 1 else ()
            same = [element for element in now if page.icon(element) == icon]
            return same or [element for element in now if page.icon(element) & icon.difference(shared)]
        alike = [
            other for other in now if identifiers & markup.identifiers(page, other) or page.classes(other) == classes
        ]
        if alike:
            inner = _inner_classes(recorded, original)
            return [element for element in alike if _inner_classes(page, element) == inner] or alike
        formerly = [sibling for sibling in recorded.siblings(original) if not recorded.name(sibling)]
        if original in formerly and len(formerly) == len(now):
            kinds = len({frozenset(recorded.classes(sibling)) for sibling in formerly})
            return now[formerly.index(original) % kinds :: kinds]
        return []

    def _points(self, element: int) -> int:
        """Count the signs that an element is the target under a new name."""
        recorded, original, page = self.target.page, self.target.element, self.page
        wording = compare_names(self.target.name, page.name(element))
        if wording == Relation.OPPOSED or (wording == Relation.UNRELATED and is_destructive(self.target.name)):
            return 0
        shared = markup.identifiers(recorded, original) & markup.identifiers(page, element)
        identifiers = {name for name, value in shared if markup.is_unique(recorded, name, value)}
        if self._is_entry:
            is_it = (
                wording == Relation.SAME or "href" in identifiers or (identifiers and wording == Relation.OVERLAPPING)
            )
            return _ENOUGH_POINTS * bool(is_it)
        fields = set() if self.target.has_duplicates else markup.fields_sent_by(recorded, original)
        kind = recorded.kind(original)
        has_its_job = (bool(fields) and not fields.isdisjoint(markup.fields_sent_by(page, element))) or (
            kind in ("field", "list") and len(recorded.of_kind(kind)) == len(page.of_kind(kind)) == 1
        )
        neighbours = sum(
            map(str.__eq__, markup.adjacent_texts(recorded, original), markup.adjacent_texts(page, element))
        )
        # Among many siblings, an element that has taken its place may just be the next entry of a list.
        place = neighbours if self._sibling_count <= _FEW_SIBLINGS else min(neighbours, 1)
        return _POINTS_FOR_WORDING[wording] + 2 * bool(identifiers) + 2 * has_its_job + place

    @cached_property
    def _is_entry(self) -> bool:
        return is_entry(self.target.page, self.target.element)

    @cached_property
    def _sibling_count(self) -> int:
        return len(self.target.page.siblings(self.target.element))

    def _one_of_each_nest(self, elements: list[int]) -> list[int]:
        """Of elements that lie in each other, keep the one with the recorded tag, or else the innermost."""
        page, tag = self.page, self.target.page.nodes[self.target.element].tag
        same = page.innermost([element for element in elements if page.nodes[element].tag == tag])
        if len(same) == len(elements):
            return same
        nested = {node for element in same for node in (*page.ancestors(element), *page.subtree(element))}
        return sorted({*same, *page.innermost([element for element in elements if element not in nested])})


def _inner_classes(page: PageIndex, element: int) -> set[str]:
    return {name for node in page.subtree(element)[1:] for name in page.classes(node)}


def _destination(page: PageIndex, element: int) -> str:
    """Return the last part of a link's address. The parts before it say whose page that is."""
    return page.nodes[element].attributes.get("href", "").rstrip("/").rpartition("/")[2]
