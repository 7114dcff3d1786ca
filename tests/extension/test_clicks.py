import json

import pytest
from lxml import etree

from dualvcr_replay.episode.cases import examples


def press(page, selector):
    """Press and release without waiting for the element to survive."""
    box = page.locator(selector).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


@pytest.mark.parametrize(
    ("control", "step"),
    [
        ("<a id=go href=/next>Go</a>", "[link]  Go -> CLICK"),
        ("<form action=/next><button id=go><b>Go</b></button></form>", "[button]  Go -> CLICK"),
        ("<button id=go onmousedown=\"location='/next'\">Go</button>", "[button]  Go -> CLICK"),
    ],
)
def test_a_click_that_navigates_keeps_the_old_page(recorder, control, step):
    page = recorder.start(f"<p>Old page</p>{control}")
    press(page, "#go")
    page.get_by_text("Arrived").wait_for()
    assert recorder.finish() == [step]
    assert recorder.steps[0].words == "Old page Go"


def test_an_option_that_vanishes_on_mousedown_is_in_the_snapshot(recorder):
    page = recorder.start(
        "<div role=listbox onmousedown=this.remove()><div role=option>Red</div><div role=option>Blue</div></div>"
    )
    press(page, "text=Blue")
    assert recorder.finish() == ["[option]  Blue -> CLICK"]
    assert recorder.steps[0].words == "Red Blue"


def test_a_label_and_its_checkbox_make_one_step_on_something_visible(recorder):
    page = recorder.start(
        """<label><input type=checkbox>Wrapping</label>
           <input type=checkbox id=b><label for=b>Pointing</label>
           <input type=checkbox id=c hidden><label for=c>Hidden</label>
           <input type=checkbox id=d aria-label=Bare>"""
    )
    for selector in ("text=Wrapping", "text=Pointing", "text=Hidden", "#d"):
        press(page, selector)
    assert page.locator(":checked").count() == 4
    assert recorder.finish() == [
        "[label]  Wrapping -> CLICK",
        "[label]  Pointing -> CLICK",
        "[label]  Hidden -> CLICK",
        "[checkbox]  Bare -> CLICK",
    ]
    assert not recorder.steps[3].target.checked
    assert recorder.steps[3].node("b").checked


def test_controls_that_nothing_describes_are_still_positives(recorder):
    page = recorder.start(
        """<button id=a style="width:30px;height:30px"></button>
           <div id=b style="width:30px;height:30px;cursor:pointer"></div>
           <button id=c><svg width=20 height=20><path d="M0 0H20V20H0z"/></svg></button>"""
    )
    for name in "abc":
        page.click(f"#{name}")
    assert recorder.finish() == ["[button]   -> CLICK", "[div]   -> CLICK", "[button]   -> CLICK"]


def test_what_is_not_an_action_makes_no_step(recorder):
    page = recorder.start(
        """<p style="width:300px">Some words that a reader might select</p><button>Press</button>
           <label><input type=checkbox>Tick</label><input id=t><select><option>A<option>B</select>
           <div id=s style="overflow:scroll;width:100px;height:100px"><p style="height:900px">Tall</p></div>"""
    )
    page.evaluate("for (const each of document.querySelectorAll('button,label')) each.click()")
    page.evaluate("t.focus(); document.execCommand('insertText', false, 'scripted'); t.blur()")
    page.select_option("select", "B")
    page.click("button", button="right")
    page.keyboard.press("Escape")
    words = page.locator("p").first.bounding_box()
    page.mouse.move(words["x"] + 2, words["y"] + 8)
    page.mouse.down()
    page.mouse.move(words["x"] + 200, words["y"] + 8, steps=4)
    page.mouse.up()
    page.mouse.click(words["x"] + 260, words["y"] + 400)
    page.mouse.dblclick(words["x"] + 15, words["y"] + 8)
    page.click("#s", position={"x": 93, "y": 60})
    assert recorder.finish() == []


def test_sliding_off_a_button_cancels_the_click(recorder):
    page = recorder.start("<button>Press</button>")
    page.hover("button")
    page.mouse.down()
    page.mouse.move(500, 300, steps=3)
    page.mouse.up()
    assert recorder.finish() == []


def test_quick_clicks_are_each_a_step_and_each_handler_fires_once(recorder):
    page = recorder.start(
        """<button id=counter>0</button><script>
             heard = [];
             counter.onclick = () => counter.textContent++;
             for (const type of ['pointerdown', 'mousedown', 'click', 'message'])
               addEventListener(type, (event) => heard.push(type + event.isTrusted));
           </script>"""
    )
    recorder.settle()
    page.click("button", click_count=6)
    assert recorder.finish() == [f"[button]  {count} -> CLICK" for count in range(6)]
    assert page.evaluate("heard") == ["pointerdowntrue", "mousedowntrue", "clicktrue"] * 6
    assert [step.row.screenshot_state for step in recorder.steps] == ["fresh"] + ["stale"] * 5


