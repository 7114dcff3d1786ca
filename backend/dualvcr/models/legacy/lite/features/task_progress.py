"""The task, word by word, and how much of it the history has dealt with."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import regex
from numpy.typing import NDArray

from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.task_spans import quotations
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.text.words import WORD, is_content, terms

_WORD_OR_SIGN = regex.compile(rf"{WORD.pattern}|\S\p{{M}}*", regex.VERSION1)
_MOST_WORDS = 128
_RECENT_ACTIONS = 24
_ORDINALS = {
    "first": 0,
    "second": 1,
    "third": 2,
    "fourth": 3,
    "fifth": 4,
    "last": -1,
    "1st": 0,
    "2nd": 1,
    "3rd": 2,
    "4th": 3,
    "5th": 4,
}


class TaskProgress:
    """The words of one step's task. Punctuation marks count as words, and a task with none gets one empty word."""

    def __init__(self, parsed: ParsedSample, encoder: SentenceEncoder) -> None:
        self.task = parsed.sample.task
        self.past = parsed.past[-_RECENT_ACTIONS:]
        self.spans = tuple(match.span() for match in islice(_WORD_OR_SIGN.finditer(self.task), _MOST_WORDS)) or (
            (0, 0),
        )
        self.words = [self.task[start:end] for start, end in self.spans]
        self.terms = ["".join(terms(word)) for word in self.words]
        self.quotations = quotations(self.task)
        self.ordinals = {_ORDINALS[term] for term in self.terms if term in _ORDINALS}
        """The indices that the task asks for, as in "the second link"."""

        self.is_content = np.array([is_content(word) for word in self.words])
        self.is_used = self.used_by(self.past)
        self.is_open = self.is_content & ~self.is_used
        """For each word, whether it is still to be dealt with."""

        vectors = encoder.spans(self.task, self.spans)
        self.word_vectors, self.task_vector = vectors[:-1], vectors[-1]
        self.action_vectors = encoder.phrases(["", *(f"{action.name} {action.value}".strip() for action in self.past)])
        """A zero vector, then one for each earlier action."""

    def used_by(self, actions: Sequence[PastAction]) -> NDArray[np.bool_]:
        """Return for each word whether it stands in the name or the value of one of these actions."""
        return self.among(terms(" ".join(f"{action.name} {action.value}" for action in actions)))

    def among(self, wanted: Iterable[str]) -> NDArray[np.bool_]:
        """Return for each word whether it is one of these terms."""
        known = set(wanted)
        return np.array([term in known for term in self.terms])
