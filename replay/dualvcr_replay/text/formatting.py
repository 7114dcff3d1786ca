"""Small helpers for text that is stored or shown."""

from __future__ import annotations

from collections.abc import Mapping


def well_formed(text: str) -> str:
    """An escape, or a shell, can give half of a surrogate pair. It becomes one replacement character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def listed_counts(counts: Mapping[str, int]) -> str:
    """Write counts of nouns with regular plurals, as in "2 empty sessions, 1 unapproved run"."""
    return ", ".join(f"{number:,} {noun}{'s' * (number != 1)}" for noun, number in counts.items() if number)
