"""A mask is a rule of its session."""

import base64
import io
import json
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageStat

from dualvcr import UserError, create_app
from dualvcr_db.review.edits import Delete, MaskRegion, MaskValue, Rewrite, SetOperation
from dualvcr_db.schema import blobs
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.sessions.changes import Finish, ReviseStep
from dualvcr_db.store import Store
from dualvcr_replay.formats.table import written_formats
from dualvcr_replay.sample.masks import ValueMask
from tests.support import data
from tests.support.data import element
from tests.support.review_session import ReviewSession
from tests.support.web import OWN, signed_in

SHOWN_BOXES = [(10, 60, 200, 30), (10, 100, 300, 20), (10, 140, 20, 20), (30, 140, 200, 20), (10, 180, 100, 30)]
canary_words = st.text("qzxjéß東", min_size=3, max_size=6).map(lambda letters: f"wq{letters}7k")


def recorded(store, *steps, task="Buy it", **fields):
    for change in (data.start(task=task, **fields), *steps):
        store.apply(change)
    return ReviewSession(store)


def words_of(step):
    return " ".join(node.text for node in step.capture.snapshot.nodes if node.text)


def planted_step(first, last, **fields):
    """The name stands in every field that a recorder fills."""
    name = f"{first} {last}"
    page = data.snapshot(
        element("button", (10, 10, 80, 30), "Buy", id=f"{first}-{last}"),
        element("input", SHOWN_BOXES[0], value=name, placeholder=name.upper()),
        element("a", SHOWN_BOXES[1], f"Hello  {first}\n{last}!", href=f"/?who={first}%20{last}", title=name),
        element("b", SHOWN_BOXES[2], first[:2]),
        element("span", SHOWN_BOXES[3], f"{first[2:]} {last}"),
        element("select", SHOWN_BOXES[4], element("option", None, name, checked=True)),
    ).model_copy(update={"url": f"https://shop.example/find?q={first}+{last}", "title": f"{name} - Shop"})
    suggestion = {"node": 3, "text": name, "op": "TYPE", "value": name, "score": 0.5}
    label = {"target": 3, "role": "textbox", "name": name, "caption": name, "op": "TYPE", "value": name}
    rest = {"suggestions": [suggestion], "warnings": [f"About {name}"], "picture": data.picture("white")}
    return data.click(**{"snapshot": page, **label, **rest, **fields})


def stored_bytes(store):
    """The database's files as they are, and each blob unpacked."""
    path = Path(store.name)
    yield from (file.read_bytes() for file in path.parent.glob(f"{path.name}*"))
    with closing(sqlite3.connect(path)) as raw, store._transaction() as db:
        yield "\n".join(raw.iterdump()).encode()
        for (digest,) in raw.execute("SELECT page FROM steps"):
            yield blobs.get_document(db, digest)


def served_bytes(store):
    client = signed_in(create_app(db=store.name, model="lexical", token="token"), "token")
    for path in ("", "team", "data", "runs", *(f"sessions/1/{position}" for position in range(1, 6))):
        response = client.get(f"/review/{path}")
        assert response.status_code == 200
        yield response.data
    yield client.post("/review/sessions/1/1/candidates", headers=OWN).data
    for name in written_formats():
        with client.post("/review/data", data={"format": name}, headers=OWN) as response:
            archive = zipfile.ZipFile(io.BytesIO(response.data))
        for member in archive.namelist():
            content = archive.read(member)
            is_table = member.endswith(".parquet")
            yield str(pq.read_table(io.BytesIO(content)).to_pylist()).encode() if is_table else content


@settings(max_examples=4, phases=[Phase.generate])
@given(canary_words, canary_words)
def test_a_canary_in_every_field_is_gone_from_all_that_is_stored_or_served(first, last):
    name = f"{first} {last}"
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store.db")) as store:
        shots = data.picture("white"), data.picture("blue", fresh=False), data.picture("white")
        steps = [planted_step(first, last, picture=shot) for shot in shots]
        review = recorded(store, *steps, task=f"Write to {name}", website=name)
        review.edit(Rewrite(task=f"Call {name}", domain=name))
        review.edit(SetOperation(step=review.steps[0], value=f"Dear {name}"))
        review.edit(Delete(kind="delete", step=review.steps[2]))

        review.edit(MaskValue(secret=name))
        store.apply(late := planted_step(first, last, value="Dear"))
        store.apply(ReviseStep(**data.stamp(), step=late.id, value=f"Dear {name}"))
        store.apply(planted_step(first, last, op="DONE", target=None))
        store.apply(Finish(**data.stamp()))
        review.edit(Rewrite(task=f"A stale save of {name}"))

        spellings = {
            spelt for word in (first[2:], last) for spelling in (word, word.upper())
            for spelt in (spelling.encode(), json.dumps(spelling)[1:-1].encode())
        }  # fmt: skip
        for content in (*stored_bytes(store), *served_bytes(store)):
            assert [spelling for spelling in spellings if spelling in content] == []
        pictures = [step.screenshot and Image.open(io.BytesIO(step.screenshot.read())) for step in review.task.steps]
        assert [bool(picture) for picture in pictures] == [True, False, True, True]
        assert base64.b64decode(data.picture("blue")["image"]) not in b"".join(stored_bytes(store))
        for picture in filter(None, pictures):
            for x, y, width, height in SHOWN_BOXES:
                assert max(ImageStat.Stat(picture.crop((x, y, x + width, y + height))).mean) < 20
            assert min(picture.getpixel((50, 25))) > 200


