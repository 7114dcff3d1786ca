"""The optimisation loop for one stage.

Every random draw follows from the seed and its place in the run, so a run that is killed and resumed ends with the
same weights.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
from accelerate import Accelerator
from rich.progress import Progress
from torch.utils.data import DataLoader, Dataset

from dualvcr.models.backbones.out_of_memory import MemoryExhaustedError, explaining_out_of_memory
from dualvcr.models.backbones.stage_network import StageNetwork
from dualvcr.models.page.elements import Element
from dualvcr.models.settings import Schedule, Stage
from dualvcr.training.examples import SHORTLIST_LOGITS, ExampleFolder, TrainingExample
from dualvcr.training.objectives import Draw, Objective
from dualvcr_replay.atomic import atomic_write

_LARGEST_GRADIENT_NORM = 1.0
_INPUT_SIZES: dict[Stage, str] = {
    "shortlist": "what else runs on the device",
    "ranker": "ranker.max_tokens, or vision.max_patches",
    "predictor": "predictor.siblings, or for a chat model chat.chunk_tokens",
}


@dataclass(frozen=True)
class TrainableStage:
    """A stage's network, with what it learns and on which schedule."""

    name: Stage
    network: StageNetwork
    objective: Objective
    schedule: Schedule
    find_hard_negatives: Callable[[TrainingExample, int], list[Element]]
    """Gives an example's best-ranked wrong elements, as things stand at the start of an epoch."""
    predicts_step_type: bool = False
    """Whether it also learns from steps with no target."""
    shortlist_logits: Callable[[TrainingExample], list[float]] | None = None
    """Gives an example's logits from the learned shortlist, for a stage whose inputs depend on them."""


@dataclass(frozen=True)
class TrainingContext:
    """What the stages of one run share."""

    accelerator: Accelerator
    examples: ExampleFolder
    work_folder: Path
    seed: int
    bar: Progress
    say: Callable[[str], None]


class _DrawKey(NamedTuple):
    example: int
    number: int


@dataclass(frozen=True)
class _EpochInputs(Dataset[object]):
    """The inputs of one epoch, each made when it is asked for, perhaps in a worker. It touches no device."""

    objective: Objective
    examples: ExampleFolder
    seed: int
    epoch: int
    hard_share: float
    mining_name: str

    def __getitem__(self, key: _DrawKey) -> object:
        example, share = self.examples.example(key.example), self.hard_share
        hard = example.hard_negatives(self.mining_name) if share else []
        rng = Random(f"{self.seed} {(self.epoch, *key)}")
        return self.objective.input_for(Draw(example, key.number, rng, hard, share))


