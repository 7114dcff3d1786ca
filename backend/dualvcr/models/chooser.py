"""The predictor of MindAct and Dual-VCR: multiple choice over groups of five, each option with its neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from torch import Tensor

from dualvcr.models.answering import Answerer
from dualvcr.models.mindact.texts import Choice
from dualvcr.models.mindact.tournament import Tournament, shuffler
from dualvcr.models.pipeline import Decision, Question
from dualvcr.models.predictor import RulePredictor, chosen_action, led_by, multiple_choice
from dualvcr.models.prompted import PROMPT, Row
from dualvcr.models.scene import Scene
from dualvcr.models.settings import PredictorSettings
from dualvcr.models.vision import Eye
from dualvcr_replay.sample.model import Action

_PART_TOKENS = 512
_LEAD_TOKENS = 320
_OPTION_TOKENS = 64
_NEIGHBOUR_TOKENS = 16
_LETTERS = "ABCDEF"


class _Heat:
    """One step's tournament."""

    def __init__(self, question: Question, picture: Tensor | None, seed: int) -> None:
        self.question, self.picture = question, picture
        self.tournament = Tournament((each.id for each in question.scores), shuffler(seed, question.scene.sample))
        self.last_win: tuple[Choice, Row] | None = None


@dataclass(frozen=True)
class Chooser:
    network: Answerer
    settings: PredictorSettings
    eye: Eye | None
    seed: int

    def decide(self, questions: Sequence[Question]) -> list[Decision]:
        """The tournaments of all the steps run side by side, so that each round is one batch."""
        heats = [_Heat(each, self.look(each.scene), self.seed) for each in questions]
        while round_ := [(heat, group) for heat in heats for group in heat.tournament.next_round()]:
            asked = [self.question(heat.question.scene, heat.picture, group) for heat, group in round_]
            choices, rows = zip(*asked, strict=True)
            outputs = self.network.answer(rows) if self.settings.exact else self._letters(choices, rows)
            for (heat, _), choice, row, output in zip(round_, choices, rows, outputs, strict=True):
                if pick := chosen_action(heat.question.scene, choice.parse(output)):
                    heat.tournament.record([pick])
                    heat.last_win = choice, row
        winners = [heat.tournament.winner for heat in heats]
        actions = winners if self.settings.exact else self._written_out(heats)
        return [
            led_by(action, each) if action else Decision(None, RulePredictor().suggestions(each.scene, each.scores))
            for action, each in zip(actions, questions, strict=True)
        ]

    def _letters(self, choices: Sequence[Choice], rows: Sequence[Row]) -> list[str]:
        """Only the letter decides a group, and it is the first token of the answer."""
        logits = self.network.opening_logits(rows, _LETTERS)
        return [_LETTERS[int(row[: len(each.options) + 1].argmax())] for each, row in zip(choices, logits, strict=True)]

    def _written_out(self, heats: Sequence[_Heat]) -> list[Action | None]:
        """The winners with their operations and values, for which only their last groups are decoded."""
        won = {heat: heat.last_win for heat in heats if heat.tournament.winner and heat.last_win}
        actions = {heat: heat.tournament.winner for heat in heats}
        outputs = self.network.answer([row for _, row in won.values()])
        for (heat, (choice, _)), output in zip(won.items(), outputs, strict=True):
            actions[heat] = chosen_action(heat.question.scene, choice.parse(output)) or actions[heat]
        return list(actions.values())

    def look(self, scene: Scene) -> Tensor | None:
        return self.eye.whole(scene.sample.page.screenshot) if self.eye else None

    def question(self, scene: Scene, picture: Tensor | None, group: Iterable[str]) -> tuple[Choice, Row]:
        asked = multiple_choice(scene, group, self.settings)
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