def test_keyboard_only_use(recorder):
    page = recorder.start(
        """<button>Save</button><label><input type=checkbox>Agree</label>
           <input type=radio name=r aria-label=One checked><input type=radio name=r aria-label=Two>
           <select aria-label=Size><option>S<option>M<option>L</select><a href=/next>Onward</a>"""
    )
    for key in ["Tab", "Enter", "Tab", "Space", "Tab", "ArrowDown", "Tab", "ArrowDown", "ArrowDown", "Tab", "Enter"]:
        page.keyboard.press(key)
    page.get_by_text("Arrived").wait_for()
    assert recorder.finish() == [
        "[button]  Save -> CLICK",
        "[checkbox]  Agree -> CLICK",
        "[radio]  Two -> CLICK",
        "[combobox]  Size -> SELECT: L",
        "[link]  Onward -> CLICK",
    ]
    assert not recorder.steps[2].target.checked


CSS_MENU = """<style>li ul { display: none } li:hover > ul { display: block }</style>
<ul><li><a href=#top>Products</a><ul><li><a href=/next>Shoes</a></li></ul></li></ul>"""
SLIDING_MENU = CSS_MENU.replace("display: none", "max-height: 0; overflow: hidden").replace(
    "display: block", "max-height: 9em"
)
SCRIPT_MENU = """<a href=#top onmouseenter="document.body.insertAdjacentHTML('beforeend', '<p><a href=/next>Shoes</a>')"
>Products</a>"""


@pytest.mark.parametrize("menu", [CSS_MENU, SCRIPT_MENU, SLIDING_MENU])
def test_the_hover_that_opens_a_menu_is_a_step(recorder, menu):
    page = recorder.start(menu)
    page.mouse.move(600, 500)
    recorder.settle()
    page.hover("text=Products")
    recorder.settle()
    page.click("text=Shoes")
    assert recorder.finish() == ["[link]  Products -> HOVER", "[link]  Shoes -> CLICK"]
    hover, click = recorder.steps
    assert (hover.words, click.words) == ("Products Shoes" if menu == SLIDING_MENU else "Products", "Products Shoes")
    assert hover.exported.action["operation"] == {"op": "CLICK", "original_op": "HOVER", "value": ""}
    assert hover.row.screenshot_state == click.row.screenshot_state == "fresh"


def test_passing_over_things_while_content_loads_is_no_hover(recorder):
    page = recorder.start("<div id=results><h2>Results</h2></div>")
    recorder.settle()
    page.hover("h2")
    page.wait_for_timeout(300)  # The delay is the input: a script that reacts to a hover is quicker.
    page.evaluate("results.insertAdjacentHTML('beforeend', '<a href=/next>First</a>')")
    page.click("text=First")
    assert recorder.finish() == ["[link]  First -> CLICK"]


def test_markup_that_is_not_xml_survives_export(recorder):
    page = recorder.start(
        r"""<o:p @click="x" :a="b" 1st="c">Office</o:p><my@tag>Odd</my@tag><svg><text y=20>Chart</text></svg>
            <form><input name=attributes><input name=id><input name=children><button type=button id=b></button></form>
            <script>b.textContent = 'Nul\0 half\ud800 <&> naïve 東京'; b.title = 'say "hi"\x0b'</script>"""
    )
    page.click("#b")
    recorder.finish()
    for form in ("raw_html", "cleaned_html"):
        text = " ".join("".join(etree.fromstring(recorder.steps[0].exported.action[form]).itertext()).split())
        assert text == "Office Odd Chart Nul half\ufffd <&> naïve 東京"


def test_the_page_is_not_written_to(recorder):
    page = recorder.start("<div id=slides><button>Buy</button></div>")
    before = page.evaluate("[document.body.outerHTML, document.documentElement.scrollHeight]")
    recorder.offer()
    assert page.locator("dualvcr-overlay").count() == 1
    assert page.evaluate("[document.body.outerHTML, document.documentElement.scrollHeight]") == before
    page.click("button")
    page.evaluate("slides.append(slides.firstChild.cloneNode(true))")
    page.click("button >> nth=1")
    recorder.finish()
    action = recorder.steps[1].exported.action
    buttons = [
        candidate for candidate in action["pos_candidates"] + action["neg_candidates"] if candidate["tag"] == "button"
    ]
    assert len({button["backend_node_id"] for button in buttons}) == 2
    assert all("dualvcr" not in step.snapshot.model_dump_json() for step in recorder.steps)


ICON = '<svg width=20 height=20><path d="M0 0H20V20H0z"/></svg>'
PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="


