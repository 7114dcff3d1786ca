"""Which requests are writes, which addresses are one site, and how keys are spelled."""

import json

import pytest

from dualvcr.browser.guard.sites import SiteLimit, parse_sites
from dualvcr.browser.keys import parse_keys
from dualvcr.browser.rerun.addresses import Relocation
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.requests import Request

SHOP = "https://shop.example"


def call(path, body=None, *, method="POST", host=SHOP, kind="XHR"):
    is_json = not isinstance(body, str | None)
    return Request(method, host + path, kind, json.dumps(body) if is_json else body or "", "json" * is_json)


@pytest.mark.parametrize(
    "request_",
    [
        call("/users/7", method="DELETE"),
        call("/search", method="PUT"),
        call("/events", {"title": "Lunch"}),
        call("/invoices/7/collect"),
        call("/analytics/reports", {"name": "Sales"}),
        call("/saved-search"),
        call("/api/getOrCreate"),
        call("/list", "item=milk", kind="Document"),
        call("/search", "action=save&q=tea"),
        call("/rpc", {"method": "users.update"}),
        call("/rpc", [{"method": "users.list"}, {"method": "users.ban"}]),
        call("/query", {"query": "# query\nmutation { pay }"}),
        call("/graphql", {"query": "query A { a } mutation B { b }", "operationName": "B"}),
        call("/graphql", [{"query": "{ a }"}, {"query": "mutation { b }"}]),
        call("/graphql", {"operationName": "Pay", "extensions": {"persistedQuery": {}}}),
        call("/users/7/delete", method="GET", kind="Document"),
        call("/index.php?action=delete&id=7", method="GET"),
        call("/orders", "tea", host="https://api.shop.example"),
        call("/v1/charges", {"amount": 5}, host="https://pay.test"),
        Request.from_message("wss://shop.example/live", '{"event": "save"}'),
    ],
    ids=lambda request: request.endpoint,
)
def test_these_are_writes(request_):
    assert request_.is_write([SHOP])


@pytest.mark.parametrize(
    "request_",
    [
        call("/users?q=delete", method="GET", kind="Document"),
        call("/help/how-to-delete-an-account", method="GET", kind="Document"),
        call("/icons/delete", method="GET", kind="Image"),
        call("/graphql", {"query": 'query Users { users(note: "} mutation") { id } }', "operationName": "Users"}),
        call("/graphql", {"operationName": "GetUsers", "extensions": {"persistedQuery": {}}}),
        call("/rpc", {"method": "users.list"}),
        call("/api/searchUsers", {"q": "Ann"}),
        call("/search.php", "q=tea", kind="Document"),
        call("/api/analytics/events", {"event": "click"}),
        call("/heartbeat"),
        call("/x", "seen", host="https://tracker.test"),
        Request.from_message("wss://shop.example/live", '{"type": "ping"}'),
    ],
    ids=lambda request: request.endpoint,
)
def test_these_are_not(request_):
    assert not request_.is_write([SHOP])


@pytest.mark.parametrize(
    ("given", "start"),
    [
        ("https://staging.example", "https://staging.example/pay?to=1#x"),
        ("https://staging.example/", "https://staging.example/pay?to=1#x"),
        ("https://staging.example/v2/pay", "https://staging.example/v2/pay"),
    ],
)
def test_an_origin_alone_keeps_the_path(given, start):
    assert Relocation(f"{SHOP}/pay?to=1#x", given).start == start


def test_every_spelling_of_the_replaced_site_is_blocked_unless_it_is_named():
    sites = Relocation(f"{SHOP}/pay", "https://staging.shop.example").site_limit([SHOP, "https://login.test/"])
    assert all(map(sites.blocks, ["http://WWW.shop.example./", "wss://ann@shop.example:443/live"]))
    assert [sites.allows_tab(f"https://{host}/") for host in ("login.test", "staging.shop.example", "other.test")] == [
        True,
        True,
        False,
    ]
    assert sites.allowing(parse_sites(["*"])).blocks(SHOP)
    assert sites.allowing(parse_sites(["shop.example"])).allows_tab(SHOP)
    assert SiteLimit.of(["https://bücher.example"]).allows_tab("https://xn--bcher-kva.example/")
    with pytest.raises(UserError, match="names no site"):
        parse_sites(["*.example"])


@pytest.mark.parametrize(
    ("written", "keys"),
    [("ctrl + return", "Control Enter"), ("Control++", "Control +"), ("+", "+"), ("page down", "PageDown"), ("K", "K")],
)
def test_keys_are_spelled_as_playwright_does(written, keys):
    assert parse_keys(written) == keys.split()
