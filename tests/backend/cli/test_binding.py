"""Commands that take a task in words: `run --memory`, and `rerun --task` with a person or a chat model to ask."""

import json

import pytest

from tests.support.command import json_of, run, run_in_terminal

FREE_WORDS = "We are short of Oak peg, so get us 5"


def run_with_memory(shop, store, task):
    flags = "--memory", store.url.database, "--model", "lexical", "--headless"
    return json_of("run", f"{shop.address}/login", "--task", task, *flags)


def test_run_signs_in_and_follows_the_workflow_of_its_task(shop, store):
    assert run_with_memory(shop, store, "Order 5 of Oak peg")["stopped"] == "done"
    assert shop.orders == [("Oak peg", "5")]


def test_run_is_not_done_if_the_site_refuses_the_write(shop, store):
    result = run_with_memory(shop, store, "Order 5 of Anvil")
    assert (result["stopped"], "status 409" in result["detail"]) == ("failed", True)


@pytest.mark.parametrize(("answer", "orders"), [(b"y\n", [("Nuts on tape", "5")]), (b"\n", [])])
def test_a_doubtful_reading_is_shown_and_needs_a_yes(shop, answer, orders):
    result = run_in_terminal("rerun", "--headless", "--task", "Order 5 of Nuts on tape", typed=answer)
    assert 'part="Nuts on tape"' in result.stderr
    assert shop.orders == orders


@pytest.mark.parametrize(
    ("task", "part", "orders"),
    [(FREE_WORDS, "Oak peg", [("Oak peg", "5")]), (FREE_WORDS, "Felt pad", []), ("Never get 5 Oak peg", "Oak peg", [])],
)
def test_a_chat_model_binds_a_free_rewording_only_to_the_tasks_own_words(shop, service, task, part, orders):
    service.answer = lambda _: json.dumps({"template": 1, "inputs": {"part": part, "quantity": 5}})
    result = run("rerun", "order", "--headless", "--task", task, "--chat-model", "mock")
    assert (result.returncode, shop.orders) == (0 if orders else 2, orders), result.stderr


def test_no_chat_model_is_asked_unless_the_command_names_one(shop, service):
    assert (run("rerun", "order", "--task", FREE_WORDS).returncode, service.requests) == (2, [])
