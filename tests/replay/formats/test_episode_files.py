"""Whole episodes through the store, the episode format and review."""

import json
import sqlite3
from contextlib import closing

import pytest

from dualvcr import UserError, create_app
from dualvcr_db.review.edits import Aim, MaskRegion, MaskValue, SetOperation, Undo
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.store import Store
from dualvcr_replay.formats.files import read_episodes, write_episodes
from tests.support import command, data, full_episodes
from tests.support.paths import FIXTURES

RELEASE = FIXTURES / "release-0.1.0"


def exported(store, path):
    write_episodes(store.episodes(), path)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def edit(store, change):
    store.review.edit(OWNER, 1, store.review.visit(OWNER, 1, 1).session.version, change)


def steps_of(store):
    return list(store.episode("s").steps)


def assert_survives_a_round_trip(store, folder):
    write_episodes(store.episodes(), folder / "first.jsonl")
    with Store(folder / "other.db") as other:
        added, _ = other.import_episodes(read_episodes([folder / "first.jsonl"]))
        write_episodes(other.episodes(), folder / "second.jsonl")
        assert other.import_episodes(read_episodes([folder / "first.jsonl"])) == (0, added)
    assert (folder / "second.jsonl").read_bytes() == (folder / "first.jsonl").read_bytes()


def test_a_line_holds_all_that_a_step_did(any_store, tmp_path):
    (line,) = exported(full_episodes.record(any_store), tmp_path / "out.jsonl")
    assert [line[key] for key in ("format_version", "id", "task", "labelled_by")] == [
        2,
        "s",
        "Buy a trip to Oslo",
        "person",
    ]
    typing, _, scroll, _, drag, *_, accept, done = line["steps"]
    assert (typing["url"], typing["point"], typing["viewport"]) == ("https://shop.example/", [20, 70], [0, 0, 800, 600])
    assert typing["element"] == {
        "id": "3",
        "role": "textbox",
        "name": "City",
        "caption": "",
        "tag": "input",
        "attributes": {"placeholder": "City"},
        "box": [10, 60, 200, 30],
    }
    assert (scroll["element"], scroll["point"], scroll["distance"]) == (None, None, 300)
    assert (drag["destination"]["name"], drag["drop_point"]) == ("City", [100, 75])
    assert (accept["message"], done["value"], done["at"] > typing["at"]) == ("Buy for Ann?", "42 €", True)
    (episode,) = read_episodes([tmp_path / "out.jsonl"])
    assert [step.description for step in episode.steps] == full_episodes.HISTORY
    assert {step.screenshot.read() for step in episode.steps} == {data.jpeg()}


def test_import_then_export_gives_the_same_bytes_for_every_source(any_store, tmp_path):
    full_episodes.record(any_store)
    data.add_noted_step(any_store, "GOTO", "https://shop.example/old", "https://shop.example/old")
    runs = data.write(
        tmp_path / "runs.json", [full_episodes.run("click('a30')", "noop()", "click('999')", "stop('Done')")]
    )
    any_store.import_episodes([data.episode(data.task()), *read_episodes([runs])])
    assert_survives_a_round_trip(any_store, tmp_path)


def test_a_released_store_keeps_its_events_in_order_and_its_edits_through_a_round_trip(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript((RELEASE / "store.sql").read_text(encoding="utf-8"))
        session, first, last = old.execute(
            "SELECT session_id, min(at), max(at) FROM steps WHERE session_id = 'second'"
        ).fetchone()
        old.execute("DELETE FROM events")
        events = [(session, last + 1, "address", "https://a.example/b"), (session, first - 1, "back_forward", "")]
        old.executemany("INSERT INTO events (session_id, at, kind, detail) VALUES (?, ?, ?, ?)", events)
        old.commit()
    with Store(tmp_path / "old.db") as store:
        lines = [step.description for step in store.episode(session).steps]
        assert (lines[0], lines[-1], len(lines)) == ("BACK", "GOTO: https://a.example/b", 5)
        assert_survives_a_round_trip(store, tmp_path)
    command.output_of("export", tmp_path / "again.json", "--db", tmp_path / "other.db")
    finished = [
        task for task in json.loads((RELEASE / "export.json").read_bytes()) if task["annotation_id"] != "unfinished"
    ]
    assert json.loads((tmp_path / "again.json").read_bytes()) == finished


def test_mind2web_is_one_view_and_leaves_out_a_task_that_it_cannot_show(store, tmp_path):
    full_episodes.record(store)
    for change in data.start("asked"), full_episodes.step("DONE", "asked", value="Yes"), data.finish("asked"):
        store.apply(change)
    written = write_episodes(store.episodes(), tmp_path / "out.json")
    (task,) = json.loads((tmp_path / "out.json").read_bytes())
    assert task["action_reprs"] == [full_episodes.HISTORY[index] for index in (0, 1, 8)]
    assert (written.episodes, written.left_out["DONE"]) == (1, 2)
    assert [line["id"] for line in exported(store, tmp_path / "out.jsonl")] == ["s", "asked"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda line: line.update(format_version=3), "version 3 of the episode format; upgrade"),
        (lambda line: line.pop("task"), "task: Field required"),
        (lambda line: line["steps"][0].update(op="SWIPE"), "steps.0.op: the operation must be one of"),
        (lambda line: line["steps"][0]["element"].update(id="77"), "step 0 has no element '77'"),
        (lambda line: line["steps"][1].update(at=0), "times of its steps go backwards"),
        (lambda line: line["steps"][2]["page"]["content"].pop("nodes"), "page of step 2 is damaged"),
        (lambda line: line["steps"][2]["page"].update(format="mind2web"), "page of step 2 is damaged"),
        (lambda line: line["steps"][2]["page"].update(format="video"), "has the format 'video'"),
    ],
)
def test_a_damaged_line_is_refused_by_its_cause(store, tmp_path, damage, cause):
    (line,) = exported(full_episodes.record(store), tmp_path / "out.jsonl")
    damage(line)
    with pytest.raises(UserError, match=f"bad.jsonl: task 1: .*{cause}"):
        list(read_episodes([data.write(tmp_path / "bad.jsonl", line)]))


