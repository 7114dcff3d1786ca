"""How a task is written, whatever it is compared with: its words, signs, quotations, names and addresses."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from dualvcr.models.memory.slots import tokens_of
from dualvcr_replay.text.values import with_digits
from dualvcr_replay.text.words import QUOTE
from dualvcr_replay.workflow.mentions import quotations

Flags = NDArray[np.bool_]
"""One for each token."""


class Shape:
    """The traits of a task with at least one token. Those of spans are grids, by the first token and the last."""

    def __init__(self, task: str) -> None:
        tokens = tokens_of(task)
        texts = [task[token.start : token.end] for token in tokens]
        self.is_word = np.array([token.is_word for token in tokens])
        self.is_quote = np.array([token.key == QUOTE for token in tokens])
        self.traits = {
            "at_sign": np.array([text == "@" for text in texts]),
            "number": np.array([any(map(str.isdigit, with_digits(text))) for text in texts]),
            "capital": np.array([text[0].isupper() and index > 0 for index, text in enumerate(texts)]),
        }
        touches = np.array([False, *(one.end == other.start for one, other in pairwise(tokens))])
        self.words = sums(~touches) + touches[:, None]
        """By span, how many parts the spaces divide it into."""

        is_mark = self.is_quote | np.array([token.key == "'" for token in tokens]) & after(
            np.array([text == "s" for text in texts])
        )
        is_link = ~self.is_word & ~is_mark & touches & after(touches & self.is_word) & before(~self.is_quote)
        self.continues_word = is_link | before(is_link)
        """A mail address or a date is several tokens, with signs between them and no spaces."""
        self.continues_phrase = self.continues_word | (self.traits["capital"] & before(self.traits["capital"]))
        """A name or a quotation may also have several words."""

        self.is_quotation = np.zeros((len(tokens), len(tokens)), bool)
        for start, end in quotations(task):
            if inside := [index for index, token in enumerate(tokens) if start <= token.start and token.end <= end]:
                self.is_quotation[inside[0], inside[-1]] = True
                self.continues_phrase[inside[1:]] = True


shape_of = lru_cache(64)(Shape)


def before(flags: Flags) -> Flags:
    """Return for each token the flag of the one before it."""
    return np.concatenate([[False], flags[:-1]])


def after(flags: Flags) -> Flags:
    return np.concatenate([flags[1:], [False]])


def sums(flags: Flags) -> NDArray[np.int_]:
    """Count for each span how many of its tokens have the flag."""
    so_far = np.cumsum(flags)
    return so_far - (so_far - flags)[:, None]
