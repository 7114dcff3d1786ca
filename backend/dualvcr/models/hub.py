"""Loading pretrained weights onto a device."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoTokenizer,
    BitsAndBytesConfig,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from dualvcr.models.settings import Precision
from dualvcr_replay.errors import UserError, first_line

# On a CPU, torch keeps a kernel for each of 1,024 shapes, in two caches. Pages seldom repeat a shape, so that would
# only cost memory: about half a gigabyte. The limits are read at the first computation.
for _limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_limit, "64")


def choose_device(name: str | None) -> torch.device:
    """The named device, or else a GPU if there is one."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"cannot use the device {name} ({first_line(error)[:120]}); try --device cpu") from error


def precision_on(device: torch.device, wanted: Precision) -> torch.dtype:
    """`auto` is bfloat16 where the hardware has instructions for it. Emulated, it would be slower than float32."""
    if wanted == "auto":
        on_cpu = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        wanted = "bfloat16" if on_cpu or (device.type == "cuda" and torch.cuda.is_bf16_supported()) else "float32"
    return torch.bfloat16 if wanted == "bfloat16" else torch.float32


def four_bit_options(device: torch.device, precision: torch.dtype) -> dict[str, Any]:
    """For `load_weights`: QLoRA's NF4 on a CUDA GPU, if bitsandbytes is installed."""
    if device.type != "cuda" or not find_spec("bitsandbytes"):
        return {}
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=precision)
    return {"quantization_config": config, "device_map": device}


def load_weights(kind: Any, name: str | Path, *, may_lack: tuple[str, ...] = (), **options: object) -> PreTrainedModel:
    """`kind` is a class of transformers, which would fill missing weights with noise and only print a note."""
    with fetching(name):
        model, report = kind.from_pretrained(name, output_loading_info=True, **{"dtype": torch.float32} | options)
    if missing := sorted(key for key in report["missing_keys"] if not any(part in key for part in may_lack)):
        raise UserError(f"{name} lacks {len(missing)} of the model's weights, such as {missing[0]}; check the name")
    loaded: PreTrainedModel = model.eval()
    return loaded


def load_config(name: str) -> PreTrainedConfig:
    with fetching(name):
        config: PreTrainedConfig = AutoConfig.from_pretrained(name)
        return config


def load_tokenizer(name: str | Path) -> PreTrainedTokenizerBase:
    with fetching(name):
        return AutoTokenizer.from_pretrained(name)


@contextmanager
def fetching(name: str | Path) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        remedy = (
            "the folder is damaged" if Path(name).is_dir() else "check the name and the network, or use --model lexical"
        )
        raise UserError(f"cannot load {name} ({first_line(error)[:160]}); {remedy}") from error
