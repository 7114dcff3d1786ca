"""Loading pretrained models from the Hugging Face Hub, or from a folder."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError
from transformers import (
    AutoConfig,
    AutoProcessor,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils.hub import cached_file

from dualvcr_replay.errors import UserError, first_line


class UnusableFolderError(UserError):
    """A folder of weights cannot be loaded as it was asked for."""


@dataclass(frozen=True)
class Pretrained:
    """A model's files: a Hub id at one commit, or a folder."""

    name: str
    revision: str | None = None
    """The Hub commit. It is None for a folder, and for the latest commit."""

    def pinned(self) -> Pretrained:
        """Return the same model at a fixed commit, so that later changes on the Hub do not affect it."""
        if self.revision or Path(self.name).is_dir():
            return self
        with loading(self.name):
            snapshot_folder = self._file("config.json").parent
        return Pretrained(self.name, snapshot_folder.name)

    def model(self, model_class: Any, *, may_lack: tuple[str, ...] = (), **options: object) -> PreTrainedModel:
        """Load it with a class of transformers. Weights may be missing only if their names hold part of `may_lack`.

        transformers itself would fill missing weights with noise, and only print a note.
        """
        # transformers would otherwise fetch code for some layers from the Hub, as soon as they are on a GPU.
        options = {"dtype": torch.float32, "use_kernels": False, **options}
        with loading(self.name):
            model, report = model_class.from_pretrained(
                self.name, revision=self._commit, output_loading_info=True, **options
            )
        missing = sorted(key for key in report["missing_keys"] if not any(part in key for part in may_lack))
        if missing:
            raise UserError(
                f"{self.name} lacks {len(missing)} of the model's weights, such as {missing[0]}; check the name"
            )
        loaded: PreTrainedModel = model.eval()
        return loaded

    def config(self) -> PreTrainedConfig:
        """Load the model's configuration."""
        with loading(self.name):
            config: PreTrainedConfig = AutoConfig.from_pretrained(self.name, revision=self._commit)
            return config

    def tokenizer(self) -> PreTrainedTokenizerBase:
        """Load the model's tokenizer."""
        with loading(self.name):
            return AutoTokenizer.from_pretrained(self.name, revision=self._commit)

    def processor(self) -> Any:
        """Load the processor that turns a conversation and its images into a vision model's input."""
        with loading(self.name):
            return AutoProcessor.from_pretrained(self.name, revision=self._commit)

    def preprocessor_config(self) -> dict[str, Any]:
        """Read the model's settings for normalising images."""
        with loading(self.name):
            return dict(json.loads(self._file("preprocessor_config.json").read_bytes()))

    @property
    def _commit(self) -> str:
        return self.revision or "main"

    def _file(self, name: str) -> Path:
        return Path(str(cached_file(self.name, name, revision=self._commit)))


@contextmanager
def loading(name: str | Path) -> Iterator[None]:
    """Keep the libraries quiet while they load something, and turn their failure into one line."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    huggingface_hub.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = f"cannot load {name} ({first_line(error)[:160]})"
        if Path(name).is_dir():
            raise UnusableFolderError(f"{cause}; the folder is damaged") from error
        raise UserError(f"{cause}; check the name and the network, or use --model lexical") from error
