import io

import numpy as np
import pytest
from PIL import Image

RED_BUTTON = (
    "<div style='height:300px'></div>"
    "<button style='background:red;border:0;width:80px;height:40px' title=Inner></button>"
    "<div style='height:600px'></div>"
)
FRAME_STYLE = "margin:50px 120px;border:12px solid blue;padding:9px;width:300px;height:200px"


@pytest.mark.parametrize("kind", ["same origin", "cross origin", "srcdoc", "late", "scaled", "written"])
def test_a_step_in_a_frame_has_the_whole_page_and_its_coordinates(recorder, site, kind):
    url = site.add("inner", RED_BUTTON, other_site=kind != "same origin")
    source = {"srcdoc": f'srcdoc="{RED_BUTTON}"', "written": ""}.get(kind, f"src={url}")
    frame = f'<iframe {source} style="{FRAME_STYLE};{"transform:scale(.8)" * (kind == "scaled")}"></iframe>'
    page = recorder.start(f"<h1>Outer</h1>{frame * (kind != 'late')}")
    if kind == "late":
        page.evaluate("html => document.body.insertAdjacentHTML('beforeend', html)", frame)
    if kind == "written":
        page.evaluate("html => { frames[0].document.write(html); frames[0].document.close() }", RED_BUTTON)
    page.frame_locator("iframe").locator("button").evaluate("button => button.scrollIntoView({ block: 'center' })")
    recorder.settle()
    # Playwright misplaces clicks in a padded frame of another site, so the button is found by its colour.
    rows, columns = np.nonzero((np.asarray(Image.open(io.BytesIO(page.screenshot())))[..., :3] == (255, 0, 0)).all(-1))
    recorder.settle()
    page.mouse.click(columns.mean(), rows.mean())
    assert recorder.finish() == ["[button]  Inner -> CLICK"]
    step = recorder.steps[0]
    assert (step.words, step.row.warnings, step.row.screenshot_state) == ("Outer", [], "fresh")
    assert step.colour_at(step.target.box) == (255, 0, 0)
    assert step.target.box[2] == pytest.approx(64 if kind == "scaled" else 80)


def test_typing_in_a_frame_and_then_clicking_outside_it(recorder, site):
    inner = site.add("inner", "<input placeholder=Name>", other_site=True)
    page = recorder.start(f"<iframe src={inner}></iframe><button>Save</button>")
    recorder.settle()
    field = page.frame_locator("iframe").locator("input")
    field.press_sequentially("first")
    recorder.settle()
    page.click("button")
    recorder.settle()
    field.click()
    page.keyboard.press("End")
    page.keyboard.type(" again")
    assert recorder.finish() == [
        "[textbox]  Name -> TYPE: first",
        "[button]  Save -> CLICK",
        "[textbox]  Name -> TYPE: first again",
    ]
    assert 'input_value="first"' in recorder.steps[1].exported.action["cleaned_html"]


def test_a_frame_that_keeps_vanishing_is_noted_and_the_step_is_saved(recorder):
    page = recorder.start(
        """<button>Stay</button><div id=ad></div>
           <script>setInterval(() => { ad.innerHTML = '<iframe srcdoc=Advert></iframe>' }, 50)</script>"""
    )
    recorder.catch_up()
    page.click("button")
    assert recorder.finish() == ["[button]  Stay -> CLICK"]
    assert "frame in the page could not be captured" in recorder.steps[0].row.warnings[0]
    assert "frame in the page could not be captured" in recorder.problems()


@pytest.mark.parametrize("mode", ["open", "closed"])
def test_shadow_roots(recorder, mode):
    page = recorder.start(
        f"""<div id=outer><b>Slotted</b></div><script>
              const first = outer.attachShadow({{ mode: '{mode}' }});
              first.innerHTML = '<button><slot></slot></button><my-form></my-form>';
              const second = first.lastChild.attachShadow({{ mode: '{mode}' }});
              second.innerHTML = '<button>Deep</button><input placeholder=Name><select title=Size><option>S<option>M';
              second.firstChild.onclick = () => {{ document.title = 'pressed' }};
              parts = [first.firstChild, ...second.children];
            </script>"""
    )
    boxes = page.evaluate("parts.map((part) => part.getBoundingClientRect().toJSON())")
    for box in boxes[:3]:
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.keyboard.type("abc")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert recorder.finish() == [
        "[button]  Slotted -> CLICK",
        "[button]  Deep -> CLICK",
        "[textbox]  Name -> TYPE: abc",
        "[combobox]  Size -> SELECT: M",
    ]
    assert [step.target.tag for step in recorder.steps] == ["button", "button", "input", "select"]
    assert page.title() == "pressed"


def test_tabs_and_popups_that_the_task_opens_are_recorded_and_others_are_not(recorder, site):
    form = site.add("form", "<input placeholder=Name><button onclick=window.close()>Done</button>", other_site=True)
    page = recorder.start(
        f"""<a href={form} target=_blank>Tab</a><button onclick="window.open('{form}', '', 'popup')">Popup</button>"""
    )
    for opener in ("Tab", "Popup"):
        with page.context.expect_page() as opened:
            page.click(f"text={opener}")
        opened.value.locator("input").press_sequentially(opener)
        with opened.value.expect_event("close"):
            opened.value.click("button", no_wait_after=True)
    unrelated = page.context.new_page()
    unrelated.goto(form)
    unrelated.locator("input").press_sequentially("private")
    assert recorder.finish() == [
        *("[link]  Tab -> CLICK", "[textbox]  Name -> TYPE: Tab", "[button]  Done -> CLICK"),
        *("[button]  Popup -> CLICK", "[textbox]  Name -> TYPE: Popup", "[button]  Done -> CLICK"),
    ]


