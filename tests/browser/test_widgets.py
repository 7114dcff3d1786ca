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
    for each in ("ArrowDown", "ArrowDown", key):
        page.keyboard.press(each)
    page.wait_for_function("field.value === 'Tampere'")
    assert recorder.finish_whole() == ["[combobox]  Port -> TYPE: Ta", "[p]  Tampere -> CLICK"]
    assert recorder.finish()
    assert recorder.steps[1].target.attributes["id"] == "row2"


def test_a_tab_that_only_leaves_chooses_nothing(recorder):
    page = recorder.start(PICKER % ("", NAMING % "row", "Enter"))
    page.locator("input").press_sequentially("Ta")
    for each in ("ArrowDown", "Tab"):
        page.keyboard.press(each)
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
    box = next(each.box for each in sample.page.candidates if each.id in label.targets)
    picture = Image.open(io.BytesIO(sample.page.screenshot.read()))
    assert centre_colour(picture.crop((box.x, box.y, box.right, box.bottom))) == (0, 0, 255)
