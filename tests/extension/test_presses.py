"""How an element was pressed: the keys held, the button, and double clicks. And what tells two icons apart."""

import json

import pytest

from dualvcr_replay.episode.capture import BrowserCapture
from tests.support.recorder import centre


def presses(recorder):
    """Finish, and return each step's line with its keys, button and count."""
    recorder.extension.finish()
    *steps, _done = recorder.whole_steps()
    return [(step.description, *step.action.modifiers, step.action.button, step.action.click_count) for step in steps]


def test_held_keys_and_the_middle_button_are_kept(recorder):
    page = recorder.start(
        """<button>Row</button> <a href=/next>Link</a><p style='user-select:none'>Card</p>
           <p style='margin-top:200px'>Bin</p>"""
    )
    page.click("button", modifiers=["Shift", "Control"])
    page.click("button")
    page.hover("text=Card")
    page.keyboard.down("Alt")
    page.mouse.down()
    page.mouse.move(*centre(page.get_by_text("Bin")), steps=3)
    page.mouse.up()
    page.keyboard.up("Alt")
    page.click("a", button="middle")
    assert presses(recorder) == [
        ("[button]  Row -> CLICK", "Control", "Shift", "left", 1),
        ("[button]  Row -> CLICK", "left", 1),
        ("[p]  Card -> DRAG", "Alt", "left", 1),
        ("[link]  Link -> CLICK", "middle", 1),
    ]


@pytest.mark.parametrize("opening", ["edit()", "setTimeout(edit, 50)"])
def test_a_double_click_that_opens_an_editor_is_one_step_on_the_page_from_before(recorder, opening):
    page = recorder.start(
        f"""<div id=cell onclick="className ||= 'chosen'" ondblclick="{opening}">Plums</div><script>
            edit = () => {{ cell.innerHTML = '<input aria-label=Fruit>'; cell.firstChild.focus() }}</script>"""
    )
    page.dblclick("#cell", position={"x": 10, "y": 8})
    page.wait_for_selector("input")
    recorder.settle()
    page.keyboard.type("Figs")
    assert presses(recorder) == [("[div]  Plums -> CLICK", "left", 2), ("[textbox]  Fruit -> TYPE: Figs", "left", 1)]
    first = recorder.whole_steps()[0]
    assert "class" not in first.capture.markup(first.action.element).attributes


@pytest.mark.parametrize("counting", ["count()", "setTimeout(count)"])
def test_two_quick_presses_on_a_counter_stay_two_steps(recorder, counting):
    page = recorder.start(
        f"""<button onclick="{counting}">More</button><p id=total></p>
            <script>count = () => total.append(document.createElement('hr'))</script>"""
    )
    page.dblclick("button")
    assert presses(recorder) == [("[button]  More -> CLICK", "left", 1)] * 2


def test_a_right_click_is_a_step_if_the_page_has_its_own_menu(recorder):
    page = recorder.start(
        """<p><span oncontextmenu="menu.hidden = false; return false">notes.txt</span> <span>Plain</span></p>
           <div id=menu role=menu hidden><button role=menuitem>Rename</button></div>"""
    )
    recorder.settle()
    page.click("text=Plain", button="right")
    page.click("text=notes.txt", button="right")
    page.click("text=Rename")
    assert presses(recorder) == [("[span]  notes.txt -> CLICK", "right", 1), ("[menuitem]  Rename -> CLICK", "left", 1)]
    assert not recorder.whole_steps()[0].capture.markup(recorder.whole_steps()[1].action.element).box


def test_snapshots_tell_icons_apart_and_models_read_what_they_did(recorder):
    def icon(name, path, size=20):
        return f"<button><svg id={name} width={size} height={size} viewBox='0 0 9 9'><path d='{path}'/></svg></button>"

    states = ("checked", "pressed", "selected", "expanded", "modal", "disabled", "invalid", "live")
    added = {"list": "kinds", "multiple": "", "disabled": "", **{f"aria-{state}": "false" for state in states}}
    page = recorder.start(
        f"""{icon("pen", "M0 0L9 9")}{icon("bin", "M0 9L9 0")}{icon("big", "M0 0L9 9", size=40)}
            <a id=link href=/file download=a.txt rel=next data-cy=get data-token=x>Get</a>
            <b id=both data-qa=second data-testid=first>Bold</b>
            <input id=field {" ".join(f'{name}="{value}"' for name, value in added.items())}>"""
    )
    page.click("#pen")
    recorder.finish()
    step = recorder.steps[0]
    pen, bin_, big = (step.node(name).attributes["data-icon"] for name in ("pen", "bin", "big"))
    assert pen == big != bin_
    link = {"id": "link", "href": "/file", "download": "a.txt", "rel": "next", "data-testid": "get"}
    assert (step.node("link").attributes, step.node("field").attributes) == (link, {"id": "field", **added})
    assert step.node("both").attributes["data-testid"] == "first"

    stripped = step.snapshot.model_copy(deep=True)
    for node in stripped.nodes:
        node.attributes = {name: value for name, value in node.attributes.items() if name in ("id", "href")}
    with_them, without = (BrowserCapture(snapshot).page(None) for snapshot in (step.snapshot, stripped))
    assert (with_them.cleaned_html, list(with_them.candidates)) == (without.cleaned_html, list(without.candidates))
    assert pen not in json.dumps(step.exported.action)
