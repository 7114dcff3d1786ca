from pathlib import Path

import pytest
from hypothesis import settings

from dualvcr import load_model
from dualvcr_db.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _private_data_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.delenv("DUALVCR_TOKEN", raising=False)
        yield


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as store:
        yield store


@pytest.fixture
def real_steps():
    """Five steps of Mind2Web's train split, which may not be shipped with the project."""
    path = Path(__file__).parents[2] / "shared" / "data" / "mind2web-train-sample.json"
    if not path.exists():
        pytest.skip("the Mind2Web sample is not at hand")
    return path


@pytest.fixture(scope="session")
def lite():
    return load_model("lite", device="cpu")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tests.support.backbones import save_tiny_backbones

    return save_tiny_backbones(tmp_path_factory.mktemp("backbones"))
