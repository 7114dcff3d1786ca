"""Earlier actions, in the words of Mind2Web's `action_reprs`."""

from __future__ import annotations

import re
from dataclasses import dataclass

_LONGEST_NAME = 50
_PATTERN = re.compile(r"\[([^\]]*)\] {0,2}(.*?) -> (CLICK|TYPE|SELECT|HOVER|ENTER)(?:: (.*))?", re.DOTALL)


@dataclass(frozen=True)
class PastAction:
    role: str
    name: str
    op: str
    value: str = ""

    @classmethod
    def parse(cls, text: str) -> PastAction | None:
        """Read an entry of `action_reprs`. A name that was cut short loses its dots."""
        if not (match := _PATTERN.fullmatch(text)):
            return None
        role, name, op, value = match.groups(default="")
        return cls(role, name.removesuffix("...") if len(name) > _LONGEST_NAME else name, op, value)

    def __str__(self) -> str:
        name = self.name if len(self.name) <= _LONGEST_NAME else self.name[:_LONGEST_NAME] + "..."
        value = f": {self.value}" if self.op in ("TYPE", "SELECT") else ""
        return f"[{self.role}]  {name} -> {self.op}{value}"
