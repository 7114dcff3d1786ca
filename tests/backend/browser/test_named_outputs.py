"""Values, lists and tables that a person has named are read afresh, by reruns and by scripts."""

import json
from dataclasses import replace

import pytest

from dualvcr import create_app
from dualvcr_db.review.edits import MaskRegion, MaskValue
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.named_outputs import page_of
from tests.support import command
from tests.support.reruns import demonstrate, perform_script, run_again
from tests.support.stock import element_showing, stock_page, with_outputs
from tests.support.web import OWN, signed_in

RECORDED = [("Felt", 4), ("Cork", 9), ("Wool", 1)]
PLACES = {
    "kinds": ("value", "3", "dd"),
    "worth": ("value", "$", "dd"),
    "notices": ("list", "Count on Friday", "li"),
    "counts": ("list", "9", "td"),
    "titles": ("list", "Cork", "h3"),
    "parts": ("table", "Cork", "th"),
}


@pytest.fixture(scope="module")
def shown(plain_browser, site):
    site.add("stock", stock_page(RECORDED))
    with plain_browser.page() as tab:
        start = site.add("stock-home", "<a href=/stock>Inventory</a>")
        return demonstrate(tab, start, "Look at the inventory", ("CLICK", "Inventory", ""))


@pytest.mark.parametrize("length", [0, 1, 120])
def test_reruns_and_scripts_read_the_fresh_values_at_any_length(shown, site, tab, capsys, length):
    stock = [(f"Bolt & nut {'x' * (number % 7)}".strip(), number + 20) for number in range(length)]
    site.add("stock", stock_page(stock, ["Open again"]))
    expected = {
        "kinds": str(length),
        "worth": f"${sum(count for _, count in stock)}",
        "notices": ["Open again"],
        "counts": [str(count) for _, count in stock],
        "titles": [part for part, _ in stock],
        "parts": [{"Part": part, "Count": str(count)} for part, count in stock],
    }
    episode = with_outputs(shown, **PLACES)
    result = run_again(episode, tab, seconds=3)
    assert (result.reason, result.as_json()["outputs"]) == ("", expected)

    perform_script(episode, tab)
    printed = dict(line.split(": ", 1) for line in capsys.readouterr().out.splitlines())
    assert {name: json.loads(text) if text[0] == "[" else text for name, text in printed.items()} == expected


def test_another_list_is_not_read_for_one_that_is_missing(shown, site, tab):
    site.add("stock", stock_page(RECORDED, notices=()))
    result = run_again(with_outputs(shown, notices=PLACES["notices"]), tab, seconds=0.5)
    assert result.outputs == {"notices": None}
    assert not result.passed


def test_masks_reach_the_outputs(shown, site, tab, store):
    site.add("stock", stock_page(RECORDED))
    store.import_episodes([with_outputs(shown, parts=PLACES["parts"], kinds=PLACES["kinds"])])
    last = list(shown.steps)[-1]
    region = page_of(last).box(element_showing(last, "3", "dd"))
    for version, edit in enumerate((MaskValue(secret="Cork"), MaskRegion(step=last.id, region=region))):
        store.review.edit(OWNER, 1, version, edit)
    outputs = run_again(store.episode(shown.id), tab, seconds=3).outputs
    assert [row["Part"] for row in outputs["parts"]] == ["Felt", "[masked]", "Wool"]
    assert outputs["kinds"] == "[masked]"


def test_an_output_is_named_shown_kept_and_removed_in_review(shown, store):
    first, last = shown.steps
    store.import_episodes([replace(shown, steps=[first, replace(last, action=replace(last.action, value="Wool"))])])
    client = signed_in(create_app(db=store.name, model="lexical", token="token"), "token")

    def post(path, **fields):
        form = {"version": store.review.visit(OWNER, 1, 1).session.version, "step": last.id, **fields}
        return client.post(f"/review/sessions/1/{path}", data=form, headers=OWN, follow_redirects=True).text

    def name(output, kind, text, tag):
        return post(
            "2", kind="name output", output=output, element=element_showing(last, text, tag), **{"read as": kind}
        )

    assert "is in no table" in name("parts", "table", "Stock", "h1")
    assert "no digit first" in name("2 parts", *PLACES["parts"])
    assert "a table of 3 rows" in name("parts", *PLACES["parts"])
    assert "Cork" not in json.dumps(store.episode(shown.id).details)
    post("workflow", **{f"need of {first.id}": "Optional"})
    answer, parts = command.json_of("workflow", "--db", store.name)["outputs"]
    assert (answer["example"], parts["kind"], parts["example"][1]) == ("Wool", "table", {"Part": "Cork", "Count": "9"})

    for removed, left in (("answer", ["parts"]), ("parts", [])):
        post("workflow", **{"remove output": removed})
        assert [output.name for output in compile_workflow(store.episode(shown.id)).outputs] == left
