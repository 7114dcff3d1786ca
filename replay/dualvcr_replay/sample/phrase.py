"""Finding a phrase in texts without keeping it: what is kept is its words' lengths and a salted hash."""

from __future__ import annotations

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import regex
from pydantic import BaseModel, ConfigDict

_SEPARATOR = r"[\s+._-]"
_INNER_SEPARATORS = re.compile(rf"\s+|(?<=\w){_SEPARATOR}+(?=\w)")
_ESCAPES_OR_CHARACTER = re.compile(
    r"%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}|.", re.IGNORECASE | re.DOTALL
)
_WRITTEN_WITHOUT_SPACES = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
_UNSEEN = regex.compile(r"[\p{Cf}\u0300-\u036f]")
_MAY_RUN_TOGETHER = 6
"""From this many characters on, its words are also found with nothing between them. "1.5" is not "15"."""

TYPOGRAPHIC_VARIANTS = {
    **dict.fromkeys("‘’‚‛ʼʻ′´`", "'"),  # noqa: RUF001
    **dict.fromkeys("“”„‟″«»", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),  # noqa: RUF001
}
"""Marks that an editor or a style sheet puts in the place of plain ones. They count as the same text."""
_TO_PLAIN = str.maketrans(TYPOGRAPHIC_VARIANTS)

Span = tuple[int, int]


class Folded(NamedTuple):
    """A text without case, accents, typographic variants, invisible characters or a URL's escapes."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]
    """For each character, where it begins and ends in the original."""

    @classmethod
    def of(cls, original: str, *, unescapes: bool = False, folds_variants: bool = True) -> Folded:
        """Fold a text, and note where each of its characters came from. `unescapes` also decodes a URL's escapes."""
        if original.isascii() and not unescapes and "`" not in original:
            return cls(original.lower(), range(len(original)), range(1, len(original) + 1))
        text, starts, ends = [], list[int](), list[int]()
        for piece in (_ESCAPES_OR_CHARACTER if unescapes else re.compile(".", re.DOTALL)).finditer(original):
            folded = _folded(piece[0], folds_variants)
            if not folded and ends:
                ends[-1] = piece.end()
            text.append(folded)
            starts += [piece.start()] * len(folded)
            ends += [piece.end()] * len(folded)
        return cls("".join(text), starts, ends)

    def begins_a_word(self, index: int) -> bool:
        """Return whether a word begins at this index. One does between a letter and a digit, as in "joan42"."""
        if not 0 < index < len(self.text):
            return True
        pair = self.text[index - 1 : index + 1]
        is_joined = pair.isdigit() or all(unicodedata.category(char)[0] in "LM" for char in pair)
        return not is_joined or bool(_WRITTEN_WITHOUT_SPACES.search(pair))


class Phrase(BaseModel):
    """A phrase that can be recognised in texts, but not read back."""

    model_config = ConfigDict(frozen=True)

    lengths: tuple[int, ...]
    salt: str
    digest: str
    folds_variants: bool = False
    """Whether the digest is of plain marks. Older stores hold digests of typographic ones."""

    @classmethod
    def of(cls, phrase: str) -> Phrase:
        """Hash a phrase with a new salt."""
        words, salt = words_of(phrase), secrets.token_hex(8)
        digest = _digest(salt, "".join(words))
        return cls(lengths=tuple(map(len, words)), salt=salt, digest=digest, folds_variants=True)

    def spans_in(self, text: str) -> Iterator[Span]:
        """Yield the spans in which the phrase stands as whole words.

        They may be parted as in an address, such as "joan.example".
        """
        if not self.lengths:
            return
        for unescapes in (False, True) if "%" in text else (False,):
            folded = Folded.of(text, unescapes=unescapes, folds_variants=self.folds_variants)
            for match in _pattern(self.lengths).finditer(folded.text):
                start, end = match.start(1), match.end(len(self.lengths))
                is_whole = folded.begins_a_word(start) and folded.begins_a_word(end)
                if is_whole and _digest(self.salt, "".join(match.groups())) == self.digest:
                    yield folded.starts[start], folded.ends[end - 1]


def words_of(phrase: str) -> list[str]:
    """Split a phrase into its folded words."""
    return list(filter(None, _INNER_SEPARATORS.split(Folded.of(phrase).text)))


def may_hold(text: str, phrase: str) -> bool:
    """Tell quickly whether a text has the longest run of letters and digits of a phrase."""
    text, phrase = (_UNSEEN.sub("", unicodedata.normalize("NFKD", unquote(one).casefold())) for one in (text, phrase))
    return max(re.findall(r"[^\W_]+", phrase), key=len, default="") in text


def beginnings_in(text: str, phrase: str) -> Iterator[Span]:
    """Yield the spans in which the phrase begins and is cut off, by dots or by the end of the text."""
    folded, whole = Folded.of(text), " ".join(Folded.of(phrase).text.split())
    for cut in re.finditer(r"\.\.\.|$", folded.text):
        starts = range(max(cut.start() - len(whole), 0), cut.start() - 1)
        for start in (index for index in starts if folded.begins_a_word(index)):
            if whole.startswith(folded.text[start : cut.start()]):
                yield folded.starts[start], folded.ends[cut.start() - 1]


@lru_cache
def _pattern(lengths: tuple[int, ...]) -> re.Pattern[str]:
    """Compile a pattern for words of these lengths.

    It only looks ahead, so that overlapping matches are all tried. For speed, it skips positions in the middle of a
    word.
    """
    between = _SEPARATOR + ("*" if sum(lengths) >= _MAY_RUN_TOGETHER else "+")
    return re.compile(r"(?:(?<![a-z])|(?![a-z]))(?=" + between.join(rf"(\S{{{length}}})" for length in lengths) + ")")


@lru_cache(4096)
def _folded(piece: str, folds_variants: bool) -> str:
    character = unquote(piece).translate(_TO_PLAIN) if folds_variants else unquote(piece)
    decomposed = unicodedata.normalize("NFKD", character.casefold())
    is_dropped = (unicodedata.category(char) == "Cf" or "\u0300" <= char <= "\u036f" for char in decomposed)
    return "".join(char for char, dropped in zip(decomposed, is_dropped, strict=True) if not dropped).lower()


def _digest(salt: str, letters: str) -> str:
    return hashlib.sha256(f"{salt}{letters}".encode(errors="replace")).hexdigest()
