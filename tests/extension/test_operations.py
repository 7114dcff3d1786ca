"""The operations that Mind2Web has no name for, as a person performs them."""

import pytest

from dualvcr_replay.episode.cases import cases
from dualvcr_replay.sample.model import MASK
from tests.support.recorder import centre

TALL = "<div style='height:4000px;width:3000px'></div>"
BOX = "<div id=box aria-label=Terms style='height:150px;width:300px;overflow:auto'><p style='height:900px'>Long</div>"


def words(step):
    return " ".join(node.text.strip() for node in step.capture.snapshot.nodes if node.text and node.box)


def id_of(step, element):
    return step.capture.markup(element).attributes.get("id")


def test_a_step_has_its_address_time_viewport_and_point(recorder):
    page = recorder.start("<div style='height:1000px'></div><a href=/next id=a>Onward</a><input aria-label=City>")
    page.evaluate("scrollTo(0, 600)")
    address, box = page.url, page.locator("a").bounding_box()
    started = page.evaluate("Date.now()")
    page.click("input", position={"x": 10, "y": 5})
    page.keyboard.type("Oslo")
    page.mouse.click(box["x"] + 4, box["y"] + 6)
    page.get_by_text("Arrived").wait_for()
    recorder.extension.command("finish", rejected=False, answer=" 42 € ")
    assert recorder.finish_whole() == ["[textbox]  City -> TYPE: Oslo", "[link]  Onward -> CLICK", "DONE: 42 €"]

    typing, click, done = recorder.whole_steps()
    assert started <= typing.at < click.at < done.at
    assert typing.capture.markup(typing.action.element).box.holds(typing.action.point)
    assert click.action.point == pytest.approx((box["x"] + 4, box["y"] + 6 + click.capture.viewport.y), abs=1)
    assert (click.capture.url, click.capture.markup(click.action.element).attributes["href"]) == (address, "/next")
    assert (done.capture.url.endswith("/next"), words(done), bool(done.screenshot)) == (
        True,
        "Arrived by GET Next",
        True,
    )


def test_a_point_in_a_frame_is_in_the_top_pages_coordinates(recorder, site):
    inner = site.add("inner", "<button>Inside</button>", other_site=True)
    page = recorder.start(f"<iframe src={inner} style='margin:200px'></iframe>")
    recorder.settle()
    page.mouse.click(255, 250)
    recorder.finish_whole()
    step = recorder.whole_steps()[0]
    assert (step.name, step.action.point) == ("Inside", (255, 250))


def test_scrolling_is_one_step_for_each_pause_with_the_page_from_before(recorder):
    page = recorder.start(BOX + TALL)
    recorder.settle()
    page.mouse.move(*centre(page.locator("#box")))
    page.mouse.wheel(0, 120)
    recorder.wait_for_steps(1)
    recorder.settle()
    page.mouse.move(600, 400)
    for _ in range(3):
        page.mouse.wheel(0, 100)
    recorder.wait_for_steps(2)
    page.mouse.wheel(250, 0)
    recorder.wait_for_steps(3)
    page.keyboard.press("Home")
    recorder.wait_for_steps(4)
    page.mouse.wheel(0, -100)  # It is at the top already.
    assert recorder.finish_whole() == ["[div]  Terms -> SCROLL: down", "SCROLL: down", "SCROLL: right", "SCROLL: up"]

    steps = recorder.whole_steps()[:4]
    assert [step.distance for step in steps] == [120, 300, 250, 300]
    assert [step.capture.viewport[:2] for step in steps] == [(0, 0), (0, 0), (0, 300), (250, 300)]
    assert all(step.screenshot for step in steps[:2])


def test_a_scrollbar_a_wheel_over_a_frame_and_a_scroll_just_before_a_click(recorder, site):
    inner = site.add("inner", "Short", other_site=True)
    page = recorder.start(
        f"{BOX}<iframe src={inner} height=400></iframe><button style='position:fixed'>Go</button>{TALL}"
    )
    recorder.settle()
    page.click("#box", position={"x": 293, "y": 110})
    recorder.wait_for_steps(1)
    recorder.settle()
    page.mouse.move(*centre(page.locator("iframe")))
    page.mouse.wheel(0, 90)
    page.wait_for_function("scrollY === 90")
    page.click("button")
    assert recorder.finish_whole() == ["[div]  Terms -> SCROLL: down", "SCROLL: down", "[button]  Go -> CLICK"]
    assert recorder.whole_steps()[1].distance == 90


def test_scrolling_while_typing_leaves_the_field_one_step(recorder):
    page = recorder.start("<input aria-label=City style='position:fixed'>" + TALL)
    page.click("input")
    page.keyboard.type("Os")
    page.mouse.move(600, 400)
    page.mouse.wheel(0, 200)
    recorder.wait_for_steps(2)
    page.keyboard.type("lo")
    assert recorder.finish_whole() == ["[textbox]  City -> TYPE: Oslo", "SCROLL: down"]


