"""The recorder names an element as Chromium does, and review by the same rule."""

from benchmarks.naming import names_on
from dualvcr_db.review.edits import Aim
from dualvcr_db.sessions.authors import OWNER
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


LABELLED = """
<style>.new::before { content: "New: " }
.icon::after { content: "x" / "Close" } .loud { text-transform: uppercase }</style>
<label for=q><img alt=Search width=9 height=9></label><input id=q name=q>
<table><tr><td><input type=checkbox name=row><td>Ann</table>
<label><input type=checkbox> Repeat <input value=3 aria-label=Count> times</label>
<button id=self aria-label=Delete aria-labelledby="self file"></button><span id=file hidden>notes<b>.txt</b></span>
<a href=# class=new>Lamps <span aria-hidden=true>→</span><span style="visibility:hidden">?</span></a>
<button class=icon></button><button class=loud>Buy<br>now</button>
<button><svg width=9 height=9><title>Print</title></svg></button><a href=# title=Feed><i></i></a>
<input title=Tip placeholder=Hint><input placeholder=Hint><input type=submit><input type=image alt=Go>
<select aria-label=Size><option label=Small>S</select><div role=combobox tabindex=0 aria-label=Sort>Newest</div>
<details><summary>More <img alt=arrow width=9 height=9></summary></details>
"""


def test_names_are_those_of_the_accessibility_tree(recorder):
    names = list(names_on(recorder.start(LABELLED + ELEMENTS)))
    assert [name.ours for name in names] == [name.chromium for name in names]
    assert {"Search", "", "Repeat 3 times", "Delete notes .txt", "New: Lamps", "BUY NOW"} < {
        name.ours for name in names
    }


def test_a_field_with_no_name_has_a_caption_and_a_checkbox_takes_no_neighbours_text(recorder):
    page = recorder.start("<table><tr><td>Surname<td><input name=field7><tr><td>Ann<td><input type=checkbox></table>")
    page.fill("[name=field7]", "Berg")
    page.click("[type=checkbox]")
    assert recorder.finish() == ["[textbox]  Surname -> TYPE: Berg", "[checkbox]   -> CLICK"]
    assert [(step.name, step.caption) for step in recorder.whole_steps()[:2]] == [("", "Surname"), ("", "")]


def test_pointing_a_step_at_an_element_calls_it_what_the_recorder_did(recorder):
    page = recorder.start(ELEMENTS)
    for element in page.locator(".t").all():
        element.click()
    recorded = recorder.finish()
    assert len(recorded) == 15

    store = recorder.store
    number = next(session.number for session in store.sessions() if session.id == recorder.session)
    first = recorder.steps[0]
    for step, line in zip(recorder.steps, recorded, strict=True):
        version = store.review.visit(OWNER, number, 1).session.version
        store.review.edit(OWNER, number, version, Aim(kind="point", step=first.row.id, element=str(step.row.target)))
        assert PastAction.parse(store.context(recorder.session)[1].in_mind2web[0]) == PastAction.parse(line)
