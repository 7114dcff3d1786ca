"""The ranker that needs no weights: BM25 between the task and each element, plus the action priors."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from dualvcr.models.lexical.priors import ActionPriors
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.text.words import terms

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


class LexicalRanker:
    """A ranker that matches words, and needs neither weights nor torch."""

    def score(self, parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
        """Return for each element its BM25 score plus the action priors."""
        priors, overlaps = ActionPriors(parsed), task_overlaps(parsed, elements)
        return [overlap + priors.bonus(element) for element, overlap in zip(elements, overlaps, strict=True)]


def task_overlaps(parsed: ParsedSample, elements: Sequence[Element]) -> list[float]:
    """Return the BM25 score of each element's text, with the task as the query."""
    documents = [Counter(terms(parsed.texts.plain_text(element))) for element in elements]
    mean_length = sum(document.total() for document in documents) / max(len(documents), 1) or 1
    documents_with = Counter(term for document in documents for term in document)
    idf = {
        term: math.log(1 + (len(documents) - documents_with[term] + 0.5) / (documents_with[term] + 0.5))
        for term in terms(parsed.sample.task)
    }

    def score(document: Counter[str]) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * document.total() / mean_length)
        return sum(
            idf[term] * count * (_SATURATION + 1) / (count + damping) for term, count in document.items() if term in idf
        )

    return list(map(score, documents))
