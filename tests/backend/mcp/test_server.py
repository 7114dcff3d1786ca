import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from mcp import Client, StdioServerParameters

from dualvcr.mcp.tools import tool_names, tool_of
from dualvcr_db.review.edits import Judge
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.workflow.compiling import compile_workflow
from tests.support.command import COMMAND, run
from tests.support.parts_shop import PASSWORD

ORDER, LOOKUP = "order_quantity_of_part", "read_the_stock_of_the_part"


def test_the_sdks_client_lists_and_calls_the_approved_workflows(shop, store, shop_episodes):
    assert "no approved workflow" in run("mcp").stderr
    store.add_rerun("order", "Order 4 of Tack", shop_episodes["order"].steps)
    for session in store.sessions():
        store.review.edit(OWNER, session.number, session.version, Judge(kind="approve"))

    async def conversation():
        async with Client(
            StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=os.environ)
        ) as client:
            calls = (
                (ORDER, {"part": "Tack"}),
                (ORDER, {"part": "Tack", "quantity": 7}),
                (LOOKUP, {"part": "Brass hinge"}),
            )
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    with ThreadPoolExecutor(1) as thread:  # The fixtures' Playwright has this thread's loop.
        (order, lookup), (incomplete, ordered, looked_up) = said = thread.submit(asyncio.run, conversation()).result()
    assert (order.name, lookup.name) == (ORDER, LOOKUP)
    types = {name: schema["type"] for name, schema in order.input_schema["properties"].items()}
    assert (types, order.input_schema["required"]) == ({"quantity": "number", "part": "string"}, list(types))
    hints = [(tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in (order, lookup)]
    assert hints == [(False, True), (True, False)]
    assert incomplete.is_error
    assert "no value is given for quantity" in incomplete.content[0].text
    assert (ordered.is_error, shop.orders) == (False, [("Tack", "7")])
    assert looked_up.structured_content["outputs"] == {"answer": "17"}
    assert json.loads(looked_up.content[0].text) == looked_up.structured_content
    assert PASSWORD not in repr(said)


def test_a_workflow_whose_writes_were_not_recorded_is_destructive(shop_episodes):
    episode = shop_episodes["lookup"]
    older = replace(episode, steps=[replace(step, outcome=None) for step in episode.steps])
    assert tool_of(compile_workflow(older), "name").annotations.destructive_hint


def test_two_workflows_of_one_template_have_names_that_do_not_depend_on_their_order(shop_episodes):
    workflows = [compile_workflow(replace(shop_episodes["order"], id=id_)) for id_ in "ab"]
    first, second = tool_names(workflows)
    assert first != second
    assert tool_names(workflows[::-1]) == [second, first]