def test_shortcuts_are_steps_and_the_keys_that_edit_are_not(recorder):
    page = recorder.start(
        """<input aria-label=City>
           <div role=listbox tabindex=0 aria-label=Sizes onkeydown="event.preventDefault()">S</div>"""
    )
    for keys in ("Control+k", "?", "Shift", "Tab"):
        page.keyboard.press(keys)
    page.keyboard.type("Oslx")
    for keys in (
        "Backspace",
        "o",
        "Control+a",
        "ArrowLeft",
        "ArrowDown",
        "Escape",
        "Control+Enter",
        "Tab",
        "ArrowDown",
    ):
        page.keyboard.press(keys)
    assert recorder.finish_whole() == [
        "PRESS: Control+k",
        "PRESS: ?",
        "[textbox]  City -> TYPE: Oslo",
        "[textbox]  City -> PRESS: Escape",
        "[textbox]  City -> PRESS: Control+Enter",
        "[listbox]  Sizes -> PRESS: ArrowDown",
    ]


def test_back_forward_reload_and_an_address_each_have_the_page_that_was_left(recorder, site):
    page = recorder.start("<a href=/second>Start</a>")
    third = site.add("third", "Third", other_site=True)
    site.add("second", "Second")
    page.click("a")
    browser = page.context.new_cdp_session(page)

    def jump(by, number):
        """As the browser's own buttons do. Playwright's wait for a load that the back/forward cache skips."""
        history = browser.send("Page.getNavigationHistory")
        browser.send("Page.navigateToHistoryEntry", {"entryId": history["entries"][history["currentIndex"] + by]["id"]})
        recorder.wait_for_steps(number)
        recorder.settle()

    page.get_by_text("Second").wait_for()
    recorder.settle()
    jump(-1, 2)
    jump(+1, 3)
    page.reload()
    recorder.settle()
    page.goto(f"{third}?q=rules&token=abc123")
    recorder.settle()
    jump(-1, 6)
    jump(+1, 7)
    assert recorder.finish_whole()[1:] == [
        "BACK",
        "FORWARD",
        "RELOAD",
        f"GOTO: {third}?q=rules&token={MASK}",
        "BACK",
        "FORWARD",
    ]
    steps = recorder.whole_steps()
    assert list(map(words, steps)) == ["Start", "Second", "Start", "Second", "Second", "Third", "Second", "Third"]
    assert all(step.screenshot for step in steps[1:])


def test_what_a_button_does_to_the_history_is_no_step_of_its_own(recorder, site):
    site.add("second", "<button onclick='location.reload()'>Again</button><button onclick='history.back()'>Up</button>")
    page = recorder.start("<a href=/second>Start</a>")
    page.click("a")
    recorder.settle()
    with page.expect_navigation():
        page.click("text=Again")
    recorder.settle()
    page.click("text=Up", no_wait_after=True)
    recorder.extension.wait_until(lambda _: page.url.endswith("/page"), "the first page")
    assert recorder.finish_whole() == ["[link]  Start -> CLICK", "[button]  Again -> CLICK", "[button]  Up -> CLICK"]


def test_turning_to_another_tab_is_a_step_unless_a_link_opened_it(recorder):
    page = recorder.start("<a href=/other target=_blank>Open</a><button>Here</button>")
    with page.expect_popup() as opened:
        page.click("a")
    recorder.settle()
    opened.value.click("button")
    recorder.settle()
    page.bring_to_front()
    recorder.wait_for_steps(3)
    page.click("button")
    assert recorder.finish_whole() == [
        "[link]  Open -> CLICK",
        "[button]  Next -> CLICK",
        f"SWITCH_TAB: {page.url}",
        "[button]  Here -> CLICK",
    ]
    assert words(recorder.whole_steps()[2]) == "Arrived by GET Next"


def test_dialogs_are_answered_as_before_and_each_answer_is_a_step(recorder):
    page = recorder.start(
        """<button onclick="alert('Saved'); textContent = [confirm('Delete Ann?'), confirm('Really?'),
                            prompt('New name', 'x'), prompt('Your PIN')].join()">Go</button>"""
    )
    answers = iter([("accept",), ("accept",), ("dismiss",), ("accept", "Bob"), ("accept", "4921")])

    def answer(dialog):
        method, *text = next(answers)
        getattr(dialog, method)(*text)

    page.on("dialog", answer)
    recorder.settle()
    page.click("button")
    assert page.inner_text("button") == "true,false,Bob,4921"
    assert recorder.finish_whole() == [
        "[button]  Go -> CLICK",
        "[dialog]  Saved -> ACCEPT",
        "[dialog]  Delete Ann? -> ACCEPT",
        "[dialog]  Really? -> DISMISS",
        "[dialog]  New name -> ACCEPT: Bob",
        f"[dialog]  Your PIN -> ACCEPT: {MASK}",
    ]
    asked = list(cases(recorder.store.episode(recorder.session), "all"))
    assert [case.sample.dialog for case in asked[:3]] == [None, "Saved", "Delete Ann?"]
    assert (words(asked[2].step), bool(asked[2].step.screenshot)) == ("Go", True)


