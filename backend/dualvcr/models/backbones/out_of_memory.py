"""Running out of memory: a batch is halved, and what cannot be halved names the setting to lower."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from dualvcr_replay.errors import UserError

_Output = TypeVar("_Output")

_WORDS = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")
"""What torch's errors say when memory runs out. Only CUDA's allocator has an exception class for it."""


class MemoryExhaustedError(UserError):
    """The device ran out of memory."""


@contextmanager
def explaining_out_of_memory(remedy: str) -> Iterator[None]:
    """Turn torch's out-of-memory errors inside the block into a MemoryExhaustedError that names the remedy."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in _WORDS):
            raise
        raise MemoryExhaustedError(f"the device ran out of memory; {remedy}") from error


def run_halving_batches(
    run: Callable[[list[int]], _Output], batches: Iterable[list[int]], remedy: str
) -> Iterator[tuple[list[int], _Output]]:
    """Run each batch, in halves if it does not fit in memory, and yield the batches that did with their outputs."""
    waiting = list(batches)[::-1]
    while waiting:
        batch = waiting.pop()
        try:
            with explaining_out_of_memory(remedy):
                output = run(batch)
        except MemoryExhaustedError:
            if not (half := len(batch) // 2):
                raise
            waiting += [batch[half:], batch[:half]]
        else:
            yield batch, output
