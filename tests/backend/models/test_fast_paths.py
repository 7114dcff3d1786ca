"""Each fast path against the plain one."""

from dataclasses import replace
from itertools import chain

import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

from dualvcr import UserError, load_model
from dualvcr.models.assembly import StageBuilder, assemble
from dualvcr.models.backbones.batching import batches_by_length
from dualvcr.models.backbones.deberta import fuse_attention
from dualvcr.models.backbones.first_token import finish_only_first_token
from dualvcr.models.backbones.hub import Pretrained
from dualvcr.models.backbones.soft_prompts import token_ids
from dualvcr.models.backbones.word_tokens import WordTokens
from dualvcr.models.checkpoint import Checkpoint
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.presets import LITE
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.backbones import SMALL
from tests.support.data import element, jpeg, sample
from tests.support.duplicate_buttons import duplicate_button_task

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

    published = [flan_t5(exact=True).predict(step).action for step in SAMPLES]
    assert [prediction.action for prediction in flan_t5(exact=False).predict_many(SAMPLES)] == published
    assert any(published)


def test_rows_made_together_are_those_made_alone(dual_vcr):
    parsed = ParsedSample(SAMPLES[0])
    assert dual_vcr.ranker.inputs.sequences(parsed, None, parsed.elements) == [
        dual_vcr.ranker.inputs.sequences(parsed, None, [candidate])[0] for candidate in parsed.elements
    ]


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "deberta-v2"])
def test_finishing_only_the_first_token_agrees_within_1e_4(family):
    torch.manual_seed(0)
    config = hf.AutoConfig.for_model(
        family, **SMALL | {"num_hidden_layers": 2, "initializer_range": 0.3}, vocab_size=50
    )
    model, tokens = hf.AutoModelForSequenceClassification.from_config(config).eval(), torch.randint(2, 50, (3, 9))
    with torch.no_grad():
        plain = model(tokens).logits
        finish_only_first_token(model)
        torch.testing.assert_close(model(tokens).logits, plain, atol=1e-4, rtol=0)
        assert model.base_model(tokens).last_hidden_state.shape[:2] == (3, 1)


PHRASES = [" ".join(CITIES[: size % 12 + 1]) + f" {size}" for size in range(100)]


def test_packed_phrases_agree_with_a_padded_batch_within_1e_4(lite):
    name = lite.settings.embedder
    batch = hf.AutoTokenizer.from_pretrained(name)(PHRASES, padding=True, return_tensors="pt")
    with torch.no_grad():
        states = hf.AutoModel.from_pretrained(name)(**batch).last_hidden_state * batch.attention_mask[..., None]
    plain = torch.nn.functional.normalize(states.sum(dim=1))
    torch.testing.assert_close(lite.shortlist.extractor.encoder.phrases(PHRASES), plain, atol=1e-4, rtol=0)


def test_in_the_machines_own_precision_a_phrase_does_not_depend_on_its_company():
    """Or else a replay's result would depend on how its steps were dealt to processes."""
    together, alone = (
        StageBuilder(find_checkpoint("lite"), "cpu", 0).small_networks.extractor.encoder for _ in range(2)
    )
    expected = torch.cat([alone.phrases([phrase]) for phrase in PHRASES])
    torch.testing.assert_close(together.phrases(PHRASES), expected, atol=1e-5, rtol=0)


def test_an_embedder_that_cannot_be_packed_is_refused(tiny):
    with pytest.raises(UserError, match="must be a BERT"):
        load_model("lite", settings={"embedder": tiny["distilbert"]})


@given(st.lists(st.integers(1, 2000)))
def test_every_row_is_in_one_batch_that_is_hardly_padded(lengths):
    batches = list(batches_by_length(lengths, torch.device("cpu")))
    assert sorted(chain(*batches)) == list(range(len(lengths)))
    for batch in ([lengths[index] for index in indices] for indices in batches):
        assert max(batch) * len(batch) <= min(sum(batch) + 48, max(1024, batch[0]))


def test_skipping_elements_far_behind_moves_no_score_by_more_than_0_02(lite):
    whole = replace(lite, checkpoint=lite.checkpoint.changed({"shortlist.contenders": 0, "shortlist.margin": 0}))
    quick, plain = (model.scored(SAMPLES[0], {}).logits for model in (lite, whole))
    assert len({logit for _, logit in quick.values()}) < len({logit for _, logit in plain.values()})
    for step in SAMPLES:
        quick, plain = (model.predict(step).action for model in (lite, whole))
        assert (quick.element, quick.score) == (plain.element, pytest.approx(plain.score, abs=0.02))


