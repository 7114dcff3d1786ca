"""The AllTogether paper's own metrics. They are by chunk and use the label, so they are not Mind2Web's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple, TypedDict

from dualvcr.models.chat import prompts, snippets
from dualvcr.models.chat.answers import parse_action
from dualvcr.models.chat.calls import CallFailedError, Chat, Meter
from dualvcr.models.chat.mix import labelled_chunks
from dualvcr.models.chat.predictors import Instructor
from dualvcr.models.chat.snippets import Chunk
from dualvcr.models.scene import Scene
from dualvcr.models.settings import Settings
from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.examples import cases
from dualvcr_replay.mind2web.schema import Task
from dualvcr_replay.sample.model import MASK, Action, Label


class ChunkReport(TypedDict):
    chunks: int
    """Those that got an answer. Every figure is of these."""
    failed_chunks: int
    accuracy: float
    positive_recall: float | None
    non_matching_recall: float | None
    always_none: float
    output_types: dict[str, int]
    oracle_window: int | None
    usage: dict[str, int]


class _Outcome(NamedTuple):
    is_positive: bool
    is_right: bool
    output_type: str


@dataclass(frozen=True)
class ChunkScoring:
    chat: Chat
    settings: Settings
    oracle_window: int | None
    """Lines on each side of the target. Nothing live can know where that is."""

    def report(self, tasks: Iterable[Task], on_step: Callable[[], object]) -> ChunkReport:
        meter, instructor = Meter(self.chat), Instructor(self.chat)
        outcomes: list[_Outcome | CallFailedError] = []
        with ThreadPoolExecutor(self.settings.chat.concurrency) as pool:
            for number, case in enumerate(each for task in tasks for each in cases(task) if each.has_target):
                scene = Scene(case.sample)
                chunks = labelled_chunks(scene, case.label, self.settings.chat, number)
                try:
                    scene = instructor.instructed(scene) if self.settings.predictor.instructor else scene
                    outcomes += pool.map(partial(self._outcome, meter, scene, case.label), chunks)
                except CallFailedError as error:
                    outcomes += [error] * len(chunks)
                on_step()
        if not (answered := [each for each in outcomes if isinstance(each, _Outcome)]):
            raise UserError(f"every call failed: {outcomes[0]}" if outcomes else "no step has a target to score")
        return {
            "chunks": len(answered),
            "failed_chunks": len(outcomes) - len(answered),
            "accuracy": fmean(each.is_right for each in answered),
            "positive_recall": _mean([each.is_right for each in answered if each.is_positive]),
            "non_matching_recall": _mean([each.is_right for each in answered if not each.is_positive]),
            "always_none": fmean(not each.is_positive for each in answered),
            "output_types": dict(Counter(each.output_type for each in answered).most_common()),
            "oracle_window": self.oracle_window,
            "usage": dict(meter.usage + instructor.bill()),
        }

    def _outcome(
        self, meter: Meter, scene: Scene, label: Label, example: tuple[Chunk, Action | None]
    ) -> _Outcome | CallFailedError:
        chunk, wanted = example
        if (window := self.oracle_window) is not None:
            middle = [line.element for line in chunk].index(wanted.element) if wanted else 0
            chunk = chunk[max(middle - window, 0) : middle + window + 1]
        prompt = prompts.all_together(scene.sample, snippets.snippet(chunk), self.settings.predictor)
        try:
            answer = parse_action(meter.ask(prompt))
        except CallFailedError as error:
            return error
        if not isinstance(answer, Action):
            return _Outcome(bool(wanted), not wanted and answer == "NONE", answer)
        has_value = label.op == "CLICK" or MASK in label.value or answer.value == label.value
        is_exact = answer.element in label.targets and answer.op == label.op and has_value
        return _Outcome(bool(wanted), bool(wanted) and is_exact, answer.op)


def _mean(values: list[bool]) -> float | None:
    return fmean(values) if values else None
