import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from dualvcr import UserError, load_model
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.soft_prompts import IMAGE_TOKEN
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.dual_vcr.ranker_input import candidate_texts
from dualvcr.models.inspection import ranker_input
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.presets import LITE, VARIANTS
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.backbones import tiny_paper
from tests.support.data import element, jpeg, sample

WORDS = ["one", "two", "three", "four", "five", "six", "seven"]
BUTTONS = [element("button", (10, 40 * row, 80, 30), word) for row, word in enumerate(WORDS)]


def step(colour="red", viewport=(0, 0, 800, 600), task="Press three"):
    screenshot = colour and Screenshot(lambda: jpeg(colour), Box(*viewport))
    return ParsedSample(sample(task, *BUTTONS, screenshot=screenshot))


def scores(model, parsed):
    return model.ranker.score(parsed, parsed.elements)


def test_untrained_it_scores_exactly_as_its_cross_encoder():
    page, ranker = (
        step(),
        StageBuilder(Checkpoint(LITE).changed({"precision": "float32", "ranker.listwise": False}), "cpu", 0).ranker(),
    )
    texts = [" ".join([text.own, *text.neighbours]) for text in candidate_texts(page, page.elements, ranker.settings)]
    pairs = AutoTokenizer.from_pretrained(LITE.ranker.backbone)(
        [page.sample.task] * len(texts), texts, padding=True, return_tensors="pt"
    )
    plain = AutoModelForSequenceClassification.from_pretrained(LITE.ranker.backbone)(**pairs).logits[:, 0]
    assert ranker.score(page, page.elements) == pytest.approx(plain.tolist(), abs=1e-4)


def test_merged_adapters_score_as_they_did_in_training(dual_vcr):
    page, unmerged = step(), StageBuilder(dual_vcr.checkpoint, "cpu", 0, for_training=True).ranker()
    assert any(weights.any() for name, weights in unmerged.network.trained_weights().items() if "lora_B" in name)
    assert scores(dual_vcr, page) == pytest.approx(unmerged.score(page, page.elements), abs=1e-3)


def test_the_input_is_that_of_equation_three(dual_vcr):
    page, ranker = step(), dual_vcr.ranker
    features = ranker.image_features(page)
    (row,) = ranker.inputs.sequences(page, features, [page.elements[3]])
    words = ["image" if token == IMAGE_TOKEN else ranker.network.tokenizer.decode(token) for token in row.tokens]
    assert " ".join(word + str(rank) * (rank >= 0) for word, rank in zip(words, row.ranks, strict=True)) == (
        "[CLS] press three [SEP] image0 image1 image2 image3 image4 image5 "
        "button0 three0 |1 two1 |2 four2 |3 one3 |4 five4 |5 six5 [SEP]"
    )
    assert torch.equal(row.image_features, features[[3, 2, 4, 1, 5, 6]])


@pytest.mark.parametrize("task", ["Press three", "Press three " * 200], ids=["short", "long"])
def test_inspect_shows_exactly_what_the_ranker_is_fed(dual_vcr, task):
    wordy = [element("a", (0, 40 * row, 90, 30), f"Unabridged Kölner {word} " * 9) for row, word in enumerate(WORDS)]
    page = sample(task, *BUTTONS, *wordy, screenshot=Screenshot(jpeg, Box(0, 0, 800, 100)))
    shown, parsed, ranker = ranker_input(dual_vcr.checkpoint, page), ParsedSample(page), dual_vcr.ranker
    fed = ranker.inputs.sequences(parsed, ranker.image_features(parsed), parsed.elements)
    for (id_, text), sequence in zip(shown.candidates.items(), fed, strict=True):
        tokens = ranker.network.tokenizer(shown.shorter_queries.get(id_, shown.query), text)["input_ids"]
        assert tokens == [token for token in sequence.tokens if token != IMAGE_TOKEN]


def test_it_sees_the_picture_and_nothing_outside_it(dual_vcr):
    red, blue, blind = (scores(dual_vcr, step(colour)) for colour in ("red", "blue", None))
    assert red != pytest.approx(blue, abs=1e-3)
    assert red != pytest.approx(blind, abs=1e-3)
    assert scores(dual_vcr, step(viewport=(0, 5000, 800, 600))) == blind


def test_a_score_does_not_depend_on_its_batch(dual_vcr):
    page = step()
    alone = [dual_vcr.ranker.score(page, [candidate])[0] for candidate in page.elements[:3]]
    assert alone == pytest.approx(scores(dual_vcr, page)[:3], abs=1e-4)


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_bfloat16_agrees_with_float32(lite, device):
    halved = load_model("lite", device=device, settings={"precision": "bfloat16"})
    assert halved.ranker.network.backbone.dtype == torch.bfloat16
    assert scores(halved, step()) == pytest.approx(scores(lite, step()), abs=0.3)
    field = sample("Fly to Lisbon", element("input", (0, 0, 90, 20), placeholder="To"))
    assert halved.predict(field).action.value == "Lisbon"
    quick, plain = (model.predict(step().sample).action for model in (halved, lite))
    assert (quick.element, quick.score) == (plain.element, pytest.approx(plain.score, abs=0.02))


def stages(tiny, changes):
    return StageBuilder(find_checkpoint("paper").changed(tiny_paper(tiny) | changes), "cpu", 0, for_training=True)


@pytest.mark.parametrize(
    ("variant", "prompts", "neighbours"),
    [("mindact-rank", 0, 0), ("vis", 1, 0), ("vnei-txt", 0, 5), ("vnei-txt+vis", 6, 5), ("random-rank", 0, 5),
     ("whole-image-rank", 1, 0), ("all-visual-tokens", 48, 0)],
)  # fmt: skip
def test_each_ranker_variant_gets_its_input(tiny, variant, prompts, neighbours):
    ranker, page = stages(tiny, VARIANTS[variant]).ranker(), step(task="long " * 3000)
    (row,) = ranker.inputs.sequences(page, ranker.image_features(page), page.elements[3:4])
    assert (row.tokens.count(IMAGE_TOKEN), max(row.ranks)) == (prompts, neighbours)
    assert len(row.tokens) == ranker.settings.max_tokens
    assert ranker.network([row]).isfinite().all()


@pytest.mark.parametrize("backbone", ["roberta", "distilbert"])
def test_other_encoders_serve_as_backbones(tiny, backbone):
    ranker, page = stages(tiny, {"ranker.backbone": tiny[backbone]}).ranker(), step(task="long " * 600)
    assert len(set(ranker.score(page, page.elements))) > 1


def test_a_ranker_with_no_trained_head_fails_loudly(tiny):
    with pytest.raises(UserError, match=r"lacks .* such as classifier"):
        load_model("mindact", settings={"ranker.backbone": tiny["deberta"]})


def test_no_option_or_neighbour_is_cut_off_by_a_long_task(tiny):
    predictor, page = stages(tiny, {"predictor.neighbours": 2}).predictor(), step(task="long " * 3000)
    _, row = predictor.inputs.question(page, None, [candidate.id for candidate in page.elements[1:6]])
    ending = "".join(predictor.network.tokenizer.decode(row.tokens[-40:]).split())
    assert ending.endswith("F.(buttonid=4five)<extra_id_0>(buttonfour)<extra_id_1>(buttonsix)</s>")
    assert row.tokens.count(predictor.network.tokenizer.convert_tokens_to_ids("<extra_id_1>")) == 5
