"""Loading pretrained weights onto a device."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import huggingface_hub
import torch
import transformers
from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from dualvcr_replay.errors import UserError, first_line


def choose_device(name: str | None) -> torch.device:
    """The named device, or else a GPU if there is one."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"cannot use the device {name} ({first_line(error)[:120]}); try --device cpu") from error


def precision_on(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if device.type == "cuda" and torch.cuda.is_bf16_supported() else torch.float32


def load_weights(kind: Any, name: str, device: torch.device) -> PreTrainedModel:
    """`kind` is one of transformers' Auto classes."""
    with _fetching(name):
        model: PreTrainedModel = kind.from_pretrained(name, dtype=precision_on(device)).to(device).eval()
        return model


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    with _fetching(name):
        return AutoTokenizer.from_pretrained(name)


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.logging.set_verbosity_error()
    try:
        yield
    except OSError as error:
        raise UserError(
            f"cannot load {name} ({first_line(error)[:160]}); go online once, or use --model lexical"
        ) from error
