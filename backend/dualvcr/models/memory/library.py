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
from dualvcr.models.memory.routes import bound_route
from dualvcr.models.memory.sources import Source
from dualvcr_replay.text.words import word_stems

_TASKS_ASSUMED = 50
_KEPT_ANALOGIES = 512
_KEPT_ROUTES = 32


class Library:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self._index = TaskIndex([])

    def index(self) -> TaskIndex:
        """Return the index of the demonstrations as they are now."""
        parts, index = [source.demonstrations() for source in self.sources], self._index
        if list(map(id, parts)) != list(map(id, index.parts)):
            self._index = index = TaskIndex(parts)
        return index


class TaskIndex:
    """Finds tasks by the cosine of their words, each weighed by how rare it is."""

    def __init__(self, parts: Sequence[Sequence[Demonstration]]) -> None:
        self.parts = parts
        self.demonstrations = [shown for shown in chain.from_iterable(parts) if shown.outline.steps]
        indices_by_term = defaultdict(list)
        for number, demonstration in enumerate(self.demonstrations):
            for term in demonstration.terms:
                indices_by_term[term].append(number)
        self._indices = {term: np.array(indices) for term, indices in indices_by_term.items()}
        self._norms = np.sqrt(self._weights_of(sorted(self._indices)))
        self.analogy = lru_cache(_KEPT_ANALOGIES)(Analogy)
        """Every step of a task has the same ones. They go with the index when a demonstration changes."""
        self.bound_route = lru_cache(_KEPT_ROUTES)(bound_route)

    def idf(self, term: str) -> float:
        """Return a word's inverse document frequency, from near 0 to near 1, as if there were some more tasks."""
        tasks = len(self.demonstrations) + _TASKS_ASSUMED
        return math.log(tasks / (len(self._indices.get(term, ())) + 1)) / math.log(tasks)

    def nearest(self, task: str, admits: Callable[[Demonstration], bool]) -> Iterator[Demonstration]:
        """Yield those that share a word with the task, best first, and of equal ones the newest first."""
        scores = self._weights_of(sorted(self._indices.keys() & word_stems(task))) / np.maximum(self._norms, 1e-9)
        best_first = scores.round(9).argsort(kind="stable")[::-1][: np.count_nonzero(scores)]
        return filter(admits, map(self.demonstrations.__getitem__, best_first))

    def _weights_of(self, terms: Sequence[str]) -> np.ndarray:
        sums = np.zeros(len(self.demonstrations))
        for term in terms:
            sums[self._indices[term]] += self.idf(term) ** 2
        return sums
