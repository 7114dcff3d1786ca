import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pytest

import dualvcr
from dualvcr_replay.workflow.arguments import bind_arguments
from dualvcr_replay.workflow.model import Input, Template, Workflow
from tests.support.command import json_of, run


def test_python_gives_an_episode_of_the_commands_json_even_inside_an_event_loop(shop, store):
    async def notebook_cell():
        return dualvcr.rerun("order", {"part": "Brass hinge", "quantity": 12}, db=store.url.database)

    with ThreadPoolExecutor(1) as thread:  # The fixtures' Playwright has this thread's loop.
        result = thread.submit(asyncio.run, notebook_cell()).result()
    (printed,) = json_of("rerun", "order", "--input=part=Brass hinge", "--input=quantity=12", "--headless")["episodes"]
    assert result["passed"], result["reason"]
    assert result | {"seconds": 0} == printed | {"seconds": 0}
    assert shop.orders == [("Brass hinge", "12")] * 2


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"prat": "Oak peg"}, 'no input "prat"'),
        ({"quantity": "many"}, "no number"),
        ({"quantity": True}, "type bool"),
        ({"quantity": float("nan")}, "nan cannot"),
        ({"part": None}, "type NoneType"),
        ({"part": ["Oak peg"]}, "type list"),
        ({"password": "hunter2"}, "taken from the environment"),
    ],
)
def test_a_wrong_name_or_type_is_refused_with_the_right_ones(shop, inputs, cause):
    with pytest.raises(dualvcr.UserError, match=cause) as refusal:
        dualvcr.rerun("order", inputs)
    assert str(refusal.value).endswith("the inputs are: quantity (number), part (text)")
    assert not shop.login_attempts


def test_lists_numbers_and_dates_are_taken_as_python_values():
    inputs = Input("tags", "list", ("a", "b")), Input("price", "number", "4"), Input("due", "date", "2027-01-02")
    workflow = Workflow(dualvcr.Episode("id", "", {}, []), Template("", ()), inputs, (), ())
    bound = bind_arguments(workflow, {"tags": ["x, y", 7], "price": 1e-5, "due": date(2027, 4, 14)})
    assert bound.inputs == {"tags": ("x, y", "7"), "price": "0.00001", "due": "2027-04-14"}
    assert bind_arguments(workflow, {"price": Decimal("19.90")}).inputs["price"] == "19.90"


def test_a_dry_run_prints_the_plan_and_a_wrong_input_one_line(shop):
    (plan,) = json_of("rerun", "order", "--input=part=Oak peg", "--dry-run")["episodes"]
    assert plan["inputs"] == {"quantity": "3", "part": "Oak peg"}
    assert "POST /orders" in json.dumps(plan["steps"])
    refused = run("rerun", "order", "--input=prat=Oak peg", "--headless")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "quantity" in refused.stderr
    assert not shop.login_attempts
