"""`python -m benchmarks.instructions DATA`: a small chat model before and after instruction fine-tuning.

It learns from one-step tasks on the training pages, and is scored by AllTogether's metrics on pages of unseen sites.
"""

from __future__ import annotations

import time
from random import Random

from benchmarks.accuracy import single_step
from dualvcr.cli.output import print_chunk_report, progress_bar, say
from dualvcr.models import checkpoint
from dualvcr.models.assembly import chat_for
from dualvcr.models.catalogue import VARIANTS
from dualvcr.models.chat.chunk_scores import ChunkScoring
from dualvcr.training.run import Plan, train
from dualvcr_replay.mind2web.schema import Task
from recipe.sources import Part, Sources

# Two cores can afford only short chunks, small batches and few tasks. Adapters and learning rate are the paper's.
CHANGES = VARIANTS["lexical-rank"] | {
    "chat.local": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "chat.chunk_tokens": 150,
    "chat.positive_share": 0.5,
    "predictor.training.batch_size": 2,
}
TRAINING_TASKS = 120
TEST_TASKS = 40


def drawn(sources: Sources, part: Part, count: int) -> list[Task]:
    return Random(0).sample(list(single_step(sources.pages(part), True)), count)


def main(sources: Sources) -> None:
    start, out = checkpoint.find("alltogether").changed(CHANGES), sources.work / "instructions"
    if not (out / checkpoint.CONFIG_FILE).exists():
        tasks, started = drawn(sources, "training", TRAINING_TASKS), time.monotonic()
        with progress_bar() as bar:
            train(Plan(start, lambda: tasks, out, validation=0), bar, say)
        say(f"Training took {(time.monotonic() - started) / 60:.0f} minutes.")
    unseen = drawn(sources, "test", TEST_TASKS)
    for title, blueprint in (("After", checkpoint.read(out)), ("Before", start)):
        say(title)
        scoring = ChunkScoring(chat_for(blueprint, None, 0), blueprint.settings, None)
        print_chunk_report(scoring.report(unseen, lambda: None))


if __name__ == "__main__":
    main(Sources.from_command_line(__doc__))
