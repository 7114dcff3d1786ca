"""What a model's ranker is fed for one step, worked out without its weights."""

from __future__ import annotations

import logging
from typing import NamedTuple

from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.dual_vcr.ranker_input import CandidateText, RankerTokenizer, candidate_texts, neighbours_of
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.settings import LexicalRankerSettings, NeuralRankerSettings
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Sample

logger = logging.getLogger(__name__)


class RankerInput(NamedTuple):
    """The texts that a ranker reads for one step."""

    query: str
    candidates: dict[str, str]
    """Each candidate's text, by its id."""
    shorter_queries: dict[str, str]
    """The query of each candidate that leaves less room for it than the others do."""


def ranker_input(checkpoint: Checkpoint, sample: Sample) -> RankerInput:
    """Return the query and the candidates' texts, cut as the checkpoint's ranker would cut them."""
    parsed, settings = ParsedSample(sample, isolated=checkpoint.settings.isolated), checkpoint.settings.ranker
    if isinstance(settings, NeuralRankerSettings) and settings.listwise:
        texts = _listwise_texts(checkpoint, settings, parsed)
    elif isinstance(settings, NeuralRankerSettings):
        texts = _neural_texts(checkpoint, settings, parsed)
    elif isinstance(settings, LexicalRankerSettings):
        texts = [CandidateText(sample.task, parsed.texts.plain_text(element), []) for element in parsed.elements]
    else:
        raise UserError(f"with ranker.kind={settings.kind}, no ranker reads any text; set it to neural or lexical")
    by_id = dict(zip(parsed.by_id, texts, strict=True))
    query = max((text.query for text in texts), key=len, default=sample.task)
    return RankerInput(
        query=query,
        candidates={id_: " ".join([text.own, *text.neighbours]) for id_, text in by_id.items()},
        shorter_queries={id_: text.query for id_, text in by_id.items() if text.query != query},
    )


def _neural_texts(checkpoint: Checkpoint, settings: NeuralRankerSettings, parsed: ParsedSample) -> list[CandidateText]:
    from dualvcr.models.backbones.hub import Pretrained

    texts = candidate_texts(parsed, parsed.elements, settings)
    weights = checkpoint.weights.get("ranker")
    name = str(weights) if weights and not settings.adapter_rank and weights.is_dir() else settings.backbone
    try:
        tokenizer = Pretrained(name, checkpoint.revisions.get(name)).tokenizer()
    except UserError:
        logger.warning("The tokenizer of %s cannot be loaded, so the texts are not cut to its token limits.", name)
        return texts
    return RankerTokenizer(tokenizer, settings).cut_texts(texts, _image_tokens(checkpoint, settings, parsed))


def _listwise_texts(
    checkpoint: Checkpoint, settings: NeuralRankerSettings, parsed: ParsedSample
) -> list[CandidateText]:
    from dualvcr.models.backbones.hub import Pretrained
    from dualvcr.models.dual_vcr.listwise_input import StepTokens

    tokenizer = Pretrained(settings.backbone, checkpoint.revisions.get(settings.backbone)).tokenizer()
    return StepTokens(tokenizer, settings, parsed, parsed.elements).texts()


def _image_tokens(checkpoint: Checkpoint, settings: NeuralRankerSettings, parsed: ParsedSample) -> list[int]:
    """Count for each candidate the tokens that its image features take from the text."""
    from dualvcr.models.backbones.screenshot_encoder import patch_grid

    screenshot = parsed.sample.page.screenshot
    if settings.vision == "none" or not (opened := screenshot and screenshot.open()):
        return [0] * len(parsed.elements)
    image, area = opened
    if settings.vision == "regions":
        in_picture = {element for element in parsed.elements if element.box and element.box.intersection(area)}
        return [len(in_picture & {element, *neighbours_of(parsed, element, settings)}) for element in parsed.elements]
    rows, columns = patch_grid(*image.size, checkpoint.settings.vision.max_patches)
    return [rows * columns if settings.vision == "all_tokens" else 1] * len(parsed.elements)
