"""What the learned shortlist and the value reader take from a step. Neither needs its page again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import torch
from torch import Tensor, nn
from torch.nn import functional

from dualvcr.models.learned.cues import CueReader, Cues
from dualvcr.models.learned.progress import Progress
from dualvcr.models.scene import Scene
from dualvcr.training.corpus import Lesson
from dualvcr.training.objectives import Draw
from dualvcr_replay.sample.model import MASK, Label

_LEAST_LIKENESS = 0.8


@dataclass(frozen=True)
class CueStudy:
    reader: CueReader

    def __call__(self, scene: Scene, label: Label) -> dict[str, Tensor]:
        """The cues, and the answer in their terms."""
        reading = self.reader.read(scene)
        targets = {element: row for element, row in reading.rows.items() if element.id in label.targets}
        fields = [row for element, row in targets.items() if element.op != "CLICK"]
        spans = [] if label.op == "CLICK" or MASK in label.value else _spans_of(label.value, reading.progress)
        return {
            **{name: each.half().contiguous() for name, each in reading.cues._asdict().items()},
            "places": torch.tensor([scene.places[element] for element in reading.rows]),
            "targets": torch.tensor(list(targets.values()), dtype=torch.long),
            "fields": torch.tensor(fields, dtype=torch.long),
            "spans": torch.tensor(spans, dtype=torch.long).reshape(-1, 2),
            "is_pressed": torch.tensor(label.op == "CLICK"),
        }


def cues_of(lesson: Lesson) -> Cues:
    return Cues(*(lesson.features[name] for name in Cues._fields))


class Scouting:
    """The targets against all the rest of the page, for each member by itself."""

    def draws(self, lesson: Lesson) -> int:
        return int(len(lesson.features["targets"]) > 0)

    def example(self, draw: Draw) -> tuple[Cues, Tensor]:
        return cues_of(draw.lesson), draw.lesson.features["targets"]

    def loss(self, network: nn.Module, examples: Sequence[tuple[Cues, Tensor]]) -> Tensor:
        steps, targets = zip(*examples, strict=True)
        pairs = zip(network(steps), targets, strict=True)
        return -torch.stack([logits.log_softmax(dim=1)[:, rows].logsumexp(dim=1) for logits, rows in pairs]).mean()


class Reading:
    """Whether the target field was only pressed, and else which span of the task it was given."""

    def draws(self, lesson: Lesson) -> int:
        return int(len(lesson.features["fields"]) > 0)

    def example(self, draw: Draw) -> tuple[Cues, Tensor, Tensor]:
        features = draw.lesson.features
        return cues_of(draw.lesson).of_element(int(features["fields"][0])), features["is_pressed"], features["spans"]

    def loss(self, network: nn.Module, examples: Sequence[tuple[Cues, Tensor, Tensor]]) -> Tensor:
        losses = []
        for (press, spans), (_, is_pressed, right) in zip(
            network([each[0] for each in examples]), examples, strict=True
        ):
            losses.append(functional.binary_cross_entropy_with_logits(press, is_pressed.to(press)))
            # Distributed training expects a gradient for every weight, even from a step with no span.
            on_span = spans.logsumexp(dim=(0, 1)) - spans[*right.T].logsumexp(dim=0) if len(right) else 0 * spans[0, 0]
            losses.append(on_span)
        return torch.stack(losses).sum() / len(examples)


def _spans_of(value: str, progress: Progress) -> list[tuple[int, int]]:
    """The runs of words that spell the value best, if any nearly does. People abbreviate and mistype."""
    wanted, bounds = value.strip().casefold(), progress.spans
    likeness = {
        (first, last): SequenceMatcher(None, wanted, progress.task[start:end].casefold()).ratio()
        for first, (start, _) in enumerate(bounds)
        for last, (_, end) in enumerate(bounds[first:], start=first)
        if _LEAST_LIKENESS * len(wanted) <= end - start <= len(wanted) / _LEAST_LIKENESS + 1
    }
    best = max([_LEAST_LIKENESS, *likeness.values()])
    return [span for span, ratio in likeness.items() if ratio == best]
