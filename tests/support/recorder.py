"""A recording in the real browser, and what the store holds afterwards."""

import io
from dataclasses import dataclass

from PIL import Image

from dualvcr.browser.extension import PANEL_URL
from dualvcr_db.schema import blobs
from dualvcr_db.schema.tables import StepRow
from dualvcr_db.sessions import steps
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.formats.mind2web.conversion import as_task
from dualvcr_replay.formats.mind2web.records import TaskStep


@dataclass
class Stored:
    row: StepRow
    snapshot: Snapshot
    image: Image.Image | None
    exported: TaskStep

    @property
    def target(self):
        return self.snapshot.nodes[self.row.target]

    @property
    def words(self):
        return " ".join(node.text.strip() for node in self.snapshot.nodes if node.text and node.box)

    def node(self, element_id):
        return next(node for node in self.snapshot.nodes if node.attributes.get("id") == element_id)

    def pixels(self, box):
        """The part of the stored picture under a box of the page."""
        area, box = Box.parse(self.row.screenshot_viewport), Box(*box)
        scale = self.image.width / area.width
        corners = box.x - area.x, box.y - area.y, box.right - area.x, box.bottom - area.y
        return self.image.crop([round(corner * scale) for corner in corners])

    def colour_at(self, box):
        return centre_colour(self.pixels(box))


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def centre_colour(image):
    """Rounded, because JPEG is lossy."""
    return tuple(round(channel / 255) * 255 for channel in image.getpixel((image.width // 2, image.height // 2)))


def stop_worker(page):
    """Playwright keeps workers from falling asleep, so this ends it and waits until Chrome says that it has."""
    devtools, stopped = page.context.new_cdp_session(page), []
    devtools.on(
        "ServiceWorker.workerVersionUpdated",
        lambda update: stopped.extend(
            version for version in update["versions"] if version["runningStatus"] == "stopped"
        ),
    )
    devtools.send("ServiceWorker.enable")
    while not stopped:
        devtools.send("ServiceWorker.stopAllWorkers")
        page.wait_for_timeout(10)
    devtools.detach()


def stored_steps(store, session):
    with store._transaction() as db:
        rows = list(filter(steps.is_mind2web_step, steps.step_rows(db, session)))
        db.expunge_all()
        return [
            Stored(
                row,
                Snapshot.model_validate_json(blobs.get_document(db, row.page)),
                row.screenshot and Image.open(io.BytesIO(blobs.get_image(db, row.screenshot))),
                exported,
            )
            for row, exported in zip(rows, as_task(store.episode(session)).steps, strict=True)
        ]


class Recorder:
    def __init__(self, extension, store, site):
        self.extension, self.store, self.site = extension, store, site
        self.page = extension.context.new_page()
        self.page.set_default_timeout(60_000)
        self.session = None
        self.steps = []

    def start(self, html, task="Do the task"):
        self.page.goto(html if html.startswith("http") else self.site.add("page", html))
        self.session = self.extension.command("start", task=task)
        return self.page

    def state(self):
        return self.extension.command("state")

    def problems(self):
        return " ".join(problem["text"] for problem in self.state()["recording"]["problems"])

    def settle(self):
        """Wait until the extension has looked at the page as it stands, like a person who reads before acting."""
        self.extension.settle()

    def catch_up(self):
        """Wait until the worker has taken in all that the page has done so far."""
        self.extension.command("catchUp")

    def offer(self):
        self.settle()
        return self.extension.wait_until(lambda state: state["tab"]["offer"], "suggestions")["tab"]["offer"]

    def accept(self, text, value=None):
        offer = self.offer()
        index = next(index for index, suggestion in enumerate(offer["suggestions"]) if text in suggestion["text"])
        self.extension.command("accept", offer=offer["id"], index=index, value=value)

    def open_panel(self):
        """In a window of its own, since a tab would cover the page."""
        with self.extension.context.expect_page() as opened:
            self.extension._worker().evaluate("url => chrome.windows.create({ url, width: 400 })", PANEL_URL)
        opened.value.set_default_timeout(60_000)
        return opened.value

    def finish(self):
        """The history as Mind2Web has it. Every step must have its target among the exported positives."""
        self.extension.finish()
        self.steps = stored_steps(self.store, self.session)
        for step in self.steps:
            assert step.exported.action["pos_candidates"], f"no positive for {step.exported.description}"
        return [step.exported.description for step in self.steps]

    def whole_steps(self):
        return list(self.store.episode(self.session).steps)

    def finish_whole(self):
        """The full history, without its last line if that is the usual one."""
        self.extension.finish()
        *lines, last = [step.description for step in self.whole_steps()]
        return lines if last == "DONE" else [*lines, last]

    def wait_for_steps(self, number):
        self.extension.wait_until(lambda state: len(state["recording"]["steps"]) >= number, f"step {number}")
