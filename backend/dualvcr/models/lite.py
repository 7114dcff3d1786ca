"""The `lite` preset: Dual-VCR on small backbones."""

from __future__ import annotations

import torch
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification

from dualvcr.models.dual_vcr import DualVcrNetwork, DualVcrRanker
from dualvcr.models.hub import choose_device, load_tokenizer, load_weights, precision_on
from dualvcr.models.lexical import LexicalRanker
from dualvcr.models.pipeline import Pipeline
from dualvcr.models.predictor import Predictor
from dualvcr.models.value_reader import FlanValueReader
from dualvcr.models.vision import RegionEncoder

TEXT_BACKBONE = "cross-encoder/ms-marco-MiniLM-L6-v2"
IMAGE_BACKBONE = "facebook/dinov2-small"
VALUE_READER = "google/flan-t5-small"

_MAX_PATCHES = 576
_SHORTLIST_SIZE = 50


def load_lite(device_name: str | None, top_k: int, seed: int) -> Pipeline:
    device = choose_device(device_name)
    regions = RegionEncoder(load_weights(AutoModel, IMAGE_BACKBONE, device), _MAX_PATCHES)
    encoder = load_weights(AutoModelForSequenceClassification, TEXT_BACKBONE, device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = DualVcrNetwork(encoder, regions.width).to(device, precision_on(device)).eval()
    reader = FlanValueReader(load_weights(AutoModelForSeq2SeqLM, VALUE_READER, device), load_tokenizer(VALUE_READER))
    ranker = DualVcrRanker(network, load_tokenizer(TEXT_BACKBONE), regions)
    return Pipeline(LexicalRanker(), Predictor(reader), top_k, ranker, max(_SHORTLIST_SIZE, top_k))
