"""The shipped `lite` must not change, or get worse, unnoticed."""

from dualvcr import read_tasks, replay
from dualvcr.models.presets import LITE
from recipe import sketches
from recipe.sources import sites_in
from tests.support.golden import assert_predicts_as_stored
from tests.support.paths import FIXTURES


def test_it_gives_its_golden_predictions(lite):
    """After retraining, the stored predictions are to be replaced on purpose."""
    assert_predicts_as_stored(lite, FIXTURES / "release-0.1.0" / "export.json", FIXTURES / "lite-predictions.json")


def test_it_pins_every_backbone_and_is_calibrated(lite):
    assert set(lite.checkpoint.revisions) == {LITE.embedder, LITE.ranker.backbone}
    assert lite.checkpoint.is_calibrated


def test_it_keeps_its_accuracy_on_sketched_sites_that_it_was_not_trained_on(lite):
    episodes = [
        task for site in sites_in("test", sketches.SITES["sites"])[:3] for task in sketches.sketch_tasks("sites", site)
    ]
    report = replay(lite, episodes)
    assert report["steps"] == 155
    assert report["micro"]["step_success"] >= 0.66  # `lexical` finds the element at 36% of these steps.
    assert report["recall"]["5"] >= 0.90


def test_it_keeps_its_accuracy_on_autowebbench(lite, real_steps):
    report = replay(lite, read_tasks([real_steps.with_name("autowebbench-dev.json")]))
    assert report["micro"]["element_accuracy"] >= 0.29
    assert report["recall"]["5"] >= 0.66
