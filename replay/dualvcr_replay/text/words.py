"""Splitting text into words, in any script."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import regex

# Python's own `re` ends a word at a combining mark, and Indic scripts write most vowels with one. Variation selectors
# are marks too, but only choose how an emoji is drawn. Joiners and soft hyphens stand inside words.
WORD_MARK = r"[[\p{Mn}\p{Mc}\u200c\u200d\u00ad]--[\ufe00-\ufe0f]]"
# Chinese, Japanese and Thai have no spaces, so each character counts as a word.
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
WORD = regex.compile(rf"{_LETTER}[{_LETTER}{WORD_MARK}]*|{_UNSPACED}{WORD_MARK}*", regex.VERSION1)

_LONGEST_CACHED_TEXT = 1000

Span = tuple[int, int]
"""Where part of a text starts and ends."""

GRAMMAR_WORDS = frozenset(
    {
        *("a", "an", "the", "any", "all", "and", "or", "then", "that", "which", "is", "are", "be", "please"),
        *("my", "me", "i", "it", "its", "of", "to", "from", "in", "into", "on", "at", "by", "for", "with", "as"),
        *("using", "near", "about", "between", "under", "within", "named", "called"),
    }
)
REQUEST_WORDS = frozenset(
    {
        *("find", "search", "look", "show", "get", "enter", "type", "write", "fill", "set", "add", "book", "buy"),
        *("check", "select", "choose", "open", "go", "browse", "view", "list", "field", "box"),
    }
)
"""The words in which tasks ask for things. Most are also things that can be asked for."""
_STOP_WORDS = GRAMMAR_WORDS | REQUEST_WORDS


def terms(text: str) -> tuple[str, ...]:
    """A text's words as they are compared: without case or a plural s."""
    return _terms(text) if len(text) > _LONGEST_CACHED_TEXT else _cached_terms(text)


def _terms(text: str) -> tuple[str, ...]:
    words = WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("\N{SOFT HYPHEN}", ""))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


_cached_terms = lru_cache(8192)(_terms)


def is_content(token: str) -> bool:
    """Whether a token says what a task is about, as against punctuation and the words that any task is made of."""
    return not _STOP_WORDS.issuperset(terms(token))


def mentions(text: str, phrase: str) -> bool:
    """Whether the text has all the words of the phrase, in a row."""
    words = terms(phrase)
    return bool(words) and f" {' '.join(words)} " in f" {' '.join(terms(text))} "


def comparable(text: str) -> str:
    """Normalise a label for comparison: fold its case, collapse its spaces, and drop a trailing colon or asterisk."""
    return " ".join(text.casefold().split()).rstrip(":* ") or text.strip()
