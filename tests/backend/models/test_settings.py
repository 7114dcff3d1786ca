import pytest
from pydantic import ValidationError

from dualvcr import UserError
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.presets import LEXICAL, LITE, PAPER, VARIANTS
from dualvcr.models.setting_changes import changed
from dualvcr.models.settings import Settings


def test_a_stage_has_only_the_settings_of_its_kind():
    assert LEXICAL.ranker.model_dump() == {"kind": "lexical"}
    with pytest.raises(ValidationError, match="backbone"):
        Settings.model_validate({"ranker": {"kind": "lexical", "backbone": "bert"}})


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ranker.scores": "x"}, "does not apply with ranker.kind=neural; .* set ranker.kind to published"),
        ({"predictor.exact": "true"}, "does not apply with predictor.kind=reader; .* to choice"),
        ({"ranker.kind": "published"}, "ranker.scores: it needs a value"),
        ({"ranker.kind": "published", "ranker.scores": "x", "shortlist.kind": "learned"}, "must be none"),
        ({"ranker.kind": "magic"}, "must be one of neural, lexical, published, none"),
        ({"ranker.training": "x"}, "no setting ranker.training;"),
        ({"precision.bits": "8"}, "no setting precision.bits;"),
        ({"ranker.training.epochs": "-1"}, "ranker.training.epochs: .*greater"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(changes, cause):
    with pytest.raises(UserError, match=cause):
        changed(LITE, changes)


def test_a_new_kind_keeps_the_settings_that_it_shares_whatever_the_order():
    changes = {"predictor.siblings": "1", "predictor.kind": "chat_choice"}
    predictor = changed(find_checkpoint("alltogether").settings, changes).predictor
    assert (predictor.kind, predictor.siblings, predictor.history) == ("chat_choice", 1, 7)


def test_a_variant_may_take_away_a_setting_that_the_same_command_gives(caplog):
    assert changed(PAPER, {"ranker.backbone": "bert", **VARIANTS["whole-html"]}).ranker.kind == "none"
    assert caplog.messages == ["ranker.backbone does not apply with ranker.kind=none, so it is left out."]


def test_a_stage_keeps_its_weights_only_while_it_has_the_same_network():
    lite = find_checkpoint("lite")
    assert set(lite.changed({"ranker.neighbours": 3}).weights) == {"shortlist", "ranker", "predictor"}
    assert set(lite.changed({"predictor.kind": "choice", **VARIANTS["whole-html"]}).weights) == set()
