"""Low-rank adapters (LoRA), by PEFT. They keep what a stage has learned small."""

from __future__ import annotations

from typing import cast

from peft import LoraConfig, get_peft_model
from peft.tuners.lora import LoraLayer
from torch import nn
from transformers import PreTrainedModel


def add_adapters(
    model: nn.Module, rank: int, *, alpha: float, dropout: float = 0, trained_whole: tuple[str, ...] = ()
) -> None:
    """Add adapters to the model's linear layers and freeze the rest, but for those named in `trained_whole`."""
    layers = [
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and not name.startswith(trained_whole)
    ]
    # PEFT adapts the layers in place. Its wrapper is not kept, so the names of the other weights stay as they are.
    config = LoraConfig(r=rank, lora_alpha=cast("int", alpha), lora_dropout=dropout, target_modules=layers)
    get_peft_model(cast("PreTrainedModel", model), config)
    for name, parameter in model.named_parameters():
        if name.startswith(trained_whole):
            parameter.requires_grad_(True)


def merge_adapters(model: nn.Module) -> None:
    """Add the adapters to their layers' weights. They then cost no time, but can be neither trained nor saved."""
    for name, module in list(model.named_modules()):
        if isinstance(module, LoraLayer):
            module.merge()
            model.set_submodule(name, module.get_base_layer())