@pytest.mark.parametrize(
    ("secret", "text", "expected"),
    [
        ("Mark", "Mark's Supermarket, marked by MARK.", "[masked]'s Supermarket, marked by [masked]."),
        ("Joan Example", "joan\N{NO-BREAK SPACE}example and /Joan%20Example/", "[masked] and /[masked]/"),
        ("José", "Jose\N{COMBINING ACUTE ACCENT} and Josée", "[masked] and Josée"),
        ("田中", "こんにちは田中さん", "こんにちは[masked]さん"),
        ("ann@example.org", "?to=ann%40example.org joann@example.org", "?to=[masked] joann@example.org"),
        ("masked", "[masked] masked", "[masked] [masked]"),
        ("Joan Example", "Signed in as Joan Exa…", "Signed in as [masked]…"),
    ],
)
def test_a_mask_takes_whole_words_however_they_are_written(secret, text, expected):
    assert ValueMask(secret).applied(text) == expected


def test_a_name_that_the_page_splits_is_one_place():
    mask = ValueMask("Joan Example")
    assert mask.across(["Dear Jo", "an", "Example,"], touching={1}) == ["Dear [masked]", "[masked]", "[masked],"]
    assert mask.found == {"Dear Jo|an|Example,": 1}


def test_a_preview_counts_the_places_and_changes_nothing(any_store):
    review = recorded(any_store, data.click(words="Mark at the Supermarket"), data.click(), task="Greet Mark")
    before, preview = review.export(), any_store.review.preview_mask(OWNER, 1, "mark")
    assert (preview.steps, dict(preview.places)) == (1, {"Greet Mark": 1, "Mark at the Supermarket": 2})
    assert review.export() == before
    with pytest.raises(UserError, match="nowhere"):
        any_store.review.preview_mask(OWNER, 1, "market")


def test_a_region_follows_its_element_down_the_page_and_into_later_steps(any_store):
    def scrolled(top):
        header = element("header", (0, top, 800, 40), element("span", (600, top + 10, 150, 20), "Joan", id="user"))
        page = data.snapshot(
            element("button", (10, 700, 80, 30), "Buy"), header, element("p", (600, 45, 90, 20), "Sale")
        )
        viewport = (0, top, 800, 600)
        return data.click(
            snapshot=page.model_copy(update={"viewport": viewport}), picture=data.picture("white", viewport=viewport)
        )

    review = recorded(any_store, scrolled(0), scrolled(500))
    review.edit(MaskRegion(step=review.steps[0], region=(590, 5, 170, 30), in_every_step=True))
    any_store.apply(scrolled(300))
    assert list(map(words_of, review.task.steps)) == ["Buy [masked] Sale"] * 3
    assert [[review.brightness(step, (x, 20)) > 128 for x in (300, 650)] for step in range(3)] == [[True, False]] * 3


def test_a_region_over_a_field_takes_its_value_and_leaves_other_labels(any_store):
    def form(value):
        field = element("input", (120, 60, 200, 30), value=value, id="iban")
        return data.snapshot(element("button", (10, 10, 80, 30), "Buy"), field, element("p", (10, 200, 90, 20), "City"))

    typed = data.click(snapshot=form(""), target=3, role="textbox", name="", op="TYPE", value="NO93 8601")
    review = recorded(any_store, typed, data.click(snapshot=form("NO93 8601")))
    review.edit(MaskRegion(step=review.steps[1], region=(115, 55, 210, 40)))
    assert "8601" not in json.dumps(review.export())
    assert [(step.action.value, words_of(step)) for step in review.task.steps] == [
        ("[masked]", "Buy City"),
        ("", "Buy City"),
    ]
    assert list(review.task.steps)[1].name == "Buy"


def test_a_region_over_a_keypad_leaves_no_trace_of_the_pin(store):
    keys = [element("button", (100 + 50 * digit, 100, 40, 40), str(digit), id=f"key{digit}") for digit in range(10)]
    page = data.snapshot(element("div", (90, 90, 520, 60), *keys))
    presses = (
        data.click(snapshot=page, target=2 + 2 * int(digit), name=digit, point=(120 + 50 * int(digit), 120))
        for digit in "471"
    )
    review = recorded(store, *presses)
    review.edit(MaskRegion(step=review.steps[0], region=(95, 95, 500, 50), in_every_step=True))
    assert {(step.action.element, step.action.point, step.name) for step in review.task.steps} == {
        ("1", None, "[masked]")
    }
