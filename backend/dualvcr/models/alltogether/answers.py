"""Reading a chat model's answer. It is matched against patterns, and never run."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Literal

from dualvcr.models.mindact.multiple_choice import Answer, MultipleChoice
from dualvcr_replay.episode.operations import mind2web_operations, takes_value
from dualvcr_replay.sample.model import Action
from dualvcr_replay.text.formatting import well_formed

_LONGEST_ANSWER = 4000
_OPERATIONS = "|".join(mind2web_operations())
_QUOTES = "\"'`“”‘’"  # noqa: RUF001
_ACTION = re.compile(
    rf"""\[ [\s*{_QUOTES}]* (?P<op>{_OPERATIONS}) [\s*{_QUOTES}]* ,
    [\s{_QUOTES}]* (?: (?:backend_)?node_id \s* [=:] [\s{_QUOTES}]* )? (?P<id>[\w-]+) [\s{_QUOTES}]*
    (?: , \s* (?:
        (?P<json> " (?: \\. | [^"\\] )* " ) \s*
        | [{_QUOTES}] (?P<quoted> .*? ) [{_QUOTES}] \s*
        | (?P<bare> (?: [^\[\]\n] | \[ [^\[\]\n]* \] )* )
    ) )? \]""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENS_WITH_NONE = re.compile(r"\W*none[^\w\n]*?([.\n]|$)", re.IGNORECASE)
_LETTER = re.compile(r"(?i:answer)(?: is)?\W*([A-F])\b|\A\W*([A-F])[^\w\s]*(?:[.):\n]|$)")
_OPERATION = re.compile(rf"action\W*({_OPERATIONS})", re.IGNORECASE)
_VALUE = re.compile(r"value\**:\**(.*)", re.IGNORECASE)


def format_answer(action: Action | None) -> str:
    """Format an action, or None, as the answer that the prompt asks for."""
    if action is None:
        return "NONE"
    text = f", {json.dumps(action.value, ensure_ascii=False)}" if takes_value(action.op) else ""
    return f"{format_answer_opening(action)}{text}]"


def format_answer_opening(action: Action) -> str:
    """Return the answer, up to where its value would begin."""
    return f"[{action.op}, {action.element}"


def parse_action(reply: str) -> Action | Literal["NONE", "unreadable"]:
    """Read the first action in a reply, whatever stands around that."""
    reply = _conclusion(reply)
    if _OPENS_WITH_NONE.match(reply):
        return "NONE"
    if not (match := _ACTION.search(reply)):
        return "NONE" if re.search(r"\bnone\b", reply, re.IGNORECASE) else "unreadable"
    op = match["op"].upper()
    return Action(match["id"], op, _text(match) if takes_value(op) else "")


def parse_choice(reply: str, choice: MultipleChoice) -> Answer | None:
    """Read the answer to a multiple choice. Chat models dress up the three lines that MindAct's own parser wants."""
    reply = _conclusion(reply)
    letter, op, value = (pattern.search(reply) for pattern in (_LETTER, _OPERATION, _VALUE))
    if not letter:
        return None
    name = op[1].upper() if op else ""
    text = value[1].strip().strip(_QUOTES) if value and takes_value(name) else ""
    return choice.parse(f"{letter[1] or letter[2]}.\nAction: {name}\nValue: {text}")


def _conclusion(reply: str) -> str:
    """Return the end of a reply, after any thinking aloud."""
    return reply.rpartition("</think>")[2].strip()[-_LONGEST_ANSWER:]


def _text(match: re.Match[str]) -> str:
    if match["json"]:
        with suppress(ValueError):
            return well_formed(str(json.loads(match["json"], strict=False)))
        return match["json"][1:-1]
    return match["quoted"].replace("\\'", "'") if match["quoted"] else (match["bare"] or "").strip()
