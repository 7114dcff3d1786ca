"""Steps a second in `dualvcr replay`, by the number of processes. On a GPU, also how busy the card is."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean

from benchmarks.bench import Bench, record, scratch
from benchmarks.paper_shapes import paper_shapes
from dualvcr.cli.output import say
from dualvcr_db.store import Store
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.scoring.run_folder import RunFolder

STEPS_PER_TASK = 3
SAMPLE_SECONDS = 0.2


def throughput(bench: Bench) -> None:
    """A CPU runs `lite`, and a GPU the paper's models."""
    on_cpu = bench.device == "cpu"
    flags = [] if on_cpu else [f"--model={paper_shapes(bench.work)}", "--set=predictor.steps_at_once=8"]
    with scratch() as folder, Store(folder / "store.db") as store:
        for number, captured in enumerate(bench.captures * (1 if on_cpu else 3)):
            record(store, str(number), [captured] * STEPS_PER_TASK)
        write_episodes(store.episodes(), folder / "steps.parquet")
        for processes in (workers for workers in (1, 2, 4, 8) if workers <= (os.cpu_count() or 1)):
            launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={processes}"]
            command = [*launcher, "-m", "dualvcr", "replay", str(folder / "steps.parquet"), f"--device={bench.device}"]
            say(f"Processes: {processes}. {_followed([*command, *flags], folder / str(processes), on_cpu)}")


def _followed(command: list[str], out: Path, on_cpu: bool) -> str:
    """From the first step scored to the last, so that loading the model does not count."""
    samples: list[tuple[float, int, float]] = []
    with subprocess.Popen([*command, f"--out={out}"], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if steps := RunFolder(out).records_so_far():
                samples.append((time.perf_counter(), steps, 0 if on_cpu else _gpu_percent()))
            time.sleep(SAMPLE_SECONDS)
    assert process.returncode == 0
    first, last = samples[0], max(samples, key=lambda sample: sample[1])
    busy = fmean(percent for at, _, percent in samples if at <= last[0])
    return f"{(last[1] - first[1]) / (last[0] - first[0]):.1f} steps a second." + f" The GPU is {busy:.0f}% busy." * (
        not on_cpu
    )


def _gpu_percent() -> float:
    query = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
    return fmean(map(float, subprocess.check_output(query, text=True).split()))
