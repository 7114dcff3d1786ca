"""Tokenizing many texts that repeat each other's words, as those of a page's candidates do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_KEPT_WORDS = 200_000
# Next to other characters, a tokenizer may join a space to an accent, or drop a whole word.
_BETWEEN_ASCII = re.compile(r"(?<=[!-~])[ \n]+(?=[!-~])")
_PROBE = "target: (a id=0 Two\nlines ) | x"


class WordTokens:
    """Keeps each word's tokens, if the tokenizer is one that never looks across a space."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        self._by_word: dict[str, list[int]] = {}
        self._splits_at_spaces = self._word_by_word([_PROBE]) == self._whole([_PROBE])

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Return each text's token ids, without special tokens, and ignoring spaces at its ends."""
        stripped = [text.strip() for text in texts]
        return self._word_by_word(stripped) if self._splits_at_spaces else self._whole(stripped)

    def _word_by_word(self, texts: Sequence[str]) -> list[list[int]]:
        known = self._by_word = self._by_word if len(self._by_word) < _KEPT_WORDS else {}
        words = [text.split() if text.isascii() else _BETWEEN_ASCII.split(text) for text in texts]
        new = list(set().union(*words).difference(known))
        known.update(zip(new, self._whole(new), strict=True))
        return [list(chain.from_iterable(map(known.__getitem__, text_words))) for text_words in words]

    def _whole(self, texts: list[str]) -> list[list[int]]:
        if not texts:
            return []
        options = {"return_attention_mask": False, "return_token_type_ids": False}
        batch = self._tokenizer(texts, add_special_tokens=False, split_special_tokens=True, **options)
        ids: list[list[int]] = batch["input_ids"]
        return ids
