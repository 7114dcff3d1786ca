"""A classifier reads only its first token, so the last layer need not finish the others."""

from __future__ import annotations

from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel

_KNOWN_LAYOUTS = {"bert", "roberta", "xlm-roberta", "deberta-v2"}


def finish_only_first_token(classifier: PreTrainedModel) -> None:
    """Drop the other tokens after the last attention, which saves three quarters of that layer.

    Other architectures are left as they are.
    """
    if classifier.config.model_type in _KNOWN_LAYOUTS:
        encoder: Any = classifier.base_model.encoder
        encoder.layer[-1].attention.output.register_forward_pre_hook(_first_token)


def _first_token(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(states[:, :1] for states in inputs)
