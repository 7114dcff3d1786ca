"""Menus, pickers and editors that do not behave like the browser's own."""

import io

import pytest
from PIL import Image

from dualvcr_replay.episode.cases import examples
from dualvcr_replay.formats.files import read_episodes, write_episodes
from tests.support.recorder import centre, centre_colour

MENU = """
<button id=opener style=padding:14px onpointerdown="event.preventDefault(); list.hidden = false; %s">Order</button>
<div id=list role=menu hidden style=pointer-events:auto
     onpointerup="hidden = true; document.body.style.pointerEvents = ''">
  <p role=menuitem>Oldest</p><p role=menuitem>Nearest</p>
</div>"""
PICKER = """
<input id=field role=combobox autocomplete=new-password aria-label=Port oninput="popup.hidden = false">
<div id=popup hidden>%s<div id=rows style=cursor:pointer><p id=row1>Tallinn</p><p id=row2>Tampere</p></div></div>
<style>.lit { background: gold }</style><button>Go</button>
<script>
  let place = 0;
  field.onkeydown = ({ key }) => {
    if (key === 'ArrowDown') { place++; %s }
    if (key === '%s') { field.value = rows.children[place - 1].textContent; popup.hidden = true }
  };
</script>"""
UNSEEN_COPY = (
    "<div style='height:0;width:0;overflow:hidden'><p id=copy1 role=option>Tallinn<p id=copy2 role=option>Tampere</div>"
)
NAMING = "field.setAttribute('aria-activedescendant', '%s' + place)"
RESTYLING = "for (const row of rows.children) row.classList.toggle('lit', row.id === 'row' + place)"


def test_a_press_that_slides_to_an_entry_is_two_clicks(recorder):
    page = recorder.start(MENU % "")
    page.mouse.move(*centre(page.get_by_text("Order")))
    page.mouse.down()
    page.mouse.move(*centre(page.get_by_text("Nearest")), steps=4)
    page.mouse.up()
    assert recorder.finish_whole() == ["[button]  Order -> CLICK", "[menuitem]  Nearest -> CLICK"]


