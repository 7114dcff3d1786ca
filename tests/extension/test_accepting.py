"""Accepting a suggestion performs its true operation, and records that."""

import pytest
from playwright.sync_api import expect

from dualvcr import Action, Prediction
from dualvcr.server.access import Access
from dualvcr.server.app import assemble_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from tests.support.recorder import Recorder

PRESSES = {
    "shifted": {"modifiers": ("Shift",)},
    "twice": {"click_count": 2},
    "right": {"button": "right"},
    "middle": {"button": "middle"},
}


class Obedient:
    """Follows a task such as `HOVER #menu; PRESS - Escape; DRAG #card #bin`, one action a step."""

    def predict(self, sample):
        orders = sample.task.split("; ")
        op, *rest = orders[min(len(sample.full_history), len(orders) - 1)].split(" ", 2)
        ids = {f"#{candidate.attributes.get('id')}": candidate.id for candidate in sample.page.candidates}
        element, value = [*rest, "", ""][:2]
        if value in PRESSES:
            return Prediction(None, Action(ids[element], op, **PRESSES[value]))
        return Prediction(None, Action(ids.get(element), op, "" if value in ids else value, destination=ids.get(value)))


@pytest.fixture(scope="module")
def obedient_browser(new_browser, tmp_path_factory):
    with Store(tmp_path_factory.mktemp("obedient") / "store.db") as store:
        app = assemble_app(Access("token"), store, Inference("obedient", Obedient))
        with hosted(app) as address, new_browser(pairing_link(address, "token")) as extension:
            yield extension, store


@pytest.fixture
def recorder(obedient_browser, site):
    recorder = Recorder(*obedient_browser, site)
    yield recorder
    recorder.extension.finish()
    recorder.page.close()


def accept_all(recorder, html, task):
    page = recorder.start(html, task)
    for number, _ in enumerate(task.split("; "), start=1):
        recorder.accept("")
        recorder.wait_for_steps(number)
    recorder.extension.finish()
    steps = recorder.whole_steps()[: len(task.split("; "))]
    assert [step.action.op for step in steps] == [order.split()[0] for order in task.split("; ")]
    assert {step.assistance.feedback for step in steps} == {"accepted"}
    return page


@pytest.mark.parametrize("button", ["", "<button name=by value=button>Go</button>"])
def test_enter_sends_the_form(recorder, button):
    page = accept_all(recorder, f"<form action=/found><input id=q name=q>{button}</form>", "TYPE #q oslo; ENTER #q")
    page.wait_for_url("**/found?q=oslo" + ("&by=button" if button else ""))


@pytest.mark.parametrize(
    "opening",
    [
        "<style>ul { display: none } @media screen { nav:hover > ul { display: block } }</style>",
        "<script>onload = () => { menu.hidden = true; nav.onmouseenter = () => menu.hidden = false }</script>",
    ],
    ids=["style rule", "script"],
)
def test_a_hover_opens_the_menu(recorder, opening):
    html = f"{opening}<nav id=nav><a id=more href=#>More</a><ul id=menu><li><a id=help href=/help>Help</a></ul></nav>"
    accept_all(recorder, html, "HOVER #more; CLICK #help").wait_for_url("**/help")


def test_keys_scrolling_and_dragging(recorder):
    page = accept_all(
        recorder,
        """<div id=card draggable=true ondragstart="event.dataTransfer.setData('text', 'moved')">Card</div>
           <div id=bin ondrop="textContent = event.dataTransfer.getData('text')">Bin</div>
           <dialog id=d>Commands</dialog><div style="height:5000px"></div>
           <script>onkeydown = (event) => { if (event.ctrlKey && event.key === 'k') d.showModal() }
                   d.onclose = () => document.title = 'closed'</script>""",
        "DRAG #card #bin; PRESS - Control+k; PRESS - Escape; SCROLL - down",
    )
    assert (page.inner_text("#bin"), page.title()) == ("moved", "closed")
    assert page.evaluate("scrollY") == recorder.whole_steps()[3].distance > 300


def test_navigation_and_the_ending(recorder, site):
    task = f"CLICK #a; GOTO - {site.address}/elsewhere; RELOAD; BACK; FORWARD; DONE - Oslo"
    page = accept_all(recorder, "<a id=a href=/next>Onward</a>", task)
    assert page.url.endswith("/elsewhere")
    assert (recorder.state()["recording"]["status"], recorder.whole_steps()[-1].action.value) == ("finished", "Oslo")


def test_a_model_cannot_send_the_tab_to_a_script_or_a_file(recorder):
    recorder.start("<a href=#>Link</a>", "GOTO - javascript:alert(1)")
    with pytest.raises(Exception, match="no web address"):
        recorder.accept("")


def test_turning_to_another_tab(recorder, site):
    first = site.add("first", "<a href=/other target=_blank>Open</a>")
    page = recorder.start(first, f"CLICK; SWITCH_TAB - {first}")
    with page.expect_popup() as opened:
        page.click("a")
    opened.value.wait_for_load_state()
    recorder.accept("")
    recorder.wait_for_steps(2)
    assert recorder.finish_whole() == ["[link]  Open -> CLICK", f"SWITCH_TAB: {first}"]
    assert recorder.whole_steps()[1].assistance.feedback == "accepted"
    opened.value.close()


