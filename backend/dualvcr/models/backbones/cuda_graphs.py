"""CUDA graphs, which launch all of a function's kernels at once. A small batch spends most of its time on launches."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import torch
from torch import Tensor

_MOST_GRAPHS = 128


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class GraphedFunction:
    """Records a graph the second time that its inputs have the same shapes. Off CUDA it only calls the function.

    The function must never wait for the device, and must depend on nothing that changes but its inputs.
    """

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function = function
        self._graphs: dict[tuple[torch.Size, ...], _Graph | None] = {}
        self._lock = Lock()

    def __call__(self, *inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return self._function(*inputs)
        shapes = tuple(each.shape for each in inputs)
        with self._lock, torch.cuda.device(inputs[0].device):
            if shapes not in self._graphs:
                if len(self._graphs) < _MOST_GRAPHS:
                    self._graphs[shapes] = None
                return self._function(*inputs)
            graph = self._graphs[shapes] = self._graphs[shapes] or self._record(inputs)
            for kept, given in zip(graph.inputs, inputs, strict=True):
                kept.copy_(given)
            graph.graph.replay()
            return graph.output.clone()

    def _record(self, inputs: tuple[Tensor, ...]) -> _Graph:
        """Record a graph. All share their memory, which is safe as each output is copied before the next replay."""
        graph, kept = torch.cuda.CUDAGraph(), [each.clone() for each in inputs]
        pool = next((each.graph.pool() for each in self._graphs.values() if each), None)
        self._function(*kept)  # This thread may have no cuBLAS handle yet, and cannot make one while it records.
        with torch.cuda.graph(graph, pool=pool, capture_error_mode="thread_local"):
            output = self._function(*kept)
        return _Graph(graph, kept, output)
