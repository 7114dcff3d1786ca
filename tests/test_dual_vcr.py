import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dualvcr import load_model
from dualvcr.models.scene import Scene
from dualvcr.models.vision import patch_grid, roi_align
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.data import element, jpeg, sample

BUTTONS = [
    element("button", (10, 40 * row, 80, 30), word)
    for row, word in enumerate(["one", "two", "three", "four", "five", "six", "seven"])
]


def scene(colour="red", viewport=(0, 0, 800, 600)):
    screenshot = colour and Screenshot(lambda: jpeg(colour), Box(*viewport))
    return Scene(sample("Press three", *BUTTONS, screenshot=screenshot))


def scores(model, scene):
    return model.ranker.score(scene, scene.elements)


def test_untrained_it_scores_exactly_as_its_cross_encoder(lite):
    page = scene()
    texts = [" ".join(page.texts_by_rank(each)) for each in page.elements]
    pairs = lite.ranker._tokenizer([page.sample.task] * len(texts), texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        plain = lite.ranker.network.encoder(**pairs).logits[:, 0].tolist()
    assert scores(lite, page) == pytest.approx(plain, abs=1e-4)


def test_the_input_is_that_of_equation_three(lite):
    page = scene()
    (batch,) = lite.ranker.batches(page, [page.elements[3]], size=8)
    decode = lite.ranker._tokenizer.decode
    by_rank = [decode(batch.tokens[batch.ranks == rank]) for rank in range(6)]
    assert by_rank == ["button three", "| two", "| four", "| one", "| five", "| six"]
    assert batch.regions.shape == (1, 6, 384)
    assert batch.regions.any(dim=-1).all()


def test_once_trained_it_sees_the_picture_and_nothing_outside_it(sighted_lite):
    red, blue, blind = (scores(sighted_lite, scene(colour)) for colour in ("red", "blue", None))
    assert red != pytest.approx(blue, abs=1e-3)
    assert red != pytest.approx(blind, abs=1e-3)
    assert scores(sighted_lite, scene(viewport=(0, 5000, 800, 600))) == blind


def test_a_score_does_not_depend_on_its_batch(sighted_lite):
    page = scene()
    alone = [sighted_lite.ranker.score(page, [each])[0] for each in page.elements[:3]]
    assert alone == pytest.approx(scores(sighted_lite, page)[:3], abs=1e-4)


def test_the_new_parts_can_learn_from_their_start(lite):
    network, page = copy.deepcopy(lite.ranker.network).train(), scene()
    network(lite.ranker.batches(page, page.elements, size=8)[0]).sum().backward()
    assert network.projection[-1].weight.grad.any()
    assert network.rank_embeddings.weight.grad.any(dim=1).all()


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_bfloat16_agrees_with_float32(lite, device, monkeypatch):
    for module in ("hub", "lite"):
        monkeypatch.setattr(f"dualvcr.models.{module}.precision_on", lambda _: torch.bfloat16)
    halved = load_model("lite", device=device)
    assert scores(halved, scene()) == pytest.approx(scores(lite, scene()), abs=0.3)
    field = sample("Fly to Lisbon", element("input", (0, 0, 90, 20), placeholder="To"))
    assert halved.predict(field).action.value == "Lisbon"


inner = st.floats(0.125, 0.875, width=32)


@given(inner, inner, inner, inner)
def test_roi_align_of_a_ramp_is_the_centre_of_the_box(x1, y1, x2, y2):
    rows, columns = torch.meshgrid(torch.arange(4.0), torch.arange(8.0), indexing="ij")
    ramps = torch.stack([(columns + 0.5) / 8, (rows + 0.5) / 4])
    box = torch.tensor([[min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)]])
    assert roi_align(ramps, box)[0].tolist() == pytest.approx([(x1 + x2) / 2, (y1 + y2) / 2], abs=1e-5)


@given(st.integers(1, 70_000), st.integers(1, 70_000), st.integers(1, 2048))
def test_the_patch_grid_keeps_its_budget(width, height, budget):
    rows, columns = patch_grid(width, height, budget)
    assert 1 <= rows * columns <= budget
