"""Redacting what followed a step. A request may hold only the words that its episode tells anyway."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Collection, Iterable
from itertools import groupby

import regex

from dualvcr_replay.episode.outcome import UNKNOWN_WORDS, Outcome, SentField
from dualvcr_replay.sample.model import MASK

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")


def request_words(text: str) -> list[str]:
    """Split a text into the words that `SentField.words` is made of, as extension/worker/request-reduction.js does."""
    return list(_WORD.findall(unicodedata.normalize("NFKC", text).lower()))


def vocabulary_of(texts: Iterable[str]) -> set[str]:
    """Return the words that a request may keep, given an episode's redacted task and its steps' values and names."""
    return {word for text in texts for word in request_words(text)} - set(request_words(MASK))


def map_outcome(outcome: Outcome, mask_text: Callable[[str], str]) -> Outcome:
    """Apply a text mask to every string of an outcome that came from the page."""

    def masked_field(field: SentField) -> SentField:
        named = field.model_copy(update={"name": mask_text(field.name)})
        return _with_words(named, mask_text(field.words).replace(MASK, f" {UNKNOWN_WORDS} ").split())

    requests = (
        request.model_copy(
            update={
                "url": mask_text(request.url),
                "fields": tuple(map(masked_field, request.fields)),
                "operations": tuple(map(mask_text, request.operations)),
            }
        )
        for request in outcome.requests
    )
    return Outcome(
        requests=tuple(requests),
        announcements=map_announcements(outcome, mask_text).announcements,
        downloads=tuple(map(mask_text, outcome.downloads)),
        state={name: mask_text(value) if name == "class" else value for name, value in outcome.state.items()},
    )


def map_announcements(outcome: Outcome, mask_text: Callable[[str], str]) -> Outcome:
    """Apply a text mask to an outcome's announcements alone."""
    masked = (message.model_copy(update={"text": mask_text(message.text)}) for message in outcome.announcements)
    return outcome.model_copy(update={"announcements": tuple(masked)})


def limit_words(outcome: Outcome, vocabulary: Collection[str], *, keeps_digests: bool) -> Outcome:
    """Replace the words of its requests that are not in the vocabulary.

    Once something has been masked, the digests have to go too, since a guess at it could be tested against them.
    """

    def limited(field: SentField) -> SentField:
        known = _with_words(field, [word if word in vocabulary else UNKNOWN_WORDS for word in field.words.split()])
        return known if keeps_digests else known.model_copy(update={"digest": None})

    requests = (
        request.model_copy(update={"fields": tuple(map(limited, request.fields))}) for request in outcome.requests
    )
    return outcome.model_copy(update={"requests": tuple(requests)})


def _with_words(field: SentField, words: list[str]) -> SentField:
    """Return the field with these words, and one `UNKNOWN_WORDS` for each run. If they differ, its digest is void."""
    if words == field.words.split():
        return field
    runs = ([word] if word == UNKNOWN_WORDS else list(run) for word, run in groupby(words))
    return SentField(name=field.name, words=" ".join(word for run in runs for word in run))
