"""Go-Browse's runs (Gandhi and Neubig 2025), which agents made, without the agents' fumbling."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.operations import CLICK, DONE, SCROLL, SELECT, TYPE, needs_element
from dualvcr_replay.formats.files import read_episodes

SITES = ("gitlab", "map", "reddit", "shopping", "shopping_admin")

_RUNS_OF_A_TASK = 2
_LONGEST_RUN = 10


def runs(folder: Path, site: str) -> Iterator[Episode]:
    """Read one site's runs as they were published."""
    return read_episodes([folder / f"{site}.jsonl.xz"])


def tidied_runs(folder: Path, site: str) -> Iterator[Episode]:
    """Yield for each task its first few runs that differ, tidied. Long runs are left out, as their agents were lost."""
    taken, seen = Counter[str](), set[tuple[str, ...]]()
    for run in runs(folder, site):
        if taken[run.task] == _RUNS_OF_A_TASK:
            continue
        steps = tidy_steps(list(run.steps))
        route = (run.task, *(step.description for step in steps[:-1]))
        if 0 < len(steps) <= _LONGEST_RUN and route not in seen:
            seen.add(route)
            taken[run.task] += 1
            yield replace(run, steps=steps)


def tidy_steps(steps: list[Step]) -> list[Step]:
    """Return the steps that a person's recording would have had, up to the first ending."""
    end = next((index for index, step in enumerate(steps) if step.action.op == DONE), len(steps))
    # A tree holds the whole page, so scrolling changes nothing in it.
    kept = [step for step in steps[: end + 1] if step.action.op != SCROLL and not _missed_the_page(step)]
    while useless := [step for step, following in pairwise(kept) if _only_leads_to(step, following)]:
        kept = [step for step in kept if step not in useless]
    return kept


def _missed_the_page(step: Step) -> bool:
    return needs_element(step.action.op) and step.action.element is None


def _only_leads_to(step: Step, following: Step) -> bool:
    """Return whether a step is tried again at once, or only focuses, empties or opens what the next step fills."""
    action, next_action = step.action, following.action
    if action.op == CLICK and step.role == "option" and next_action.op == SELECT:
        return True
    prepares = action.op in (CLICK, TYPE) and next_action.op in (TYPE, SELECT)
    return action == next_action or (prepares and action.element == next_action.element)
