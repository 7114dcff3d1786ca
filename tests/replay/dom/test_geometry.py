import math
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr.models.dual_vcr.ranker_input import candidate_texts
from dualvcr.models.page.elements import elements_of
from dualvcr.models.page.nearest import NearestCentres
from dualvcr.models.page.neighbours import Neighbourhood
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.presets import LITE
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.model import Sample
from dualvcr_replay.sample.page import Page
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.data import element, jpeg, sample

BOX = (0, 0, 50, 20)
positions, lengths = st.floats(-1e6, 1e6), st.floats(0, 1e6)
boxes = st.builds(Box, positions, positions, lengths, lengths)
# A coarse grid makes ties and shared centres common.
grid_boxes = st.builds(Box, *[st.integers(0, 6).map(lambda n: n * 10)] * 2, *[st.sampled_from([10, 30])] * 2)


@given(boxes)
def test_a_box_survives_being_written(box):
    assert Box.parse(str(box)) == box


@pytest.mark.parametrize("text", ["-1,-1,-1,-1", "", "1,2,3", "a,b,c,d", "nan,0,1,1", "0,0,inf,1"])
def test_what_is_no_box(text):
    assert Box.parse(text) is None


@given(grid_boxes, grid_boxes)
def test_an_intersection_holds_just_the_shared_cells(one, other):
    def cells(box):
        return {(x, y) for x in range(box.x, box.right, 10) for y in range(box.y, box.bottom, 10)} if box else set()

    assert cells(one.intersection(other)) == cells(one) & cells(other)


@given(st.lists(grid_boxes, min_size=1, max_size=40), st.integers(0, 6))
def test_neighbours_agree_with_sorting_everything(layout, count):
    page = sample("", *(element("button", box, f"b{i}") for i, box in enumerate(layout))).page
    elements = elements_of(page)
    buttons = [element for element in elements if element.role == "button"]
    neighbourhood = Neighbourhood(elements)
    for button in buttons:
        others = [other for other in buttons if other is not button]
        expected = sorted(others, key=lambda other: math.dist(other.box.centre, button.box.centre))[:count]
        assert neighbourhood.on_screen(button, count) == expected


@given(st.integers(0, 10**6), st.sampled_from([1, 40, 700]), st.sampled_from([(3, 300), (300, 3), (20, 20)]))
def test_the_search_in_bands_agrees_with_sorting_on_pages_of_any_shape(seed, count, shape):
    rng = Random(seed)
    points, centres = ([tuple(rng.randrange(size) * 10.5 for size in shape) for _ in range(count)] for _ in "pc")
    nearest = NearestCentres(points, centres)
    for point in rng.sample(range(count), min(count, 5)):
        assert list(nearest.in_order(point)) == sorted(
            range(count), key=lambda index: math.dist(points[point], centres[index])
        )


def test_wrappers_are_not_neighbours_and_the_text_beside_a_field_is_its_caption():
    options = element("option", None, "1"), element("option", None, "2")
    row = element("span", (0, 5, 80, 20), "Passengers"), element("select", (90, 0, 60, 30), *options)
    parsed = ParsedSample(sample("", element("div", (0, 0, 240, 30), *row), element("p", (0, 200, 90, 20), "Far")))
    dropdown = next(element for element in parsed.elements if element.is_dropdown)
    assert candidate_texts(parsed, [dropdown], LITE.ranker) == [("", "dropdown Passengers", ["| Passengers", "| Far"])]


def test_without_boxes_neighbours_come_from_the_tree():
    groups = [
        element("div", BOX, *(element("a", BOX, word) for word in words.split())) for words in ("a b", "c d e", "f")
    ]
    page = sample("", *groups).page
    parsed = ParsedSample(
        Sample("", (), Page(page.cleaned_html, (replace(candidate, box=None) for candidate in page.candidates)))
    )
    c = next(element for element in parsed.elements if element.label == "c")
    assert [element.label for element in parsed.neighbourhood.neighbours(c, 3)] == ["d", "e", "f"]
    assert sorted(element.label for element in parsed.neighbourhood.neighbours(c, 9, "random")) == list("abdef")


def test_a_picture_keeps_its_area_when_it_is_page_aligned():
    captured = Screenshot(lambda: jpeg("blue", (400, 200)), Box(30, 1000, 200, 100))
    image, area = Screenshot(captured.page_aligned).open()
    assert (area, image.size) == (Box(30, 1000, 200, 100), (200, 100))
    assert image.getpixel((100, 50))[2] > 240


def test_pictures_that_cannot_be_used():
    assert Screenshot(lambda: b"not an image").open() is None
    assert Screenshot(jpeg, Box(0, 70_000, 800, 600)).page_aligned() is None