def test_a_press_that_drifts_while_the_page_stops_listening_is_a_click(recorder):
    page = recorder.start(MENU % "document.body.style.pointerEvents = 'none'")
    x, y = centre(page.get_by_text("Order"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 7, y, steps=2)
    page.mouse.up()
    page.get_by_text("Nearest").click()
    assert recorder.finish_whole() == ["[button]  Order -> CLICK", "[menuitem]  Nearest -> CLICK"]


@pytest.mark.parametrize(
    ("copy", "highlighting", "key"),
    [("", NAMING % "row", "Tab"), (UNSEEN_COPY, NAMING % "copy", "Enter"), ("", RESTYLING, "Enter")],
    ids=["taken by Tab", "named by an unseen copy", "marked by a class alone"],
)
def test_an_entry_chosen_by_keys_is_a_click_on_the_row_that_shows(recorder, copy, highlighting, key):
    page = recorder.start(PICKER % (copy, highlighting, key))
    page.locator("input").press_sequentially("Ta")
    for pressed in ("ArrowDown", "ArrowDown", key):
        page.keyboard.press(pressed)
    page.wait_for_function("field.value === 'Tampere'")
    assert recorder.finish_whole() == ["[combobox]  Port -> TYPE: Ta", "[p]  Tampere -> CLICK"]
    assert recorder.finish()
    assert recorder.steps[1].target.attributes["id"] == "row2"


def test_a_tab_that_only_leaves_chooses_nothing(recorder):
    page = recorder.start(PICKER % ("", NAMING % "row", "Enter"))
    page.locator("input").press_sequentially("Ta")
    for pressed in ("ArrowDown", "Tab"):
        page.keyboard.press(pressed)
    assert recorder.finish() == ["[combobox]  Port -> TYPE: Ta"]


def test_an_editor_that_empties_its_unseen_field_takes_one_typing_step(recorder):
    page = recorder.start(
        """<div id=editor style="height:90px;cursor:text">
             <div style=height:0;overflow:hidden>
               <textarea id=keys aria-label=Script oninput="shown.append(value); value = ''"></textarea></div>
             <pre id=shown></pre></div>
           <script>editor.onmousedown = (event) => { event.preventDefault(); keys.focus() }</script>"""
    )
    page.click("#editor")
    page.keyboard.type("one\ntwo")
    assert recorder.finish() == ["[textbox]  Script -> TYPE: one\ntwo"]
    assert recorder.steps[0].target.attributes["id"] == "editor"


DROPDOWN = """
<button id=opener onclick="list.hidden = false; list.children[0].focus()">Any port</button>
<ul id=list hidden><li tabindex=-1 %(role)s>Tallinn<li tabindex=-1 %(role)s>Tampere</ul><a href=#>Next</a>
<script>
  const button = document.querySelector('button');
  list.onkeydown = (event) => {
    const entry = event.target;
    if (event.key === 'ArrowDown') { event.preventDefault(); entry.nextElementSibling.focus() }
    if (event.key === 'Tab') { %(choosing)s; list.hidden = true }
  };
</script>"""


@pytest.mark.parametrize(
    ("role", "choosing", "last"),
    [
        ("role=option", "button.textContent = entry.textContent", "[option]  Tampere -> CLICK"),
        ("", "event.preventDefault(); button.textContent = `To ${entry.textContent}`", "[li]  Tampere -> CLICK"),
        ("role=menuitem", "entry.click()", "[menuitem]  Tampere -> CLICK"),
        ("role=option", "", "[option]  Tallinn -> PRESS: ArrowDown"),
    ],
    ids=["shown in the button", "with no roles", "clicked by a script", "only left"],
)
def test_tab_in_a_list_that_a_button_opened(recorder, role, choosing, last):
    page = recorder.start(DROPDOWN % {"role": role, "choosing": choosing})
    page.click("button")
    for key in ("ArrowDown", "Tab"):
        page.keyboard.press(key)
    assert recorder.finish_whole() == ["[button]  Any port -> CLICK", last]


DRAWING = """<style>#editor { height: 90px; border: solid }</style>%s<script>
  editor.%s = (event) => {
    if (event.key.length > 1) return;
    event.preventDefault();
    (window.shown ?? editor).append(event.key);
  };
  editor.onclick = () => window.keys?.focus();
</script>"""
DRAWN_EDITORS = {
    "plain element": ("<div id=editor tabindex=0></div>", "onkeydown"),
    "on keypress": ("<div id=editor tabindex=0></div>", "onkeypress"),
    "canvas": ("<canvas id=editor tabindex=0 role=textbox></canvas><p id=shown hidden>", "onkeydown"),
    "unseen field": (
        "<div id=editor><textarea id=keys style=position:fixed;left:-999px></textarea></div>",
        "onkeydown",
    ),
    "transparent field": ("<div id=editor><input id=keys style=opacity:0></div>", "onkeydown"),
}


@pytest.mark.parametrize("kind", DRAWN_EDITORS)
def test_an_editor_that_cancels_keys_and_draws_the_text_takes_one_typing_step(recorder, kind):
    page = recorder.start(DRAWING % DRAWN_EDITORS[kind])
    page.click("#editor")
    page.keyboard.type("to Oslx")
    for key in ("Backspace", "o", "Home", "ArrowRight", "Delete", "a"):
        page.keyboard.press(key)
    recorder.finish()
    assert [(step.action.op, step.action.value) for step in recorder.whole_steps()] == [
        ("TYPE", "ta Oslo"),
        ("DONE", ""),
    ]


def test_keys_that_an_element_does_not_draw_stay_key_presses_and_a_drawn_secret_is_masked(recorder):
    page = recorder.start("<div tabindex=0 onkeydown=event.preventDefault()>Inbox</div>")
    page.locator("div").press_sequentially("jk")
    assert recorder.finish_whole() == ["[div]  Inbox -> PRESS: j", "[div]  Inbox -> PRESS: k"]
    page = recorder.start("<p>Password:</p><canvas tabindex=0 role=textbox></canvas>")
    page.locator("canvas").press_sequentially("hunter2")
    assert recorder.finish_whole() == ["[textbox]  Password: -> TYPE: [masked]"]


def test_paragraphs_of_an_editor_are_one_line_break_apart(recorder):
    page = recorder.start("<div contenteditable aria-label=List><p><br></p></div>")
    page.click("div")
    page.keyboard.type("tea\n\njam")
    recorder.finish()
    assert [step.row.value for step in recorder.steps] == ["tea\n\njam"]


def test_typing_into_a_parked_field_has_the_control_that_shows_as_its_target(recorder):
    page = recorder.start(
        """<div id=shown role=combobox aria-label=Ferry onmousedown="event.preventDefault(); parked.focus()">Any</div>
           <input id=parked style=position:fixed;left:-999px oninput="shown.textContent = value">"""
    )
    page.click("#shown")
    page.keyboard.type("Sil")
    assert recorder.finish() == ["[combobox]  Ferry -> TYPE: Sil"]


def test_a_right_to_left_page_scrolled_sideways_keeps_its_picture_on_export(recorder, tmp_path):
    page = recorder.start(
        """<html dir=rtl><div style=width:2600px;text-align:left>
           <button style=background:blue;color:blue;padding:20px>Keep</button></div>"""
    )
    page.locator("button").scroll_into_view_if_needed()
    recorder.settle()
    page.click("button")
    recorder.finish()
    write_episodes([recorder.store.episode(recorder.session)], tmp_path / "out.json")
    ((sample, label),) = examples(next(read_episodes([tmp_path / "out.json"])))
    box = next(candidate.box for candidate in sample.page.candidates if candidate.id in label.targets)
    picture = Image.open(io.BytesIO(sample.page.screenshot.read()))
    assert centre_colour(picture.crop((box.x, box.y, box.right, box.bottom))) == (0, 0, 255)
