"""`python -m benchmarks PAGES`: speed and memory. PAGES is a folder of saved web pages."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from benchmarks import deberta, growth, inputs, load, replay, review, suggestions
from benchmarks.bench import Bench

PARTS: dict[str, Callable[[Bench], None]] = {
    "lite": suggestions.lite,
    "paper": suggestions.paper,
    "inputs": inputs.ranker_inputs,
    "deberta": deberta.fused_attention,
    "replay": replay.throughput,
    "load": load.twenty_browsers,
    "growth": growth.tenfold,
    "review": review.ten_thousand_steps,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", action="append", choices=PARTS, help="repeatable")
    parser.add_argument("--work", type=Path, default="build/benchmarks", help="keeps the captures for the next run")
    options = parser.parse_args()
    bench = Bench(options.pages, options.work, options.device)
    for name in options.only or PARTS:
        print(f"\n== {name}", flush=True)
        PARTS[name](bench)


if __name__ == "__main__":
    main()
