"""The processes that a torch launcher, such as `torchrun`, has started for one replay."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")

# A process that is done waits for the slowest one.
_PATIENCE = timedelta(days=7)


@dataclass(frozen=True)
class ProcessGroup:
    """This process's rank among those of a launcher. By default it is alone."""

    rank: int = 0
    size: int = 1
    device: str | None = None

    def gathered(self, items: list[Item]) -> list[Item] | None:
        """Gather the items of all processes, and return them in the first. The others get None."""
        if self.size == 1:
            return items
        from torch import distributed

        shares: list[list[Item]] = [[] for _ in range(self.size)]
        distributed.gather_object(items, None if self.rank else shares)
        return None if self.rank else [item for share in shares for item in share]


@contextmanager
def join_process_group(device: str | None) -> Iterator[ProcessGroup]:
    """Join the launcher's other processes, if there are any. A machine's processes take its GPUs in turn."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield ProcessGroup(device=device)
        return
    from torch import cuda, distributed

    if device in (None, "auto", "cuda") and cuda.is_available():
        device = f"cuda:{int(os.environ.get('LOCAL_RANK', '0')) % cuda.device_count()}"
    distributed.init_process_group("gloo", timeout=_PATIENCE)
    try:
        yield ProcessGroup(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
