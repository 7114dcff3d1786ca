"""The task, word by word: how each is written, and where else it stands."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.backbones.static_encoder import StaticEncoder
from dualvcr.models.lite.features.tensors import Columns
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.task_spans import quotations
from dualvcr_replay.text.stems import segments, stems
from dualvcr_replay.text.words import stem

_MOST_WORDS = 128
_RECENT_ACTIONS = 24
_NEGATED_CLAUSE = re.compile(
    r"(?:\b(?:not|never|dont|avoid|without|except|refrain from|instead of|rather than"
    r"|no (?:need|circumstances|account))|n['\N{RIGHT SINGLE QUOTATION MARK}]t)\b"
    r".*?(?=[,;.!?](?:\s|$)|\b(?:but|just|then)\b|$)",
    re.IGNORECASE,
)


class TaskWords:
    """The words of one step's task. Punctuation marks count as words, and a task with none gets one empty word."""

    def __init__(
        self, parsed: ParsedSample, encoder: SentenceEncoder, phrases: SentenceEncoder | StaticEncoder
    ) -> None:
        """Encode the task's words in their context with `encoder`, and the actions and the heading with `phrases`."""
        self._parsed, self._past = parsed, parsed.past[-_RECENT_ACTIONS:]
        self.task = parsed.sample.task
        self.spans = tuple(segments(self.task, _MOST_WORDS)) or ((0, 0),)
        self.words = [self.task[start:end] for start, end in self.spans]
        self.stems = list(map(stem, self.words))

        actions = [f"{action.name} {action.value}".strip() for action in self._past]
        self.is_used, self._is_just_used = self._standing_in(actions), self._standing_in(actions[-1:])
        vectors = encoder.spans(self.task, self.spans)
        self.vectors, self.task_vector = vectors[:-1], vectors[-1]
        self.action_vectors = phrases.phrases(["", *actions])
        """A zero vector, then one for each earlier action."""
        (self.heading_vector,) = phrases.phrases([parsed.heading])

    def columns(self, elements_with_word: NDArray[np.float32]) -> Columns:
        """Return each feature's value for every word. `elements_with_word` counts the elements that have each word."""
        fields = (element for element in self._parsed.elements if element.is_field)
        return {
            **self._writing(),
            **self._turn(),
            "rarity_on_page": 1 / (1 + np.log1p(elements_with_word)),
            "is_on_page": elements_with_word > 0,
            "is_in_field": self._standing_in(field.value or field.chosen for field in fields),
            "is_in_page_heading": self._standing_in([self._parsed.heading]),
            "similarity_to_page_heading": 2 * self.vectors @ self.heading_vector,
        }

    def _standing_in(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        known = set(chain.from_iterable(map(stems, texts)))
        return np.array([word in known for word in self.stems])

    def _writing(self) -> Columns:
        words, indices = self.words, np.arange(len(self.words))
        starts, ends = np.array(self.spans).T
        lefts, rights = np.array(quotations(self.task), int).reshape(-1, 2).T
        negated = np.array([match.span() for match in _NEGATED_CLAUSE.finditer(self.task)], int).reshape(-1, 2)
        return {
            "is_punctuation": [not word for word in self.stems],
            "is_capitalised": [word[:1].isupper() for word in words],
            "is_all_capitals": [word.isupper() for word in words],
            "has_digit": [any(map(str.isdigit, word)) for word in words],
            "is_all_digits": [word.isdigit() for word in words],
            "is_at_sign": [word == "@" for word in words],
            "length": np.log1p(ends - starts) / 2,
            "touches_word_before": np.isin(starts, ends),
            "touches_word_after": np.isin(ends, starts),
            "is_quoted": ((lefts <= starts[:, None]) & (ends[:, None] <= rights)).any(axis=1),
            "starts_quotation": np.isin(starts, lefts),
            "ends_quotation": np.isin(ends, rights),
            "is_negated": ((negated[:, 0] < ends[:, None]) & (ends[:, None] <= negated[:, 1])).any(axis=1),
            "place_in_task": indices / len(indices),
            "is_first": indices == 0,
        }

    def _turn(self) -> Columns:
        indices = np.arange(len(self.words))
        similarities = (self.vectors @ self.action_vectors.T).numpy()
        # The task has got as far as the last word that the last action used, or else that any action used.
        reached = max(indices[self._is_just_used], default=max(indices[self.is_used], default=-1))
        return {
            "is_used": self.is_used,
            "is_in_past_value": self._standing_in(action.value for action in self._past),
            "is_in_past_name": self._standing_in(action.name for action in self._past),
            "is_used_by_last_action": self._is_just_used,
            "similarity_to_any_action": 2 * similarities.max(axis=1),
            "similarity_to_last_action": 2 * similarities[:, -1],
            "is_ahead": indices > reached,
            "nearness_ahead": np.where(indices > reached, np.exp(-np.abs(indices - reached) / 6), 0),
        }
