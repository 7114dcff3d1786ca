"""What a kind of task consists of."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.workflows.judging import Expectation

Values = Mapping[str, str | list[str]]


class Case(NamedTuple):
    """This is one instance of a task, in words and as the arguments of its functions."""

    text: str
    values: Values


@dataclass(frozen=True)
class Task:
    name: str
    perform: Callable[..., str | None]
    """Takes a signed-in User and the values, waits until the app has done the task, and returns the answer if any."""
    expect: Callable[..., Expectation]
    """Takes the values, and returns what the judge must find."""
    wording: str
    """Has a `{name}` for each value."""
    values: Values
    other_values: Values
    rewording: Case
    near_misses: Sequence[str]
    """These look like the demonstration, but no demonstration of the app does what they ask."""
    conjunction: str = "and"
    """Stands before the last item of a list."""

    @property
    def demonstration(self) -> Case:
        return self._worded(self.values)

    @property
    def variant(self) -> Case:
        return self._worded(self.other_values)

    def _worded(self, values: Values) -> Case:
        words = {name: value if isinstance(value, str) else self._listed(value) for name, value in values.items()}
        return Case(self.wording.format_map(words), values)

    def _listed(self, items: Sequence[str]) -> str:
        return f"{', '.join(items[:-1])} {self.conjunction} {items[-1]}" if items[1:] else items[0]
