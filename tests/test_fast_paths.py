"""Each fast path against the plain one."""

import pytest
import torch
import transformers as hf

from dualvcr import load_model
from dualvcr.models.deberta import fuse_attention
from dualvcr.models.scene import Scene
from tests.support.backbones import SMALL
from tests.support.data import element, sample

CITIES = ["Oslo", "Lisbon", "Paris", "Rome", "Berlin", "Madrid", "Vienna", "Prague", "Athens", "Dublin", "Riga", "Bern"]
SAMPLES = [
    sample(
        f"Click the link {wanted}",
        *(element("a", (0, 30 * row, 80, 20), city) for row, city in enumerate(CITIES[:size])),
    )
    for wanted, size in (("Rome", 12), ("Lisbon", 3), ("Vienna", 7))
]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("length", [2, 40, 256, 300, 600])
def test_fused_deberta_attention_agrees_within_1e_4(device, length):
    torch.manual_seed(0)
    v3 = {"relative_attention": True, "position_buckets": 256, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
    shape = SMALL | {"num_hidden_layers": 2, "vocab_size": 50, "initializer_range": 0.3}
    config = hf.DebertaV2Config(**shape, **v3, pos_att_type=["p2c", "c2p"], position_biased_input=False)
    model, tokens = hf.DebertaV2Model(config).eval().to(device), torch.randint(50, (3, length), device=device)
    mask = torch.arange(length, device=device) < torch.tensor([[length], [length // 2], [1]], device=device)
    with torch.no_grad():
        plain = model(tokens, mask.long()).last_hidden_state[mask]
        fuse_attention(model)
        torch.testing.assert_close(model(tokens, mask.long()).last_hidden_state[mask], plain, atol=1e-4, rtol=0)
    assert "Fused" in type(model.encoder.layer[1].attention.self).__name__


def test_the_batched_tournament_by_letters_picks_as_the_published_one():
    def flan_t5(exact):
        changes = {"ranker.kind": "lexical", "predictor.backbone": "google/flan-t5-small", "predictor.tokenizer": ""}
        return load_model("mindact", device="cpu", settings=changes | {"predictor.exact": exact})

    published = [flan_t5(exact=True).predict(each).action for each in SAMPLES]
    assert [each.action for each in flan_t5(exact=False).predict_many(SAMPLES)] == published
    assert any(published)


def test_rows_made_together_are_those_made_alone(lite):
    scene = Scene(SAMPLES[0])
    assert lite.ranker.rows(scene, None, scene.elements) == [
        lite.ranker.rows(scene, None, [each])[0] for each in scene.elements
    ]


def test_cached_embeddings_change_no_score_by_more_than_1e_4(lite):
    for each in SAMPLES:
        warm = lite.predict(each)
    cold = load_model("lite", device="cpu").predict(SAMPLES[-1])
    assert warm.ranking == cold.ranking
    assert [each.score for each in warm.suggestions] == pytest.approx(
        [each.score for each in cold.suggestions], abs=1e-4
    )
