"""A recording with every kind of step, and a run of a BrowserGym agent, made by hand."""

from dualvcr_db.sessions.changes import AddStep, Finish
from tests.support import data

HISTORY = [
    "[textbox]  City -> TYPE: Oslo",
    "[textbox]  City -> ENTER",
    "SCROLL: down",
    "PRESS: Control+k",
    "[button]  Buy -> DRAG",
    "[textbox]  City -> UPLOAD: trip.pdf",
    "GOTO: https://shop.example/help",
    "BACK",
    "[button]  Buy -> CLICK",
    "[dialog]  Buy for Ann? -> ACCEPT",
    "DONE: 42 €",
]

TREE = """\
RootWebArea 'Shop', focused, url='http://shop.example/'
\t[10] navigation ''
\t\t[11] link 'Ann\\'s "cart"', url='http://shop.example/cart'
\t[20] searchbox 'Find' value='tea, green', required
\t[21] combobox 'Size' value='Small', hasPopup='menu', expanded=False
\t\t[22] option 'Small', selected=True
\t\t[23] option 'Large', selected=False
\t[a30] button '\\ue604 <Buy>'
\t\tStaticText '\\ue604'
\t\tStaticText '<Buy>'
\t[40] generic, live='polite'
\t\tStaticText 'Two le...trimmed due to context size limit"""


def step(op, session="s", **fields):
    return AddStep(**{**data.stamp(session), "snapshot": data.shop(), "picture": data.picture(), "op": op, **fields})


def record(store, session="s", task="Buy a trip to Oslo"):
    city, buy = {"target": 3, "role": "textbox", "name": "City"}, {"target": 1, "role": "button", "name": "Buy"}
    offered = {"model": "lite", "feedback": "accepted"}
    offered["suggestions"] = [{"node": 1, "text": "Buy", "op": "CLICK", "value": "", "score": 0.5, "taken": True}]
    for change in (
        data.start(session, task),
        step("TYPE", session, **city, value="Oslo", point=(20, 70)),
        step("ENTER", session, **city),
        step("SCROLL", session, value="down", distance=300),
        step("PRESS", session, value="Control+k"),
        step("DRAG", session, **buy, point=(15, 15), destination=3, drop_point=(100, 75)),
        step("UPLOAD", session, **city, value="trip.pdf"),
        step("GOTO", session, value="https://shop.example/help"),
        step("BACK", session),
        step("CLICK", session, **buy, **offered, point=(30.5, 20), warnings=["A frame was skipped."]),
        step("ACCEPT", session, message="Buy for Ann?"),
        step("DONE", session, value="42 €"),
        Finish(**data.stamp(session)),
    ):
        store.apply(change)
    return store


def run(*actions, run_id="shop-1"):
    steps = [{"tree": TREE, "action": action} for action in actions]
    return {"id": run_id, "site": "shop", "task": "Buy green tea", "steps": steps}