@pytest.mark.parametrize(
    ("html", "step", "positive"),
    [
        (f"<div title=Close style='cursor:pointer;width:60px'>{ICON}</div>", "[div]  Close", "div"),
        ("<a href=#x style=display:contents><span>Go there</span></a>", "[link]  Go there", "a"),
        (
            f"<a href=#x title=Logo><img src={PIXEL} width=50 height=50 style=position:absolute></a>",
            "[link]  Logo",
            "a",
        ),
        (
            "<label for=c style=display:block;height:30px></label><input type=checkbox id=c hidden>",
            "[label]  ",
            "label",
        ),
        (
            f"<img src={PIXEL} width=90 height=90 usemap=#m><map name=m><area href=#x coords=0,0,40,40 alt=West></map>",
            "[link]  West",
            "area",
        ),
        (
            "<form><button type=button>Odd</button><input name=localName><input name=matches></form>",
            "[button]  Odd",
            "button",
        ),
    ],
)
def test_awkward_targets_are_positives(recorder, html, step, positive):
    recorder.start(html).mouse.click(30, 30)
    assert recorder.finish() == [f"{step} -> CLICK"]
    assert recorder.steps[0].exported.action["pos_candidates"][0]["tag"] == positive


def test_a_right_to_left_page_extends_to_the_left(recorder):
    page = recorder.start("<html dir=rtl><p style='width:3000px;text-align:left'><button>Far</button></p>")
    page.click("button")
    assert recorder.finish() == ["[button]  Far -> CLICK"]


def test_dismissing_a_dialog_is_not_confirming_it(recorder):
    page = recorder.start(
        "<div style='position:fixed;inset:0' onclick=this.remove()><p>Delete?</p><button>Yes, delete</button></div>"
    )
    page.mouse.click(600, 500)
    recorder.finish()
    assert [candidate["tag"] for candidate in recorder.steps[0].exported.action["pos_candidates"]] == ["div"]


def test_a_double_click_that_the_page_answers_is_not_text_selection(recorder):
    page = recorder.start("<span id=s>Reports</span><script>s.ondblclick = () => s.after('Opened')</script>")
    page.dblclick("span")
    recorder.catch_up()
    assert recorder.finish() == ["[span]  Reports -> CLICK"]
    assert (recorder.whole_steps()[0].action.click_count, recorder.steps[0].words) == (2, "Reports")


def test_arrow_keys_among_scripted_tabs_and_the_middle_button(recorder):
    page = recorder.start(
        """<p onkeydown="b.ariaSelected = true; b.focus()">
           <b role=tab tabindex=0>One</b> <b role=tab tabindex=-1 id=b>Two</b>
           <p><a href=/next>Elsewhere</a>"""
    )
    page.get_by_text("One").press("ArrowRight")
    recorder.catch_up()
    page.click("a", button="middle")
    assert recorder.finish() == ["[tab]  Two -> CLICK", "[link]  Elsewhere -> CLICK"]


SHARED_CURSORS = f"""<style>body > * {{ cursor: pointer }} i {{ padding: 9px }}</style>
<div><span id=word>Rename</span> | <span>Archive</span> | <span>Print</span></div>
<ul><li>Porto<li id=item>Bergen</ul>
<div><i id=icon></i><i></i></div>
<div><span id=labelled>{ICON} Copy</span><span>{ICON} Paste</span></div>
<table><tr><td>Ann<td><b id=cell>Lock</b> <b>Remove</b></table>
<div>Invoice <i id=named title=Download></i></div>
<div id=button>{ICON}<span>Save</span></div>
<div id=card><h3>Rome</h3><p>Three nights</p></div>
<div id=sentence>Buy <b>two</b> and get <b>one</b> free</div>"""


def test_the_target_is_the_part_that_was_pressed_and_not_what_shares_its_cursor(recorder):
    page = recorder.start(SHARED_CURSORS)
    pressed = "#word", "#item", "#icon", "#labelled svg", "#cell", "#named", "#button svg", "#card p", "#sentence b"
    for selector in pressed:
        page.locator(selector).first.click()
    recorder.finish()
    expected = [selector.split()[0].removeprefix("#") for selector in pressed]
    assert [step.target.attributes.get("id") for step in recorder.steps[:7]] == expected[:7]
    for step, name in zip(recorder.steps, expected, strict=True):
        positives = step.exported.action["pos_candidates"]
        assert [json.loads(positive["attributes"]).get("id") for positive in positives] == [name]
    labels = [label for _, label in examples(recorder.store.episode(recorder.session))]
    assert [label.boxes for label in labels] == [
        (step.node(name).box,) for step, name in zip(recorder.steps, expected, strict=True)
    ]
    recorder.start(SHARED_CURSORS, "Archive it")
    assert recorder.offer()["suggestions"][0]["text"] == "Archive"


def test_a_hover_soon_after_another_step_is_a_step(recorder):
    page = recorder.start(f"<button onclick='this.textContent++'>0</button>{CSS_MENU}")
    recorder.settle()
    page.click("button")
    page.wait_for_timeout(200)  # The delay is the input: the next picture is not due yet.
    page.hover("text=Products")
    page.click("text=Shoes")
    assert recorder.finish() == ["[button]  0 -> CLICK", "[link]  Products -> HOVER", "[link]  Shoes -> CLICK"]
