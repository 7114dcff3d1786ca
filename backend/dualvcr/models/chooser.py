"""The predictor of MindAct and Dual-VCR: multiple choice over groups of five, each option with its neighbours."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from random import Random
from typing import cast

from torch import Tensor

from dualvcr.models.answering import Answerer
from dualvcr.models.mindact.texts import Choice, choice
from dualvcr.models.mindact.tournament import tournament
from dualvcr.models.pipeline import Scores
from dualvcr.models.predictor import SUGGESTIONS, RulePredictor
from dualvcr.models.prompted import PROMPT, Row
from dualvcr.models.scene import Scene
from dualvcr.models.settings import PredictorSettings
from dualvcr.models.vision import Eye
from dualvcr_replay.sample.model import Action, Op

_PART_TOKENS = 512
_LEAD_TOKENS = 320
_OPTION_TOKENS = 64
_NEIGHBOUR_TOKENS = 16


@dataclass(frozen=True)
class Chooser:
    network: Answerer
    settings: PredictorSettings
    eye: Eye | None
    seed: int

    def decide(self, scene: Scene, scores: Scores) -> tuple[Action | None, list[Action]]:
        """The tournament has one winner, so the other suggestions are the ranker's next best."""
        picture = self.look(scene)

        def judge(groups: list[list[str]]) -> list[Action | None]:
            choices, rows = zip(*(self.question(scene, picture, group) for group in groups), strict=True)
            return [
                _action(scene, asked, output) for asked, output in zip(choices, self.network.answer(rows), strict=True)
            ]

        chance = Random(f"{self.seed} {scene.sample.task} {len(scene.sample.history)}")
        action = tournament([element.id for element in scores], judge, chance)
        _, others = RulePredictor().decide(scene, scores)
        if action is None:
            return None, others
        action = replace(action, score=scores[scene.by_id[action.element]])
        return action, [action, *(other for other in others if other.element != action.element)][:SUGGESTIONS]

    def look(self, scene: Scene) -> Tensor | None:
        return self.eye.whole(scene.sample.page.screenshot) if self.eye else None

    def question(self, scene: Scene, picture: Tensor | None, group: Iterable[str]) -> tuple[Choice, Row]:
        asked = choice(scene.tree, scene.sample, group)
        snippet, question = self.network.ids([asked.snippet, asked.question])
        # MindAct cuts the question at its end, which is where neighbours would be.
        question = self._with_neighbours(scene, asked) if self.settings.neighbours else question[: _PART_TOKENS - 1]
        prompts = [PROMPT] * (0 if picture is None else len(picture))
        return asked, Row([*prompts, *snippet[:_PART_TOKENS], *question, self.network.tokenizer.eos_token_id], picture)

    def _with_neighbours(self, scene: Scene, asked: Choice) -> list[int]:
        """Each piece has its own limit, so none can push another out. T5's spare tokens separate neighbours."""
        network, settings = self.network, self.settings
        lead, instruction, *options = network.ids([asked.lead, asked.instruction, *asked.options.values()])
        tokens = lead[:_LEAD_TOKENS] + instruction
        for element, option in zip(asked.options, options, strict=True):
            tokens += option[:_OPTION_TOKENS]
            neighbours = scene.neighbours(scene.by_id[element], settings.neighbours, settings.neighbour_kind)
            for rank, ids in enumerate(network.ids([scene.brief(each) for each in neighbours])):
                separator = cast("int", network.tokenizer.convert_tokens_to_ids(f"<extra_id_{rank}>"))
                tokens += [separator, *ids[:_NEIGHBOUR_TOKENS]]
        return tokens


def _action(scene: Scene, asked: Choice, output: str) -> Action | None:
    if not (parsed := asked.parse(output)):
        return None
    element, op, value = parsed
    return Action(element, cast("Op", op) or scene.by_id[element].op, value)
