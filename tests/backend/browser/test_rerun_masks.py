"""What a recording hides stays hidden in the pictures and notes of its reruns."""

import io

import pytest
from PIL import Image

from dualvcr.browser.rerun.report import report_page
from dualvcr_db.review.edits import MaskRegion, MaskValue
from tests.support.reruns import demonstrate, run_again
from tests.support.review_session import ReviewSession

PROFILE = """<style>p, button {{ position: absolute; left: 20px; margin: 0; font: 40px sans-serif }}</style>
<p style=top:20px>Profile</p><p id=owner style=top:120px>{owner}</p>
<button style=top:220px onclick="confirm('Remove ' + owner.textContent + '?')">Save</button>"""
OWNER_AREA = (15, 115, 400, 60)


def share_of_dark_pixels(picture, box):
    x, y, width, height = box
    pixels = Image.open(io.BytesIO(picture.screenshot.read())).convert("L").crop((x, y, x + width, y + height))
    return sum(pixels.histogram()[:40]) / (width * height)


@pytest.mark.parametrize(("mask", "owner_now"), [("text", "Joan O\u2019Canary"), ("region", "Kim O'Canary")])
def test_a_mask_of_review_reaches_the_report_of_a_rerun(store, site, tab, mask, owner_now):
    quiet = PROFILE.replace("confirm", "String").format(owner="Joan O'Canary")
    episode = demonstrate(tab, site.add("profile", quiet), "Save the profile", ("CLICK", "Save", ""))
    store.import_episodes([episode])
    step = episode.steps[0].id
    review = ReviewSession(store)
    review.edit(MaskValue(secret="Joan O'Canary") if mask == "text" else MaskRegion(step=step, region=OWNER_AREA))

    site.add("profile", "<meta charset=utf-8>" + PROFILE.format(owner=owner_now))
    result = run_again(store.episode(episode.id), tab, takes_pictures=True, seconds=1)

    assert result.reason == 'step 2: the page asked "Remove [masked]?", which the recording does not answer'
    assert "Canary" not in report_page([result])
    for step in result.steps:
        assert share_of_dark_pixels(step.before, (25, 125, 200, 35)) > 0.95
        assert share_of_dark_pixels(step.before, (25, 25, 100, 35)) < 0.5
