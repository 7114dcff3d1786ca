"""Comparing a model's predictions with those that were stored for it."""

import json

import pytest

from dualvcr import Prediction, read_tasks, replay


def samples_in(tasks_file):
    class Collector:
        def predict(self, sample):
            samples.append(sample)
            return Prediction(None, None)

    samples = []
    replay(Collector(), read_tasks([tasks_file]))
    return samples


def assert_predicts_as_stored(model, tasks_file, predictions_file, *, with_values=True):
    stored, samples = json.loads(predictions_file.read_bytes()), samples_in(tasks_file)
    assert [sample.key for sample in samples] == list(stored)
    for sample in samples:
        prediction, expected = model.predict(sample), stored[sample.key]
        elements, operations, values, scores = zip(*expected["suggestions"], strict=True)
        assert (list(prediction.ranking), prediction.is_sure) == (expected["ranking"], expected["is_sure"])
        assert tuple(suggestion.element for suggestion in prediction.suggestions) == elements
        assert tuple(suggestion.score for suggestion in prediction.suggestions) == pytest.approx(scores, abs=1e-3)
        if with_values:
            assert tuple(suggestion.op for suggestion in prediction.suggestions) == operations
            assert tuple(suggestion.value for suggestion in prediction.suggestions) == values
