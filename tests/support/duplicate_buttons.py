"""Pages of identical buttons, which only their place or only their pixels tell apart."""

import io
from functools import partial
from random import Random

from PIL import Image, ImageDraw

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.data import element, snapshot

WORDS = ["apple", "river", "candle", "tiger", "violin", "planet", "window", "garden", "silver", "rocket"]


def duplicate_button_task(kind, seed):
    rng = Random(f"{kind} {seed}")
    corners = rng.sample([(x, y) for x in (40, 440) for y in (30, 230, 430)], 4)
    target, words = rng.randrange(4), rng.sample(WORDS, 4)
    buttons = [element("button", (x + 110, y, 180, 120), "Select") for x, y in corners]
    picture = Image.new("RGB", (800, 600), "white")
    for index, (x, y) in enumerate(corners):
        colour = "red" if index == target and kind == "pixels" else rng.choice(["blue", "green", "grey"])
        ImageDraw.Draw(picture).rectangle((x + 110, y, x + 290, y + 120), colour)
    # The words stand beside their buttons on the screen, but elsewhere, and in another order, in the markup.
    labels = [element("span", (x, y + 50, 100, 20), word) for (x, y), word in zip(corners, words, strict=True)]
    aside = [element("aside", None, *rng.sample(labels, 4))] if kind == "position" else []
    page = snapshot(element("main", None, *buttons), *aside)
    file = io.BytesIO()
    picture.save(file, "JPEG")
    screenshot = Screenshot(partial(bytes, file.getvalue()), Box(0, 0, 800, 600))
    action = Action(str(2 + 2 * target), "CLICK")
    step = Step(f"{kind}-{seed}", BrowserCapture(page), action, "button", "Select", screenshot=screenshot)
    return Episode(f"{kind}-{seed}", f"Select the {words[target] if kind == 'position' else 'red one'}", {}, [step])


def duplicate_button_tasks(kind, seeds):
    return [duplicate_button_task(kind, seed) for seed in seeds]
