"""From a snapshot received to a suggestion sent, stage by stage: the baseline against the product."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.baseline import TOP_K, Baseline
from benchmarks.bench import TASK, Bench, candidates
from benchmarks.clock import timed
from benchmarks.paper_shapes import paper_shapes
from dualvcr.browser.capturing import Capture
from dualvcr.cli.output import print_table, say
from dualvcr.models.assembly import StageBuilder, assemble
from dualvcr.models.backbones.adapters import merge_adapters
from dualvcr.models.checkpoint import Checkpoint, read_checkpoint
from dualvcr.models.dual_vcr.predictor import MultipleChoicePredictor
from dualvcr.models.dual_vcr.ranker import DualVcrRanker
from dualvcr.models.loading import find_checkpoint
from dualvcr.server.garbage_collection import tune_garbage_collector
from dualvcr.server.protocol import Suggest, Suggestions
from dualvcr.server.suggestions import live_question
from dualvcr_replay.episode.cases import History
from dualvcr_replay.sample.model import Model

STAGES = ("parse", "clean", "shortlist", "ranker", "predictor", "reply")
EARLIER = ("[textbox]  Where to? -> TYPE: Lisbon",)

Timings = Mapping[str, float]


def lite(bench: Bench) -> None:
    _compare(find_checkpoint("lite"), bench, bench.captures)


def paper(bench: Bench) -> None:
    """On the pages nearest to 600 candidates. A CPU needs minutes for each."""
    nearest = sorted(bench.captures, key=lambda capture: abs(candidates(capture) - 600))
    _compare(read_checkpoint(paper_shapes(bench.work)), bench, nearest[: 1 if bench.device == "cpu" else 10])


def _compare(checkpoint: Checkpoint, bench: Bench, captures: Sequence[Capture]) -> None:
    baseline, product = _baseline(checkpoint, bench.device), assemble(checkpoint, bench.device, TOP_K, 0)
    for model in (baseline, product):
        _answer(model, _after_typing(min(bench.captures, key=candidates)), ())
    tune_garbage_collector()  # As the server does.
    rows: dict[str, list[Timings]] = {"baseline": [], "new page": [], "next step": []}
    for captured in captures:
        rows["new page"].append(_answer(product, captured, ()))
        rows["next step"].append(_answer(product, _after_typing(captured), EARLIER))
        rows["baseline"].append(_answer(baseline, captured, ()))  # Last, or it would fill the caches that both share.
    typical = median(map(candidates, captures))
    say(f"{len(captures)} pages on {bench.device}, with {typical:.0f} candidates at the median. In ms:")
    print_table(
        ["", *STAGES, "p50", "p95", "speed-up"],
        ([name, *_cells(row, rows["baseline"])] for name, row in rows.items()),
    )


def _baseline(checkpoint: Checkpoint, device: str) -> Baseline:
    """Networks that are loaded for training have none of the fast paths."""
    published = {"precision": "float32", "ranker.listwise": False, "ranker.vision": "regions"}
    stages = StageBuilder(checkpoint.changed(published), device, 0, for_training=True)
    ranker, predictor = stages.ranker(), stages.predictor()
    assert isinstance(ranker, DualVcrRanker)
    merge_adapters(ranker.network)
    return Baseline(ranker, predictor if isinstance(predictor, MultipleChoicePredictor) else None)


def _answer(model: Model, captured: Capture, history: tuple[str, ...]) -> Timings:
    message = json.dumps({"type": "suggest", "id": "a", "session": "s", "tab": 1, **captured.model_dump(mode="json")})
    timings: dict[str, float] = {}
    with timed(timings, "total"):
        with timed(timings, "parse"):
            request = Suggest.model_validate_json(message)
        with timed(timings, "clean"):
            question = live_question(TASK, History(history, history), request.snapshot, request.picture)
        prediction = model.predict(question.sample)
        with timed(timings, "reply"):
            Suggestions(id="a", model="", suggestions=question.suggestions(prediction)).model_dump_json()
    return {**timings, **prediction.timings_ms}


def _after_typing(captured: Capture) -> Capture:
    """A field has a value, and the picture has changed."""
    nodes = list(captured.snapshot.nodes)
    for index in [index for index, node in enumerate(nodes) if node.tag == "input" and node.box][:1]:
        nodes[index] = replace(nodes[index], value="Lisbon")
    picture, file = captured.picture, io.BytesIO()
    if picture:
        image = Image.open(io.BytesIO(picture.image))
        image.paste("grey", (100, 100, 160, 116))
        image.save(file, "JPEG")
        picture = picture.model_copy(update={"image": file.getvalue()})
    return Capture.model_construct(snapshot=captured.snapshot.model_copy(update={"nodes": nodes}), picture=picture)


def _cells(timings: Sequence[Timings], baseline: Sequence[Timings]) -> Iterator[str]:
    """The stages' medians, then the whole. The speed-up is of the median."""
    totals = [timing["total"] for timing in timings]
    yield from (f"{median(timing.get(stage, 0) for timing in timings):,.0f}" for stage in STAGES)
    yield from (f"{percentile:,.0f}" for percentile in np.percentile(totals, [50, 95]))
    yield f"{median(timing['total'] for timing in baseline) / median(totals):.1f}"
