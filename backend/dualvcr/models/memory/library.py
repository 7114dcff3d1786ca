"""All the demonstrations that memory may draw on, and the search for those whose tasks are like a new one."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from dualvcr.models.memory.analogy import Analogy
from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr.models.memory.sources import Source
from dualvcr_replay.text.stems import stems

_TASKS_ASSUMED = 50
_KEPT_ANALOGIES = 512


class Library:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._index = TaskIndex([])

    def index(self) -> TaskIndex:
        """Of the demonstrations as they are now."""
        parts, index = [source.demonstrations() for source in self.sources], self._index
        if list(map(id, parts)) != list(map(id, index.parts)):
            self._index = index = TaskIndex(parts)
        return index


class TaskIndex:
    """Finds tasks by the cosine of their words, each weighed by how rare it is."""

    def __init__(self, parts: Sequence[Sequence[Demonstration]]) -> None:
        self.parts = parts
        self.demonstrations = [each for each in chain.from_iterable(parts) if each.outline.steps]
        places_by_term = defaultdict(list)
        for place, demonstration in enumerate(self.demonstrations):
            for term in demonstration.terms:
                places_by_term[term].append(place)
        self._places = {term: np.array(places) for term, places in places_by_term.items()}
        self._norms = np.sqrt(self._weights_of(sorted(self._places)))
        self.analogy = lru_cache(_KEPT_ANALOGIES)(Analogy)
        """Every step of a task has the same ones. They go with the index when a demonstration changes."""

    def rarity(self, term: str) -> float:
        """From near 1, for a word that no task has, down to near 0. A few tasks say little of how common a word is."""
        tasks = len(self.demonstrations) + _TASKS_ASSUMED
        return math.log(tasks / (len(self._places.get(term, ())) + 1)) / math.log(tasks)

    def nearest(self, task: str, admits: Callable[[Demonstration], bool]) -> Iterator[Demonstration]:
        """Those that share a word with the task, best first, and of equal ones the newest first."""
        scores = self._weights_of(sorted(self._places.keys() & stems(task))) / np.maximum(self._norms, 1e-9)
        best_first = scores.round(9).argsort(kind="stable")[::-1][: np.count_nonzero(scores)]
        return filter(admits, map(self.demonstrations.__getitem__, best_first))

    def _weights_of(self, terms: Sequence[str]) -> np.ndarray:
        sums = np.zeros(len(self.demonstrations))
        for term in terms:
            sums[self._places[term]] += self.rarity(term) ** 2
        return sums