def test_review_edits_what_stands_beside_a_value_and_can_undo_it(store):
    _, _, scroll, _, drag, *_, click, accept, done = steps_of(full_episodes.record(store))
    edit(store, SetOperation(step=scroll.id, op="SCROLL", value="up", distance=120))
    edit(store, SetOperation(step=accept.id, op="DISMISS", message="Sure?"))
    edit(store, SetOperation(step=done.id, op="DONE", value="43 €"))
    edit(store, Aim(kind="drop", step=drag.id, element="1"))
    edit(store, SetOperation(step=click.id, op="RELOAD"))
    steps = steps_of(store)
    assert [step.description for step in steps[-3:]] == ["RELOAD", "[dialog]  Sure? -> DISMISS", "DONE: 43 €"]
    assert (steps[2].action.value, steps[2].distance) == ("up", 120)
    assert (steps[4].action.destination, steps[4].action.drop_point, steps[8].action.element) == ("1", None, None)

    for logged in store.review.visit(OWNER, 1, 1).edits:
        edit(store, Undo(edit=logged.number))
    assert [step.action for step in steps_of(store)][4::4] == [drag.action, click.action]
    assert [step.description for step in steps_of(store)] == full_episodes.HISTORY


def test_review_shows_every_step(store):
    data.add_noted_step(full_episodes.record(store), "SCROLL", "0,<640>")
    client = create_app(db=store.name, model="lexical", token="token").test_client()
    client.post("/review/sign-in", data={"token": "token"}, headers={"Origin": "http://localhost"})
    pages = [client.get(f"/review/sessions/1/{position}").text for position in range(1, 13)]
    assert all("https://shop.example/" in page and "Viewport 800" in page for page in pages[:11])
    assert "Pressed at 20, 70" in pages[0]
    assert 'name="distance" type="number" min="0" step="any" value="300"' in pages[2]
    assert "Dropped on <bdi>City</bdi> at 100, 75" in pages[4]
    assert '<q dir="auto">Buy for Ann?</q>' in pages[9]
    assert "0,&lt;640&gt;" in pages[11]


@pytest.mark.parametrize("secret", ["Ann", "trip.pdf", "42 €", "shop.example/help", "Control+k"])
def test_a_mask_reaches_every_new_field(store, tmp_path, secret):
    data.add_noted_step(full_episodes.record(store), "RELOAD", f"at {secret}")
    store.apply(data.click(name="", caption=f"of {secret}"))
    edit(store, SetOperation(step=steps_of(store)[9].id, op="ACCEPT", message=f"Sell to {secret}?"))
    edit(store, MaskValue(secret=secret))
    (line,) = exported(store, tmp_path / "out.jsonl")
    log = [(logged.before, logged.after) for logged in store.review.visit(OWNER, 1, 1).edits]
    assert secret not in json.dumps([[step | {"screenshot": ""} for step in line["steps"]], log], ensure_ascii=False)


def test_a_masked_region_hides_where_in_it_a_press_fell(store):
    first = next(iter(full_episodes.record(store).episode("s").steps))
    edit(store, MaskRegion(step=first.id, region=(0, 0, 100, 40), in_every_step=True))
    assert [step.action.point for step in steps_of(store) if step.action.point] == [(20, 70), (50, 25), (50, 25)]