class StageTrainer:
    """Trains one stage, and saves the state from which a killed run resumes."""

    def __init__(self, stage: TrainableStage, context: TrainingContext) -> None:
        self._stage, self._schedule = stage, stage.schedule
        self._context, self._accelerator = context, context.accelerator
        self._state_file = context.work_folder / f"{stage.name}.state"
        self._micro_batch = stage.schedule.micro_batch

    def fit(self) -> list[float]:
        """Train the stage, and return the mean loss of each epoch. There is none if it has nothing to learn from."""
        stage, context, accelerator = self._stage, self._context, self._accelerator
        keys = self._draw_keys() if self._schedule.epochs else []
        if not keys:
            return []
        per_epoch = math.ceil(min(len(keys), self._schedule.epoch_size or len(keys)) / self._schedule.batch_size)
        updates = per_epoch * self._schedule.epochs
        if stage.shortlist_logits:
            self._for_each_example(SHORTLIST_LOGITS, stage.shortlist_logits)
        optimizer = self._optimizer()
        losses = self._resume(optimizer)
        network, prepared_optimizer = accelerator.prepare(stage.network, optimizer)
        bar = context.bar.add_task(stage.name, total=updates, completed=len(losses))

        for epoch in range(len(losses) // per_epoch, self._schedule.epochs):
            self._mine(epoch)
            network.train(self._schedule.dropout)
            for batch in self._batches(keys, epoch, skip=len(losses) - epoch * per_epoch):
                torch.manual_seed(Random(f"{context.seed} {len(losses)} {accelerator.process_index}").getrandbits(32))
                for group in optimizer.param_groups:
                    group["lr"] = group["peak"] * _rate_factor(len(losses), per_epoch, self._schedule)
                losses.append(self._update(network, prepared_optimizer, batch))
                context.bar.advance(bar)
                if len(losses) % self._schedule.save_every == 0 or len(losses) == updates:
                    self._save(optimizer, losses)
            mean_loss = fmean(losses[-per_epoch:])
            context.say(f"{stage.name}: epoch {epoch + 1} of {self._schedule.epochs}, loss {mean_loss:.4f}")

        accelerator.unwrap_model(network, keep_fp32_wrapper=False).eval()
        accelerator.free_memory()
        return [fmean(losses[start : start + per_epoch]) for start in range(0, len(losses), per_epoch)]

    def _draw_keys(self) -> list[_DrawKey]:
        keys = []
        for example in self._context.examples:
            if example.has_target or self._stage.predicts_step_type:
                keys += [_DrawKey(example.number, number) for number in range(self._stage.objective.draws(example))]
        return keys

    def _update(self, network: torch.nn.Module, optimizer: torch.optim.Optimizer, batch: list[object]) -> float:
        """Take one step of the optimiser, and return the batch's loss."""
        loss = self._gradients_in_memory(network, batch)
        with explaining_out_of_memory(f"choose a smaller backbone for the {self._stage.name}, or give it adapters"):
            self._accelerator.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT_NORM)
            optimizer.step()
        optimizer.zero_grad()
        return float(self._accelerator.reduce(loss, "mean"))

    def _gradients_in_memory(self, network: torch.nn.Module, batch: list[object]) -> torch.Tensor:
        """Compute the batch's gradients and return its loss, halving the micro-batch until it fits in memory.

        Several processes could not agree on that, so they stop instead.
        """
        name = self._stage.name
        while True:
            size = min(self._micro_batch or len(batch), len(batch))
            lower = f"{name}.training.micro_batch below {size}" if size > 1 else _INPUT_SIZES[name]
            try:
                with explaining_out_of_memory(f"lower {lower}"):
                    return self._gradients(network, batch, size)
            except MemoryExhaustedError:
                if size == 1 or self._accelerator.num_processes > 1:
                    raise
            network.zero_grad()
            self._micro_batch = size // 2
            self._context.say(f"{name}: out of memory, so going on with micro-batches of {self._micro_batch}")

    def _gradients(self, network: torch.nn.Module, batch: list[object], size: int) -> torch.Tensor:
        """Add up the batch's gradients, so many inputs at a time, and return its loss."""
        accelerator = self._accelerator
        losses = []
        for start in range(0, len(batch), size):
            micro_batch, is_last = batch[start : start + size], start + size >= len(batch)
            with nullcontext() if is_last else accelerator.no_sync(network):  # Gradients are exchanged only once.
                loss = self._stage.objective.loss(network, micro_batch) * (len(micro_batch) / len(batch))
                accelerator.backward(loss)
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def _batches(self, keys: list[_DrawKey], epoch: int, skip: int) -> Iterator[list[object]]:
        """Yield this process's share of each batch, after the first `skip`.

        Every process must take part in every update.
        """
        context, accelerator, size = self._context, self._accelerator, self._schedule.batch_size
        shuffled = Random(f"{context.seed} {epoch}").sample(keys, len(keys))[: self._schedule.epoch_size or None]
        batches = [shuffled[start : start + size] for start in range(skip * size, len(shuffled), size)]
        shares = [batch[accelerator.process_index :: accelerator.num_processes] or batch[:1] for batch in batches]
        mined = self._schedule.hard_negatives, _mining_name(self._stage, epoch)
        inputs = _EpochInputs(self._stage.objective, context.examples, context.seed, epoch, *mined)
        yield from DataLoader(inputs, batch_sampler=shares, collate_fn=list, num_workers=self._schedule.workers)

    def _mine(self, epoch: int) -> None:
        """Find the hard negatives for this epoch, unless those of an earlier one still serve."""
        if self._schedule.hard_negatives:
            stage = self._stage
            stage.network.eval()
            self._for_each_example(
                _mining_name(stage, epoch),
                lambda example: [element.id for element in stage.find_hard_negatives(example, epoch)],
            )

    def _for_each_example(self, name: str, find: Callable[[TrainingExample], object]) -> None:
        accelerator, examples = self._accelerator, self._context.examples
        for number in range(accelerator.process_index, examples.size, accelerator.num_processes):
            examples.mine(number, name, find)
        accelerator.wait_for_everyone()

    def _optimizer(self) -> torch.optim.AdamW:
        """Build AdamW, with a higher rate for Dual-VCR's new parts, and no decay on biases and layer norms."""
        schedule = self._schedule
        parameters_by_kind = defaultdict(list)
        for name, parameter in self._trained_parameters().items():
            parameters_by_kind[name.startswith("new_parts."), parameter.ndim > 1].append(parameter)
        groups = [
            {
                "params": parameters,
                "peak": schedule.learning_rate * (schedule.new_parts_factor if is_new else 1),
                "weight_decay": schedule.weight_decay if is_matrix else 0.0,
            }
            for (is_new, is_matrix), parameters in parameters_by_kind.items()
        ]
        return torch.optim.AdamW(groups, fused=True)

    def _trained_parameters(self) -> dict[str, torch.nn.Parameter]:
        return {
            name: parameter for name, parameter in self._stage.network.named_parameters() if parameter.requires_grad
        }

    def _save(self, optimizer: torch.optim.Optimizer, losses: list[float]) -> None:
        if self._accelerator.is_main_process:
            weights = {name: parameter.data for name, parameter in self._trained_parameters().items()}
            with atomic_write(self._state_file) as draft:
                torch.save({"network": weights, "optimizer": optimizer.state_dict(), "losses": losses}, draft)

    def _resume(self, optimizer: torch.optim.Optimizer) -> list[float]:
        """Load the state that a killed run left, and return the loss of each update so far."""
        if not self._state_file.exists():
            return []
        state = torch.load(self._state_file, map_location="cpu", weights_only=True)
        self._stage.network.load_state_dict(state["network"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        self._context.say(f"{self._stage.name}: resuming after update {len(state['losses'])}")
        return list(state["losses"])


def _mining_name(stage: TrainableStage, epoch: int) -> str:
    """Return the name under which the hard negatives for this epoch are kept."""
    interval = stage.schedule.mining_interval
    return f"{stage.name}-negatives-{epoch - epoch % interval if interval else 0}"


def _rate_factor(update: int, per_epoch: int, schedule: Schedule) -> float:
    """Return the share of the peak learning rate: linear warm-up, then linear decay to zero."""
    warmup, total = schedule.warmup_epochs * per_epoch, schedule.epochs * per_epoch
    return min((update + 1) / warmup, 1) if update < warmup else (total - update) / (total - warmup)
