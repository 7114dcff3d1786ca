"""What is timed and compared: a suggestion, the networks' outputs, and an update of their weights."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from benchmarks.baseline import TOP_K
from benchmarks.gpu.networks import Networks
from dualvcr.models.backbones.completion import Completion
from dualvcr.models.backbones.out_of_memory import run_halving_batches
from dualvcr.models.backbones.soft_prompts import token_ids
from dualvcr.models.mindact.tournament import GROUP_SIZE
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.stages import RankedStep, ranked_by
from dualvcr_replay.sample.model import Sample

_COMPARED = 8
_DECISIVE_LOGIT = 1e4


def suggest(networks: Networks, sample: Sample) -> None:
    parsed = ParsedSample(sample)
    order = list(ranked_by(networks.ranker, parsed))
    networks.predictor.decide([RankedStep(parsed, dict.fromkeys(order[:TOP_K], 1 / TOP_K), order)])


def with_full_tournaments(networks: Networks) -> Networks:
    """Make the predictor pick B in every group. Random weights might pick nothing, and end after the first round."""
    network = networks.predictor.network
    head = network.backbone.get_submodule("lm_head")
    bias = torch.zeros_like(head.get_parameter("weight")[:, 0])
    bias[token_ids(network.tokenizer, ["B"])[0][0]] = _DECISIVE_LOGIT
    head.register_forward_hook(lambda _module, _inputs, logits: logits + bias)
    return networks


def outputs(networks: Networks, sample: Sample) -> dict[str, Tensor]:
    """Of each network, for the page's first candidates."""
    (ranker, predictor), parsed = networks, ParsedSample(sample)
    features, elements = ranker.image_features(parsed), parsed.elements[:_COMPARED]
    assert features is not None
    question = predictor.inputs.question(parsed, None, [element.id for element in elements[:GROUP_SIZE]])
    return {
        "vision": features,
        "ranker": torch.tensor(ranker.logits(ranker.inputs.sequences(parsed, features, elements))),
        "predictor": predictor.network.first_token_logits([question.sequence], "ABCDEF"),
    }


class Update:
    """One step of AdamW on a batch. As published, that is in float32 and not fused."""

    def __init__(self, networks: Networks, stage: str, sample: Sample, batch: int, mixed: torch.dtype | None) -> None:
        """`mixed` is the product's precision, or None for the published procedure."""
        network = getattr(networks, stage).network.train()
        self._device, self._mixed, self._batch = network.backbone.device.type, mixed, batch
        self._optimizer = torch.optim.AdamW(network.parameters(), lr=1e-5, fused=mixed is not None or None)
        self._loss = (_ranker_loss if stage == "ranker" else _predictor_loss)(networks, ParsedSample(sample), batch)
        self._micro_batches = [list(range(batch))]

    def __call__(self) -> None:
        done = list(run_halving_batches(self._backward, self._micro_batches, "use a card with more memory"))
        self._micro_batches = [places for places, _ in done]
        self._optimizer.step()
        self._optimizer.zero_grad()
        if not all(loss.isfinite() for _, loss in done):
            raise SystemExit("The loss is not finite.")

    def _backward(self, places: list[int]) -> Tensor:
        with torch.autocast(self._device, torch.bfloat16, self._mixed == torch.bfloat16):
            loss = self._loss(places) * len(places) / self._batch
        loss.backward()
        return loss.detach()


def _ranker_loss(networks: Networks, parsed: ParsedSample, batch: int) -> Callable[[list[int]], Tensor]:
    ranker = networks.ranker
    sequences = ranker.inputs.sequences(parsed, ranker.image_features(parsed), parsed.elements[:batch])

    def loss(places: list[int]) -> Tensor:
        logits = ranker.network([sequences[place] for place in places])
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.zeros_like(logits))

    return loss


def _predictor_loss(networks: Networks, parsed: ParsedSample, batch: int) -> Callable[[list[int]], Tensor]:
    ids, predictor = list(parsed.by_id), networks.predictor
    ask = partial(predictor.inputs.question, parsed, None)
    sequences = [ask(ids[start :: len(ids) // GROUP_SIZE][:GROUP_SIZE]).sequence for start in range(batch)]
    answer = Completion("B.\nAction: CLICK\n")
    return lambda places: predictor.network([sequences[place] for place in places], [answer] * len(places))
