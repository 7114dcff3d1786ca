"""The fast paths of the paper's networks on a GPU, against the plain ones. Most also run on the CPU."""

import pickle
from dataclasses import replace

import pytest
import torch
import transformers as hf

from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.cuda_graphs import GraphedFunction
from dualvcr.models.backbones.screenshot_encoder import ScreenshotEncoder
from dualvcr.models.backbones.soft_prompts import IMAGE_TOKEN, InputSequence
from dualvcr.models.backbones.t5 import GraphedT5, use_fused_attention
from dualvcr.models.dual_vcr.ranker import CrossEncoder
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.backbones import tiny_paper
from tests.support.data import element, jpeg, sample

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


def small_t5(device, activation="gated-gelu"):
    torch.manual_seed(0)
    shape = {"vocab_size": 12, "d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 2, "num_heads": 2}
    config = hf.T5Config(**shape, feed_forward_proj=activation, decoder_start_token_id=0, initializer_factor=1.5)
    config.scale_decoder_outputs = activation == "relu"
    model = hf.T5ForConditionalGeneration(config)
    model.lm_head = torch.nn.Linear(32, 12, bias=False)  # Tied to the embeddings, it would repeat its first token.
    return model.eval().to(device)


def t5_inputs(length, device):
    mask = torch.arange(length) < torch.tensor([[length], [length // 2], [1]])
    return {"inputs_embeds": torch.randn(3, length, 32).to(device), "attention_mask": mask.long().to(device)}


def tiny_ranker(tiny, device="cpu", **changes):
    checkpoint = find_checkpoint("paper").changed(tiny_paper(tiny) | changes)
    return StageBuilder(checkpoint, device, 0, for_training=True).ranker()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("activation", ["gated-gelu", "relu"])
@torch.inference_mode()
def test_graphed_t5_gives_the_logits_and_answers_of_transformers(device, activation):
    model = small_t5(device, activation)
    graphed, start = GraphedT5(model), torch.zeros(3, 1, dtype=torch.long, device=device)
    for length in (5, 130, 90, 128, 140, 7):  # Each padded length is run plainly, recorded, and replayed.
        inputs = t5_inputs(length, device)
        plain = model(**inputs, decoder_input_ids=start).logits[:, 0]
        torch.testing.assert_close(graphed.first_logits(**inputs), plain, atol=1e-3, rtol=0)
        answers = model.generate(**inputs, max_new_tokens=20)
        assert graphed.generate(**inputs, max_new_tokens=20).tolist() == answers.tolist()


@needs_gpu
def test_a_graph_follows_its_inputs_and_keeps_its_earlier_outputs():
    doubled = GraphedFunction(lambda numbers: 2 * numbers)
    outputs = [doubled(torch.full((size,), float(number), device="cuda")) for number in range(4) for size in (1, 2)]
    assert [each.tolist() for each in outputs] == [[2 * number] * size for number in range(4) for size in (1, 2)]


@needs_gpu
def test_t5_trains_with_fused_attention_and_the_same_gradients():
    def gradient(model):
        torch.manual_seed(1)
        model(**t5_inputs(37, "cuda"), labels=torch.ones(3, 5, dtype=torch.long, device="cuda")).loss.backward()
        return model.encoder.block[0].layer[0].SelfAttention.relative_attention_bias.weight.grad

    plain = gradient(small_t5("cuda"))
    use_fused_attention(fused := small_t5("cuda"))
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.EFFICIENT_ATTENTION):
        torch.testing.assert_close(gradient(fused), plain, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_a_page_that_is_scored_in_parts_gets_the_scores_of_the_whole(tiny, device):
    ranker = tiny_ranker(tiny, device)
    parsed = ParsedSample(sample("Buy", *(element("a", (0, 9 * row, 9, 9), f"Item {row % 7}") for row in range(200))))
    whole = ranker.logits(ranker.inputs.sequences(parsed, None, parsed.elements))
    assert ranker.score(parsed, parsed.elements) == pytest.approx(whole, abs=1e-4)


def test_sequences_are_read_once_only_if_their_tokens_and_features_are_equal(tiny, monkeypatch):
    ranker, read = tiny_ranker(tiny), []
    monkeypatch.setattr(CrossEncoder, "forward", lambda _, batch: read.extend(batch) or torch.rand(len(batch)))
    sequences = [InputSequence([5, IMAGE_TOKEN], torch.full((1, 32), shade)) for shade in (0.0, 1.0, 0.0, 1.0)]
    logits = ranker.logits([*sequences, InputSequence([5]), InputSequence([5])])
    assert (len(read), [logits.index(each) for each in logits]) == (3, [0, 1, 0, 1, 4, 4])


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
