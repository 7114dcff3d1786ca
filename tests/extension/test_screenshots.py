import io

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from dualvcr_replay.episode.cases import examples
from dualvcr_replay.formats.files import read_episodes, write_episodes
from tests.support.recorder import Recorder, centre, centre_colour

COLOURS = {"red": (255, 0, 0), "lime": (0, 255, 0), "blue": (0, 0, 255), "magenta": (255, 0, 255)}
SWATCHES = """
<style>button { width: 24px; height: 16px; border: 0; margin: 40px 90px } header { position: sticky; top: 0 }</style>
<header><button id=red title=red style="background:red"></button></header><div style="height:1500px"></div>
<button id=lime title=lime style="background:lime"></button><button id=blue title=blue style="background:blue"></button>
<p style="text-align:right"><button id=magenta title=magenta style="background:magenta;margin-right:0"></button></p>
<div style="height:1500px"></div>"""


@pytest.mark.parametrize(("ratio", "zooms"), [(1, [1, 1.25, 0.8]), (2, [1, 1.25]), (3, [1])])
def test_the_pixel_under_each_box_has_its_colour(new_browser, backend, site, tmp_path, ratio, zooms):
    with new_browser(backend[1], f"--force-device-scale-factor={ratio}") as extension:
        recorder = Recorder(extension, backend[0], site)
        page = recorder.start(SWATCHES)
        for zoom in zooms:
            extension._worker().evaluate("zoom => chrome.tabs.setZoom(zoom)", zoom)
            page.wait_for_function("ratio => Math.abs(devicePixelRatio - ratio) < 0.01", arg=ratio * zoom)
            page.evaluate("scrollTo(0, 1400)")
            recorder.settle()
            page.click("#blue")
        assert len(recorder.finish()) == len(zooms)

    for step in recorder.steps:
        assert step.row.screenshot_state == "fresh"
        assert {name: step.colour_at(step.node(name).box) for name in COLOURS} == COLOURS

    # Exported pictures line up with exported boxes, pixel for pixel, for a reader that knows nothing of us.
    write_episodes([backend[0].episode(recorder.session)], tmp_path / "out.parquet")
    pictures = pq.read_table(tmp_path / "out.parquet")["screenshot"].to_pylist()
    for (sample, _), picture in zip(examples(next(read_episodes([tmp_path / "out.parquet"]))), pictures, strict=True):
        image = Image.open(io.BytesIO(picture["bytes"]))
        boxes = {
            candidate.attributes["id"]: candidate.box
            for candidate in sample.page.candidates
            if candidate.tag == "button"
        }
        assert {name: centre_colour(image.crop((b.x, b.y, b.right, b.bottom))) for name, b in boxes.items()} == COLOURS
        assert sample.page.screenshot.open()[1].y == 1400


def test_page_and_picture_are_from_before_the_press(recorder):
    page = recorder.start(
        """<body style="background:red"><button onpointerdown="document.body.style.background = 'lime';
           state.textContent = 'after'">Flip</button><p id=state>before</p>"""
    )
    recorder.settle()
    page.click("button")
    page.click("button")
    recorder.settle()
    page.click("button")
    recorder.finish()
    seen = [(step.words, step.colour_at((300, 300, 9, 9)), step.row.screenshot_state) for step in recorder.steps]
    assert seen[0] == ("Flip before", (255, 0, 0), "fresh")
    assert seen[1] in [("Flip after", (255, 0, 0), "stale"), ("Flip after", (0, 255, 0), "fresh")]
    assert seen[2] == ("Flip after", (0, 255, 0), "fresh")
    assert (recorder.steps[1].exported.screenshot is None) == (seen[1][2] == "stale")


def test_the_overlay_is_on_the_screen_but_not_in_the_picture(recorder):
    page = recorder.start("<div style='height:300px'></div><button>Buy</button><div style='height:900px'></div>", "Buy")
    recorder.offer()
    page.evaluate("scrollTo(0, 100)")  # The picture has to be taken again, while the overlay is showing.
    recorder.offer()
    on_screen = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    recorder.settle()
    page.click("button")
    recorder.finish()

    def colourfulness(image):
        return np.ptp(np.asarray(image), axis=-1).max()

    assert recorder.steps[0].row.screenshot_state == "fresh"
    assert recorder.steps[0].row.feedback == "ignored"
    assert colourfulness(recorder.steps[0].image) < 130 < colourfulness(on_screen)


def test_a_tab_that_is_not_in_front_has_no_picture(recorder, site):
    page = recorder.start("<a href=/next>Go</a>")
    page.context.new_page().goto(site.add("other", "<body style='background:red'>Unrelated"))
    page.click("a")
    page.wait_for_selector("button")
    recorder.catch_up()
    page.click("button")
    recorder.finish()
    assert (recorder.steps[1].row.screenshot_state, recorder.steps[1].image) == ("missing", None)


def test_what_the_approaching_pointer_changes_does_not_cost_the_step_its_picture(recorder):
    page = recorder.start("""<button onmouseover="tip.hidden = false">Save</button><p id=tip hidden>Saves it</p>""")
    recorder.settle()
    page.click("button")
    assert recorder.finish() == ["[button]  Save -> CLICK"]
    (step,) = recorder.steps
    assert (step.row.screenshot_state, step.words) == ("fresh", "Save")


def test_what_was_typed_as_the_pointer_approached_is_on_the_page_of_the_click(recorder):
    page = recorder.start("<input id=city aria-label=City><button>Go</button>")
    button = centre(page.locator("button"))
    page.locator("input").press_sequentially("Os")
    recorder.settle()
    page.mouse.move(*button)
    page.keyboard.type("lo")
    page.mouse.click(*button)
    assert recorder.finish() == ["[textbox]  City -> TYPE: Oslo", "[button]  Go -> CLICK"]
    assert recorder.steps[1].node("city").value == "Oslo"
