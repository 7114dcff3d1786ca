"""MindAct's published ranker scores (`scores_all_data.pkl`), in place of running a ranker."""

from __future__ import annotations

import collections
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.errors import UserError, first_line

_NUMPY_SCALAR = np.float32(0).__reduce__()[0]
_ALLOWED = {
    ("collections", "defaultdict"): collections.defaultdict,
    ("collections", "OrderedDict"): collections.OrderedDict,
    ("builtins", "dict"): dict,
    ("numpy", "dtype"): np.dtype,
    ("numpy.core.multiarray", "scalar"): _NUMPY_SCALAR,
    ("numpy._core.multiarray", "scalar"): _NUMPY_SCALAR,
}


class _DataOnly(pickle.Unpickler):
    """Unpickles plain data and nothing else, since a pickle may name any function to call."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not plain data")
        return _ALLOWED[module, name]


class PublishedRanker:
    """Looks each step up in the file. It uses the scores, because the file's ranks may settle ties for the answer."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                self._scores: dict[str, dict[str, float]] = dict(_DataOnly(file).load()["scores"])
        except Exception as error:  # A damaged pickle can raise nearly anything.
            raise UserError(f"{path}: not a MindAct score file ({first_line(error)}); check ranker.scores") from error

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """Return the file's score for each element as a logit. Raise UserError if the file lacks the step."""
        if (scores := self._scores.get(parsed.sample.key)) is None:
            raise UserError(f"{self._path}: no scores for the step {parsed.sample.key}; it covers Mind2Web only")
        return [float(np.clip(logit(scores.get(element.id, 0.0)), -100, 100)) for element in elements]
