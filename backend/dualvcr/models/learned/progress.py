"""The task, word by word, and how much of it the history has used up."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dualvcr.models.learned.embedder import Embedder
from dualvcr.models.scene import Scene
from dualvcr.models.values import quotations
from dualvcr.models.words import is_content, terms, tokens

_MOST_WORDS = 128
_RECENT_ACTIONS = 24
_CLAUSE_ENDS = {",", ".", ";", "and", "then"}
_ORDINALS = {
    word: place
    for place, words in enumerate(("first 1st", "second 2nd", "third 3rd", "fourth 4th", "fifth 5th"))
    for word in words.split()
} | {"last": -1}

WORD_CUES = 24


class Progress:
    """Punctuation marks count as words. A task with no words gets one empty word."""

    def __init__(self, scene: Scene, embedder: Embedder) -> None:
        self.task, self._past = scene.sample.task, scene.past[-_RECENT_ACTIONS:]
        self.spans = tuple(token.span() for token in islice(tokens(self.task), _MOST_WORDS)) or ((0, 0),)
        self.words = [self.task[start:end] for start, end in self.spans]
        self.terms = ["".join(terms(word)) for word in self.words]
        self.quotations = quotations(self.task)
        self.ordinals = {_ORDINALS[term] for term in self.terms if term in _ORDINALS}
        self.is_content = np.array([is_content(word) for word in self.words])
        self.is_used = self.among(terms(" ".join(f"{each.name} {each.value}" for each in self._past)))
        self.is_open = self.is_content & ~self.is_used
        vectors = embedder.words(self.task, self.spans)
        self.vectors, self.whole = vectors[:-1], vectors[-1]
        self.actions = embedder.phrases(["", *(f"{each.name} {each.value}".strip() for each in self._past)])

    def among(self, wanted: Iterable[str]) -> NDArray[np.bool_]:
        known = set(wanted)
        return np.array([term in known for term in self.terms])

    def cues(self, rarity: NDArray[np.float32]) -> Tensor:
        """(words, WORD_CUES). `rarity` says how few of the page's elements have each word."""
        place, last = np.arange(len(self.words)), self._past[-1:]
        just_used = self.among(terms(" ".join(f"{each.name} {each.value}" for each in last))) & self.is_content
        reached = max(place[just_used], default=max(place[self.is_used & self.is_content], default=-1))
        clause = np.cumsum([word.casefold() in _CLAUSE_ENDS for word in self.words])
        clauses_ahead = clause - (clause[reached] if reached >= 0 else -1)
        likeness = (self.vectors @ self.actions.T).numpy()
        columns = [
            self.is_content,
            rarity,
            [not term for term in self.terms],
            [word[:1].isupper() for word in self.words],
            [word.isupper() for word in self.words],
            [any(map(str.isdigit, word)) for word in self.words],
            [start > 0 and not self.task[start - 1].isspace() for start, _ in self.spans],
            [any(left <= start and end <= right for left, right in self.quotations) for start, end in self.spans],
            [any(left == start for left, _ in self.quotations) for start, _ in self.spans],
            [any(right == end for _, right in self.quotations) for _, end in self.spans],
            place / len(place),
            place == 0,
            self.is_used & self.is_content,
            self.among(terms(" ".join(each.value for each in self._past))),
            self.among(term for each in self._past for term in terms(each.name)[:4]) & self.is_content,
            just_used,
            2 * likeness.max(axis=1),
            2 * likeness[:, -1],
            place > reached,
            np.where(place > reached, np.exp(-np.abs(place - reached) / 6), 0),
            np.exp(-np.cumsum(self.is_open) / 3) * self.is_open,
            clauses_ahead == 0,
            clauses_ahead == 1,
            clause == clause[-1],
        ]
        return torch.from_numpy(np.array(columns, dtype=np.float32).T)
