"""Small snapshots, changes and Mind2Web tasks, made by hand."""

import base64
import io
import itertools
import json

from PIL import Image

from dualvcr_db.schema import blobs
from dualvcr_db.schema.tables import StepRow
from dualvcr_db.sessions.changes import AddStep, Finish, Start
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.episode.capture import MissingCapture
from dualvcr_replay.formats.mind2web.conversion import as_episode
from dualvcr_replay.formats.mind2web.from_snapshot import action_record
from dualvcr_replay.formats.mind2web.records import parse_task
from dualvcr_replay.sample.cleaning import CleanedSnapshot
from dualvcr_replay.sample.model import Action, Sample

_ticks = itertools.count(1)


def element(tag, box, *children, **fields):
    """Fields of the node (`clickable`, `value`, `checked`) and attributes go in alike."""
    state = {name: fields.pop(name) for name in ("clickable", "value", "checked") if name in fields}
    attributes = {name.rstrip("_").replace("_", "-"): value for name, value in fields.items()}
    state.setdefault("clickable", tag in ("a", "button", "input", "select"))
    return {"tag": tag, "box": box, "attributes": attributes, **state}, children


def snapshot(*children):
    nodes = []

    def add(item, parent):
        if isinstance(item, str):
            nodes.append({"parent": parent, "text": item, "box": nodes[parent]["box"]})
            return
        nodes.append({"parent": parent, **item[0]})
        index = len(nodes) - 1
        for child in item[1]:
            add(child, index)

    add(element("html", (0, 0, 800, 600), *children), -1)
    return Snapshot(version=1, url="https://shop.example/", viewport=(0, 0, 800, 600), nodes=nodes)


def sample(task, *children, history=(), screenshot=None):
    return Sample(task, tuple(history), CleanedSnapshot(snapshot(*children)).page(screenshot))


def shop(words="Buy"):
    """Node 1 is a button, and node 3 a field."""
    return snapshot(element("button", (10, 10, 80, 30), words), element("input", (10, 60, 200, 30), placeholder="City"))


def jpeg(colour="red", size=(800, 600)):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "JPEG")
    return file.getvalue()


def picture(colour="red", *, fresh=True, viewport=(0, 0, 800, 600)):
    return {"image": base64.b64encode(jpeg(colour)).decode(), "viewport": viewport, "fresh": fresh}


def stamp(session="s"):
    tick = next(_ticks)
    return {"id": f"change-{tick}", "session": session, "at": tick}


def start(session="s", task="Buy it", **fields):
    return Start(**stamp(session), task=task, **{"website": "shop.example", **fields})


def finish(session="s", **fields):
    return Finish(**stamp(session), **fields)


def click(session="s", words="Buy", **fields):
    return AddStep(
        **{
            **stamp(session),
            "snapshot": shop(words),
            "target": 1,
            "role": "button",
            "name": words,
            "op": "CLICK",
            **fields,
        }
    )


def pageless(op, session="s", **fields):
    return AddStep(**stamp(session), snapshot=None, op=op, **fields)


def add_noted_step(store, op, note, value=""):
    """Store a step as releases before 0.3 did for an `event` message: with a note in place of its page."""
    at = next(_ticks)
    with store._transaction(writes=True) as db:
        page = blobs.put_document(db, MissingCapture(note=note).to_json())
        columns = {"page": page, "page_format": MissingCapture.FORMAT, "screenshot_state": "missing", "flags": ""}
        db.add(StepRow(session_id="s", id=f"note-{at}", at=at, op=op, value=value, **columns))


def candidate(node_id, tag="a", **flags):
    attributes = {"backend_node_id": str(node_id), "bounding_box_rect": f"0,{node_id}0,50,10"}
    return {"tag": tag, "attributes": json.dumps(attributes), "backend_node_id": str(node_id), **flags}


def action(uid, labels=("Home", "Café 東京"), target=1):
    links = "".join(f'\n  <a backend_node_id="{i}"><text>{label}</text></a>' for i, label in enumerate(labels))
    html = f'<html backend_node_id="999">{links}\n</html>'
    return {
        "action_uid": uid,
        "raw_html": html,
        "cleaned_html": html,
        "operation": {"op": "CLICK", "original_op": "CLICK", "value": ""},
        "pos_candidates": []
        if target is None
        else [candidate(target, is_original_target=True, is_top_level_target=True)],
        "neg_candidates": [candidate(i) for i in range(len(labels)) if i != target],
    }


def task(task_id="t1", steps=2, instruction="Open Café 東京"):
    return {
        "website": "shop",
        "domain": "Shopping",
        "subdomain": "Food",
        "annotation_id": task_id,
        "confirmed_task": instruction,
        "action_reprs": [f"[link]  Step {i} -> CLICK" for i in range(steps)],
        "actions": [action(f"{task_id}-{i}") for i in range(steps)],
    }


def episode(record):
    return as_episode(parse_task(record))


def exported_click(page, target, uid="uid"):
    """The Mind2Web action for a click on a snapshot's node."""
    return action_record(uid, CleanedSnapshot(page), Action(str(target), "CLICK"))


def write(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")
    return path
