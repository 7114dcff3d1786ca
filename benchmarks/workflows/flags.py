"""Giving a script a task's other values, as someone would who reads the examples of its inputs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.workflows.tasks import Values


class NoFlagError(Exception):
    """A script has no input for one of the values, so nobody would run it for that task."""


def flags_for(inputs: Sequence[Mapping[str, Any]], shown: Values, wanted: Values) -> list[str]:
    """Return `--NAME=VALUE` for each input whose example is a value of the demonstration."""
    flags, placed = [], set()
    for workflow_input in inputs:
        example = _comparable(workflow_input["example"])
        if name := next((name for name, value in shown.items() if _comparable(value) == example), None):
            placed.add(name)
            value = wanted[name]
            flag = workflow_input["name"].replace("_", "-")
            flags += [f"--{flag}={item}" for item in ([value] if isinstance(value, str) else value)]
    if missing := [name for name in shown if name not in placed and shown[name] != wanted[name]]:
        raise NoFlagError(f"no input has the example {shown[missing[0]]!r}")
    return flags


def _comparable(value: object) -> list[str]:
    """Return a value's words and numbers in any order, so that a date or a list may be written in another way."""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    text = re.sub(r"^(\d+)[.,](\d*?)0*$", r"\1.\2", text)
    return sorted(word.lstrip("0") for word in re.findall(r"[^\W_]+", text.casefold()) if word not in ("and", "et"))
