"""A step's features as tensors, in the order that a checkpoint names.

Since columns are found by name, features may be reordered or added without harm to any checkpoint. To change what a
feature means, add it under a new name.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from dualvcr.models.checkpoint import FeatureNames
from dualvcr_replay.errors import UserError

VECTOR_SCALE = 4
"""What the networks multiply unit vectors by, to bring their numbers near those of the features."""

Columns = dict[str, ArrayLike]


class StepFeatures(NamedTuple):
    """The input of the small networks. Nothing in it is trained, so training computes it once."""

    words: Tensor
    """The features of the task's words, by (word, feature)."""
    word_vectors: Tensor
    step_vectors: Tensor
    """A row each for the task, the last action, and whatever else stands for the whole step."""
    elements: Tensor
    """The features of the elements, by (element, feature)."""
    element_vectors: Tensor
    matches: Tensor
    """The features of each pair of an element and a word, by (element, word, feature)."""

    def of_element(self, row: int) -> StepFeatures:
        """Return the same step with just one of its elements."""
        one = slice(row, row + 1)
        return self._replace(
            elements=self.elements[one], element_vectors=self.element_vectors[one], matches=self.matches[one]
        )

    def like(self, weights: Tensor) -> StepFeatures:
        """Return the features on the device of these weights, and in their precision."""
        return StepFeatures(*(tensor.to(weights) for tensor in self))


class FeatureBatch(NamedTuple):
    """The features of several steps, padded with zeros along a new first axis."""

    features: StepFeatures
    is_word: Tensor
    """A mask that is false for padding, by (step, word, 1)."""
    is_element: Tensor
    """A mask that is false for padding, by (step, element, 1)."""

    @classmethod
    def of(cls, steps: Sequence[StepFeatures], weights: Tensor) -> FeatureBatch:
        """Pad the steps into one batch, on the device of these weights and in their precision."""
        counts = torch.tensor([(len(step.words), len(step.elements)) for step in steps], device=weights.device)
        is_word, is_element = (torch.arange(int(sizes.max())).to(sizes) < sizes[:, None] for sizes in counts.T)
        features = StepFeatures(*map(_padded, zip(*steps, strict=True)))
        return cls(features.like(weights), is_word[..., None], is_element[..., None])


def _padded(tensors: Sequence[Tensor]) -> Tensor:
    if len(tensors) == 1:
        return tensors[0][None]
    batch = tensors[0].new_zeros(len(tensors), *map(max, zip(*(tensor.shape for tensor in tensors), strict=True)))
    for row, tensor in zip(batch, tensors, strict=True):
        row[tuple(map(slice, tensor.shape))] = tensor
    return batch


def stack_columns(columns: Mapping[str, ArrayLike], names: Sequence[str]) -> Tensor:
    """Stack the named columns along a new last axis."""
    return torch.from_numpy(np.stack([np.asarray(columns[name], np.float32) for name in names], axis=-1))


def check_names(wanted: FeatureNames, available: FeatureNames) -> None:
    """Raise UserError if a checkpoint needs features that this release cannot compute."""
    if wanted.version != available.version:
        raise UserError(f"the checkpoint has features of version {wanted.version}; upgrade dualvcr")
    for group in ("words", "matches", "elements"):
        if unknown := set(getattr(wanted, group)) - set(getattr(available, group)):
            raise UserError(f"the checkpoint needs the feature {min(unknown)}, which is unknown here; upgrade dualvcr")
