import io
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import load_file, save_file
from scipy.ndimage import map_coordinates

from dualvcr import UserError
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.backbones.roi_align import roi_align
from dualvcr.models.backbones.screenshot_encoder import patch_grid, pix2struct_patches
from dualvcr.models.loading import find_checkpoint
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.screenshot import Screenshot

spans = st.tuples(st.integers(0, 64), st.integers(0, 64)).map(sorted)


@given(st.integers(1, 12), st.integers(1, 12), spans, spans)
def test_roi_align_agrees_with_scipys_interpolation(rows, columns, across, down):
    def sample_points(span, cells):
        start, length = span[0] / 64 * cells, (span[1] - span[0]) / 64 * cells
        count = max(math.ceil(length), 1)
        return [start + (index + 0.5) * length / count - 0.5 for index in range(count)]

    grid = np.random.default_rng(0).normal(size=(3, rows, columns)).astype("float32")
    points = np.meshgrid(sample_points(down, rows), sample_points(across, columns), indexing="ij")
    expected = [map_coordinates(channel, points, order=1, mode="nearest").mean() for channel in grid]
    box = torch.tensor([[across[0], down[0], across[1], down[1]]]) / 64
    assert roi_align(torch.from_numpy(grid), box)[0].tolist() == pytest.approx(expected, abs=1e-4)


@given(st.integers(1, 70_000), st.integers(1, 70_000), st.integers(1, 2048))
def test_the_patch_grid_keeps_its_budget(width, height, budget):
    rows, columns = patch_grid(width, height, budget)
    assert 1 <= rows * columns <= budget


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype="uint8"))


@pytest.mark.parametrize("size", [(320, 180), (128, 700), (40, 30)])
def test_pix2struct_patches_agree_with_its_own_processor(tiny, size):
    theirs = transformers.Pix2StructImageProcessorPil()(noise(*size), max_patches=64, return_tensors="pt")
    expected = theirs["flattened_patches"][0][theirs["attention_mask"][0].bool()]
    encoder = encoder_of(tiny["pix2struct"])
    encoder.encoded = lambda pixels: pix2struct_patches(pixels, 16)
    torch.testing.assert_close(encoder.feature_map(noise(*size)), expected, atol=0.03, rtol=0)


def encoder_of(backbone, **changes):
    settings = {"vision.backbone": backbone, "vision.max_patches": 64} | {
        f"vision.{name}": value for name, value in changes.items()
    }
    return StageBuilder(find_checkpoint("paper").changed(settings), "cpu", 0).loader.screenshot_encoder


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return Screenshot(file.getvalue)


@pytest.mark.parametrize("backbone", ["pix2struct", "vit", "yolos"])
def test_only_boxes_on_the_picture_have_features(tiny, backbone):
    boxes = [Box(10, 10, 50, 20), Box(380, 280, 90, 90), Box(500, 10, 20, 20), Box(10, 10, 0, 20), None]
    encoder = encoder_of(tiny[backbone])
    assert encoder.regions(png(noise(400, 300)), boxes).any(dim=1).tolist() == [True, True, False, False, False]
    assert not encoder.regions(None, boxes).any()
    assert encoder.patches(png(noise(400, 300))).shape == (6 * 9, 32)


def test_a_tall_page_is_seen_in_bands(tiny):
    page, encoder = noise(200, 3000), encoder_of(tiny["pix2struct"], tile_height=300)
    in_page = encoder.regions(png(page), [Box(20, 2150, 60, 40)])
    torch.testing.assert_close(in_page, encoder.regions(png(page.crop((0, 2100, 200, 2400))), [Box(20, 50, 60, 40)]))


def test_pix2struct_gets_its_real_weights_or_fails_loudly(tiny, tmp_path):
    stored = load_file(Path(tiny["pix2struct"], "model.safetensors"))
    name = "embeddings.patch_projection.weight"
    assert torch.equal(encoder_of(tiny["pix2struct"])._backbone.get_parameter(name), stored[f"encoder.{name}"])
    shutil.copytree(tiny["pix2struct"], tmp_path / "holed")
    save_file(
        {key: weights for key, weights in stored.items() if name not in key}, tmp_path / "holed" / "model.safetensors"
    )
    with pytest.raises(UserError, match="lacks 1 of the model's weights"):
        encoder_of(str(tmp_path / "holed"))