def test_a_click_straight_after_the_back_forward_cache(recorder):
    page = recorder.start(
        """<a href=/next>Away</a><button>Stay</button>
           <script>onpageshow = (event) => { if (event.persisted) document.body.append('Restored') }</script>"""
    )
    box = page.locator("button").bounding_box()
    page.click("a")
    page.get_by_text("Arrived").wait_for()
    page.evaluate("history.back()")
    recorder.wait_for_steps(2)
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    assert recorder.finish() == ["[link]  Away -> CLICK", "[button]  Stay -> CLICK"]
    assert recorder.steps[1].words == "Away Stay Restored"
    assert [step.action.op for step in recorder.whole_steps()] == ["CLICK", "BACK", "CLICK", "DONE"]


def test_mind2web_sees_only_the_clicks_among_routes_scrolling_and_typed_addresses(recorder, site):
    page = recorder.start(
        """<button onclick="history.pushState(0, '', '/route'); textContent = 'Routed'">Route</button>
           <div style="height:3000px"></div>"""
    )
    page.click("button")
    page.click("button")
    page.go_back()
    page.mouse.wheel(0, 400)
    page.wait_for_function("scrollY === 400")
    recorder.settle()
    page.evaluate("scrollTo(0, 900)")
    page.goto(f"{site.address}/elsewhere")
    recorder.settle()
    assert recorder.finish() == ["[button]  Route -> CLICK", "[button]  Routed -> CLICK"]
    assert recorder.steps[1].snapshot.url.endswith("/route")
    assert [step.action.op for step in recorder.whole_steps()][2:] == ["BACK", "SCROLL", "GOTO", "DONE"]


def test_a_page_that_extensions_cannot_enter_is_reported(recorder):
    page = recorder.start("<p>Start</p>")
    page.goto("chrome://version")
    recorder.extension.wait_until(lambda state: "keeps extensions out" in str(state["recording"]), "the report")
    assert "keeps extensions out" in recorder.state()["tab"]["obstacle"]


@pytest.mark.parametrize("rows", [2_000, 50_000])
def test_the_target_survives_on_a_huge_page(recorder, rows):
    page = recorder.start(
        f"""<p id=clock></p><div id=table></div><script>
              const row = (_, i) => `<p>Row ${{i}}<button>Open</button></p>`;
              table.innerHTML = Array.from({{ length: {rows} }}, row).join('');
              setInterval(() => clock.textContent++, 500);
            </script>"""
    )
    box = page.evaluate(
        "(() => { const b = table.children[table.children.length - 9].lastChild; b.scrollIntoView();"
        "return b.getBoundingClientRect().toJSON() })()"
    )
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    assert recorder.finish() == ["[button]  Open -> CLICK"]
    step = recorder.steps[0]
    assert step.snapshot.nodes[step.row.target - 1].text == f"Row {rows - 9}"
    assert f"Row {rows - 20} Open Row {rows - 19}" in step.words
    if rows > 25_000:
        assert step.snapshot.truncated
        assert "too large" in recorder.problems()


def test_megabytes_of_markup_and_a_noisy_picture_arrive(recorder):
    page = recorder.start(
        """<button>Go</button><canvas id=noise width=1200 height=700></canvas><div id=bulk></div><script>
             bulk.innerHTML = `<p hidden title="${'x'.repeat(4500)}"></p>`.repeat(1200);
             const pen = noise.getContext('2d'), image = pen.createImageData(1200, 700);
             image.data.forEach((_, i) => { image.data[i] = Math.random() * 256 });
             pen.putImageData(image, 0, 0);
           </script>"""
    )
    recorder.settle()
    page.click("button")
    page.click("button")
    assert recorder.finish() == ["[button]  Go -> CLICK"] * 2
    assert len(recorder.steps[0].snapshot.model_dump_json()) > 5_000_000
    assert recorder.steps[0].row.screenshot_state == "fresh"


def test_a_tab_that_chrome_discards_is_still_recorded(recorder):
    page = recorder.start("<a href=/other target=_blank>Open</a> <button>Back again</button>")
    (first,) = recorder.state()["recording"]["tabs"]
    with page.expect_popup():
        page.click("a")
    recorder.settle()
    worker = recorder.extension._worker()
    replacement = worker.evaluate("async (tab) => (await chrome.tabs.discard(tab)).id", first)
    worker.evaluate("(tab) => chrome.tabs.update(tab, { active: true })", replacement)
    recorder.extension.wait_until(lambda state: state["tab"]["offer"] and state["tab"]["id"] == replacement, "the tab")
    recorder.accept("Back again")
    recorder.wait_for_steps(3)
    assert recorder.finish_whole() == [
        "[link]  Open -> CLICK",
        f"SWITCH_TAB: {page.url}",
        "[button]  Back again -> CLICK",
    ]
    tabs = [step.capture.snapshot.tab for step in recorder.whole_steps()]
    assert tabs[0] == tabs[2] == tabs[3] != tabs[1]