def test_with_no_shortlist_no_element_is_skipped():
    page = sample("Open Bern", *(element("a", (0, 30 * row, 80, 20), city) for row, city in enumerate(CITIES)))
    model = load_model("lite", device="cpu", settings={"shortlist.kind": "none"})
    assert page.page.words(model.predict(page).action.element) == "Bern"


def test_a_container_s_vector_from_its_parts_has_a_cosine_above_0_8_with_its_own(lite):
    lines = "Hotel Bristol in Oslo", "Double room with breakfast", "Book now"
    card = element("div", (0, 0, 300, 90), *(element("a", (0, 30 * n, 200, 20), line) for n, line in enumerate(lines)))
    parsed, reader = ParsedSample(sample("Book a room", card)), lite.shortlist.extractor
    reading, container = (
        reader.extract(parsed),
        next(candidate for candidate in parsed.elements if candidate.node.tag == "div"),
    )
    (own,) = reader.encoder.phrases([container.label])
    assert 0.8 < reading.features.element_vectors[reading.rows[container]] @ own < 0.999


def test_encoding_only_the_bands_that_are_needed_agrees_within_1e_4(dual_vcr):
    links = (element("a", (0, 300 * row, 80, 20), city) for row, city in enumerate(CITIES))
    parsed, ranker = (
        ParsedSample(sample("Rome", *links, screenshot=Screenshot(jpeg, Box(0, 0, 800, 3600)))),
        dual_vcr.ranker,
    )
    first = [candidate for candidate in parsed.elements if candidate.label == "Oslo"]
    assert not ranker.image_features(parsed, first)[-1].any()
    plain = ranker.logits(ranker.inputs.sequences(parsed, ranker.image_features(parsed), first))
    assert ranker.score(parsed, first) == pytest.approx(plain, abs=1e-4)


def test_half_the_patches_give_nearly_the_image_features_of_all(dual_vcr):
    """The features themselves are compared, as a ranker's logits may hardly move for any picture."""
    ((page, _),) = examples(duplicate_button_task("pixels", 0))
    parsed = ParsedSample(page)
    buttons = [index for index, candidate in enumerate(parsed.elements) if candidate.role == "button"]

    def features_with(patches):
        changes = {"vision.backbone": LITE.vision.backbone, "vision.max_patches": patches}
        untrained = Checkpoint(dual_vcr.settings).changed(changes)
        return StageBuilder(untrained, "cpu", 0, for_training=True).ranker().image_features(parsed)[buttons]

    full = features_with(384)
    half, few = (torch.cosine_similarity(features_with(count), full).min() for count in (LITE.vision.max_patches, 48))
    assert half > 0.97 > few


def test_cached_embeddings_change_no_score_by_more_than_1e_4(lite):
    for step in SAMPLES:
        warm = lite.predict(step)
    cold = assemble(lite.checkpoint, "cpu", 50, 0).predict(SAMPLES[-1])
    assert warm.ranking == cold.ranking
    assert [suggestion.score for suggestion in warm.suggestions] == pytest.approx(
        [suggestion.score for suggestion in cold.suggestions], abs=1e-4
    )


@pytest.fixture(
    scope="module", params=["google/flan-t5-small", "cross-encoder/ms-marco-MiniLM-L6-v2", "distilbert/distilgpt2"]
)
def any_tokenizer(request):
    return Pretrained(request.param).tokenizer()


@given(st.lists(st.text("ab1(=) \n東é\u0301\u200b\u00a0\ufb01", max_size=30), max_size=4))
def test_tokenizing_word_by_word_gives_the_tokens_of_the_whole(any_tokenizer, texts):
    assert WordTokens(any_tokenizer).ids(texts) == token_ids(any_tokenizer, [text.strip() for text in texts])


def test_the_shortlist_scores_a_padded_batch_as_it_does_each_step_within_1e_4(lite):
    steps = [*SAMPLES, sample("Find the cheapest way to Oslo", element("input", (0, 0, 80, 20), placeholder="To"))]
    features = [lite.shortlist.extractor.extract(ParsedSample(step)).features for step in steps]
    with torch.no_grad():
        alone = [lite.shortlist.network([step_features])[0] for step_features in features]
        torch.testing.assert_close(lite.shortlist.network(features), alone, atol=1e-4, rtol=0)
