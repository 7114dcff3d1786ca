"""Image features are computed once, and travel cheaply."""

import pickle
from dataclasses import replace

import torch

from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.backbones.soft_prompts import IMAGE_TOKEN, InputSequence
from dualvcr.models.dual_vcr.ranker import CrossEncoder
from dualvcr.models.loading import find_checkpoint
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.backbones import tiny_paper
from tests.support.data import jpeg


def tiny_ranker(tiny, **changes):
    checkpoint = find_checkpoint("paper").changed(tiny_paper(tiny) | changes)
    return StageBuilder(checkpoint, "cpu", 0, for_training=True).ranker()


def test_sequences_are_read_once_only_if_their_tokens_and_features_are_equal(tiny, monkeypatch):
    ranker, read = tiny_ranker(tiny), []
    monkeypatch.setattr(CrossEncoder, "forward", lambda _, batch: read.extend(batch) or torch.rand(len(batch)))
    sequences = [InputSequence([5, IMAGE_TOKEN], torch.full((1, 32), shade)) for shade in (0.0, 1.0, 0.0, 1.0)]
    logits = ranker.logits([*sequences, InputSequence([5]), InputSequence([5])])
    assert (len(read), [logits.index(logit) for logit in logits]) == (3, [0, 1, 0, 1, 4, 4])


def test_steps_with_one_tall_picture_have_each_band_encoded_once(tiny, monkeypatch):
    encoder, calls = tiny_ranker(tiny, **{"vision.tile_height": 1200}).screenshot_encoder, []
    feature_map = ScreenshotEncoder.feature_map
    monkeypatch.setattr(ScreenshotEncoder, "feature_map", lambda *arguments: calls.append(1) or feature_map(*arguments))
    screenshot, boxes = Screenshot(jpeg, Box(0, 0, 800, 3600)), [Box(0, y, 80, 20) for y in (0, 1300, 2600)]
    first = encoder.regions(screenshot, boxes)
    assert torch.equal(encoder.regions(replace(screenshot), boxes), first)
    assert len(calls) == 3
    assert not encoder.regions(replace(screenshot, viewport=Box(0, 1200, 800, 3600)), boxes)[0].any()


def test_an_input_leaves_a_worker_with_its_own_features_and_no_shared_file():
    page_features = torch.rand(1000, 64).half()
    sequence = InputSequence([IMAGE_TOKEN, 7], page_features[3:4], [0, 0], [1, 1])
    copy = pickle.loads(pickled := pickle.dumps(sequence))
    assert len(pickled) < 1000
    assert torch.equal(copy.image_features, sequence.image_features)
    assert replace(copy, image_features=None) == replace(sequence, image_features=None)
