"""The one thread that loads and runs the model, so that sockets never wait for it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue

from dualvcr.models.loading import load_model
from dualvcr.models.memory.library import Library
from dualvcr.models.memory.model import ModelWithMemory
from dualvcr.models.memory.sources import StoredDemonstrations
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.settings import VlmSettings
from dualvcr.server.access import is_loopback
from dualvcr.server.garbage_collection import tune_garbage_collector
from dualvcr.server.protocol import ModelStatus, Refusal, ServerMessage, Suggestions
from dualvcr.server.suggestions import Question
from dualvcr_db.schema.database import StorageError
from dualvcr_db.sessions.authors import Member
from dualvcr_db.store import Store
from dualvcr_replay.episode.operations import OPERATIONS
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.sample.model import Model

logger = logging.getLogger(__name__)

_TRIES_IN_A_TURN = 2

Client = Callable[[ServerMessage], None]


@dataclass(frozen=True)
class Job:
    """One tab's request for suggestions."""

    client: Client
    tab: int
    id: str
    question: Callable[[], Question]
    """Builds the question when the job's turn comes, so that the page of an overtaken job is never cleaned."""
    operations: Collection[str]
    reader: Member
    """The member who asks. Memory draws only on the sessions that they may open."""


class Inference:
    """A queue of jobs, with one for each tab at most, and the thread that answers them in turn."""

    def __init__(self, name: str, load: Callable[[], Model], memory: Store | None = None) -> None:
        self.device: str | None = None
        self.settings: Mapping[str, object] = {}
        self.library = Library([StoredDemonstrations(memory)]) if memory else None
        self.status = ModelStatus(name=name, state="loading")
        self._clients: set[Client] = set()
        # A newer job takes its tab's place in the line, so a busy tab cannot starve the others.
        self._waiting: dict[tuple[Client, int], Job] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._run, args=(load,), name="inference", daemon=True).start()

    @classmethod
    def of(cls, name: str, settings: Mapping[str, object], device: str | None, memory: Store | None) -> Inference:
        """Start the thread on the model that `load_model` gives. Replays from the web app load it the same way."""
        inference = cls(name, partial(load_model, name, device=device, settings=settings), memory)
        inference.settings, inference.device = settings, device
        return inference

    def join(self, client: Client) -> None:
        """Send the model's status to a client, now and whenever it changes."""
        with self._changed:
            self._clients.add(client)
            client(self.status)

    def leave(self, client: Client) -> None:
        """Forget a client, and drop its waiting jobs."""
        with self._changed:
            self._clients.discard(client)
            self._waiting = {key: job for key, job in self._waiting.items() if job.client != client}

    def submit(self, job: Job) -> None:
        """Queue a job, in place of any that its tab has waiting."""
        with self._changed:
            self._waiting[job.client, job.tab] = job
            self._changed.notify()

    def ask(self, question: Question, reader: Member) -> ServerMessage:
        """Queue a question like any tab's, wait for the answer, and return it."""
        answers = SimpleQueue[ServerMessage]()
        self.submit(Job(answers.put, 0, "", lambda: question, OPERATIONS, reader))
        return answers.get()

    def _run(self, load: Callable[[], Model]) -> None:
        model = self._load(load)
        if self.library:
            with suppress(StorageError):  # The first question would wait for this, and will try again.
                self.library.index()
        tune_garbage_collector()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                key = next(iter(self._waiting))
            self._take_turn(model, key)

    def _take_turn(self, model: Model | None, key: tuple[Client, int]) -> None:
        """Answer one tab's job.

        A tab that has moved on meanwhile gets a second try, or in a long queue it might never be answered.
        """
        for _ in range(_TRIES_IN_A_TURN):
            with self._changed:
                if not (job := self._waiting.pop(key, None)):
                    return
            answer = self._answer(model, job)
            if key not in self._waiting:
                job.client(answer)
                return

    def _load(self, load: Callable[[], Model]) -> Model | None:
        model, name = None, self.status.name
        try:
            model = load()
            looks = isinstance(model, Pipeline) and isinstance(model.settings.predictor, VlmSettings)
            status = ModelStatus(name=name, state="ready", service=_outside_host(model), sends_screenshots=looks)
        except Exception as error:
            status = ModelStatus(name=name, state="failed", detail=first_line(error))
            logger.error(
                "No suggestions, but recording works: %s",
                status.detail,
                exc_info=not isinstance(error, UserError),
            )
        with self._changed:
            self.status = status
            for client in self._clients:
                client(status)
        return model

    def _answer(self, model: Model | None, job: Job) -> Suggestions | Refusal:
        if model is None:
            return Refusal(id=job.id, code="model", message=self.status.detail)
        try:
            question = job.question()
            if self.library:
                model = ModelWithMemory(model, self.library, job.reader.may_open)
            prediction = model.predict(question.sample)
            suggestions = question.suggestions(prediction, job.operations)
        except Exception as error:
            logger.error("The model failed on a page: %s", first_line(error), exc_info=not isinstance(error, UserError))
            return Refusal(id=job.id, code="model", message=f"The model failed on this page: {first_line(error)}")
        if prediction.failure:
            return Refusal(id=job.id, code="model", message=f"The call failed: {prediction.failure}.")
        return Suggestions(
            id=job.id,
            model=self.status.name,
            suggestions=suggestions,
            sure=prediction.is_sure,
            nothing_fits=prediction.nothing_fits,
        )


def _outside_host(model: Model) -> str:
    service = model.service if isinstance(model, Pipeline) else None
    return service.host if service and not is_loopback(service.host.strip("[]")) else ""
