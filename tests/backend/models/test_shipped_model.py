"""The shipped `lite` must not change, or get worse, unnoticed."""

import pytest

from dualvcr import observe, read_tasks, replay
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
    assert report["recall"]["5"] >= 0.6


@pytest.mark.parametrize("task", ["Edit the user Bob", "Do not delete the user Bob", "Delete the user Zoe"])
def test_it_is_sure_of_a_deletion_only_where_the_task_asks_for_that_one(lite, tab, task):
    rows = "".join(f"<tr><td>{name}<td>{name}@example.org<td><button>Delete</button>" for name in ("Ann", "Bob", "Cy"))
    tab.set_content(f"<h1>Users</h1><table>{rows}</table>")
    asked, other = (lite.predict(observe(tab, words, [])) for words in ("Delete the user Bob", task))
    assert (asked.is_sure, asked.nothing_fits) == (True, False)
    assert (other.is_sure, other.nothing_fits) == (False, True)
