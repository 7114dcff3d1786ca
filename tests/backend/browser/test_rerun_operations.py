"""Every operation, recorded from a person, and then done again by a rerun and by a script.

A page notes what happens to it with `note`. All three must leave the same notes.
"""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.reruns import perform_script, run_again, statuses

NOTE = """<script>function note(what) {
  const request = new XMLHttpRequest(); request.open('GET', `/notes/${encodeURIComponent(what)}`, false); request.send()
}</script>"""
SHADOW = """<div id=host></div>
<script>host.attachShadow({mode:'%s'}).innerHTML = `<button onclick='note(1)'>Deep</button>`</script>"""


def drag(page, source, across, down=0):
    page.hover(source)
    box = page.locator(source).bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down, steps=8)
    page.mouse.up()


def form(page, pause):
    page.click("[name=city]")
    page.keyboard.type("Oslo")
    page.focus("select")
    page.keyboard.press("ArrowDown")
    page.click("text=Window seat")
    page.click("[contenteditable]")
    page.keyboard.type("Hello")
    page.press("[name=city]", "Enter")


def suggestions(page, pause):
    page.click("input")
    page.keyboard.type("Por")
    page.click("li >> text=Porto")


def menu(page, pause):
    page.hover("text=Products")
    pause()
    page.click("text=Lamps")
    page.keyboard.press("Control+k")


def scrolling(page, pause):
    page.hover("#box")
    page.mouse.wheel(0, 200)
    pause(900)
    page.mouse.move(600, 400)
    pause(300)
    page.mouse.wheel(0, 700)
    pause(900)
    page.click("text=More")


def dragging(page, pause):
    page.drag_and_drop("text=Card", "#done", steps=8)
    pause()
    drag(page, "#knob", 120)


def uploading(page, pause):
    for trigger in ("input >> nth=0", "text=Add a photo"):
        with page.expect_file_chooser() as chooser:
            page.click(trigger)
        chooser.value.set_files(__file__)
        pause()


def dialogs(page, pause):
    answers = iter(
        [lambda dialog: dialog.dismiss(), lambda dialog: dialog.accept(), lambda dialog: dialog.accept("Bo")]
    )
    page.on("dialog", lambda dialog: next(answers)(dialog))
    for _ in range(2):
        page.click("button")
        pause()


def travelling(page, pause):
    devtools = page.context.new_cdp_session(page)
    page.click("text=Onward")
    for by in (-1, 1):
        pause(500)
        history = devtools.send("Page.getNavigationHistory")
        devtools.send(
            "Page.navigateToHistoryEntry", {"entryId": history["entries"][history["currentIndex"] + by]["id"]}
        )
    pause(500)
    devtools.send("Page.reload")
    pause(500)
    devtools.send("Page.navigate", {"url": page.url.replace("second", "third"), "transitionType": "typed"})
    pause(500)
    page.click("button")


def tabs(page, pause):
    with page.context.expect_page() as opened:
        page.click("text=Help")
    opened.value.wait_for_load_state()
    pause(700)
    opened.value.click("button")
    pause()
    page.bring_to_front()
    pause(500)
    page.click("button")


def popup(page, pause):
    with page.context.expect_page() as opened:
        page.click("text=Sign in")
    opened.value.wait_for_load_state()
    pause(700)
    with opened.value.expect_event("close"):
        opened.value.click("button")
    pause()
    page.click("text=Continue")


def frames(page, pause):
    page.frame_locator("iframe >> nth=1").locator("button").click()
    pause()
    page.click("text=Deep")


def wizard(page, pause):
    for step in (2, 3, 4):
        page.click("button")
        page.wait_for_selector(f"text=Step {step}")
        pause()


def canvas(page, pause):
    page.click("canvas", position={"x": 30, "y": 120})
    pause()
    page.mouse.click(700, 500)


