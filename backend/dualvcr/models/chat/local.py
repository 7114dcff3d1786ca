"""A transformers chat model that runs in this process, perhaps with adapters."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from dualvcr.models.chat.calls import CallFailedError, Reply, TooLongError
from dualvcr.models.weights import Trainable
from dualvcr_replay.errors import UserError

_REPLY_TOKENS = 128
_PLACEHOLDER = "\N{OBJECT REPLACEMENT CHARACTER}"


class LocalChat(Trainable):
    """It decodes greedily, so the same prompt gets the same reply."""

    service = None

    def __init__(self, backbone: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        if not tokenizer.chat_template:
            raise UserError(f"{tokenizer.name_or_path} has no chat template; name an instruction-tuned model")
        self.backbone, self._tokenizer, self._speaking = backbone, tokenizer, threading.Lock()
        turn = [{"role": "user", "content": _PLACEHOLDER}]
        template = str(tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True))
        self._before, self._after = tokenizer(template.split(_PLACEHOLDER), add_special_tokens=False)["input_ids"]

    @torch.inference_mode()
    def reply(self, prompt: str) -> Reply:
        with self._speaking:
            tokens = self._prompt_tokens(prompt)
            context = getattr(self.backbone.config, "max_position_embeddings", None)
            if context and len(tokens) + _REPLY_TOKENS > context:
                raise TooLongError(f"the prompt has {len(tokens):,} tokens, and the model's context {context:,}")
            inputs = torch.tensor([tokens], device=self.backbone.device)
            output = cast("Any", self.backbone).generate(
                inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=_REPLY_TOKENS, do_sample=False
            )[0, len(tokens) :]
            text = str(self._tokenizer.decode(output, skip_special_tokens=True))
        if not text.strip():
            raise CallFailedError("the model gave an empty reply")
        return Reply(text, {"calls": 1, "prompt_tokens": len(tokens), "completion_tokens": len(output)})

    def forward(self, exchanges: Sequence[tuple[str, str]]) -> Tensor:
        """The mean loss of these answers to their prompts. Prompts are not learned: they are mostly the page."""
        losses = []
        for prompt, answer in exchanges:
            wanted = [*self._plain_tokens(answer), self._tokenizer.eos_token_id]
            tokens = torch.tensor([self._prompt_tokens(prompt) + wanted], device=self.backbone.device)
            logits = self.backbone(tokens[:, :-1], logits_to_keep=len(wanted), use_cache=False).logits[0]
            losses.append(functional.cross_entropy(logits.float(), tokens[0, -len(wanted) :]))
        return torch.stack(losses).mean()

    def _prompt_tokens(self, prompt: str) -> list[int]:
        return [*self._before, *self._plain_tokens(prompt), *self._after]

    def _plain_tokens(self, text: str) -> list[int]:
        """A page that spells out a special token must not be able to end the user's turn."""
        return list(self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])
