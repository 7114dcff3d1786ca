"""Finding a recorded element again, on a page whose ids, order and layout may have changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from lxml import etree

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.history import LONGEST_NAME
from dualvcr_replay.episode.operations import CLICK
from dualvcr_replay.locate.synonyms import dice, has_words
from dualvcr_replay.text.stems import has_phrase, stems

_ROW_WORDS = 60
_ROW_TAGS = ("tr", "li", "article")
_ATTRIBUTES = ("id", "name", "class", "type", "title", "value")

_LEAST_NAME_FIT = 0.66
_FIT_BY_PLACE = 0.6
_WEIGHTS = {"name": 10, "spelling": 0.5, "row": 3, "markup": 1.5, "path": 1, "place": 0.7}

_Key = TypeVar("_Key")


class Need(NamedTuple):
    """A phrase without which an element is another one, however alike it is otherwise."""

    phrase: str
    is_exact: bool
    """If not, it may have another ending, or be part of an address. If so, "Ann" is neither "Anne" nor "Ann-Marie"."""

    def is_met_by(self, text: str) -> bool:
        return has_words(text, self.phrase) if self.is_exact else has_phrase(stems(text), stems(self.phrase))


@dataclass(frozen=True)
class Landmark:
    """What tells an element from the others of its page.

    Its twins have the same role and words. Its peers lie at the end of the same path of tags.
    """

    op: str
    """The usual operation for an element of its kind."""
    role: str
    is_control: bool
    holds_others: bool
    """Whether several texts lie in it, as in a card or a list."""
    names: tuple[str, ...]
    """What a person would call it, then its own words alone."""
    markup: frozenset[str]
    path: tuple[str, ...]
    row: str
    """The words of the row or card that it belongs to."""
    has_duplicate: bool
    place: int
    """Among its twins, or else its peers, from 0."""
    peer_names: frozenset[str]
    is_checked: bool
    name_needs: tuple[Need, ...] = ()
    row_needs: tuple[Need, ...] = ()
    needs_place: bool = False


class Found(NamedTuple):
    element: Element
    fit: float
    """From 0 to 1."""


class PageSignature(NamedTuple):
    """Enough of a page to know it again."""

    names: frozenset[str]
    paths: frozenset[tuple[str, ...]]

    def likeness(self, other: PageSignature) -> float:
        """Near 1 for the same view of the same site."""
        return (dice(self.names, other.names) + dice(self.paths, other.paths)) / 2

    def kinship(self, other: PageSignature) -> float:
        """Near 1 for any two pages of one site, and for one page with other data or another layout."""
        return max(_overlap(self.names, other.names), _overlap(self.paths, other.paths))


@dataclass(frozen=True)
class Landmarks:
    """Describes the elements of one page, and finds those that fit a description."""

    parsed: ParsedSample
    _rows: dict[Element, str] = field(default_factory=dict)
    _paths: dict[etree._Element, tuple[str, ...]] = field(default_factory=dict)

    def of(self, element: Element) -> Landmark:
        return Landmark(
            op=element.op,
            role=element.role,
            is_control=element.is_control,
            holds_others=_holds_others(element),
            names=self._names(element),
            markup=_markup(element),
            path=self._path(element.node),
            row=self._row(element),
            has_duplicate=self.parsed.texts.has_duplicate(element),
            place=self._places[element],
            peer_names=frozenset(peer.label for peer in self._peers[self._path(element.node)]),
            is_checked=element.is_checked,
        )

    @cached_property
    def signature(self) -> PageSignature:
        named = (each.label for each in self.parsed.elements if each.is_control and each.has_own_words)
        return PageSignature(frozenset(named), frozenset(self._peers))

    def named(self, name: str, op: str) -> list[Element]:
        """The elements that a line of history would call so, controls first."""
        return sorted(
            (each for each in self._by_name.get(name_key(name), ()) if each.op == op),
            key=lambda each: not each.is_control,
        )

    def find(self, landmark: Landmark) -> list[Found]:
        """The elements that could be the one, best first."""
        same_kind = [each for each in self.parsed.elements if each.op == landmark.op]
        if landmark.needs_place:
            return self._by_place(landmark, 1.0)
        least = 0.01 if landmark.name_needs else _LEAST_NAME_FIT
        name_fits = {each: _name_fit(landmark.names, self._names(each)) for each in same_kind}
        named = [each for each, fit in name_fits.items() if fit >= least and self._has_needs(each, landmark)]
        found = [Found(each, self._fit(each, landmark, name_fits[each])) for each in named]
        if found or landmark.name_needs or landmark.row_needs or landmark.op != CLICK:
            return sorted(found, key=lambda each: -each.fit)
        # In a list whose entries have all changed, as with search results, the place is all that is left to go by.
        # Not so for a field: the one in its place on another form may be for a password.
        peer_names = {peer.label for peer in self._peers.get(landmark.path, ())}
        is_other_content = not landmark.has_duplicate and dice(peer_names, landmark.peer_names) < 0.5
        return self._by_place(landmark, _FIT_BY_PLACE) if is_other_content and len(landmark.peer_names) > 1 else []

    def _by_place(self, landmark: Landmark, fit: float) -> list[Found]:
        group = self._twins.get((landmark.role, landmark.names[-1])) if landmark.has_duplicate else None
        group = group or self._peers.get(landmark.path, [])
        return [Found(each, fit) for each in group[landmark.place : landmark.place + 1] if each.op == landmark.op]

    def _has_needs(self, element: Element, landmark: Landmark) -> bool:
        if landmark.name_needs and not _is_of_kind(element, landmark):
            return False  # A heading, or a box around the whole list, may have the words too.
        in_name = all(any(map(need.is_met_by, self._names(element))) for need in landmark.name_needs)
        return in_name and all(need.is_met_by(self._row(element)) for need in landmark.row_needs)

    def _fit(self, element: Element, landmark: Landmark, name_fit: float) -> float:
        fits = {
            "name": max(name_fit, 0.8) + name_fit / 100 if landmark.name_needs else name_fit,
            "spelling": dice(set(self._names(element)), set(landmark.names)),
            "row": dice(set(stems(self._row(element))), set(stems(landmark.row))),
            "markup": dice(_markup(element), landmark.markup),
            "path": dice(set(enumerate(self._path(element.node)[::-1])), set(enumerate(landmark.path[::-1]))),
            "place": self._places[element] == landmark.place,
        }
        kind = (1 if element.role == landmark.role else 0.85) * (
            1 if element.is_control >= landmark.is_control else 0.5
        )
        return min(kind * sum(_WEIGHTS[name] * fit for name, fit in fits.items()) / sum(_WEIGHTS.values()), 1)

    def _names(self, element: Element) -> tuple[str, ...]:
        return self.parsed.texts.name(element), element.label

    def _path(self, node: etree._Element) -> tuple[str, ...]:
        if node not in self._paths:
            parent = node.getparent()
            self._paths[node] = (*(() if parent is None else self._path(parent)), str(node.tag))
        return self._paths[node]

    def _row(self, element: Element) -> str:
        if element not in self._rows:
            texts, outer = self.parsed.texts, list(element.node.iterancestors())
            if texts.has_duplicate(element):
                containers = [
                    node for node in outer if texts.duplicates_inside[node, element.role, element.label] == 1
                ][-1:]
            else:
                containers = [node for node in outer if node.tag in _ROW_TAGS][:1]
            words = list(islice(chain.from_iterable(map(_words_in, containers)), _ROW_WORDS))
            if texts.has_duplicate(element) and set(words) <= set(element.label.split()):
                # Rows that have no container of their own begin with their title.
                heading = texts.headings.get(element)
                words = (heading.element.label if heading else texts.distinction(element)).split()
            self._rows[element] = " ".join(words)
        return self._rows[element]

    @cached_property
    def _places(self) -> dict[Element, int]:
        groups = (*self._peers.values(), *(twins for twins in self._twins.values() if len(twins) > 1))
        return {element: place for group in groups for place, element in enumerate(group)}

    @cached_property
    def _twins(self) -> Mapping[tuple[str, str], list[Element]]:
        return _grouped(self.parsed.elements, lambda each: [(each.role, each.label)])

    @cached_property
    def _peers(self) -> Mapping[tuple[str, ...], list[Element]]:
        return _grouped(self.parsed.elements, lambda each: [self._path(each.node)])

    @cached_property
    def _by_name(self) -> Mapping[tuple[str, ...], list[Element]]:
        texts = self.parsed.texts
        return _grouped(
            self.parsed.elements, lambda each: set(map(name_key, (*self._names(each), texts.caption(each)))) - {()}
        )


def name_key(name: str) -> tuple[str, ...]:
    """What two spellings of a name have in common, as far as a line of history has it."""
    return _words(name[:LONGEST_NAME])


def _words(name: str) -> tuple[str, ...]:
    """A name of signs alone, such as "+", has no stems."""
    return stems(name) or tuple(name.split())


def _is_of_kind(element: Element, landmark: Landmark) -> bool:
    """A link may have become a button."""
    return element.is_control >= landmark.is_control and _holds_others(element) <= landmark.holds_others


def _holds_others(element: Element) -> bool:
    return not element.role and len(list(islice(element.node.iter("text"), 2))) > 1


def _name_fit(wanted: Sequence[str], names: Sequence[str]) -> float:
    fits = [dice(set(_words(one)), set(_words(other))) for one, other in zip(wanted, names, strict=True)]
    # Two fields with no words of their own are not alike for that.
    return max(fits) if wanted[-1] and wanted[0] == wanted[-1] else fits[0] * 0.9 + max(fits) * 0.1


def _overlap(ours: Collection[object], theirs: Collection[object]) -> float:
    """The share of the smaller set that the larger has too."""
    return sum(each in theirs for each in ours) / (min(len(ours), len(theirs)) or 1)


def _markup(element: Element) -> frozenset[str]:
    named = ((name, element.attributes.get(name) or element.node.get(name, "")) for name in _ATTRIBUTES)
    return frozenset(
        {str(element.node.tag), *(f"{name}={word}" for name, value in named for word in value.split()[:8])}
    )


def _words_in(container: etree._Element) -> Iterable[str]:
    return (word for node in container.iter() for word in (node.text or node.get("alt") or "").split())


def _grouped(elements: Iterable[Element], keys_of: Callable[[Element], Iterable[_Key]]) -> dict[_Key, list[Element]]:
    groups = defaultdict(list)
    for element in elements:
        for key in keys_of(element):
            groups[key].append(element)
    return dict(groups)
