"""A transformers vision-language model that runs in this process."""

from __future__ import annotations

import io
import re
import threading
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText

from dualvcr.models.alltogether.calls import CallFailedError, Reply
from dualvcr.models.backbones.loader import NetworkLoader
from dualvcr.models.backbones.out_of_memory import explaining_out_of_memory

_REPLY_TOKENS = 96
_OPENING = '{"op": "'
"""Every answer begins so. Small models that have to find the form themselves describe the picture instead."""


class LocalVisionChat:
    """Answers by greedy decoding, so the same prompt and picture get the same reply."""

    service = None

    def __init__(self, model: Any, processor: Any) -> None:
        self._model, self._processor, self._generation_lock = model, processor, threading.Lock()
        control_tokens = [*processor.tokenizer.all_special_tokens, *processor.tokenizer.get_added_vocab()]
        self._control_tokens = re.compile("|".join(re.escape(token) for token in control_tokens if token.strip()))

    @classmethod
    def load(cls, loader: NetworkLoader, longest_side: int) -> LocalVisionChat:
        """Load the model that `chat.local` names, with its processor."""
        pretrained = loader.pretrained(loader.checkpoint.settings.chat.local)
        model = pretrained.model(AutoModelForImageTextToText, dtype=loader.precision)
        processor = pretrained.processor()
        size = processor.image_processor.size
        if size.get("longest_edge") and not size.get("shortest_edge"):  # SmolVLM would scale every picture up to this.
            size["longest_edge"] = longest_side
        return cls(model.to(loader.device), processor)

    @torch.inference_mode()
    def reply(self, prompt: str, picture: bytes | None = None) -> Reply:
        """Generate the answer to a prompt about a JPEG. Raise CallFailedError if it is empty."""
        # A page that spells one of the model's own tokens, such as <image>, must not be taken at its word.
        text = self._control_tokens.sub(lambda token: " ".join(token[0]), prompt)
        images = [{"type": "image", "image": Image.open(io.BytesIO(picture))}] if picture else []
        turn = {"role": "user", "content": [*images, {"type": "text", "text": text}]}
        opening = {"role": "assistant", "content": [{"type": "text", "text": _OPENING}]}
        with (
            self._generation_lock,
            explaining_out_of_memory("lower predictor.longest_side, or choose a smaller chat.local"),
        ):
            inputs = self._processor.apply_chat_template(
                [turn, opening], continue_final_message=True, tokenize=True, return_dict=True, return_tensors="pt"
            ).to(self._model.device, self._model.dtype)
            asked = inputs["input_ids"].shape[1]
            output = self._model.generate(**inputs, max_new_tokens=_REPLY_TOKENS, do_sample=False)[0, asked:]
            answer = str(self._processor.decode(output, skip_special_tokens=True))
        if not answer.strip():
            raise CallFailedError("the model gave an empty reply")
        return Reply(_OPENING + answer, {"calls": 1, "prompt_tokens": asked, "completion_tokens": len(output)})
