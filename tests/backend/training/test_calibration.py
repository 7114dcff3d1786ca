from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from dualvcr.models.probabilities import (
    STEP_TYPES,
    Difficulty,
    StepTypeProbabilities,
    nothing_fits,
    step_type_probabilities,
    target_probabilities,
)
from dualvcr.models.settings import Confidence
from dualvcr.training.calibration import Outcome, calibrate, fit_confidence
from tests.support import data


def outcomes(weights, missed=0.0, count=3000):
    """Steps whose target is drawn with the very probabilities that these weights give."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        logits = rng.normal(0, 4, (8, 2))
        target = rng.choice(8, p=softmax(logits @ weights)) if rng.random() >= missed else -1
        yield Outcome(logits, np.arange(8) == target)


def test_the_weights_and_the_reach_are_recovered():
    confidence = fit_confidence(list(outcomes([0.9, 0.3], missed=0.1)), Confidence())
    assert (confidence.shortlist_weight, confidence.ranker_weight) == pytest.approx((0.9, 0.3), abs=0.05)
    assert confidence.reach == pytest.approx(0.9, abs=0.02)


def test_sure_suggestions_are_mostly_right_on_other_steps():
    steps = list(outcomes([0.7, 0.2], count=6000))
    confidence = fit_confidence(steps[:3000], Confidence())
    weights = [confidence.shortlist_weight, confidence.ranker_weight]
    tops = [(softmax(held_out.logits @ weights), held_out.is_target) for held_out in steps[3000:]]
    sure = [
        is_target[probabilities.argmax()]
        for probabilities, is_target in tops
        if probabilities.max() >= confidence.sure_from
    ]
    assert 0.2 < len(sure) / len(tops) < 0.8
    assert np.mean(sure) == pytest.approx(0.85, abs=0.03)


def test_the_step_type_weights_are_recovered_and_kept_where_no_step_ends_a_task():
    def judged(outcome):
        step_type_logits = rng.normal(0, 2, (2, 3))
        true_type = STEP_TYPES[rng.choice(3, p=softmax(np.array([0.8, 0.2]) @ step_type_logits + [0, 0, 1]))]
        return Outcome(outcome.logits, outcome.is_target & (true_type == "action"), step_type_logits, true_type)

    rng = np.random.default_rng(1)
    steps = list(map(judged, outcomes([0.5, 0.5])))
    fitted = fit_confidence(steps, Confidence())
    assert fitted.outlook_weights == pytest.approx((0.8, 0.2), abs=0.06)
    assert fitted.outlook_biases[2] - fitted.outlook_biases[0] == pytest.approx(1, abs=0.15)
    assert fitted.reach == 1
    again = fit_confidence([drawn for drawn in steps if drawn.true_type == "action"], fitted)
    assert (again.outlook_weights, again.outlook_biases) == (fitted.outlook_weights, fitted.outlook_biases)


def test_the_thresholds_of_done_and_of_nothing_fits_hold_on_other_steps():
    def judged(outcome):
        step_type_logits = rng.normal(0, 2, (2, 3)) + np.array([3, 0, 0])
        true_type = STEP_TYPES[rng.choice(3, p=softmax(step_type_logits.mean(axis=0)))]
        return Outcome(outcome.logits, outcome.is_target & (true_type == "action"), step_type_logits, true_type)

    rng = np.random.default_rng(2)
    steps = list(map(judged, outcomes([0.5, 0.5], count=8000)))
    fitted = fit_confidence(steps[:4000], Confidence())
    alarms = {
        name: np.mean(
            [
                nothing_fits(step_type_probabilities(held_out.step_type_logits, fitted), fitted)
                for held_out in steps[4000:]
                if held_out.true_type == name
            ]
        )
        for name in STEP_TYPES
    }
    assert alarms["action"] == pytest.approx(0.06, abs=0.015)
    assert alarms["another_page"] > 0.35
    assert 0.25 <= fitted.done_from <= 0.4  # For calibrated scores, the best threshold is half the best F1.


def test_a_few_steps_leave_the_calibration_as_it_was(lite):
    assert calibrate(lite, [data.episode(data.task())]) is lite


def test_the_default_model_knows_when_it_is_guessing(lite):
    names = "Shoes", "Hats", "Coats", "Socks", "Belts", "Bags", "Shirts", "Gloves"
    links = [data.element("a", (0, 30 * row, 90, 20), words) for row, words in enumerate(names)]
    clear, vague = (data.sample(task, *links) for task in ("Click Belts", "Find the opening hours"))
    assert lite.predict(clear).is_sure
    assert not lite.predict(vague).is_sure
    assert replace(lite, checkpoint=lite.checkpoint.changed({"confidence.sure_from": 0})).predict(vague).is_sure


def test_scores_are_lowered_where_later_steps_go_wrong_more_often():
    first, later = Difficulty(0, 12), Difficulty(6, 12)
    steps = [
        *(replace(outcome, difficulty=first) for outcome in outcomes([0.7, 0.2])),
        *(replace(outcome, difficulty=later) for outcome in outcomes([0.7, 0.2], missed=0.4)),
    ]
    fitted = fit_confidence(steps, Confidence())
    for difficulty in first, later:
        alike = [step for step in steps if step.difficulty == difficulty]
        scores = [target_probabilities(step.logits, StepTypeProbabilities(), difficulty, fitted) for step in alike]
        right = [step.is_target[np.argmax(of_step)] for step, of_step in zip(alike, scores, strict=True)]
        assert np.mean(np.max(scores, axis=1)) == pytest.approx(np.mean(right), abs=0.02)


@given(
    logits=st.lists(st.tuples(st.floats(-50, 50), st.just(0.0)), min_size=1, max_size=8),
    correction=st.tuples(*[st.floats(-3, 3)] * 4),
    difficulty=st.builds(Difficulty, st.integers(0, 100), st.integers(0, 500)),
)
def test_a_correction_keeps_the_order_and_leaves_probabilities(logits, correction, difficulty):
    plain, corrected = (
        np.array(target_probabilities(logits, StepTypeProbabilities(), difficulty, confidence))
        for confidence in (Confidence(), Confidence(correction=correction))
    )
    assert plain == pytest.approx(softmax(np.array(logits)[:, 0] / 2), abs=1e-6)
    assert (np.diff(corrected[np.argsort(-plain, kind="stable")]) <= 1e-6).all()
    assert 0 <= corrected.min() <= corrected.sum() <= 1 + 1e-6
