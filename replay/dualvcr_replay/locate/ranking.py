"""Ranking the elements of a page by how likely each is to be a target. No element of another row is ever ranked."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import role_of
from dualvcr_replay.locate.candidates import Candidates
from dualvcr_replay.locate.markup import identifiers
from dualvcr_replay.locate.rows import Row, Rows, near_text, row_texts, stable_texts
from dualvcr_replay.locate.synonyms import is_destructive
from dualvcr_replay.locate.target import Target, is_entry
from dualvcr_replay.text.words import dice

_WEIGHTS = {"row": 3, "identifiers": 2, "classes": 1, "path": 1, "role": 0.5}
_SHARE_OF_SIMILARITY = 0.35
"""Of a score. The rest is for having been found at all."""
_MOST_RIVALS = 50


class Basis(Enum):
    """The evidence by which an element was found, and the highest score that it allows."""

    NAME = "name", 1.0
    CONTENT = "content", 1.0
    POSITION = "position", 1.0
    NEW_NAME = "new name", 0.9
    SIMILAR_NAME = "similar name", 0.85
    UNNAMED_ROW = "a row that the task does not name", 0.8
    PLACE = "place", 0.7


class Match(NamedTuple):
    element: int
    basis: Basis
    similarity: float
    """The weighted sum of how like the recorded element it is in its row, markup and place."""

    @property
    def score(self) -> float:
        """From 0 to 1."""
        share = self.similarity / sum(_WEIGHTS.values())
        return self.basis.value[1] * (1 - _SHARE_OF_SIMILARITY * (1 - share))


def rank(target: Target, page: PageIndex) -> list[Match]:
    """Return the elements that may be the target, best first. With no sound evidence, these are guesses."""
    search = Search(target, page)
    return search.sound_matches() or search.guesses()


@dataclass(frozen=True)
class Search:
    """Looks for one target on one page."""

    target: Target
    page: PageIndex
    _groups: list[Rows] = field(default_factory=list)

    def sound_matches(self) -> list[Match]:
        """Return the matches of the strongest evidence that gives any, best first."""
        found = self.candidates
        if (position := self.target.position) is not None:
            return self._ranked(found.in_its_group()[position : position + 1 or None], Basis.POSITION)
        ways = (
            (found.with_same_name, Basis.NAME),
            (found.with_folded_name, Basis.NAME),
            (found.with_same_content, Basis.CONTENT),
            (found.with_other_numbers, Basis.CONTENT),
            (found.renamed, Basis.NEW_NAME),
        )
        return next(filter(None, (self._ranked(way(), basis) for way, basis in ways)), [])

    def guesses(self) -> list[Match]:
        """Return matches that are good enough to suggest, but not to act on."""
        return next(filter(None, self._guesses()), []) if self.target.position is None else []

    def _guesses(self) -> Iterator[list[Match]]:
        target, found = self.target, self.candidates
        yield self._ranked(found.with_similar_name(), Basis.SIMILAR_NAME)
        if not (target.row_words.are_from_task or target.inner_words.are_from_task or is_destructive(target.name)):
            yield self._ranked(found.with_same_name(), Basis.UNNAMED_ROW, lambda _: True)
            yield self._ranked(found.in_its_place(), Basis.PLACE, lambda _: True)

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates(self.target, self.page)

    def row(self, element: int) -> Row:
        """Return the row of an element of the page."""
        if not (rows := next((group for group in self._groups if element in group), None)):
            self._groups.append(rows := Rows(self.page, element, self.target.row.levels))
        return rows[element]

    def similarity(self, original: int, element: int, ignored: Collection[str] = ()) -> float:
        """Weigh how like an element of the page is to the target, or to one of its recorded duplicates."""
        target, recorded, page = self.target, self.target.page, self.page
        shares = {
            "identifiers": bool(identifiers(recorded, original) & identifiers(page, element)),
            "classes": dice(recorded.classes(original), page.classes(element)),
            "path": dice(set(enumerate(recorded.path(original))), set(enumerate(page.path(element)))),
            "role": role_of(recorded.nodes[original]) == role_of(page.nodes[element]),
        }
        if target.is_substituted:  # The recorded row and address say nothing of the element that is meant.
            del shares["identifiers"]
        elif self._has_own_row and "row" not in ignored:
            shares["row"] = dice(stable_texts(recorded, target.rows[original]), stable_texts(page, self.row(element)))
        return sum(_WEIGHTS[name] * share for name, share in shares.items())

    def _ranked(
        self, elements: Sequence[int], basis: Basis, admits: Callable[[int], bool] | None = None
    ) -> list[Match]:
        admitted = filter(admits, elements) if admits else filter(self._is_in_required_row, self._shortlist(elements))
        matches = [Match(element, basis, self.similarity(self.target.element, element)) for element in admitted]
        if basis != Basis.POSITION and not admits:
            matches = [match for match in matches if not self._is_more_like_a_duplicate(match)]
        return sorted(matches, key=lambda match: -match.similarity)

    def _shortlist(self, elements: Sequence[int]) -> Sequence[int]:
        """Keep the elements of a long list that stand near a required text, so that not every row is worked out."""
        texts = self.target.row_words.texts
        return near_text(self.page, elements, texts[0]) if texts and len(elements) > _MOST_RIVALS else elements

    def _is_in_required_row(self, element: int) -> bool:
        """Check the words of an element's row. One of many more texts is rather a whole list, which has them all."""
        if not (required := self.target.row_words):
            return True
        row = self.row(element)
        return len(row.texts) <= 3 * len(self.target.row.texts) + 3 and required.are_in(row_texts(self.page, row))

    def _is_more_like_a_duplicate(self, match: Match) -> bool:
        return any(self.similarity(rival, match.element) > match.similarity for rival in self._rivals)

    @cached_property
    def _rivals(self) -> list[int]:
        """The recorded duplicates that the required words do not rule out."""
        target = self.target
        rows = () if target.is_substituted else target.rows.items()
        fitting = [other for other, row in rows if target.row_words.are_in(row_texts(target.page, row))]
        return sorted(set(fitting) - {target.element}, key=lambda other: abs(other - target.element))[:_MOST_RIVALS]

    @cached_property
    def _has_own_row(self) -> bool:
        """Beside a lone entry of a list stand only the other entries, which say nothing of it."""
        target = self.target
        return target.has_duplicates or target.row.is_marked or not is_entry(target.page, target.element)
