"""A stage's network, which saves and restores just the weights that it trains."""

from __future__ import annotations

import re
from pathlib import Path
from typing import ClassVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from dualvcr.models.backbones.hub import loading

_FILE = "dual_vcr.safetensors"
_READ_AND_WRITE = 0o666
_RENAMED_WEIGHTS = {
    r"\.down\.weight$": ".lora_A.default.weight",
    r"\.up\.weight$": ".lora_B.default.weight",
    r"^(members\.\d+)\.alone\.": r"\1.element_encoder.",
    r"^(members\.\d+)\.rivalry\.": r"\1.page_projection.",
    r"^(members\.\d+)\.own\.": r"\1.element_projection.",
    r"^(members\.\d+)\.verdict\.": r"\1.output.",
}
"""The names of weights that have changed since checkpoint format 1, as patterns and their replacements."""


class StageNetwork(nn.Module):
    """The base class of every network that training saves in a checkpoint."""

    OPTIONAL_WEIGHTS: ClassVar[frozenset[str]] = frozenset()
    """The weights that older checkpoints lack. Untrained, they change nothing."""
    STORED_AS: ClassVar[torch.dtype] = torch.float32

    def trained_weights(self) -> dict[str, Tensor]:
        """Return the weights that go into the stage's own file."""
        return {name: parameter.data for name, parameter in self.named_parameters() if parameter.requires_grad}

    def save(self, folder: Path) -> None:
        """Write the trained weights into a stage's folder."""
        folder.mkdir(parents=True, exist_ok=True)
        stored = {name: weights.to(self.STORED_AS, copy=True) for name, weights in self.trained_weights().items()}
        save_file(stored, folder / _FILE)
        self.save_backbone(folder)
        # safetensors lets only the owner read its files. The folder's permissions show what the user's umask allows.
        for file in folder.iterdir():
            file.chmod(folder.stat().st_mode & _READ_AND_WRITE)

    def save_backbone(self, folder: Path) -> None:
        """Save a backbone that was trained whole. The default is for networks that have none, and does nothing."""

    def restore(self, folder: Path) -> None:
        """Load the trained weights from a stage's folder. Raise UserError if they are damaged or do not fit."""
        stored = stored_weights(folder)
        with loading(folder):
            if differing := (stored.keys() ^ self.trained_weights().keys()) - self.OPTIONAL_WEIGHTS:
                raise ValueError(f"its weights do not fit the settings, as with {min(differing)}")
            self.load_state_dict(stored, strict=False)


def stored_weights(folder: Path) -> dict[str, Tensor]:
    """Read the weights in a stage's folder, under their current names."""
    with loading(folder):
        return {_current_name(name): weights for name, weights in load_file(folder / _FILE).items()}


def _current_name(name: str) -> str:
    """Return today's name for a stored weight. A name that is current stays as it is."""
    for pattern, replacement in _RENAMED_WEIGHTS.items():
        name = re.sub(pattern, replacement, name)
    return name
