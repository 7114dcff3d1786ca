"""Deciding which element of a page is a target, or that none is. A wrong one is worse than none."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import role_of
from dualvcr_replay.locate.ranking import Basis, Match, Search
from dualvcr_replay.locate.rows import Rows, row_texts
from dualvcr_replay.locate.synonyms import Relation, compare_names
from dualvcr_replay.locate.target import Target, link_address
from dualvcr_replay.text.words import comparable

_CLEAR_LEAD = 0.5


class Located(NamedTuple):
    element: int
    changes: tuple[str, ...] = ()
    """How it differs from the recorded one, in words."""
    has_unknown_name: bool = False
    """Whether it has a new name that is not known to mean the same as the old."""


class NoMatchError(Exception):
    """The element is gone, or several fit equally."""

    def __init__(self, reason: str, contenders: Sequence[int] = ()) -> None:
        super().__init__(reason)
        self.contenders = contenders


def locate(target: Target, page: PageIndex, admits: Callable[[int], bool] | None = None) -> Located:
    """Return the one element that is the target, among those that `admits` accepts. Otherwise raise NoMatchError."""
    if not (target.is_substituted or admits) and target.page.has_same_content(page):
        return Located(target.element, tuple(_changes(target, page, target.element)))
    search = Search(target, page)
    matches = [match for match in search.sound_matches() if not admits or admits(match.element)]
    if not matches:
        raise NoMatchError(f"{target} is not on the page")
    element = matches[0].element if matches[0].basis == Basis.POSITION else _clear_best(search, matches)
    is_renamed = matches[0].basis == Basis.NEW_NAME and compare_names(target.name, page.name(element)) != Relation.SAME
    return Located(element, tuple(_changes(target, page, element)), is_renamed)


def is_still(target: Target, page: PageIndex, element: int) -> bool:
    """Tell whether a node that has outlived a change of its page still means what it did."""
    texts = page.texts_of(element)
    if target.inner_words:
        says_the_same = target.inner_words.are_in(list(map(comparable, texts)))
    else:
        says_the_same = (page.kind(element) == "plain" and len(texts) > 1) or page.name(element) == target.name
    row = Rows(page, element, target.row.levels)[element]
    return says_the_same and target.row_words.are_in(row_texts(page, row))


def _clear_best(search: Search, matches: Sequence[Match]) -> int:
    target, page = search.target, search.page
    best = sorted(match.element for match in matches if match.similarity > matches[0].similarity - _CLEAR_LEAD)
    addresses = {link_address(page, element) for element in best}
    is_one_link = len(addresses) == 1 and "" not in addresses
    if is_one_link and (target.is_substituted or addresses == {link_address(target.page, target.element)}):
        return matches[0].element
    indistinct = [] if target.is_substituted else target.indistinct_duplicates
    if len(best) == 1 and _has_own_markup(search, best[0], indistinct):
        return best[0]
    by_order = _by_order_in_row(search, best) or (_by_order_on_page(search, best[0]) if indistinct else [])
    if by_order and by_order[0] in (match.element for match in matches):
        return by_order[0]
    if len(best) == 1:
        raise NoMatchError(f"{target} was one of {len(indistinct) + 1} that looked alike, and they have changed", best)
    raise NoMatchError(f"{len(best)} elements fit {target} equally", best)


def _has_own_markup(search: Search, element: int, indistinct: Sequence[int]) -> bool:
    own = search.similarity(search.target.element, element, ["row"])
    return all(own >= search.similarity(other, element, ["row"]) + _CLEAR_LEAD for other in indistinct)


def _by_order_in_row(search: Search, best: Sequence[int]) -> list[int]:
    """Choose among like icons in one row, if the recorded row had as many."""
    target = search.target
    recorded = [other for other, row in target.rows.items() if row.texts == target.row.texts]
    is_one_row = len({search.row(element).texts for element in best}) == 1
    return (
        [best[recorded.index(target.element)]]
        if target.row_words and is_one_row and len(best) == len(recorded) > 1
        else []
    )


def _by_order_on_page(search: Search, element: int) -> list[int]:
    """Choose among elements that no words tell apart, if they have the same rows as before, in the same order."""
    target, duplicates = search.target, search.page.duplicates(element)
    formerly = [row_texts(target.page, row) for row in target.rows.values()]
    is_as_before = formerly == [row_texts(search.page, search.row(duplicate)) for duplicate in duplicates]
    return [duplicates[list(target.rows).index(target.element)]] if is_as_before else []


def _changes(target: Target, page: PageIndex, element: int) -> Iterator[str]:
    recorded, original = target.page, target.element
    before, after = recorded.nodes[original], page.nodes[element]
    if role_of(before) != role_of(after):
        yield f"it is a {role_of(after)} now"
    if target.is_substituted:
        return
    if comparable(page.name(element)) != comparable(target.name):
        yield f'it is called "{page.name(element)[:80]}" now'
    if before.attributes.get("id") != after.attributes.get("id"):
        yield "its id has changed"
    # A class that comes or goes may only stand for the pointer or the focus.
    old, new = recorded.classes(original), page.classes(element)
    if old - new and new - old:
        yield "its classes have changed"
    if _position(recorded, original) != _position(page, element):
        yield "it has moved"


def _position(page: PageIndex, element: int) -> object:
    children = page.names.children[page.nodes[element].parent]
    return page.path(element), page.siblings(element).index(element), children.index(element)