CASES = {
    form: (
        {"TYPE", "SELECT", "CLICK", "ENTER"},
        """<style>.own input { opacity: 0; position: absolute; width: 1px; height: 1px }</style>
        <form onsubmit='note([...new FormData(this).values(), editor.innerText]); return false'>
        <p>City <input name=city><p>Class <select name=class><option>Economy<option>First</select>
        <p><label class=own><input type=checkbox name=window><span>Window seat</span></label>
        <div id=editor contenteditable style='height:30px' aria-label=Remarks></div></form>""",
    ),
    suggestions: (
        {"TYPE", "CLICK"},
        """<input aria-label=City onkeyup='setTimeout(() => cities.hidden = false, 300)'>
        <ul id=cities hidden onclick='note(event.target.textContent)'><li>Port Louis<li>Porto</ul>""",
    ),
    menu: (
        {"HOVER", "CLICK", "PRESS"},
        """<style>li ul { display: none } li:hover ul { display: block }</style>
        <ul><li><a href=#p>Products</a><ul><li><a href=#l onclick='note(1)'>Lamps</a></ul></ul>
        <script>onkeydown = (event) => {
        if (event.key == 'k') { event.preventDefault(); note(event.ctrlKey) } }</script>""",
    ),
    scrolling: (
        {"SCROLL", "CLICK"},
        """<div id=box style='height:150px;width:300px;overflow:auto'><p style='height:900px'>Terms</div>
        <div style='height:3000px'></div><button hidden id=more style='position:fixed;top:9px;right:9px'
        onclick='note([box.scrollTop, scrollY])'>More</button><script>onscroll = () => more.hidden = false</script>""",
    ),
    dragging: (
        {"DRAG"},
        """<div draggable=true style='width:90px'>Card</div>
        <div id=done style='height:80px' ondragover='return false' ondrop='note(`dropped`)'></div>
        <div id=knob style='width:20px;height:20px;background:red' onpointerdown='window.from = event.x'></div>
        <script>onpointerup = (event) => window.from && note(Math.round((event.x - from) / 10))</script>""",
    ),
    uploading: (
        {"UPLOAD"},
        """<label>CV <input type=file onchange='note(files[0].name)'></label>
        <input id=photo type=file hidden onchange='note(`photo`)'>
        <button onclick='photo.click()'>Add a photo</button>""",
    ),
    dialogs: (
        {"ACCEPT", "DISMISS"},
        "<button onclick='note(confirm(`Rename?`) && prompt(`To what?`))'>Rename</button>",
    ),
    travelling: ({"BACK", "FORWARD", "RELOAD", "GOTO"}, "<a href=/second>Onward</a>"),
    tabs: ({"SWITCH_TAB"}, "<a href=/third target=_blank>Help</a><button onclick='note(`first`)'>Note</button>"),
    popup: (
        {"CLICK"},
        """<button onclick='window.open(`/closing`)'>Sign in</button><button onclick='note(`on`)'>Continue</button>""",
    ),
    frames: ({"CLICK"}, "<iframe src=/third></iframe><iframe title=Pay src={other_site}></iframe>" + SHADOW % "open"),
    wizard: (
        {"CLICK"},
        """<h1 id=h>Step 1</h1><button onclick='const step = +h.textContent.at(-1); note(step);
        setTimeout(() => h.textContent = `Step ${step + 1}`, 400)'>Next</button>""",
    ),
    canvas: (
        {"CLICK"},
        """<canvas></canvas>
        <script>onclick = (event) => note([event.target.tagName, event.x >> 3, event.y >> 3])</script>""",
    ),
}


@pytest.fixture
def notes(site):
    """Gives the notes since it was last called."""

    def taken():
        paths, site.requested = site.requested, []
        return [unquote(file.removeprefix("notes/")) for file in paths if file.startswith("notes/")]

    site.add("second", "<h1>Second</h1>")
    site.add("third", NOTE + "<button onclick='note(location.pathname)'>Note</button>")
    site.add("closing", NOTE + "<button onclick='note(`allowed`); window.close()'>Allow</button>")
    taken()
    return taken


def recorded(recorder, html, person):
    def pause(milliseconds=0):
        page.wait_for_timeout(milliseconds)
        recorder.settle()

    page = recorder.start(NOTE + html)
    pause()
    person(page, pause)
    pause()
    recorder.extension.finish()
    return recorder.store.episode(recorder.session)


@pytest.mark.parametrize("person", CASES, ids=lambda person: person.__name__)
def test_a_rerun_and_a_script_do_what_the_person_did(person, recorder, site, notes, plain_browser, monkeypatch):
    monkeypatch.setenv("DUALVCR_FILES", str(Path(__file__).parent))
    operations, html = CASES[person]
    other_site = site.add("pay", NOTE + "<button onclick='note(location.hostname)'>Note</button>", other_site=True)
    episode = recorded(recorder, html.replace("{other_site}", other_site), person)
    assert operations <= {step.action.op for step in episode.steps}
    expected = notes()
    assert expected

    with plain_browser.page() as tab:
        result = run_again(episode, tab, files=Path(__file__).parent)
    assert (result.reason, set(statuses(result)), notes()) == ("", {"same"}, expected), result

    with plain_browser.page() as tab:
        source = perform_script(episode, tab)
        tab.wait_for_timeout(100)
    assert notes() == expected, source


def test_a_rerun_reaches_into_a_closed_shadow_root(recorder, notes, tab):
    episode = recorded(recorder, SHADOW % "closed", lambda page, _: page.mouse.click(35, 30))
    assert notes() == ["1"]
    assert run_again(episode, tab).passed
    assert notes() == ["1"]


def test_a_hover_that_the_recording_lacks_is_made_up_for(recorder, notes, tab):
    episode = recorded(recorder, CASES[menu][1], menu)
    steps, expected = [step for step in episode.steps if step.action.op != "HOVER"], notes()
    assert run_again(replace(episode, steps=steps), tab).passed
    assert notes() == expected
