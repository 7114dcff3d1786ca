"""What both presets must get right as they come."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr import load_model
from dualvcr.models.lite.values import text_for
from dualvcr.models.page.elements import elements_of
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.task_spans import value_spans
from dualvcr.models.page.values import likely_values
from dualvcr_replay.sample.page import Candidate, Page
from dualvcr_replay.text.words import WORD
from tests.support.data import element, sample


@pytest.fixture(params=["lexical", "lite"])
def model(request):
    return request.getfixturevalue("lite") if request.param == "lite" else load_model("lexical")


def best(model, page):
    action = model.predict(page).action
    box = next(candidate.box for candidate in page.page.candidates if candidate.id == action.element)
    return box.y, action.op, action.value


def labelled(y, caption, tag, *children, **fields):
    return element("span", (0, y + 5, 90, 20), caption), element(tag, (100, y, 150, 30), *children, **fields)


def test_a_dropdown_is_named_by_the_text_beside_it(model):
    options = [element("option", None, str(count), checked=count == 1) for count in (1, 2, 3)]
    page = sample(
        "Set children to 3", *labelled(0, "Adults", "select", *options), *labelled(200, "Children", "select", *options)
    )
    assert best(model, page) == (200, "SELECT", "3")


def test_identical_buttons_are_told_apart_by_the_price_beside_them(model):
    rows = [labelled(100 * row, f"${price}", "button", "Select") for row, price in enumerate((75, 310, 58, 190))]
    assert best(model, sample("Select the room for $58", *sum(rows, ()))) == (200, "CLICK", "")


def test_a_form_is_filled_before_it_is_sent_and_no_step_is_repeated(model):
    def form(name, city, *history):
        fields = *labelled(0, "Name", "input", value=name), *labelled(100, "City", "input", value=city)
        send = element("button", (0, 200, 90, 30), "Register")
        return sample(
            "Register with name Kari and city Bodø", element("form", (0, 0, 400, 300), *fields, send), history=history
        )

    history = "[textbox]  Name -> TYPE: Kari", "[textbox]  City -> TYPE: Bodø"
    assert best(model, form("Kari", "", history[0])) == (100, "TYPE", "Bodø")
    assert best(model, form("Kari", "Bodø", *history)) == (200, "CLICK", "")


def test_the_completion_of_typed_text_comes_next(model):
    page = sample(
        "Find hotels in Bodø",
        element("input", (0, 0, 200, 30), placeholder="Destination", value="Bodø"),
        element("li", (0, 40, 200, 30), "Bodø, Norway", role="option"),
        element("button", (300, 0, 90, 30), "Find hotels"),
        history=["[textbox]  Destination -> TYPE: Bodø"],
    )
    assert best(model, page) == (40, "CLICK", "")


@pytest.mark.parametrize(
    "task", ["Rent a car in Bergen from May 3 to May 9", "Find cars from Oslo and select the $129 one"]
)
def test_text_that_repeats_the_task_comes_after_the_controls(model, task):
    links = (element("a", (0, 40 * row, 90, 20), words) for row, words in enumerate(("Cars", "Hotels"), start=1))
    page = sample(task, element("p", (0, 0, 400, 20), task), *links)
    assert [page.page.words(id_) for id_ in model.predict(page).ranking[:2]] == ["Cars", "Hotels"]


@pytest.mark.parametrize("value", ["東京タワー", "Ελλάδα", "a{b}<c>"])
def test_values_survive_in_any_script(model, value):
    assert best(model, sample(f'Search for "{value}"', element("input", (0, 0, 90, 20), type="search")))[2] == value


@pytest.mark.parametrize("word", ["சென்னை", "दिल्ली", "কলকাতা", "مُحَمَّد", "نمی\u200cشود", "Cafe\u0301", "books", "lists"])
def test_a_word_with_no_quotes_is_typed_whole(model, word):
    assert best(model, sample(f"Search for {word}", element("input", (0, 0, 90, 20), type="search")))[2] == word


@pytest.mark.parametrize(
    ("task", "value"),
    [
        ("Search for book", "book"),
        ("Search for a music box", "music box"),
        ("Search comic books", "comic books"),
        ("Find a show", "show"),
        ("Type Oslo in the search box", "Oslo"),
        ("Search for ที่พัก", "ที่พัก"),
    ],
)
def test_a_word_of_request_is_a_value_where_it_is_the_thing_asked_for(task, value):
    assert best(load_model("lexical"), sample(task, element("input", (0, 0, 90, 20))))[2] == value


@given(st.text(st.characters(categories=["L", "M", "N", "P", "Zs"])))
def test_no_word_is_cut_before_a_combining_mark(task):
    ends = [word.end() for word in WORD.finditer(task)] + [span.end for span in value_spans(task) if not span.is_quoted]
    marks = [task[end] for end in ends if end < len(task) and unicodedata.category(task[end]) in ("Mn", "Mc")]
    assert [mark for mark in marks if "VARIATION SELECTOR" not in unicodedata.name(mark, "")] == []


@pytest.mark.parametrize(
    ("part", "whole"), [("example.org", "kari.berg@example.org"), ("10", "10,000.50"), ("Kari", "Kari")]
)
def test_a_value_is_never_part_of_an_address_or_a_number(part, whole):
    task = "Pay $10,000.50 to Kari, at kari.berg@example.org."
    parsed, start = ParsedSample(sample(task, element("input", (0, 0, 90, 20)))), task.index(part)
    assert text_for(parsed, parsed.elements[-1], [slice(start, start + len(part))]) == whole


def test_a_node_with_no_id_still_names_its_control():
    page = Page('<a backend_node_id="1"><img alt="Home"/></a>', [Candidate("1", "a", None, {})])
    assert [candidate.label for candidate in elements_of(page)] == ["Home"]


def test_every_candidate_is_ranked_once_and_the_predictor_keeps_to_the_top_k():
    page = sample("Open 7", *(element("a", (0, 20 * row, 90, 20), f"Page {row}") for row in range(80)))
    prediction = load_model("lexical", top_k=2).predict(page)
    assert sorted(prediction.ranking) == sorted(candidate.id for candidate in page.page.candidates)
    assert [action.element for action in prediction.suggestions] == list(prediction.ranking[:2])


@given(st.text())
def test_a_typed_value_is_always_a_span_of_the_task(task):
    parsed = ParsedSample(sample(task, element("input", (0, 0, 90, 20), placeholder="Email")))
    assert all(value in task for value in likely_values(parsed, parsed.elements[-1]))
