"""`python -m benchmarks.instructions DATA`: a small chat model before and after instruction fine-tuning.

It learns from one-step tasks on the training pages, and is scored by AllTogether's metrics on pages of unseen sites.
"""

from __future__ import annotations

import time
from random import Random

from benchmarks.accuracy import single_step
from dualvcr.cli.output import print_chunk_report, progress_bar, say
from dualvcr.models.alltogether.chunk_scores import ChunkScoring
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.presets import VARIANTS
from dualvcr.models.settings import ChatPredictorSettings
from dualvcr.training.run import TrainingPlan, trained_once
from dualvcr_replay.episode.episode import Episode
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


def drawn(sources: Sources, part: Part, count: int) -> list[Episode]:
    return Random(0).sample(list(single_step(sources.pages(part), True)), count)


def main(sources: Sources) -> None:
    start = find_checkpoint("alltogether").changed(CHANGES)
    tasks, started = drawn(sources, "training", TRAINING_TASKS), time.monotonic()
    with progress_bar() as bar:
        trained = trained_once(
            TrainingPlan(start, lambda: tasks, sources.work / "instructions", validation=0), bar, say
        )
    say(f"Training, or finding it done, took {(time.monotonic() - started) / 60:.0f} minutes.")
    unseen = drawn(sources, "test", TEST_TASKS)
    for title, checkpoint in (("After", trained), ("Before", start)):
        say(title)
        settings = checkpoint.settings
        assert isinstance(settings.predictor, ChatPredictorSettings)
        scoring = ChunkScoring(StageBuilder(checkpoint, None, 0).chat, settings.chat, settings.predictor, None)
        print_chunk_report(scoring.report(unseen, lambda: None))


if __name__ == "__main__":
    main(Sources.from_command_line(__doc__))
