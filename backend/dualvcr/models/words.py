"""Words, and BM25 over them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
# Chinese, Japanese and Thai have no spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
_WORD_OR_MARK = re.compile(f"{_WORD.pattern}|\\S")
_LONGEST_KEPT = 1000


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Words and punctuation marks, with their places."""
    return _WORD_OR_MARK.finditer(text)


def terms(text: str) -> tuple[str, ...]:
    """Words without case or a plural s."""
    return _terms(text) if len(text) > _LONGEST_KEPT else _kept_terms(text)


def _terms(text: str) -> tuple[str, ...]:
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("\N{SOFT HYPHEN}", ""))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


_kept_terms = lru_cache(8192)(_terms)

_LITTLE_WORDS = frozenset(
    terms(
        "a an the and or of to from in into on at by for with as that which is are be my me i it its then using "
        "near about between under within find search look show get enter type write fill set add book buy check "
        "select choose open go browse view list field box named called any all please"
    )
)


def is_content(token: str) -> bool:
    """As against punctuation, and the words that any task is made of."""
    return not _LITTLE_WORDS.issuperset(terms(token))


def bm25(query: str, documents: Sequence[str]) -> list[float]:
    counts = [Counter(terms(document)) for document in documents]
    mean_length = sum(count.total() for count in counts) / max(len(counts), 1) or 1
    spread = Counter(term for count in counts for term in count)
    rarity = {term: math.log(1 + (len(counts) - spread[term] + 0.5) / (spread[term] + 0.5)) for term in terms(query)}

    def score(count: Counter[str]) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * count.total() / mean_length)
        return sum(rarity[term] * n * (_SATURATION + 1) / (n + damping) for term, n in count.items() if term in rarity)

    return list(map(score, counts))
