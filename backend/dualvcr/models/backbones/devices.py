"""Choosing where networks run, and in what precision."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import torch

from dualvcr_replay.errors import UserError, first_line

if TYPE_CHECKING:
    from dualvcr.models.settings import Precision

_AMPERE = (8, 0)

# On a CPU, torch keeps a kernel for each of 1,024 shapes, in two caches. Pages seldom repeat a shape, so that would
# only cost memory: about half a gigabyte. The limits are read at the first computation.
for _limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_limit, "64")


def choose_device(name: str | None) -> torch.device:
    """Return the named device, or with no name a GPU if there is one. Raise UserError if it cannot be used."""
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    # cuDNN's attention builds a graph for every new shape, and pages seldom repeat one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"cannot use the device {name} ({first_line(error)[:120]}); try --device cpu") from error


def inference_precision(device: torch.device, wanted: Precision) -> torch.dtype:
    """Return the dtype to compute in.

    `auto` is bfloat16 only with instructions for it, as emulation is slower than float32.
    """
    is_halved = _has_bfloat16(device) if wanted == "auto" else wanted == "bfloat16"
    return torch.bfloat16 if is_halved else torch.float32


def training_precision(device: torch.device, wanted: Precision) -> torch.dtype:
    """Return the type to train in. On a CPU `auto` is float32, since mixed precision slows the small networks."""
    is_mixable = device.type == "cuda" or (device.type == "cpu" and wanted == "bfloat16")
    return inference_precision(device, wanted) if is_mixable else torch.float32


def describe_device(device: torch.device) -> str:
    """Describe a device and its precisions, for `dualvcr doctor`."""
    name = str(device)
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        name += f" ({card.name}, {card.total_memory / 1e9:.0f} GB)"
    suggests, trains = (
        str(precision_of(device, "auto")).removeprefix("torch.")
        for precision_of in (inference_precision, training_precision)
    )
    return f"{name} with torch {torch.__version__}. It suggests in {suggests}, and trains in {trains}"


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    # torch also calls it supported on a T4 or a V100, which emulate it.
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= _AMPERE
