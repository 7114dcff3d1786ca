"""A transformers chat model that runs in this process, perhaps with adapters."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.alltogether.calls import CallFailedError, Reply, TooLongError, without_thinking
from dualvcr.models.backbones.adapters import add_adapters, merge_adapters
from dualvcr.models.backbones.completion import Completion
from dualvcr.models.backbones.devices import training_precision
from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.out_of_memory import explaining_out_of_memory
from dualvcr.models.backbones.soft_prompts import token_ids
from dualvcr.models.backbones.stage_network import StageNetwork
from dualvcr_replay.errors import UserError

_REPLY_TOKENS = 128
_ADAPTER_DROPOUT = 0.1
_PLACEHOLDER = "\N{OBJECT REPLACEMENT CHARACTER}"


class LocalChat(StageNetwork):
    """Answers prompts by greedy decoding, so the same prompt gets the same reply."""

    service = None

    def __init__(self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        if not tokenizer.chat_template:
            raise UserError(f"{tokenizer.name_or_path} has no chat template; name an instruction-tuned model")
        self.backbone, self._tokenizer, self._generation_lock = backbone, tokenizer, threading.Lock()
        turn = [{"role": "user", "content": _PLACEHOLDER}]
        # A reply has no room for thinking. Templates that know no such switch ignore it.
        template = str(
            tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True, enable_thinking=False)
        )
        self._before, self._after = tokenizer(template.split(_PLACEHOLDER), add_special_tokens=False)["input_ids"]

    @classmethod
    def load(cls, loader: NetworkLoader) -> LocalChat:
        """Load the model that `chat.local` names, with the checkpoint's adapters or, for training, new ones."""
        settings, device = loader.checkpoint.settings, loader.device
        precision = training_precision(device, settings.precision) if loader.for_training else loader.precision
        in_four_bits = _four_bit_options(device, precision) if loader.for_training else {}
        pretrained = loader.pretrained(settings.chat.local)
        backbone = pretrained.model(AutoModelForCausalLM, dtype=precision, **in_four_bits).requires_grad_(False)
        chat = cls(backbone, pretrained.tokenizer())

        with loader.weights_of("predictor") as weights:
            adapters = weights if settings.network_of("predictor") == "chat" else None
            if adapters or loader.for_training:
                rank, alpha = settings.chat.adapter_rank, settings.chat.adapter_alpha
                add_adapters(backbone.base_model, rank, alpha=alpha, dropout=_ADAPTER_DROPOUT)
            if adapters:
                chat.restore(adapters)
        if not loader.for_training:
            merge_adapters(backbone)
        elif device.type == "cuda":
            backbone.gradient_checkpointing_enable({"use_reentrant": False})
        with explaining_out_of_memory("choose a smaller chat.local"):
            return (chat if in_four_bits else chat.to(device)).eval()

    @torch.inference_mode()
    def reply(self, prompt: str, picture: bytes | None = None) -> Reply:
        """Generate the answer to a prompt. Raise TooLongError if the prompt does not fit the model's context."""
        if picture:
            raise UserError("this chat model reads only text; use --model vlm")
        with self._generation_lock:
            tokens = self._prompt_tokens(prompt)
            context = getattr(self.backbone.config, "max_position_embeddings", None)
            if context and len(tokens) + _REPLY_TOKENS > context:
                raise TooLongError(f"the prompt has {len(tokens):,} tokens, and the model's context {context:,}")
            inputs = torch.tensor([tokens], device=self.backbone.device)
            with explaining_out_of_memory("lower chat.chunk_tokens, or choose a smaller chat.local"):
                output = cast("Any", self.backbone).generate(
                    inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=_REPLY_TOKENS, do_sample=False
                )[0, len(tokens) :]
            text = str(self._tokenizer.decode(output, skip_special_tokens=True))
        if not (text := without_thinking(text)):
            raise CallFailedError("the model gave an empty reply")
        return Reply(text, {"calls": 1, "prompt_tokens": len(tokens), "completion_tokens": len(output)})

    def forward(self, exchanges: Sequence[tuple[str, Completion]]) -> Tensor:
        """Return the mean loss of these answers to their prompts. Prompts are not learned: they are mostly the page."""
        losses = []
        for prompt, answer in exchanges:
            wanted = answer.with_end(self._plain_tokens(answer.text), self._tokenizer.eos_token_id)
            tokens = torch.tensor([self._prompt_tokens(prompt) + wanted], device=self.backbone.device)
            logits = self.backbone(tokens[:, :-1], logits_to_keep=len(wanted), use_cache=False).logits[0]
            losses.append(functional.cross_entropy(logits.float(), tokens[0, -len(wanted) :]))
        return torch.stack(losses).mean()

    def _prompt_tokens(self, prompt: str) -> list[int]:
        return [*self._before, *self._plain_tokens(prompt), *self._after]

    def _plain_tokens(self, text: str) -> list[int]:
        return token_ids(self._tokenizer, [text])[0]


def _four_bit_options(device: torch.device, precision: torch.dtype) -> dict[str, Any]:
    """Return the options that load a model in QLoRA's NF4. They are empty without a CUDA GPU and bitsandbytes."""
    if device.type != "cuda" or not find_spec("bitsandbytes"):
        return {}
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=precision)
    return {"quantization_config": config, "device_map": device}
