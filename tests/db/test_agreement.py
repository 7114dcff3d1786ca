"""Whether two people who did one task did the same."""

import pytest

from dualvcr import create_app
from tests.support import data
from tests.support.data import element
from tests.support.team import ENDING, ONE, TWO, demonstrate, listed
from tests.support.web import signed_in

BOX = (10, 100, 30, 30)


def verdicts(store, first, second):
    listed(store, "Do it", people=2)
    demonstrate(store, ONE, *first)
    demonstrate(store, TWO, *second)
    return [pairing.verdict for pairing in store.progress().agreements[0].steps]


def pressing(*content, tag="button", nth=0, url="https://shop.example/", name=""):
    page = data.snapshot(*content).model_copy(update={"url": url})
    return {"snapshot": page, "name": name, "target": [i for i, node in enumerate(page.nodes) if node.tag == tag][nth]}


def icons(*classes, **how):
    buttons = (element("button", (40 * x, 100, 30, 30), element("i", BOX), class_=c) for x, c in enumerate(classes))
    return pressing(element("p", (0, 100, 400, 30), "Invoice 7", *buttons), **how)


def product(heading, url, price="9 €", **how):
    menu = element("nav", (0, 0, 800, 20), element("button", (0, 0, 50, 20), "Cart"))
    title = element("div", (0, 30, 400, 30), element("h1", (0, 30, 400, 30), heading))
    offer = element("div", (0, 100, 400, 30), element("b", BOX, price), element("button", BOX, "Add to cart"))
    return pressing(menu, title, offer, url=f"https://shop.example/{url}", **{"nth": 1, "name": "Add to cart"} | how)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("12 euros", "45 euros", ["same", "different"]),
        ("12 euros", "12  Euros.", ["same", "same"]),
        ("12 euros", "", ["same", "only one"]),
        ("", "", ["same"]),
    ],
)
def test_answers_are_compared(store, first, second, expected):
    assert verdicts(store, *([{}, ENDING | {"value": answer}] for answer in (first, second))) == expected


def test_confirming_is_not_cancelling(any_store):
    answers = (ENDING | {"op": op, "message": "Delete it?"} for op in ("ACCEPT", "DISMISS"))
    assert verdicts(any_store, *([{}, answer] for answer in answers)) == ["same", "different"]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (icons("pencil", "bin"), icons("pencil", "bin", nth=1), "different"),
        (icons("icon", "icon red"), icons("icon", "icon red", nth=1), "different"),
        (icons("", ""), icons("", "", nth=1), "different"),
        (icons("pencil"), icons("bin"), "different"),
        (icons("pencil", "bin"), icons("pencil hover", "bin"), "same"),
        (icons("pencil", "bin"), icons("pencil", "bin", tag="i"), "same"),
        (product("Mug", "1"), product("Teapot", "2"), "different"),
        (product("Mug", "#item"), product("Teapot", "#item"), "different"),
        (product("Shop", "1", "Mug"), product("Shop", "2", "Teapot"), "different"),
        (product("Mug", "1?visit=a"), product("Mug", "1?visit=b"), "same"),
        (product("Mug", "1", nth=0, name="Cart"), product("Teapot", "2", nth=0, name="Cart"), "same"),
    ],
)
def test_elements_of_one_name_or_none_are_told_apart(store, first, second, verdict):
    assert verdicts(store, [first], [second]) == [verdict]


def test_the_page_shows_both_sides_of_a_disagreement(store):
    verdicts(
        store,
        [icons("pencil", "bin"), product("Mug", "1"), ENDING | {"value": "12 euros"}],
        [icons("pencil", "bin", nth=1), product("Teapot", "2"), ENDING | {"value": "45 euros"}],
    )
    page = signed_in(create_app(db=store.name, model="lexical", token="token"), "token").get("/review/team").text
    shown = "0 of 3", "pencil", "bin", "Mug", "Teapot", "12 euros", "45 euros", "/review/sessions/2/3"
    assert [text for text in shown if text not in page] == []
