"""A session under review."""

import io

from PIL import Image

from dualvcr_db.sessions import flags
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.formats.mind2web.conversion import as_task


class ReviewSession:
    """The store's first session, under review."""

    def __init__(self, store):
        self.store = store

    def visit(self, position=1):
        return self.store.review.visit(OWNER, self.store.sessions()[0].number, position)

    def edit(self, edit, author=OWNER):
        session = self.visit().session
        self.store.review.edit(author, session.number, session.version, edit)

    @property
    def task(self):
        return self.store.episode(self.visit().session.id)

    @property
    def steps(self):
        return list(self.visit().positions)

    def export(self):
        task = as_task(self.task)
        return task.header(), [(step.description, step.action) for step in task.steps]

    def flags(self):
        return [flags.of(row) for row in self.visit().nearby.values() if not row.deleted]

    def brightness(self, step, point):
        return min(Image.open(io.BytesIO(list(self.task.steps)[step].screenshot.read())).getpixel(point))
