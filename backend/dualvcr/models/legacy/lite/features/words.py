"""The features of each word of the task: how it is written, and whether its turn has come."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualvcr.models.legacy.lite.features.task_progress import TaskProgress
from dualvcr_replay.text.words import terms

_CLAUSE_ENDS = {",", ".", ";", "and", "then"}


def word_features(progress: TaskProgress, idf: NDArray[np.float32]) -> dict[str, ArrayLike]:
    """Return each feature's value for every word. `idf` is higher the fewer of the page's elements have the word."""
    return {"is_content": progress.is_content, "rarity_on_page": idf, **_writing(progress), **_turn(progress)}


def _writing(progress: TaskProgress) -> dict[str, ArrayLike]:
    words, spans, quotations = progress.words, progress.spans, progress.quotations
    indices = np.arange(len(words))
    quotation_starts, quotation_ends = {start for start, _ in quotations}, {end for _, end in quotations}
    return {
        "is_punctuation": [not term for term in progress.terms],
        "is_capitalised": [word[:1].isupper() for word in words],
        "is_all_capitals": [word.isupper() for word in words],
        "has_digit": [any(map(str.isdigit, word)) for word in words],
        "has_no_space_before": [start > 0 and not progress.task[start - 1].isspace() for start, _ in spans],
        "is_quoted": [any(left <= start and end <= right for left, right in quotations) for start, end in spans],
        "starts_quotation": [start in quotation_starts for start, _ in spans],
        "ends_quotation": [end in quotation_ends for _, end in spans],
        "place_in_task": indices / len(indices),
        "is_first": indices == 0,
    }


def _turn(progress: TaskProgress) -> dict[str, ArrayLike]:
    past, indices = progress.past, np.arange(len(progress.words))
    is_used = progress.is_used & progress.is_content
    is_just_used = progress.used_by(past[-1:]) & progress.is_content
    opening_terms_of_names = [term for action in past for term in terms(action.name)[:4]]
    similarities = (progress.word_vectors @ progress.action_vectors.T).numpy()

    # The task has got as far as the last word that the last action used, or else that any action used.
    reached = max(indices[is_just_used], default=max(indices[is_used], default=-1))
    clauses = np.cumsum([word.casefold() in _CLAUSE_ENDS for word in progress.words])
    clauses_ahead = clauses - (clauses[reached] if reached >= 0 else -1)
    return {
        "is_used": is_used,
        "is_in_past_value": progress.among(terms(" ".join(action.value for action in past))),
        "is_in_past_name": progress.among(opening_terms_of_names) & progress.is_content,
        "is_used_by_last_action": is_just_used,
        "similarity_to_any_action": 2 * similarities.max(axis=1),
        "similarity_to_last_action": 2 * similarities[:, -1],
        "is_ahead": indices > reached,
        "nearness_ahead": np.where(indices > reached, np.exp(-np.abs(indices - reached) / 6), 0),
        "earliness_among_open_words": np.exp(-np.cumsum(progress.is_open) / 3) * progress.is_open,
        "is_in_current_clause": clauses_ahead == 0,
        "is_in_next_clause": clauses_ahead == 1,
        "is_in_last_clause": clauses == clauses[-1],
    }
