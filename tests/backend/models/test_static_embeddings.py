"""The table of token vectors that encodes a page's names in place of the embedder."""

from dataclasses import replace

import pytest
import torch

from dualvcr import UserError, load_model
from dualvcr.models.assembly import StageBuilder, assemble
from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.backbones.static_encoder import StaticEncoder, read_token_vectors, write_token_vectors
from dualvcr.models.checkpoint import Checkpoint, write_checkpoint
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.presets import LITE
from dualvcr.training.token_vectors import distilled_token_vectors
from tests.support.data import element, sample

NAMES = [
    "Track my parcel",
    "Terms of carriage",
    "Cheap flights to Lisbon",
    "Forgot your password?",
    "Annual report 2021",
]


@pytest.fixture(scope="module")
def embedder(tiny):
    """A tiny random BERT."""
    return StageBuilder(Checkpoint(LITE).changed(on_tiny_embedder(tiny)), "cpu", 0).loader.sentence_encoder


@pytest.fixture(scope="module")
def table(embedder):
    return distilled_token_vectors(embedder, NAMES * 20)


@pytest.fixture(scope="module")
def model(tiny, table, tmp_path_factory):
    """A learned shortlist with random weights, in a checkpoint that has the table."""
    folder = tmp_path_factory.mktemp("static")
    write_token_vectors(table, folder / "table")
    start = Checkpoint(LITE, token_vectors=folder / "table").changed(on_tiny_embedder(tiny))
    shortlist = StageBuilder(start, "cpu", 0, for_training=True).shortlist()
    shortlist.network.save(folder / "shortlist")
    checkpoint = replace(start, weights={"shortlist": folder / "shortlist"}, features=shortlist.extractor.names)
    return assemble(checkpoint, "cpu", 50, 0)


@pytest.fixture(scope="module")
def loader(model):
    return StageBuilder(model.checkpoint, "cpu", 0).loader


def on_tiny_embedder(tiny):
    return {"embedder": tiny["bert"], "ranker.kind": "none", "predictor.kind": "rules", "precision": "float32"}


def page_of_names(task):
    return sample(task, *(element("a", (0, 30 * row, 90, 20), name) for row, name in enumerate(NAMES)))


def test_a_name_is_nearest_to_the_embedders_own_vector_for_it(loader):
    cosines = loader.static_encoder.phrases(NAMES) @ loader.sentence_encoder.phrases(NAMES).T
    assert cosines.argmax(dim=1).tolist() == list(range(len(NAMES)))
    assert cosines.diagonal().min() > 0.75


def test_an_empty_name_is_similar_to_nothing(loader):
    static = loader.static_encoder
    assert static.phrases(["", "Shoes", " "]).norm(dim=1).tolist() == pytest.approx([0, 1, 0])
    best = static.best_token_similarities(["", "All our shoes, bags and belts"], ["shoes", "footwear", "tax"])
    assert best[0].tolist() == [0, 0, 0]
    assert best[1, 0] == pytest.approx(1, abs=1e-5)
    assert best[1, 1] > best[1, 2]


def test_a_page_of_new_names_runs_the_transformer_over_them_only_without_a_table(model, monkeypatch):
    encoded, encode = [], SentenceEncoder.token_phrases
    monkeypatch.setattr(
        SentenceEncoder, "token_phrases", lambda self, phrases: encoded.extend(phrases) or encode(self, phrases)
    )
    page = page_of_names("Where is my package?")
    assert model.predict(page).action is not None
    assert encoded == []
    without_table = StageBuilder(Checkpoint(model.settings), "cpu", 0, for_training=True).shortlist()
    without_table.extractor.extract(ParsedSample(page))
    assert len(encoded) >= len(NAMES)


def test_eight_bits_keep_each_vector_and_its_length(tmp_path):
    table = torch.randn(50, 384, generator=torch.manual_seed(0)) * torch.logspace(-3, 1, 50)[:, None]
    write_token_vectors(table, tmp_path / "table")
    assert ((read_token_vectors(tmp_path / "table") - table).norm(dim=1) / table.norm(dim=1)).max() < 0.01


def test_distilling_brings_phrases_nearer_to_the_teacher_than_its_single_tokens_are(embedder, table):
    tokenizer = embedder.tokenizer
    alone = torch.stack(embedder.token_phrases([[token] for token in range(len(tokenizer))]))
    before, after = (
        (StaticEncoder(vectors, tokenizer).phrases(NAMES) * embedder.phrases(NAMES)).sum(dim=1).mean()
        for vectors in (alone, table)
    )
    assert after > before + 0.02


def test_a_copy_of_the_checkpoint_has_the_table_and_is_damaged_without_it(model, tmp_path):
    write_checkpoint(model.checkpoint, tmp_path)
    page = page_of_names("Reset my password")
    assert load_model(str(tmp_path), device="cpu").predict(page) == model.predict(page)
    (tmp_path / "token-vectors.safetensors").unlink()
    with pytest.raises(UserError, match="the folder is damaged"):
        load_model(str(tmp_path))
