"""`python -m benchmarks.gpu`: checks the paper's models on a GPU against the CPU, and times them.

The weights are random. Without a GPU, all of it runs at a tiny size, whose figures mean nothing.
"""

from __future__ import annotations

import gc
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import torch

from benchmarks.baseline import Baseline
from benchmarks.gpu.listing import area_of, listing
from benchmarks.gpu.networks import RandomPaperModel
from benchmarks.gpu.shapes import BASE, TINY, Size
from benchmarks.gpu.work import Update, outputs, suggest, with_full_tournaments
from dualvcr.models.backbones.devices import choose_device, inference_precision, training_precision
from dualvcr.models.backbones.out_of_memory import explaining_out_of_memory
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Sample

_TOLERANCES = {"float32": 0.005, "bfloat16": 0.1}
"""Of the difference, relative to the CPU's result."""


class Scale(NamedTuple):
    size: Size
    candidates: int
    patches: int
    batch: int
    repeats: int


SCALES = {"paper": Scale(BASE, 600, 2048, 32, 7), "tiny": Scale(TINY, 30, 64, 4, 2)}


class Cost(NamedTuple):
    milliseconds: float
    peak_bytes: int | None

    def __str__(self) -> str:
        return f"{self.milliseconds:,.0f} ms" + (f" and {self.peak_bytes / 1e9:.1f} GB" if self.peak_bytes else "")


def agrees_with_cpu(model: RandomPaperModel, device: torch.device, sample: Sample) -> bool:
    """The reference has transformers' own layers, and none of the fast paths."""
    reference, agrees = outputs(model.load("cpu", "float32", for_training=True), sample), True
    for precision in dict.fromkeys(("float32", str(inference_precision(device, "auto")).removeprefix("torch."))):
        for name, output in outputs(model.load(str(device), precision), sample).items():
            error = float((output - reference[name]).norm() / reference[name].norm())
            is_near = error <= _TOLERANCES[precision]
            print(f"{name} in {precision}: {'agrees with' if is_near else 'DIFFERS from'} the CPU, by {error:.1e}")
            agrees &= is_near
    return agrees


def cost_of(prepare: Callable[[], Callable[[], object]], device: torch.device, repeats: int) -> Cost:
    """The median, after one run to warm up. Its networks are alone on the device."""
    is_cuda, times = device.type == "cuda", []
    gc.collect()
    work = prepare()
    if is_cuda:
        torch.cuda.reset_peak_memory_stats()
    for _ in range(1 + repeats):
        started = time.perf_counter()
        work()
        torch.ones(1, device=device).item()  # Waits for the device.
        times.append((time.perf_counter() - started) * 1000)
    return Cost(median(times[1:]), torch.cuda.max_memory_allocated() if is_cuda else None)


def compare_costs(model: RandomPaperModel, device: torch.device, scale: Scale) -> None:
    plain = partial(model.load, str(device), "float32", for_training=True)

    def on_new_pages(predict: Callable[[Sample], object]) -> Callable[[], object]:
        """Nothing that was worked out for one page serves the next."""
        pages = [listing(scale.candidates) for _ in range(1 + scale.repeats)]
        return lambda: predict(pages.pop())

    def update(stage: str, mixed: torch.dtype | None) -> Update:
        return Update(plain(), stage, listing(scale.candidates), scale.batch, mixed)

    def report(title: str, *ways: Callable[[], Callable[[], object]]) -> None:
        published, ours = (cost_of(way, device, scale.repeats) for way in ways)
        print(f"{title}: {ours}. As published: {published}. Speed-up: {published[0] / ours[0]:.1f}", flush=True)

    report(
        f"A step with {scale.candidates} candidates",
        lambda: on_new_pages(Baseline(*with_full_tournaments(plain())).predict),
        lambda: on_new_pages(partial(suggest, with_full_tournaments(model.load(str(device), "auto")))),
    )
    for stage in ("ranker", "predictor"):
        ways = (partial(update, stage, precision) for precision in (None, training_precision(device, "auto")))
        report(f"Training the {stage} on {scale.batch} inputs", *ways)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="default: a GPU if there is one")
    parser.add_argument("--size", choices=SCALES, help="default: paper on a GPU, and tiny on the CPU")
    options = parser.parse_args()
    device = choose_device(options.device)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    scale = SCALES[size := options.size or ("tiny" if device.type == "cpu" else "paper")]
    print(
        f"{torch.cuda.get_device_name() if device.type == 'cuda' else device}, torch {torch.__version__}, size {size}"
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, explaining_out_of_memory("try --size tiny"):
        sample = listing(scale.candidates)
        model = RandomPaperModel(Path(folder), area_of(sample.page), scale.patches)
        model.save(scale.size)
        agrees = agrees_with_cpu(model, device, sample)
        compare_costs(model, device, scale)
    if not agrees:
        raise SystemExit("The device's results differ from the CPU's.")


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        raise SystemExit(str(error)) from None
