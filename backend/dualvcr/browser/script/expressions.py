"""Python expressions for a program's texts, with its inputs in the place of the demonstration's values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from dualvcr.browser.rerun.secrets import parts_of
from dualvcr_replay.workflow.model import Use
from dualvcr_replay.workflow.substitution import Substitution, Swap

_CHANGES_OF_CASE: dict[str, Callable[[str], str]] = {
    "": str,
    ".lower()": str.lower,
    ".title()": str.title,
    ".upper()": str.upper,
    ".capitalize()": str.capitalize,
}


def literal(text: str) -> str:
    """Write Python source for exactly this text, on one line."""
    if '"' in text and "'" not in text:
        return repr(text)
    return '"' + "".join('\\"' if char == '"' else repr(char)[1:-1] for char in text) + '"'


def source_of(use: Use) -> str:
    """Write the expression for the value of an input, or of one of its items."""
    whole = f"INPUTS[{literal(use.input)}]"
    return {None: whole, "all": whole, "first": f"{whole}[0]", "last": f"{whole}[-1]"}.get(use.item, str(use.item))


def in_case_of(used: str, example: str, source: str) -> str:
    """Add to an expression the change of case that turned the example into what was used."""
    return source + next((call for call, change in _CHANGES_OF_CASE.items() if change(example) == used), "")


@dataclass(frozen=True)
class Variables:
    sources: Mapping[str, str] = field(default_factory=dict)
    """For some words of the demonstration, the expression that takes their place."""

    @classmethod
    def of(cls, uses: Iterable[Use]) -> Variables:
        return cls({use.example: source_of(use) for use in sorted(uses, key=lambda use: -len(use.example))})

    def occur_in(self, text: str) -> bool:
        return any(True for _ in self._substitution.places(text))

    def text(self, text: str) -> str:
        """Write an expression for a recorded text."""
        parts, position = [], 0
        for start, end, swap in sorted(self._substitution.places(text)):
            parts += [text[position:start] and literal(text[position:start]), in_case_of(text[start:end], *swap)]
            position = end
        return " + ".join(filter(None, (*parts, text[position:] and literal(text[position:])))) or '""'

    def value(self, value: str, name: str) -> str:
        """Write an expression for the value of the field with this name. Each masked part becomes a call."""
        parts = (
            part
            for text, variable in parts_of(value, name)
            for part in (text and self.text(text), variable and f'secret("{variable}")')
        )
        return " + ".join(filter(None, parts)) or '""'

    @property
    def _substitution(self) -> Substitution:
        return Substitution([Swap(*pair) for pair in self.sources.items()])


NO_VARIABLES = Variables()
