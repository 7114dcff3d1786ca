"""`lite` with a part taken out or put in, and trained a little further to make the best of that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from dualvcr.models.checkpoint import Checkpoint
from dualvcr_replay.episode.episode import Episode
from recipe.rebuild import RANKER, trained
from recipe.sources import Sources, some

VARIANTS: dict[str, dict[str, object]] = {
    "without neighbours": {"isolated": True, "ranker.neighbours": 0},
    "with vision": {"ranker.vision": "regions"},
}

_SHARES = {
    "without neighbours": {"pages": 0.25, "sites": 0.25, "mind2web": 0.08, "forms": 0.04},
    "with vision": {"pages": 0.4, "derived": 0.1},  # Only these have pictures.
}
_FURTHER = RANKER | {"ranker.training.learning_rate": 2e-5, "ranker.training.new_parts_factor": 30}
_SHORTLIST_TOO = {"shortlist.training.epochs": 1, "shortlist.training.learning_rate": 5e-4}


def varied(lite: Checkpoint, name: str, sources: Sources) -> Checkpoint:
    """Train a variant of `lite` a little further, and return it with `lite`'s calibration."""

    def episodes() -> Iterator[Episode]:
        tasks = sources.by_name("training")
        return chain.from_iterable(some(tasks[source], share) for source, share in _SHARES[name].items())

    variant = lite.changed(VARIANTS[name])
    start = variant.changed(_FURTHER | (_SHORTLIST_TOO if variant.settings.isolated else {}))
    return replace(trained(name.replace(" ", "-"), start, sources, episodes=episodes), settings=variant.settings)
