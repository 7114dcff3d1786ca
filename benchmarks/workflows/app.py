"""What an app of the benchmark consists of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.workflows.hosting import Server
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


@dataclass(frozen=True)
class App:
    name: str
    server: Server
    tasks: Sequence[Task]
    sign_in: Callable[[User], None] | None = None
    """Begins every task, since each run has a fresh browser."""

    def perform(self, user: User, task: Task, case: Case) -> str | None:
        """Do a task from the app's first page, and return the answer if it has one."""
        if self.sign_in:
            self.sign_in(user)
        return task.perform(user, **case.values)
