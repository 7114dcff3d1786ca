"""`python -m benchmarks.instructions DATA`: a small chat model before and after instruction fine-tuning.

It learns from one-step tasks on the training pages, and is scored by AllTogether's metrics on pages of unseen sites.
"""

from __future__ import annotations

import time

from benchmarks.accuracy import single_step
from dualvcr.cli.output import print_chunk_report, progress_bar, say
from dualvcr.models import checkpoint
from dualvcr.models.assembly import chat_for
from dualvcr.models.catalogue import VARIANTS
from dualvcr.models.chat.chunk_scores import ChunkScoring
from dualvcr.training.run import Plan, train
from recipe.sources import Sources

# Short chunks and small batches are what two cores can afford. The adapters and the learning rate are the paper's.
CHANGES = VARIANTS["lexical-rank"] | {
    "chat.local": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "chat.chunk_tokens": 150,
    "chat.positive_share": 0.5,
    "predictor.training.batch_size": 2,
}


def main(sources: Sources) -> None:
    start, out = checkpoint.find("alltogether").changed(CHANGES), sources.work / "instructions"
    if not (out / checkpoint.CONFIG_FILE).exists():
        started = time.monotonic()
        with progress_bar() as bar:
            train(Plan(start, lambda: single_step(sources.pages("training"), True), out, validation=0), bar, say)
        say(f"Training took {(time.monotonic() - started) / 60:.0f} minutes.")
    for title, blueprint in (("After", checkpoint.read(out)), ("Before", start)):
        say(title)
        scoring = ChunkScoring(chat_for(blueprint, None, 0), blueprint.settings, None)
        print_chunk_report(scoring.report(single_step(sources.pages("calibration"), True), lambda: None))


if __name__ == "__main__":
    main(Sources.from_command_line(__doc__))
