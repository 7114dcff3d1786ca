"""Building the paper ranker's inputs, which the CPU must do whatever the device."""

from __future__ import annotations

import gc
import time
from statistics import median

from benchmarks.bench import TASK, Bench, candidates
from dualvcr.cli.output import say
from dualvcr.models.backbones.hub import Pretrained
from dualvcr.models.dual_vcr.ranker_sequences import RankerInputs
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.settings import NeuralRankerSettings
from dualvcr_replay.sample.cleaning import CleanedSnapshot
from dualvcr_replay.sample.model import Sample

CANDIDATES = 600
PAGES = 9


def ranker_inputs(bench: Bench) -> None:
    """From a Sample to tokens, on the pages nearest to 600 candidates. Flan-T5's tokenizer is of DeBERTa's kind."""
    inputs = RankerInputs(Pretrained("google/flan-t5-small").tokenizer(), NeuralRankerSettings())
    nearest = sorted(bench.captures, key=lambda capture: abs(candidates(capture) - CANDIDATES))[:PAGES]
    gc.freeze()
    for title in ("On a site that is new", "With its words known, as at a later step"):
        costs = []
        for captured in nearest:
            sample = Sample(TASK, (), CleanedSnapshot(captured.snapshot).page(None))
            started = time.process_time()
            parsed = ParsedSample(sample)
            inputs.sequences(parsed, None, parsed.elements)
            costs.append((time.process_time() - started) * 1000 * CANDIDATES / len(parsed.elements))
        say(f"{title}: {median(costs):.0f} ms of CPU for {CANDIDATES} candidates, and {max(costs):.0f} at most.")
