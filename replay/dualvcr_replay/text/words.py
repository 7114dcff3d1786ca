"""The tokeniser, for text in any script, and the comparisons that rest on it."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

# Python's own `re` ends a word at a combining mark, and Indic scripts write most vowels with one. Variation selectors
# are marks too, but only choose how an emoji is drawn. Joiners and soft hyphens stand inside words.
WORD_MARK = r"[[\p{Mn}\p{Mc}\u200c\u200d\u00ad]--[\ufe00-\ufe0f]]"
# Chinese, Japanese and Thai have no spaces, so each character counts as a word.
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
WORD = regex.compile(rf"{_LETTER}[{_LETTER}{WORD_MARK}]*|{_UNSPACED}{WORD_MARK}*", regex.VERSION1)
_TOKEN = regex.compile(rf"(?P<word>{WORD.pattern})|\S", regex.VERSION1)

QUOTE = '"'
"""The key of every kind of quotation mark and apostrophe."""
_QUOTATION_MARKS = frozenset("\"'“”‘’ʼ«»„「」`")  # noqa: RUF001
_JOINERS = ".@-_"
"""Between two words and with no space, these make one name of them, as in `ann-marie` or `ann@example.org`."""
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


class Token(NamedTuple):
    """A word, or a single sign."""

    start: int
    end: int
    key: str
    """What it is compared by: its text without case, or `QUOTE`."""
    is_word: bool


@lru_cache(4096)
def tokenize(text: str) -> tuple[Token, ...]:
    """Split a text into its words and signs."""
    keyed = ((match, QUOTE if match[0] in _QUOTATION_MARKS else fold(match[0])) for match in _TOKEN.finditer(text))
    return tuple(Token(*match.span(), key, match.lastgroup == "word") for match, key in keyed if key)


def fold(text: str) -> str:
    """Remove the differences of case and of Unicode form from a text."""
    return unicodedata.normalize("NFKC", text).casefold().replace("\N{SOFT HYPHEN}", "")


def words(text: str) -> tuple[str, ...]:
    """Return a text's words, folded."""
    return _words(text) if len(text) > _LONGEST_CACHED_TEXT else _cached_words(text)


def _words(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(fold(text)))


_cached_words = lru_cache(16384)(_words)


def singular(word: str) -> str:
    """Drop what may be a plural s."""
    return word.removesuffix("s") if len(word) > 3 else word


def terms(text: str) -> tuple[str, ...]:
    """Return a text's words, folded and without a plural s."""
    return tuple(map(singular, words(text)))


@lru_cache(1 << 15)
def stem(word: str) -> str:
    """Return a word's stem by Snowball's rules for English, or "" for a sign."""
    folded = fold(word)
    # Threads must not share a stemmer.
    from Stemmer import Stemmer  # The paper's models import this module, and must run without it.

    return str(Stemmer("english", 0).stemWord(folded)) if any(map(str.isalnum, folded)) else ""


def word_stems(text: str) -> tuple[str, ...]:
    """Return the stems of a text's words."""
    return tuple(map(stem, words(text)))


def comparable(text: str) -> str:
    """Normalise a label for comparison: fold its case, collapse its spaces, and drop a trailing colon or asterisk."""
    return " ".join(text.casefold().split()).rstrip(":* ") or text.strip()


def is_content(token: str) -> bool:
    """Tell whether a token says what a task is about, as against punctuation and the words that any task has."""
    return not _STOP_WORDS.issuperset(terms(token))


def mentions(text: str, phrase: str) -> bool:
    """Tell whether the text has the terms of the phrase in a row, whatever the signs between them."""
    wanted = terms(phrase)
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(terms(text))} "


def occurrences(keys: Sequence[str], phrase: Sequence[str]) -> Iterator[range]:
    """Yield the indices of each run of keys that equals the phrase."""
    for first in range(len(keys) - len(phrase) + 1) if phrase else ():
        if keys[first] == phrase[0] and list(keys[first : first + len(phrase)]) == list(phrase):
            yield range(first, first + len(phrase))


def find_phrase(text: str, phrase: str, *, inside_names: bool = False) -> list[Span]:
    """Find a phrase in whole words: "Ann" is not in "Anne", nor in "Ann-Marie" unless `inside_names` is set."""
    wanted = [token.key for token in tokenize(phrase)]
    if not wanted or (wanted[0] != QUOTE and wanted[0] not in fold(text)):
        return []
    tokens = tokenize(text)
    return [
        (tokens[found[0]].start, tokens[found[-1]].end)
        for found in occurrences([token.key for token in tokens], wanted)
        if inside_names or not (joins_next(tokens, found[0] - 2) or joins_next(tokens, found[-1]))
    ]


def has_phrase(text: str, phrase: str) -> bool:
    """Tell whether `find_phrase` finds the phrase."""
    return bool(find_phrase(text, phrase))


def joins_next(tokens: Sequence[Token], index: int) -> bool:
    """Tell whether a sign joins the word at this index to the next word, as in `ann-marie`."""
    if not 0 <= index < len(tokens) - 2:
        return False
    word, sign, following = tokens[index : index + 3]
    is_unspaced = word.end == sign.start and sign.end == following.start
    return is_unspaced and word.is_word and following.is_word and sign.key in _JOINERS


def dice(ours: Collection[object], theirs: Collection[object]) -> float:
    """Return the Dice coefficient of two sets, from 0 to 1. Two empty sets are equal."""
    total = len(ours) + len(theirs)
    return 2 * sum(item in theirs for item in ours) / total if total else 1.0
