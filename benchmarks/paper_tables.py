"""`python -m benchmarks.paper_tables DATA`: the paper's Tables 2 and 3, with small backbones on unseen sites.

It writes the steps, and hands them to `dualvcr reproduce` with any further flags. The sizes suit a CPU.
"""

from __future__ import annotations

import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.paper_data import capture_full_pages, write_splits

SETTINGS = {
    "ranker.backbone": "cross-encoder/ms-marco-TinyBERT-L2-v2",
    "ranker.training.epochs": 1,
    "ranker.training.learning_rate": 3e-4,
    "ranker.training.warmup_epochs": 0.1,
    "ranker.training.new_parts_factor": 10,
    "ranker.training.micro_batch": 8,
    "ranker.training.dropout": False,
    "vision.backbone": "facebook/dinov2-small",
    "vision.tile_height": 1280,
    "vision.max_patches": 512,
    "predictor.backbone": "google/flan-t5-small",
    "predictor.siblings": 0,
    "predictor.training.epochs": 1,
    "predictor.training.epoch_size": 3200,
    "predictor.training.batch_size": 8,
    "predictor.training.micro_batch": 1,
    "predictor.training.learning_rate": 5e-4,
    "predictor.training.warmup_epochs": 0.1,
    "predictor.training.dropout": False,
    "predictor.training.save_every": 10,
}
"""Changes to the `paper` preset. Smaller networks and fewer updates call for higher learning rates."""
_TOP_K = 5
"""One question a step. The paper's 50 takes up to 13."""


def main() -> None:
    parser = ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder with pages.tar.xz, which docs/model-card.md describes")
    parser.add_argument("--work", type=Path, default="build/paper", help="keeps what is finished, for the next run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="default: one for each core")
    parser.add_argument("--test-tasks", type=int, default=10, help="the most that are scored on each site")
    options, flags = parser.parse_known_args()
    archive, captures = options.data / "pages.tar.xz", options.work / "captures"
    if not archive.exists():
        parser.error(f"{options.data} has no {archive.name}")
    capture_full_pages(archive, captures)
    train, test = write_splits(captures, options.work / "steps", options.test_tasks, options.jobs)
    arguments = [
        str(train),
        f"--test=test_website={test}",
        f"--top-k={_TOP_K}",
        f"--out={options.work / 'grid'}",
        f"--jobs={options.jobs}",
        *(f"--set={name}={value}" for name, value in SETTINGS.items()),
    ]
    sys.exit(subprocess.run([sys.executable, "-m", "dualvcr", "reproduce", *arguments, *flags], check=False).returncode)


if __name__ == "__main__":
    main()
