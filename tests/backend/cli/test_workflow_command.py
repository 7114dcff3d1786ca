"""`dualvcr workflow`, before and after a person has corrected the workflow."""

from dualvcr_db.review.edits import CorrectWorkflow
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.workflow.corrections import Corrections
from tests.support.command import json_of, output_of, run
from tests.support.orders import record_order
from tests.support.review_session import ReviewSession


def test_it_shows_the_newest_workflow_and_names_an_unknown_id(store):
    record_order(store, OWNER)
    shown = output_of("workflow", "--db", store.name)
    assert shown.startswith("Order {quantity} of the part {part} for {email} (s)\n")
    assert "quantity (number): 3" in shown
    assert 'CLICK the button "Add" beside "{part}"' in shown

    refused = run("workflow", "nothing", "--db", store.name, "--json")
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (2, "", 1)
    assert "nothing" in refused.stderr


def test_corrections_change_the_json_and_survive_export_and_import(store, tmp_path):
    steps = record_order(store, OWNER)
    corrections = Corrections(
        names={"quantity": "count"}, constants=["part"], inputs=[steps[2]], optional={steps[0]: True}
    )
    ReviewSession(store).edit(CorrectWorkflow(corrections=corrections))
    corrected = json_of("workflow", "s", "--db", store.name)
    assert corrected["template"] == "Order {count} of the part Felt for {email_2}"
    assert [(input_["name"], input_["type"], input_["example"]) for input_ in corrected["inputs"]] == [
        ("count", "number", "3"),
        ("email_2", "text", "ann@example.org"),
        ("email", "text", "the.stockroom@example.org"),
    ]
    assert [step["optional"] for step in corrected["steps"]] == [True, False, False, False]

    output_of("export", tmp_path / "episodes.jsonl", "--db", store.name)
    output_of("import", tmp_path / "episodes.jsonl", "--db", tmp_path / "other.db")
    assert json_of("workflow", "--db", tmp_path / "other.db") == corrected
