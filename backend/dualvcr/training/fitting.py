"""The optimisation loop for one stage. Every random draw follows from the seed and its place in the run,
so a run that is killed and resumed ends with the same weights."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean

import torch
from accelerate import Accelerator
from rich.progress import Progress
from torch.utils.data import DataLoader, Dataset

from dualvcr.models.checkpoint import Stage
from dualvcr.models.elements import Element
from dualvcr.models.settings import Schedule
from dualvcr.models.weights import Trainable
from dualvcr.training.corpus import Corpus, Lesson
from dualvcr.training.objectives import Draw, Objective

Place = tuple[int, int, int]
"""An epoch, a lesson's number, and the number of a draw from it."""


@dataclass(frozen=True)
class Workshop:
    """What the stages of one run share."""

    accelerator: Accelerator
    corpus: Corpus
    folder: Path
    seed: int
    bar: Progress
    say: Callable[[str], None]


@dataclass(frozen=True)
class Course(Dataset[object]):
    name: Stage
    network: Trainable
    objective: Objective
    schedule: Schedule
    find_rivals: Callable[[Lesson, int], list[Element]]
    """The best wrong elements of a lesson, as things stand at the start of an epoch."""
    shop: Workshop

    def __getitem__(self, place: Place) -> object:
        epoch, number, draw = place
        corpus, share = self.shop.corpus, self.schedule.hard_negatives
        lesson = corpus.lesson(number)
        rivals = corpus.rivals(lesson, self._rivals_name(epoch)) if share else []
        return self.objective.example(Draw(lesson, draw, Random(f"{self.shop.seed} {place}"), rivals, share))

    def fit(self) -> list[float]:
        """The mean loss of each epoch. There is none if no step has anything to teach this stage."""
        shop, schedule = self.shop, self.schedule
        draws = [(lesson.number, draw) for lesson in shop.corpus for draw in range(self.objective.draws(lesson))]
        if not draws or not schedule.epochs:
            return []
        per_epoch = math.ceil(len(draws) / schedule.batch_size)
        optimizer = self._optimizer()
        losses = self._resume(optimizer)
        network, prepared = shop.accelerator.prepare(self.network, optimizer)
        bar = shop.bar.add_task(self.name, total=per_epoch * schedule.epochs, completed=len(losses))
        for epoch in range(len(losses) // per_epoch, schedule.epochs):
            self._mine(epoch)
            network.train(schedule.dropout)
            for examples in self._batches(draws, epoch, skip=len(losses) - epoch * per_epoch):
                torch.manual_seed(Random(f"{shop.seed} {len(losses)} {shop.accelerator.process_index}").getrandbits(32))
                for group in optimizer.param_groups:
                    group["lr"] = group["peak"] * _rate(len(losses), per_epoch, schedule)
                loss = self._backward(network, examples)
                shop.accelerator.clip_grad_norm_(network.parameters(), 1.0)
                prepared.step()
                prepared.zero_grad()
                losses.append(shop.accelerator.reduce(loss, "mean").item())
                shop.bar.advance(bar)
                if len(losses) % schedule.save_every == 0 or len(losses) == per_epoch * schedule.epochs:
                    self._save(optimizer, losses)
            shop.say(f"{self.name}: epoch {epoch + 1} of {schedule.epochs}, loss {fmean(losses[-per_epoch:]):.4f}")
        shop.accelerator.unwrap_model(network, keep_fp32_wrapper=False).eval()
        shop.accelerator.free_memory()
        return [fmean(losses[start : start + per_epoch]) for start in range(0, len(losses), per_epoch)]

    def _backward(self, network: torch.nn.Module, examples: list[object]) -> torch.Tensor:
        """Gives the loss. Processes exchange gradients only after their last micro-batch."""
        accelerator, size, losses = self.shop.accelerator, self.schedule.micro_batch or len(examples), []
        for start in range(0, len(examples), size):
            part = examples[start : start + size]
            with accelerator.no_sync(network) if start + size < len(examples) else nullcontext():
                loss = self.objective.loss(network, part) * (len(part) / len(examples))
                accelerator.backward(loss)
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def _batches(self, draws: list[tuple[int, int]], epoch: int, skip: int) -> Iterator[list[object]]:
        """This process's share of each batch. Every process must take part in every update."""
        shuffled = Random(f"{self.shop.seed} {epoch}").sample(draws, len(draws))
        size, accelerator = self.schedule.batch_size, self.shop.accelerator
        batches = [[(epoch, *draw) for draw in shuffled[start : start + size]] for start in range(0, len(draws), size)]
        shares = [
            batch[accelerator.process_index :: accelerator.num_processes] or batch[:1] for batch in batches[skip:]
        ]
        yield from DataLoader(self, batch_sampler=shares, collate_fn=list, num_workers=self.schedule.workers)

    def _rivals_name(self, epoch: int) -> str:
        interval = self.schedule.mining_interval
        return f"{self.name}-rivals-{epoch - epoch % interval if interval else 0}"

    def _mine(self, epoch: int) -> None:
        if not self.schedule.hard_negatives:
            return
        accelerator, corpus = self.shop.accelerator, self.shop.corpus
        self.network.eval()
        for number in range(accelerator.process_index, corpus.size, accelerator.num_processes):
            corpus.keep_rivals(number, self._rivals_name(epoch), lambda lesson: self.find_rivals(lesson, epoch))
        accelerator.wait_for_everyone()

    def _optimizer(self) -> torch.optim.AdamW:
        schedule = self.schedule
        learning = {name: each for name, each in self.network.named_parameters() if each.requires_grad}
        groups = [
            {
                "params": parameters,
                "peak": schedule.learning_rate * (schedule.new_parts_factor if is_new else 1),
                "weight_decay": schedule.weight_decay * is_matrix,
            }
            for is_new, is_matrix in product((False, True), repeat=2)
            if (parameters := [each for name, each in learning.items() if _kind(name, each) == (is_new, is_matrix)])
        ]
        return torch.optim.AdamW(groups, fused=True)

    @property
    def _state_file(self) -> Path:
        return self.shop.folder / f"{self.name}.state"

    def _save(self, optimizer: torch.optim.Optimizer, losses: list[float]) -> None:
        if self.shop.accelerator.is_main_process:
            draft = self._state_file.with_suffix(".part")
            weights = {name: each.data for name, each in self.network.named_parameters() if each.requires_grad}
            torch.save({"network": weights, "optimizer": optimizer.state_dict(), "losses": losses}, draft)
            draft.replace(self._state_file)

    def _resume(self, optimizer: torch.optim.Optimizer) -> list[float]:
        """The loss of each update so far."""
        if not self._state_file.exists():
            return []
        state = torch.load(self._state_file, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["network"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
        self.shop.say(f"{self.name}: resuming after update {len(state['losses'])}")
        return list(state["losses"])


def _kind(name: str, parameter: torch.Tensor) -> tuple[bool, bool]:
    return name.startswith("new_parts."), parameter.ndim > 1


def _rate(update: int, per_epoch: int, schedule: Schedule) -> float:
    """Linear warm-up, then linear decay to zero."""
    warmup, total = schedule.warmup_epochs * per_epoch, schedule.epochs * per_epoch
    return min((update + 1) / warmup, 1) if update < warmup else (total - update) / (total - warmup)
