"""Fitting Python's garbage collector to a process that has loaded a model, and then parses page after page."""

from __future__ import annotations

import gc

_THRESHOLDS = (20_000, 5, 5)
"""A page is tens of thousands of objects that live for one step. The default goes through them dozens of times."""


def tune_garbage_collector() -> None:
    """Exempt what is loaded so far from collection, and collect about once for each page."""
    gc.freeze()  # Each full collection would stop every thread to go through all that torch has imported.
    gc.set_threshold(*_THRESHOLDS)
