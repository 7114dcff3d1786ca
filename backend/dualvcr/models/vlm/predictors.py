"""The two ways to ask a model that looks: by numbered marks, and by coordinates."""

from __future__ import annotations

import json
from abc import abstractmethod
from dataclasses import dataclass, replace
from itertools import islice

from dualvcr.models.alltogether.calls import MeteredChat
from dualvcr.models.alltogether.predictors import ChatPredictor
from dualvcr.models.mindact.texts import last_actions
from dualvcr.models.settings import CoordinatesSettings, MarksSettings, VlmSettings
from dualvcr.models.stages import RankedStep
from dualvcr.models.vlm.pictures import Picture, picture_of
from dualvcr_replay.episode import prompting
from dualvcr_replay.episode.operations import needs_element
from dualvcr_replay.sample.model import Action

_BY_MARK = """Name an element by its number in the screenshot, as in {"op": "TYPE", "element": 3, "value": "Oslo"}. \
DRAG also takes a "destination"."""


@dataclass(frozen=True)
class _VlmPredictor(ChatPredictor):
    """Asks a vision-language model once for each step.

    Without a screenshot, or without an action in the reply, it abstains and counts that.
    """

    settings: VlmSettings

    def _action(self, step: RankedStep, chat: MeteredChat) -> Action | None:
        if not (picture := picture_of(step.parsed.sample.page.screenshot, self.settings.longest_side)):
            chat.count({"steps_without_screenshot": 1})
            return None
        if not (action := self._action_on(picture, step, chat)):
            chat.count({"unusable_replies": 1})
        return action

    @abstractmethod
    def _action_on(self, picture: Picture, step: RankedStep, chat: MeteredChat) -> Action | None: ...

    def _prompt(self, aiming: str, step: RankedStep, legend: str = "") -> str:
        sample = step.parsed.sample
        history = tuple(last_actions(sample.full_history or sample.history, self.settings.history))
        question = prompting.question(replace(sample, history=history, full_history=history), legend)
        return f"{prompting.instructions(aiming)}\n\n{question}"


@dataclass(frozen=True)
class MarksPredictor(_VlmPredictor):
    """The marks go on the ranker's best elements among those that the screenshot shows, and on no container."""

    settings: MarksSettings

    def _action_on(self, picture: Picture, step: RankedStep, chat: MeteredChat) -> Action | None:
        markable = (element for element in step.top if element.is_control or element.has_own_words)
        shown = (
            (element, element.box) for element in markable if element.box and picture.area.intersection(element.box)
        )
        boxes = dict(islice(shown, self.settings.marks))
        marked = {str(number): element for number, element in enumerate(boxes, start=1)}
        legend = "\n".join(
            f"{number}: {json.dumps(step.parsed.texts.plain_text(element), ensure_ascii=False)}"
            for number, element in marked.items()
        )
        reply = chat.ask(self._prompt(_BY_MARK, step, legend), picture.marked(list(boxes.values())).jpeg())
        if not (answer := prompting.parse_action(reply)):
            return None

        def element_of(number: str | None) -> str | None:
            """Return the id of the element with this mark. A number that no mark has must not pass for an id."""
            return number and (marked[number].id if number in marked else f"mark {number}")

        return Action(element_of(answer.element), answer.op, answer.value, destination=element_of(answer.destination))


@dataclass(frozen=True)
class CoordinatesPredictor(_VlmPredictor):
    """Asks for a point of the screenshot.

    In pixels, it is asked just as `export --format chat --observation screenshot` teaches.
    """

    settings: CoordinatesSettings

    def _action_on(self, picture: Picture, step: RankedStep, chat: MeteredChat) -> Action | None:
        in_thousandths = self.settings.units == "thousandths"
        picture = picture if in_thousandths else picture.in_whole_patches()
        reply = chat.ask(self._prompt(prompting.by_point(in_thousandths=in_thousandths), step), picture.jpeg())
        answer = prompting.parse_action(reply)
        if not answer or (needs_element(answer.op) and not answer.point):
            return None
        grid = prompting.PictureGrid(picture.area, (1000, 1000) if in_thousandths else picture.image.size)
        point, drop_point = (given and grid.to_page(given) for given in (answer.point, answer.drop_point))
        return Action(None, answer.op, answer.value, point=point, drop_point=drop_point)
