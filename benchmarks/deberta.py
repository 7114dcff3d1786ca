"""What the fused attention saves a paper-size ranker, against transformers' own."""

from __future__ import annotations

import time
from copy import deepcopy
from dataclasses import replace
from statistics import median

from benchmarks.bench import TASK, Bench
from benchmarks.paper_shapes import paper_shapes
from dualvcr.cli.output import say
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.deberta import fuse_attention
from dualvcr.models.checkpoint import read_checkpoint
from dualvcr.models.dual_vcr.ranker import DualVcrRanker
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.server.suggestions import live_question
from dualvcr_replay.episode.cases import History

PAGES = 5
CANDIDATES = 40


def fused_attention(bench: Bench) -> None:
    """Time both on the same candidates of real pages, in turn and in float32."""
    checkpoint = read_checkpoint(paper_shapes(bench.work))
    plain = StageBuilder(checkpoint, bench.device, 0, for_training=True).ranker()
    assert isinstance(plain, DualVcrRanker)
    fused = replace(plain, network=deepcopy(plain.network))
    fuse_attention(fused.network.backbone)

    speed_ups = []
    for captured in bench.captures[:PAGES]:
        parsed = ParsedSample(live_question(TASK, History(), captured.snapshot, None).sample)
        sequences = plain.inputs.sequences(parsed, None, parsed.elements[:CANDIDATES])
        seconds = []
        for ranker in (plain, fused):
            started = time.perf_counter()
            ranker.logits(sequences)
            seconds.append(time.perf_counter() - started)
        speed_ups.append(seconds[0] / seconds[1])
    say(f"Speed-up: {median(speed_ups):.2f} at the median, from {min(speed_ups):.2f} to {max(speed_ups):.2f}.")
