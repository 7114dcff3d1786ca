import gc

import pytest
from huggingface_hub.constants import HF_HOME
from hypothesis import settings

from dualvcr import load_model
from dualvcr.server.hosting import hosted
from dualvcr_db.store import Store
from tests.support.chat_service import ChatService
from tests.support.paths import ROOT
from tests.support.postgresql import postgresql_server

pytest_plugins = ["tests.support.browser_fixtures", "tests.support.shop_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector from going again and again through what the tests import, torch above all."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True, scope="session")
def _private_data_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("HF_HOME", HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("DUALVCR_ENTAILMENT_MODEL", "none")
        for name in ("DUALVCR_TOKEN", "DUALVCR_DB", "OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as store:
        yield store


@pytest.fixture(scope="session")
def new_postgresql_database():
    with postgresql_server() as new_database:
        yield new_database


@pytest.fixture(params=["sqlite", "postgresql"])
def any_store(request, tmp_path):
    is_file = request.param == "sqlite"
    with Store(tmp_path / "store.db" if is_file else request.getfixturevalue("new_postgresql_database")()) as store:
        yield store


@pytest.fixture
def service(monkeypatch, tmp_path):
    """The chat model that the environment names. Its replies are cached apart from the user's own."""
    service = ChatService()
    with hosted(service.app) as address:
        for name, value in (("BASE_URL", f"{address}/v1"), ("API_KEY", "sk-private-key"), ("MODEL", "mock")):
            monkeypatch.setenv(f"OPENAI_{name}", value)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield service


@pytest.fixture
def real_steps():
    """Five steps of Mind2Web's train split, which may not be shipped with the project."""
    path = ROOT.parent / "shared" / "data" / "mind2web-train-sample.json"
    if not path.exists():
        pytest.skip("the Mind2Web sample is not at hand")
    return path


@pytest.fixture(scope="session")
def lite():
    """In the same precision on every machine. Tests that start a command get the machine's own."""
    return load_model("lite", device="cpu", settings={"precision": "float32"})


@pytest.fixture(scope="session")
def dual_vcr(tiny, tmp_path_factory):
    """A tiny model whose ranker is the paper's: it reads each candidate by itself, and sees the screenshot."""
    from tests.support.backbones import tiny_dual_vcr

    return tiny_dual_vcr(tiny, tmp_path_factory.mktemp("ranker"))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    from tests.support.backbones import save_tiny_backbones

    return save_tiny_backbones(tmp_path_factory.mktemp("backbones"))
