"""`python -m benchmarks.adapting DATA`: `dualvcr train` with no flags, on 50 steps of unseen sites."""

from __future__ import annotations

import subprocess
import time
from itertools import accumulate, takewhile

from benchmarks.accuracy import single_step
from benchmarks.bench import COMMAND, scratch
from dualvcr import load_model, read_tasks, replay
from dualvcr.cli.output import say
from dualvcr_replay.formats.files import write_episodes
from recipe.sources import Sources

STEPS = 50


def main(sources: Sources) -> None:
    tasks = list(single_step(sources.pages("test"), False))
    totals = list(takewhile(lambda total: total <= STEPS, accumulate(len(list(task.steps)) for task in tasks)))
    with scratch() as folder:
        file, out = folder / "steps.parquet", folder / "model"
        write_episodes(tasks[: len(totals)], file)
        started = time.monotonic()
        subprocess.run([*COMMAND, "train", file, "--out", out], check=True, stdout=subprocess.DEVNULL)
        say(f"Training on {totals[-1]} steps took {(time.monotonic() - started) / 60:.1f} minutes.")
        for title, name in (("Before", "lite"), ("After", str(out))):
            success = replay(load_model(name), read_tasks([file]))["micro"]["step_success"]
            say(f"{title}: {success:.0%} of those steps succeed.")


if __name__ == "__main__":
    main(Sources.from_command_line(__doc__))
