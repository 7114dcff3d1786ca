"""The text that a language model is trained to write."""

from __future__ import annotations

from typing import NamedTuple


class Completion(NamedTuple):
    """An answer that a language model should learn to write."""

    text: str
    is_whole: bool = True
    """Whether the text is the whole answer.

    If the rest is unknown, as a masked value is, the model learns neither that nor to stop here.
    """

    def with_end(self, ids: list[int], end_token: int) -> list[int]:
        """Return the text's token ids as labels, followed by the end token if the text is whole."""
        return [*ids, end_token] if self.is_whole else ids
