"""The architectures of the paper's three backbones, with random weights."""

from __future__ import annotations

from typing import Any, NamedTuple

import transformers as hf

_ANSWER_TOKENS = 10
_HEAD_WIDTH = 64


class Size(NamedTuple):
    width: int
    layers: int
    words: int
    """In the ranker's vocabulary. The predictor's has a quarter as many."""


BASE = Size(768, 12, 128_100)
TINY = Size(64, 2, 4000)


def random_backbones(size: Size) -> dict[str, hf.PreTrainedModel]:
    """DeBERTa-v3, Flan-T5 and Pix2Struct, by the section of the settings that names each."""
    width, heads = size.width, size.width // _HEAD_WIDTH
    layers: dict[str, Any] = {"hidden_size": width, "num_hidden_layers": size.layers, "num_attention_heads": heads}
    deberta: Any = hf.AutoConfig.for_model(
        "deberta-v2",
        **layers,
        vocab_size=size.words,
        intermediate_size=4 * width,
        pooler_hidden_size=width,
        relative_attention=True,
        position_buckets=256,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        num_labels=1,
    )
    flan: dict[str, Any] = {"feed_forward_proj": "gated-gelu", "decoder_start_token_id": 0, "d_ff": width * 8 // 3}
    t5 = hf.T5ForConditionalGeneration(
        hf.T5Config(vocab_size=size.words // 4, d_model=width, num_layers=size.layers, num_heads=heads, **flan)
    )
    # Random weights would never stop, and real answers are short.
    t5.generation_config.max_new_tokens = _ANSWER_TOKENS
    unused_decoder = {"num_layers": 1, "vocab_size": 100, "hidden_size": width}
    pix2struct = hf.Pix2StructConfig(text_config=unused_decoder, vision_config=layers | {"d_ff": flan["d_ff"]})
    return {
        "ranker": hf.DebertaV2ForSequenceClassification(deberta),
        "predictor": t5,
        "vision": hf.Pix2StructForConditionalGeneration(pix2struct),
    }
