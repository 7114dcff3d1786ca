"""The parts shop, and a store with its two demonstrations. They are recorded once."""

from dataclasses import replace

import pytest

from dualvcr.server.hosting import hosted
from tests.support.parts_shop import PASSWORD, PartsShop, demonstrate_lookup, demonstrate_order
from tests.support.recorder import Recorder


@pytest.fixture(scope="session")
def _served_shop():
    shop = PartsShop()
    with hosted(shop.app) as shop.address:
        yield shop


@pytest.fixture(scope="session")
def shop_episodes(_served_shop, extension, backend):
    """The episodes "order" and "lookup", by their ids."""
    episodes = {}
    for id_, demonstrate in (("order", demonstrate_order), ("lookup", demonstrate_lookup)):
        episode = demonstrate(Recorder(extension, backend[0], None), _served_shop.address)
        episodes[id_] = replace(episode, id=id_, steps=list(episode.steps))
    return episodes


@pytest.fixture
def shop(_served_shop, shop_episodes, store, monkeypatch):
    """The shop with no orders. Its episodes are in `store`, and commands find that and the password."""
    store.import_episodes(shop_episodes.values())
    monkeypatch.setenv("DUALVCR_DB", store.url.database)
    monkeypatch.setenv("DUALVCR_SECRET_PASSWORD", PASSWORD)
    _served_shop.reset()
    return _served_shop
