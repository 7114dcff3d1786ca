"""Text that every file, socket and database will take."""

from __future__ import annotations


def well_formed(text: str) -> str:
    """An escape, or a shell, can give half of a surrogate pair. It becomes one replacement character."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
