"""Review names an element by the same rule as the recorder."""

from dualvcr_db.edits import Aim
from dualvcr_db.members import OWNER
from dualvcr_replay.episode.history import PastAction

ELEMENTS = """
<p><a href=# class=t onclick="return false"><b>Jo</b>an <i>Example</i></a>
<p><button class=t><span class=icon-cart></span><span>Add</span> <span>to cart</span><span hidden>!</span></button>
<p><a href=# class=t onclick="return false"><img alt=Home width=20 height=20></a>
<p><label for=mail>Mail</label> <input id=mail class=t placeholder=you@example.org>
<p><label>Postcode <input class=t name=zip></label>
<p><span id=a>Billing</span> <span id=b hidden>city</span> <input class=t aria-labelledby="a b">
<p><input class=t type=search name=q aria-label="Search the site">
<p><input class=t type=number title=Quantity> <input class=t type=submit value=Send>
<table><tr><td>Surname<td><input class=t name=field7></table>
<p><input class=t type=checkbox id=news><label for=news>Newsletter</label>
<div role=tab class=t><div>Sales</div><div>2024</div></div>
<p><button><span class=t>Inside</span> a button</button>
<div class="t btn-primary" style="cursor:pointer">Plain</div>
<div class=t contenteditable aria-label=Notes>Draft</div>
"""


def test_pointing_a_step_at_an_element_calls_it_what_the_recorder_did(recorder):
    page = recorder.start(ELEMENTS)
    for element in page.locator(".t").all():
        element.click()
    recorded = recorder.finish()
    assert len(recorded) == 15

    store = recorder.store
    number = next(each.number for each in store.sessions() if each.id == recorder.session)
    first = recorder.steps[0]
    for step, line in zip(recorder.steps, recorded, strict=True):
        version = store.review.visit(OWNER, number, 1).session.version
        store.review.edit(OWNER, number, version, Aim(kind="point", step=first.row.id, element=str(step.row.target)))
        assert PastAction.parse(store.context(recorder.session)[1][0]) == PastAction.parse(line)