def test_an_upload_keeps_the_names_of_the_files_and_nothing_in_them(recorder, tmp_path):
    files = [tmp_path / "résumé.txt", tmp_path / "b.txt"]
    for file in files:
        file.write_text("private content")
    page = recorder.start("<input id=f type=file multiple hidden><button onclick='f.click()'>Attach</button>")
    with page.expect_file_chooser() as opened:
        page.click("button")
    opened.value.set_files(files)
    assert recorder.finish_whole() == ["[button]  Attach -> CLICK", "[button]  Attach -> UPLOAD: résumé.txt, b.txt"]
    assert not any("private content" in step.capture.to_json() for step in recorder.whole_steps())


@pytest.mark.parametrize(
    "card",
    [
        "<div id=card draggable=true>Card</div>",
        """<button id=card style="position:relative" onpointerdown="setPointerCapture(event.pointerId)"
           onpointermove="if (event.buttons) style.top = event.y - 30 + 'px'">Card</button>""",
    ],
    ids=["by the browser", "by a script"],
)
def test_a_drag_has_its_source_and_destination(recorder, card):
    page = recorder.start(
        f"{card}<div id=done aria-label=Done style='margin-top:150px;height:90px;width:60px' "
        "ondragover='event.preventDefault()'></div>"
    )
    page.hover("#card", position={"x": 10, "y": 8})
    page.mouse.down()
    page.mouse.move(*(end := centre(page.locator("#done"))), steps=5)
    page.mouse.up()
    (line,) = recorder.finish_whole()
    step = recorder.whole_steps()[0]
    assert line.endswith("Card -> DRAG")
    assert (id_of(step, step.action.element), id_of(step, step.action.destination)) == ("card", "done")
    assert step.action.drop_point == pytest.approx(end, abs=1)


def test_a_press_on_the_background_is_a_step_that_mind2web_does_not_see(recorder):
    page = recorder.start("<button>Go</button>")
    page.mouse.click(500, 400)
    assert recorder.finish() == []
    action = recorder.whole_steps()[0].action
    assert (action.op, action.element, action.point) == ("CLICK", None, (500, 400))


def test_secrets_stay_out_of_keys_messages_points_and_the_answer(recorder):
    recorder.extension.command("configure", settings={"selectors": [".keypad"]})
    page = recorder.start(
        """<label>Password <input id=p type=password></label><button class=keypad>7</button>
           <button id=show onclick="alert('You typed ' + p.value); copy.append(p.value)">Show</button>
           <button id=copy style="text-transform:uppercase">Copy </button>"""
    )
    page.on("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("h")  # The focus has missed the field.
    page.fill("#p", "hunter2-canary")
    page.click(".keypad")
    page.click("#show")
    page.click("#copy")
    recorder.extension.command("finish", rejected=False, answer="It is hunter2-canary")
    lines = recorder.finish_whole()
    assert [lines[0], *lines[-3:]] == [
        f"PRESS: {MASK}",
        f"[dialog]  You typed {MASK} -> ACCEPT",
        f"[button]  COPY {MASK} -> CLICK",
        f"DONE: It is {MASK}",
    ]
    assert recorder.whole_steps()[2].action.point is None


def test_a_paused_task_ends_with_the_last_page_that_was_recorded(recorder):
    page = recorder.start("<p>Public</p>")
    recorder.settle()
    recorder.extension.command("pause")
    page.evaluate("document.body.append('Private')")
    assert recorder.finish_whole() == []
    assert words(recorder.whole_steps()[0]) == "Public"


def test_a_finger_scrolls_and_presses_nothing(recorder):
    page = recorder.start("<button style='width:400px;height:400px'>Go</button>" + TALL)
    recorder.settle()
    browser = page.context.new_cdp_session(page)
    browser.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 200, "y": 350}]})
    for y in range(330, 100, -20):
        browser.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": 200, "y": y}]})
    browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("scrollY > 100")
    assert recorder.finish_whole() == ["SCROLL: down"]


def test_files_that_are_dropped_on_the_page_are_an_upload(recorder, tmp_path):
    (tmp_path / "plan.pdf").write_text("private content")
    page = recorder.start(
        "<div id=zone ondragover='event.preventDefault()' ondrop='event.preventDefault()'>Drop here</div>"
    )
    browser, (x, y) = page.context.new_cdp_session(page), centre(page.locator("#zone"))
    dragged = {"items": [], "files": [str(tmp_path / "plan.pdf")], "dragOperationsMask": 1}
    for stage in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": stage, "x": x, "y": y, "data": dragged})
    recorder.wait_for_steps(1)
    assert recorder.finish_whole() == ["[div]  Drop here -> UPLOAD: plan.pdf"]


def test_files_chosen_in_a_field_that_is_not_in_the_page_are_an_upload(recorder, tmp_path):
    (tmp_path / "plan.txt").write_text("Private")
    page = recorder.start(
        """<button onclick="Object.assign(document.createElement('input'), { type: 'file' }).click()">Attach</button>"""
    )
    with page.expect_file_chooser() as chooser:
        page.click("button")
    chooser.value.set_files(tmp_path / "plan.txt")
    assert recorder.finish_whole() == ["[button]  Attach -> CLICK", "[button]  Attach -> UPLOAD: plan.txt"]
