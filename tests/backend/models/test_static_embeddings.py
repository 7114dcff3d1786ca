"""The table of token vectors that encodes a page's names in place of the embedder."""

import pytest
import torch
from transformers import BertConfig, BertModel

from dualvcr import UserError, load_model
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.backbones.static_encoder import StaticEncoder, read_token_vectors, write_token_vectors
from dualvcr.models.checkpoint import write_checkpoint
from dualvcr.training.token_vectors import distilled_token_vectors
from tests.support.backbones import SMALL
from tests.support.data import element, sample

NAMES = [
    "Track my parcel",
    "Terms of carriage",
    "Cheap flights to Lisbon",
    "Forgot your password?",
    "Annual report 2021",
]


@pytest.fixture(scope="module")
def loader(lite):
    return StageBuilder(lite.checkpoint, "cpu", 0).loader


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


def test_a_page_of_new_names_runs_no_transformer_over_them(lite, monkeypatch):
    encoded = []
    monkeypatch.setattr(SentenceEncoder, "token_phrases", lambda _, phrases: encoded.extend(phrases) or [])
    links = (element("a", (0, 30 * row, 90, 20), name) for row, name in enumerate(NAMES))
    assert lite.predict(sample("Where is my package?", *links)).action is not None
    assert encoded == []


def test_eight_bits_keep_each_vector_and_its_length(tmp_path):
    table = torch.randn(50, 384, generator=torch.manual_seed(0)) * torch.logspace(-3, 1, 50)[:, None]
    write_token_vectors(table, tmp_path / "table")
    assert ((read_token_vectors(tmp_path / "table") - table).norm(dim=1) / table.norm(dim=1)).max() < 0.01


def test_distilling_brings_phrases_nearer_to_the_teacher_than_its_single_tokens_are(loader):
    torch.manual_seed(0)
    tokenizer = loader.sentence_encoder.tokenizer
    teacher = SentenceEncoder(BertModel(BertConfig(**SMALL)).eval(), tokenizer)
    alone = torch.stack(teacher.token_phrases([[token] for token in range(len(tokenizer))]))
    before, after = (
        (StaticEncoder(table, tokenizer).phrases(NAMES) * teacher.phrases(NAMES)).sum(dim=1).mean()
        for table in (alone, distilled_token_vectors(teacher, NAMES))
    )
    assert after > before + 0.02


def test_a_copy_of_the_checkpoint_has_the_table_and_is_damaged_without_it(lite, tmp_path):
    write_checkpoint(lite.checkpoint, tmp_path)
    page = sample("Reset my password", *(element("a", (0, 30 * row, 90, 20), name) for row, name in enumerate(NAMES)))
    assert load_model(str(tmp_path), device="cpu", settings={"precision": "float32"}).predict(page) == lite.predict(
        page
    )
    (tmp_path / "token-vectors.safetensors").unlink()
    with pytest.raises(UserError, match="the folder is damaged"):
        load_model(str(tmp_path))
