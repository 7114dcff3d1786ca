"""Redacting whole episodes, on their way into the store and out of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.capture import Capture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.outline import Outline, StepOutline
from dualvcr_replay.redaction.outcomes import limit_words, map_outcome, vocabulary_of
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.sample.masks import PlaceMask, covered
from dualvcr_replay.sample.screenshot import Screenshot


def redact_episode(episode: Episode) -> Episode:
    """Mask the task's secrets and every recognisable one. A step is redacted when it is reached."""
    redactor = Redactor.for_task(episode.task)
    return replace(episode, task=redactor.task(episode.task), steps=_RedactedSteps(episode, redactor))


def redact_outline(outline: Outline) -> Outline:
    """Return an outline with the task's secrets, and every recognisable one, masked in its task and actions."""
    redactor = Redactor.for_task(outline.task)

    def redacted(step: StepOutline) -> StepOutline:
        name, value = step.action.name, step.action.value
        return step._replace(action=replace(step.action, name=redactor.text(name), value=redactor.typed(value, name)))

    return replace(outline, task=redactor.task(outline.task), steps=tuple(map(redacted, outline.steps)))


def redact_page(
    capture: Capture, screenshot: Screenshot | None, redactor: Redactor
) -> tuple[Capture, Screenshot | None]:
    """Mask a page's words, and paint over them in its screenshot. One that cannot be painted is dropped."""
    boxes: list[Box] = []
    for mask in list(redactor.masks_for(capture)):
        capture, reached = capture.masked(mask)
        boxes += [*reached, *(mask.boxes if isinstance(mask, PlaceMask) else ())]
    if not (screenshot and boxes):
        return capture, screenshot
    picture = covered(screenshot, boxes)
    return capture, replace(screenshot, read=lambda: picture) if picture else None


def redact_step(step: Step, redactor: Redactor) -> Step:
    """Return a step with its page, screenshot, label and suggestions redacted."""
    capture, screenshot = redact_page(step.capture, step.screenshot, redactor)
    if assistance := step.assistance:
        suggestions = (
            offered.model_copy(update={"text": redactor.text(offered.text), "value": redactor.suggested(offered.value)})
            for offered in assistance.suggestions
        )
        assistance = replace(assistance, suggestions=tuple(suggestions))
    return replace(
        step,
        capture=capture,
        screenshot=screenshot,
        action=replace(step.action, value=redactor.typed(step.action.value, step.name or step.caption)),
        name=redactor.text(step.name),
        caption=redactor.text(step.caption),
        message=redactor.text(step.message),
        assistance=assistance,
        warnings=tuple(map(redactor.text, step.warnings)),
        wording=step.wording and redactor.line(step.description),
        absent_before=tuple(map(redactor.line, step.absent_before)),
        absent_after=tuple(map(redactor.line, step.absent_after)),
        outcome=step.outcome and map_outcome(step.outcome, redactor.text),
    )


@dataclass(frozen=True)
class _RedactedSteps:
    episode: Episode
    redactor: Redactor

    def __iter__(self) -> Iterator[Step]:
        """Yield the redacted steps. Words that the task or a step has lost are taken out of later requests too."""
        task = self.redactor.task(self.episode.task)
        vocabulary, has_masked = vocabulary_of([task]), task != self.episode.task
        for original in self.episode.steps:
            step = redact_step(original, self.redactor)
            vocabulary |= vocabulary_of([step.action.value, step.name])
            has_masked |= (step.action.value, step.name) != (original.action.value, original.name)
            if has_masked and step.outcome:
                step = replace(step, outcome=limit_words(step.outcome, vocabulary, keeps_digests=False))
            yield step
