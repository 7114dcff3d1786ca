"""Changing settings by dotted paths, as `--set` and `load_model(settings=...)` do."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import reduce
from typing import Any, get_args

from pydantic import ValidationError

from dualvcr.models.settings import AnyPredictor, AnyRanker, AnyShortlist, Section, Settings
from dualvcr_replay.errors import UserError

logger = logging.getLogger(__name__)

Changes = Mapping[str, object]
"""Values by paths such as `ranker.training.epochs`. A value may be given as text."""

KINDS: dict[str, dict[str, type[Section]]] = {
    stage: {section.model_fields["kind"].default: section for section in get_args(union)}
    for stage, union in (("shortlist", AnyShortlist), ("ranker", AnyRanker), ("predictor", AnyPredictor))
}
"""For each stage, the class of its settings by kind."""


def changed(settings: Settings, changes: Changes) -> Settings:
    """Return the settings with these changes. Kinds change first, so the order of the changes does not matter."""
    if changes.get("ranker.kind") == "published":
        changes = {"shortlist.kind": "none", **changes}
    tree = settings.model_dump()
    for stage in KINDS:
        if f"{stage}.kind" in changes:
            tree[stage] = of_kind(stage, str(changes[f"{stage}.kind"]), tree[stage])
    for path, value in changes.items():
        if _has_setting(tree, path):
            *sections, name = path.split(".")
            reduce(dict.__getitem__, sections, tree)[name] = value
        else:
            _refuse_path(path, tree, settings)
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise UserError(f"bad setting {_first_problem(error)}") from error


def of_kind(stage: str, kind: str, former: Mapping[str, Any]) -> dict[str, Any]:
    """Return a stage's settings for this kind: those that it shares with the former kind stay, and the rest are
    defaults.
    """
    if kind not in KINDS[stage]:
        raise UserError(f"bad setting {stage}.kind: it must be one of {', '.join(KINDS[stage])}")
    section = KINDS[stage][kind]
    values = dict.fromkeys(section.model_fields) | section.model_construct().model_dump()
    return {name: former.get(name, default) for name, default in values.items()} | {"kind": kind}


def value_of(settings: Settings, path: str) -> object:
    """Return the setting at a dotted path, or None if there is no such path."""
    return _at(settings.model_dump(), path)


def _at(tree: object, path: str) -> object:
    for name in path.split("."):
        tree = tree.get(name) if isinstance(tree, dict) else None
    return tree


def _has_setting(tree: dict[str, Any], path: str) -> bool:
    section_path, _, name = path.rpartition(".")
    section = _at(tree, section_path) if section_path else tree
    return isinstance(section, dict) and name in section and not isinstance(section[name], dict)


def _refuse_path(path: str, tree: dict[str, Any], before: Settings) -> None:
    """Refuse a path that the changed settings lack, unless these same changes took it away."""
    stage = path.partition(".")[0]
    kinds = [kind for kind in KINDS.get(stage, ()) if _has_setting({stage: of_kind(stage, kind, {})}, path)]
    if not kinds:
        raise UserError(f"there is no setting {path}; docs/models.md lists them")
    reason = f"{path} does not apply with {stage}.kind={tree[stage]['kind']}"
    # One list of flags is often run with each variant in turn, and some variants change a stage's kind.
    if not _has_setting(before.model_dump(), path):
        raise UserError(f"{reason}; leave it out, or set {stage}.kind to {' or '.join(kinds)}")
    logger.warning("%s, so it is left out.", reason)


def _first_problem(error: ValidationError) -> str:
    """Return where validation first failed, spelled as `--set` spells it, and why."""
    problem = error.errors(include_input=False, include_url=False)[0]
    parts = list(map(str, problem["loc"]))
    if parts and parts[0] in KINDS:
        del parts[1]  # pydantic puts the stage's kind there.
    reason = "it needs a value" if problem["type"] == "string_type" else problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(parts)}: {reason}" if parts else reason