def test_accepting_done_stores_the_typed_answer(recorder):
    recorder.start("<p>Fare: 45 euros</p><button>Book</button>", "DONE - 12 euros")
    panel = recorder.open_panel()
    value = panel.locator("#suggestions").get_by_label("Value")
    expect(value).to_have_value("12 euros")
    panel.fill("#answer", "45")
    expect(value).to_have_value("45")
    value.fill("45 euros")
    expect(panel.locator("#answer")).to_have_value("45 euros")
    panel.get_by_role("button", name="Accept").click()
    expect(panel.locator("#status")).to_have_text("Finished")
    assert recorder.finish_whole() == ["DONE: 45 euros"]
    panel.close()


@pytest.mark.parametrize("value", ["", "[masked]"])
def test_accepting_asks_for_a_value_that_the_suggestion_lacks(recorder, value):
    page = recorder.start("<input id=p type=password aria-label=Password>", f"TYPE #p {value}")
    panel = recorder.open_panel()
    panel.get_by_role("button", name="Accept").click()
    expect(panel.get_by_role("alert")).to_contain_text("needs a value")
    expect(panel.get_by_label("Value")).to_be_focused()
    assert recorder.state()["recording"]["steps"] == []
    panel.get_by_label("Value").fill("correct horse")
    panel.keyboard.press("Enter")
    expect(page.locator("input")).to_have_value("correct horse")
    assert recorder.finish() == ["[textbox]  Password -> TYPE: [masked]"]
    panel.close()


def test_an_error_from_the_shortcut_goes_with_the_next_step(recorder):
    page, panel = recorder.start("<input id=q aria-label=City>", "TYPE #q"), recorder.open_panel()
    expect(panel.locator("#suggestions li")).to_have_count(1)
    page.locator("dualvcr-overlay").wait_for(state="attached")
    page.keyboard.press("Alt+Shift+Digit1")
    expect(panel.get_by_role("alert")).to_contain_text("needs a value")
    page.keyboard.type("Oslo")
    expect(panel.locator("#error")).to_be_hidden()
    assert (recorder.problems(), recorder.finish()) == ("", ["[textbox]  City -> TYPE: Oslo"])
    panel.close()


def test_the_panel_the_overlay_and_the_shortcut_have_the_same_edited_value(recorder):
    page, panel = recorder.start("<input id=q aria-label=City>", "TYPE #q Oslo"), recorder.open_panel()
    panel.get_by_label("Value").fill("Bergen")
    panel.close()
    panel = recorder.open_panel()
    expect(panel.get_by_label("Value")).to_have_value("Bergen")
    devtools = page.context.new_cdp_session(page)  # The overlay's shadow root is closed.
    recorder.extension.wait_until(
        lambda _: "Bergen" in str(devtools.send("DOM.getDocument", {"depth": -1, "pierce": True})), "the overlay"
    )
    page.keyboard.press("Alt+Shift+Digit1")
    expect(page.locator("input")).to_have_value("Bergen")
    panel.close()


@pytest.mark.parametrize(
    ("attribute", "typed", "value", "feedback"),
    [
        ("maxlength=4", "", "tron", "accepted"),
        ("oninput='value = value.toUpperCase()'", "", "TRONDHEIM", "accepted"),
        ("oninput='queueMicrotask(() => value = value.toUpperCase())'", "", "TRONDHEIM", "accepted"),
        ("oninput='value = value.toUpperCase()'", "s", "TRONDHEIMS", "edited"),
        ("type=password", "s", "[masked]", "edited"),
    ],
)
def test_only_the_users_own_change_makes_an_accepted_value_edited(recorder, attribute, typed, value, feedback):
    page = recorder.start(f"<input id=q {attribute}>", "TYPE #q trondheim")
    recorder.accept("")
    page.keyboard.type(typed)
    recorder.finish()
    assert [(step.row.value, step.row.feedback) for step in recorder.steps] == [(value, feedback)]
    assert recorder.state()["recording"]["steps"][0]["feedback"] == feedback


def test_accepting_a_click_on_a_toolbar_does_not_press_the_word_in_its_middle(recorder):
    html = """<span id=bar style=cursor:pointer onclick="document.title = event.target.id">
              <b id=edit>Edit</b> <b id=delete>Delete</b> <b id=share>Share</b></span>"""
    assert accept_all(recorder, html, "CLICK #bar").title() == "bar"


def test_a_click_is_performed_with_its_keys_button_and_count(recorder):
    html = """<button id=b>Row</button> <a id=a href=/elsewhere>Link</a><script>
      heard = [];
      for (const type of ['click', 'dblclick', 'contextmenu'])
        addEventListener(type, (event) => heard.push(`${type} ${event.button} ${event.shiftKey}`))</script>"""
    with recorder.extension.context.expect_page() as opened:
        accept_all(recorder, html, "CLICK #b shifted; CLICK #b twice; CLICK #b right; CLICK #a middle")
    opened.value.wait_for_url("**/elsewhere")
    opened.value.close()
    assert recorder.page.evaluate("heard") == [
        "click 0 true",
        *("click 0 false", "click 0 false", "dblclick 0 false"),
        "contextmenu 2 false",
    ]
    for step, press in zip(recorder.whole_steps(), PRESSES.values(), strict=False):
        assert step.action == Action(step.action.element, "CLICK", point=step.action.point, **press)
