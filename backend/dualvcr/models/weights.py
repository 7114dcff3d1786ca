"""Networks that save what they have learned, and low-rank adapters that keep it small."""

from __future__ import annotations

from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from dualvcr.models.hub import fetching

_FILE = "dual_vcr.safetensors"


class Trainable(nn.Module):
    def learned(self) -> dict[str, Tensor]:
        """The weights that go into the stage's own file."""
        return {name: each.data for name, each in self.named_parameters() if each.requires_grad}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: each.clone() for name, each in self.learned().items()}, folder / _FILE)

    def restored(self, folder: Path | None) -> Self:
        if folder:
            stored = stored_weights(folder)
            with fetching(folder):
                if differing := stored.keys() ^ self.learned().keys():
                    raise ValueError(f"its weights do not fit the settings, as with {min(differing)}")
                self.load_state_dict(stored, strict=False)
        return self


def stored_weights(folder: Path) -> dict[str, Tensor]:
    with fetching(folder):
        return load_file(folder / _FILE)


class _Adapted(nn.Module):
    """LoRA (Hu et al. 2021): a frozen layer plus a low-rank change, which starts at zero."""

    def __init__(self, base: nn.Linear, rank: int, scale: float, dropout: float) -> None:
        super().__init__()
        self.base, self.scale, self.dropout = base, scale, nn.Dropout(dropout)
        self.down = nn.Linear(base.in_features, rank, False, base.weight.device)
        self.up = nn.Linear(rank, base.out_features, False, base.weight.device)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs) + self.scale * self.up(self.down(self.dropout(inputs)))
        return outputs


def add_adapters(
    encoder: nn.Module, rank: int, head: tuple[str, ...] = (), scale: float = 1, dropout: float = 0
) -> None:
    """Freeze all of the encoder but the layers named in `head`, and adapt its other linear layers."""
    for name, parameter in encoder.named_parameters():
        parameter.requires_grad_(name.startswith(head))
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            encoder.set_submodule(name, _Adapted(layer, rank, scale, dropout))


@torch.no_grad()
def merge_adapters(encoder: nn.Module) -> None:
    """Merged, they cost no time. They can then be neither trained nor saved."""
    for name, layer in list(encoder.named_modules()):
        if isinstance(layer, _Adapted):
            layer.base.weight += layer.scale * layer.up.weight @ layer.down.weight
            encoder.set_submodule(name, layer.base)
