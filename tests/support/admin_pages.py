"""A small back office, as pages and as demonstrations on them."""

from dualvcr import Sample, load_model
from dualvcr.models.memory.library import Library
from dualvcr.models.memory.model import ModelWithMemory
from dualvcr.models.memory.sources import GivenDemonstrations
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.sample.model import Action
from tests.support.data import element, snapshot

PEOPLE = ("zoe", "ann", "bobby", "bob", "cy")


def page(title, *content):
    links = (
        element("a", (90 * index, 0, 80, 20), name, href="#") for index, name in enumerate(("Home", "People", "Teams"))
    )
    return snapshot(element("nav", (0, 0, 800, 20), *links), element("h1", (0, 30, 400, 30), title), *content)


def home():
    return page("Welcome")


def people(names=PEOPLE):
    """Each row has a link with the person's name, and two buttons."""

    def row(y, name):
        parts = ("a", name), ("button", "Edit"), ("button", "Remove")
        cells = (
            element("td", (150 * x, y, 140, 20), element(tag, (150 * x, y, 90, 20), words))
            for x, (tag, words) in enumerate(parts)
        )
        return element("tr", (0, y, 450, 20), *cells)

    rows = (row(120 + 30 * index, name) for index, name in enumerate(names))
    return page("People", element("a", (0, 80, 90, 20), "New"), element("table", (0, 120, 450, 400), *rows))


def form(order=("Login", "Contact"), **values):
    def field(y, name):
        box = element("input", (120, y, 200, 24), value=values.get(name, ""), id=f"{name}-{y}", name=name.lower())
        return element("p", (0, y, 400, 30), element("label", (0, y, 100, 24), name), box)

    fields = (field(100 + 80 * index, name) for index, name in enumerate(order))
    buttons = (element("button", (100 * index, 500, 90, 30), name) for index, name in enumerate(("Cancel", "Keep")))
    return page("New person", element("form", (0, 100, 400, 440), *fields, *buttons))


def node_of(shown, name, row=None):
    """The control of this name, or the one in the row of that person."""
    capture = BrowserCapture(shown)
    names = {str(index): capture.naming(str(index)) for index, node in enumerate(shown.nodes) if node.clickable}
    after = int(node_of(shown, row)) if row else -1
    return next(id_ for id_, naming in names.items() if name in (naming.name, naming.caption) and int(id_) > after)


def step(shown, name, value=None, row=None):
    capture, target = BrowserCapture(shown), node_of(shown, name, row)
    role, name, caption = capture.naming(target)
    action = Action(target, "CLICK") if value is None else Action(target, "TYPE", value)
    return Step(f"{name or caption}-{target}", capture, action, role, name, caption)


def ending(shown):
    return Step("end", BrowserCapture(shown), Action(None, "DONE"))


def adding(name, names=PEOPLE, order=("Login", "Contact")):
    mail = f"{name}@example.org"
    steps = [
        step(home(), "People"),
        step(people(()), "New"),
        step(form(order), "Login", name),
        step(form(order, Login=name), "Contact", mail),
        step(form(order, Login=name, Contact=mail), "Keep"),
        step(people(names), name),
        ending(page(name)),
    ]
    return Episode(f"add-{name}", f"Add user {name} with mail {mail}", {"website": "office"}, steps)


def removing(name, names=PEOPLE):
    steps = [step(home(), "People"), step(people(names), "Remove", row=name)]
    return Episode(f"remove-{name}", f"Get rid of the user {name}", {"website": "office"}, steps)


def remembering(*episodes, model=None):
    return ModelWithMemory(model or load_model("lexical"), Library([GivenDemonstrations("shown", episodes)]))


def asking(task, shown, *history, actions="mind2web"):
    return Sample(task, history, BrowserCapture(shown).page(None), full_history=history, actions=actions)
