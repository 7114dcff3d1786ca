"""The multiple-choice question that MindAct's predictor is asked, and its answer."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

from dualvcr.models.mindact.pruning import SIBLINGS, first_words
from dualvcr.models.mindact.texts import last_actions, render, tree_of
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.operations import mind2web_operations, takes_value
from dualvcr_replay.sample.model import Action, Sample

INSTRUCTION = (
    "What should be the next action? Please select from the following choices "
    "(If the correct action is not in the page above, please select A. 'None of the above'):\n\nA. None of the above\n"
)
NONE_OF_THE_ABOVE = "A."


class Answer(NamedTuple):
    """What a model's output names. It may leave the operation and the value empty."""

    element: str
    op: str
    value: str

    def action(self, parsed: ParsedSample) -> Action:
        """Return the answer as an action. If it names no operation, the element's usual one is taken."""
        return Action(self.element, self.op or parsed.by_id[self.element].op, self.value)


@dataclass(frozen=True)
class MultipleChoice:
    """One question about a group of candidates. The options are in document order, and the first is B."""

    snippet: str
    task_and_history: str
    options: dict[str, str]
    """Each candidate's line, by its id."""

    @classmethod
    def about(
        cls, sample: Sample, group: Iterable[str], history: int | str = 5, siblings: int = SIBLINGS
    ) -> MultipleChoice:
        """Build the question about a group of candidates, on the page pruned to what lies around them."""
        pruned = tree_of(sample.page).prune(group, siblings=siblings)
        past = "\n".join(last_actions(sample.history, history) or ["None"])
        task = f"Based on the HTML webpage above, try to complete the following task:\nTask: {sample.task}\n"
        options = {
            element: f"{letter}. {first_words(render(xml), 10)}"
            for letter, (element, xml) in zip(ascii_uppercase[1:], pruned.subtrees.items(), strict=False)
        }
        return cls(render(pruned.xml), f"{task}Previous actions:\n{past}\n", options)

    @property
    def question(self) -> str:
        """Return the question without its snippet: the task, the history, the instruction and the options."""
        return self.task_and_history + INSTRUCTION + "".join(f"{line}\n" for line in self.options.values())

    def answer_opening(self, element: str, op: str) -> str:
        """Return the right answer, up to where its value would begin."""
        return f"{self.options[element][0]}.\nAction: {op}\n"

    def answer(self, element: str | None, op: str, value: str) -> str:
        """Return the right answer, as the predictor is trained to write it."""
        if element is None:
            return NONE_OF_THE_ABOVE
        opening = self.answer_opening(element, op)
        return f"{opening}Value: {value}" if takes_value(op) else opening

    def parse(self, output: str) -> Answer | None:
        """Read a model's output. None means that it chose no option."""
        output = output.strip()
        element = next((element for element, line in self.options.items() if line[0] == output[:1]), None)
        if not element:
            return None
        op = re.search(f"Action: ({'|'.join(mind2web_operations())})", output)
        value = re.search(r"Value: (.*)", output)
        return Answer(element, op[1] if op else "", value[1].strip() if value else "")
