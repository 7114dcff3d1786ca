"""Tasks that a page labels by itself: a link by its name or place, a field by its caption, a menu by its entries."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from random import Random

from dualvcr.models.page.elements import Element
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.sample.page import NODE_ID
from dualvcr_replay.text.words import terms
from recipe import wording
from recipe.steps import PageState, bare

_VALUES = ("Maria Lopez", "4471", "blue river", "kim@example.org", "Nairobi", "annual report 2021", "B-20931")
_LISTED_MENUS_SHARE = 0.5

Derived = Iterator[tuple[str, list[Step]]]


def derived_tasks(state: PageState, site: str) -> Iterator[Episode]:
    """Yield tasks of each kind that one page can label by itself. The same site gives the same tasks."""
    kinds: dict[Callable[[PageState, Random], Derived], int] = {
        _by_name: 14,
        _in_turn: 5,
        _by_card: 5,
        _by_heading: 4,
        _by_side: 4,
        _by_caption: 6,
        _through_menus: 16,
    }
    for kind, most in kinds.items():
        name = f"{site} {kind.__name__}"
        for number, (instruction, steps) in enumerate(islice(kind(state, Random(name)), most)):
            yield Episode(f"{name} {number}", instruction, {"website": site}, steps)


def _by_name(state: PageState, rng: Random) -> Derived:
    for link in _links(state, rng):
        template = rng.choice((*wording.DIRECT["CLICK"], *wording.GOALS))
        yield (
            template.format(name=wording.paraphrase_name(link.label, rng)),
            [_step(state, *_links_named_like(state, link))],
        )


def _in_turn(state: PageState, rng: Random) -> Derived:
    links = (link for link in _links(state, rng) if len(link.label.split()) <= 3)
    while len(group := list(islice(links, rng.randint(2, 4)))) > 1:
        steps = [_step(state, *_links_named_like(state, link)) for link in group]
        yield wording.task_for_names([link.label for link in group], rng), steps


def _by_card(state: PageState, rng: Random) -> Derived:
    """Yield tasks for one of three or more controls of the same name.

    Two are more often one link in both header and footer.
    """
    parsed = state.parsed
    for link in _links(state, rng, distinct=False):
        cards = [parsed.texts.distinction(duplicate) for duplicate in _links_named_like(state, link)]
        if len(cards) > 2 and (card := parsed.texts.distinction(link)) and cards.count(card) == 1:
            yield rng.choice(wording.BY_CARD).format(name=link.label, other=card), [_step(state, link)]


def _by_heading(state: PageState, rng: Random) -> Derived:
    for link in _links(state, rng):
        heading, index = state.parsed.texts.headings.get(link, (None, 0))
        if heading and str(heading.node.tag).startswith("h") and index < len(wording.ORDINALS):
            words = {"place": wording.ORDINALS[index], "role": link.role, "other": heading.label}
            yield rng.choice(wording.BY_HEADING).format(**words), [_step(state, link)]


def _by_side(state: PageState, rng: Random) -> Derived:
    links = [element for element in state.parsed.elements if _is_link(element)]
    for one, other in rng.sample(list(pairwise(links)), max(len(links) - 1, 0)):
        if (sides := _sides(one, other)) and not any(map(state.parsed.texts.has_duplicate, (one, other))):
            target, anchor, side = rng.choice(((one, other, sides[0]), (other, one, sides[1])))
            words = {"role": target.role, "side": side, "other": wording.paraphrase_name(anchor.label, rng)}
            yield rng.choice(wording.BY_SIDE).format(**words), [_step(state, target)]


def _sides(one: Element, other: Element) -> tuple[str, str] | None:
    """Return where each stands from the other, if the second follows closely in a row or a column."""
    if one.box and other.box and abs(one.box.y - other.box.y) < 5 and 0 <= other.box.x - one.box.right < 80:
        return "left of", "right of"
    if one.box and other.box and abs(one.box.x - other.box.x) < 5 and 0 <= other.box.y - one.box.bottom < 40:
        return "above", "below"
    return None


def _by_caption(state: PageState, rng: Random) -> Derived:
    parsed = state.parsed
    fields = [element for element in parsed.elements if element.is_field and element.node.tag != "label"]
    names = {field: parsed.texts.caption(field) or field.node.get("placeholder", "") for field in fields}
    for field in rng.sample(fields, len(fields)):
        values = list(filter(None, field.options)) if field.is_dropdown else _VALUES
        if values and 0 < len(terms(names[field])) <= 6 and list(names.values()).count(names[field]) == 1:
            words = {"name": wording.paraphrase_name(names[field].strip("*: "), rng), "value": rng.choice(values)}
            yield rng.choice(wording.DIRECT[field.op]).format(**words), [_step(state, field, value=words["value"])]


def _through_menus(state: PageState, rng: Random) -> Derived:
    """Open a closed menu, then choose in it. A data set with no boxes may list the entries of closed menus too."""
    parsed = state.parsed
    closed = {head: menu for head, menu in parsed.menus.by_head.items() if menu.is_closed and head.role}
    if not closed:
        return
    columns = {int(head.id): [int(link.get(NODE_ID, "")) for link in menu.entries] for head, menu in closed.items()}
    all_listed, taken = state.opened(columns), {terms(element.label) for element in parsed.elements} | {()}
    entries = [(head, *entry) for head, menu in closed.items() for entry in menu.entries.items()]
    for head, link, name in rng.sample(entries, len(entries)):
        opened, entry = state.opened({int(head.id): columns[int(head.id)]}), int(link.get(NODE_ID, ""))
        if terms(name) in taken or not opened.element(entry):
            continue
        taken.add(terms(name))
        template = rng.choice(wording.GOALS * 2 + wording.ROUTES)
        instruction = template.format(first=head.label, name=wording.paraphrase_name(name, rng))
        if rng.random() < _LISTED_MENUS_SHARE:
            yield instruction, [bare(all_listed.step(str(node), [node], ""), rng) for node in (int(head.id), entry)]
        else:
            yield instruction, [_step(state, head), opened.step(str(entry), [entry], "")]


def _links(state: PageState, rng: Random, *, distinct: bool = True) -> list[Element]:
    """Return the links and buttons that have words, shuffled. With `distinct`, return one for each name."""
    links = list(filter(_is_link, state.parsed.elements))
    rng.shuffle(links)
    return list({terms(link.label): link for link in links}.values()) if distinct else links


def _is_link(element: Element) -> bool:
    return element.role in ("link", "button") and element.is_named and len("".join(terms(element.label))) > 2


def _links_named_like(state: PageState, link: Element) -> Sequence[Element]:
    others = (
        element for element in state.parsed.elements if _is_link(element) and terms(element.label) == terms(link.label)
    )
    return list(dict.fromkeys((link, *others)))


def _step(state: PageState, *targets: Element, value: str = "") -> Step:
    return state.step(targets[0].id, [int(target.id) for target in targets], value)
