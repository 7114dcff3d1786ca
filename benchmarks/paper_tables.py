"""`python -m benchmarks.paper_tables DATA`: the paper's Tables 2 and 3, with small backbones on unseen sites.

It writes the steps, and hands them to `dualvcr reproduce` with any further flags. Training wants a GPU.
"""

from __future__ import annotations

import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.paper_data import capture_full_pages, write_splits

SETTINGS = {
    "ranker.backbone": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "ranker.training.epochs": 3,
    "ranker.training.batch_size": 64,
    "ranker.training.learning_rate": 1e-4,
    "ranker.training.new_parts_factor": 10,
    "ranker.training.workers": 2,
    "ranker.training.save_every": 1000,
    "vision.backbone": "facebook/dinov2-small",
    "vision.tile_height": 1280,
    "predictor.backbone": "google/flan-t5-small",
    "predictor.steps_at_once": 32,
    "predictor.training.epochs": 1,
    "predictor.training.learning_rate": 5e-4,
    "predictor.training.warmup_epochs": 0.1,
    "predictor.training.workers": 3,
    "predictor.training.save_every": 1000,
}
"""Changes to the `paper` preset. Smaller networks and fewer updates call for higher learning rates."""


def main() -> None:
    parser = ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder with pages.tar.xz, which docs/model-card.md describes")
    parser.add_argument("--work", type=Path, default="build/paper", help="keeps what is finished, for the next run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="default: one for each core")
    options, flags = parser.parse_known_args()
    archive, steps = options.data / "pages.tar.xz", options.work / "steps"
    if not archive.exists():
        parser.error(f"{options.data} has no {archive.name}")
    capture_full_pages(archive, options.work / "captures")
    write_splits(options.work / "captures", steps, options.jobs)
    arguments = [
        str(steps / "train"),
        f"--test=test_website={steps / 'test'}",
        f"--out={options.work / 'grid'}",
        f"--jobs={options.jobs}",
        *(f"--set={name}={value}" for name, value in SETTINGS.items()),
    ]
    sys.exit(subprocess.run([sys.executable, "-m", "dualvcr", "reproduce", *arguments, *flags], check=False).returncode)


if __name__ == "__main__":
    main()
