"""A stored demonstration with three inputs, one of which picks a row, and one value that the task does not give."""

from tests.support import data
from tests.support.data import element

TASK = "Order 3 of the part Felt for ann@example.org"


def _page():
    """Nodes 1 to 3 are the fields, and node 7 is the button in Felt's row."""
    fields = (
        element("input", (10, 10 + 40 * index, 200, 30), aria_label=label)
        for index, label in enumerate(("Quantity", "Email", "Email"))
    )
    rows = (
        element("li", (10, y, 300, 30), element("b", (10, y, 90, 30), part), element("button", (200, y, 80, 30), "Add"))
        for part, y in (("Felt", 200), ("Cork", 240))
    )
    return data.snapshot(*fields, *rows)


def record_order(store, author):
    """Store the demonstration as session 1, and return its steps' ids."""
    steps = [
        data.click(snapshot=_page(), target=target, role="textbox", name=name, op="TYPE", value=value)
        for target, name, value in (
            (1, "Quantity", "3"),
            (2, "Email", "ann@example.org"),
            (3, "Email", "the.stockroom@example.org"),
        )
    ]
    steps.append(data.click(snapshot=_page(), target=7, name="Add"))
    for change in (data.start(task=TASK), *steps, data.finish()):
        store.apply(change, author)
    return [step.id for step in steps]
