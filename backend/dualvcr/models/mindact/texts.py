"""The strings that MindAct's ranker and predictor read and write."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from dualvcr.models.mindact.pruning import SIBLINGS, Tree, first_words
from dualvcr_replay.sample.model import Sample

_ENTITIES = {
    "&quot;": '"',
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&nbsp;": " ",
    "&ndash;": "-",
    "&rsquo;": "'",
    "&lsquo;": "'",
    "&ldquo;": '"',
    "&rdquo;": '"',
    "&#39;": "'",
    "&#40;": "(",
    "&#41;": ")",
}
_CLOSING_TAG = re.compile(r"</.+?>")
_QUESTION = (
    "What should be the next action? Please select from the following choices "
    "(If the correct action is not in the page above, please select A. 'None of the above'):\n\nA. None of the above\n"
)
NONE_OF_THE_ABOVE = "A."


def render(xml: str) -> str:
    """The parenthesis form. These edits also hit page text that happens to match, as they do in MindAct."""
    text = xml.replace('"', " ").replace("meta= ", "").replace("id= ", "id=").replace(" >", ">")
    text = text.replace("<text>", "").replace("</text>", "").replace("/>", "$/$>")
    text = _CLOSING_TAG.sub(")", text).replace("<", "(").replace(">", "").replace("$/$", ")")
    if "&" in text:
        for entity, character in _ENTITIES.items():
            text = text.replace(entity, character)
    return " ".join(text.split())


def ranker_query(sample: Sample, history: int) -> str:
    return f"task is: {sample.task}\nPrevious actions: {'; '.join(latest(sample.history, history))}"


def ranker_text(tree: Tree, element: str) -> str:
    pruned = tree.prune([element], detach=True)
    path = render(pruned.xml).replace(" (", "(").replace("( ", "(").replace("(", "/")
    context = path.replace(" )", ")").replace(") ", ")").replace(")", "").split()[-50:]
    return f"ancestors: {' '.join(context)}\ntarget: {first_words(render(pruned.subtrees[element]), 100)}"


def neighbour_text(tree: Tree, element: str) -> str:
    """As long as one of the predictor's options, and with no id."""
    return first_words(render(tree.prune([element]).subtrees[element]).replace(" id=0", "", 1), 10)


@dataclass(frozen=True)
class Choice:
    """One multiple-choice question. The options are in document order, and the first is B."""

    snippet: str
    lead: str
    options: dict[str, str]
    """Each candidate's line, by its id."""

    @property
    def question(self) -> str:
        return self.lead + _QUESTION + "".join(f"{line}\n" for line in self.options.values())

    @property
    def instruction(self) -> str:
        return _QUESTION

    def target(self, element: str | None, op: str, value: str) -> str:
        if element is None:
            return NONE_OF_THE_ABOVE
        answer = f"{self.options[element][0]}.\nAction: {op}\n"
        return answer if op == "CLICK" else f"{answer}Value: {value}"

    def parse(self, output: str) -> tuple[str, str, str] | None:
        """The element, operation and value that a model's output names, or None for none."""
        output = output.strip()
        element = next((element for element, line in self.options.items() if line[0] == output[:1]), None)
        op, value = re.search(r"Action: (CLICK|SELECT|TYPE)", output), re.search(r"Value: (.*)", output)
        return (element, op[1] if op else "", value[1].strip() if value else "") if element else None


def choice(tree: Tree, sample: Sample, group: Iterable[str], steps: int = 5, siblings: int = SIBLINGS) -> Choice:
    pruned = tree.prune(group, siblings=siblings)
    history = "\n".join(latest(sample.history, steps) or ["None"])
    lead = f"Based on the HTML webpage above, try to complete the following task:\nTask: {sample.task}\n"
    options = {
        element: f"{letter}. {first_words(render(xml), 10)}"
        for letter, (element, xml) in zip(ascii_uppercase[1:], pruned.subtrees.items(), strict=False)
    }
    return Choice(render(pruned.xml), f"{lead}Previous actions:\n{history}\n", options)


def latest(history: Sequence[str], count: int) -> Sequence[str]:
    return history[-count:] if count else ()
