from playwright.sync_api import expect

from dualvcr import load_model
from dualvcr.server.access import Access
from dualvcr.server.app import assemble_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr.server.inference import Inference
from tests.support.command import free_port
from tests.support.recorder import Recorder, centre

SHOP = "<p><input placeholder=City></p><p><button>Search <b>&lt;img src=x&gt;</b></button></p>"


def test_a_whole_task_from_the_panel(recorder, site):
    page = recorder.page
    page.goto(site.add("shop", SHOP))
    panel = recorder.open_panel()
    expect(panel.locator("#connection")).to_have_text("Connected")
    panel.get_by_label("What is the task?").fill("Search the city <Oslo>")
    panel.keyboard.press("Enter")
    expect(panel.locator("#instruction")).to_have_text("Search the city <Oslo>")
    recorder.session = recorder.state()["recording"]["id"]

    typing = panel.locator("#suggestions li", has_text="TYPE")
    expect(typing.get_by_label("Value")).to_have_value("Oslo")
    typing.get_by_label("Value").fill("Bergen")
    typing.get_by_role("button", name="Accept").click()
    expect(page.locator("input")).to_have_value("Bergen")
    expect(panel.locator("#suggestions li").first).to_contain_text("Search <img src=x>")
    panel.keyboard.press("1")
    expect(panel.locator("#steps li")).to_have_count(2)

    panel.get_by_role("button", name="Undo").click()
    expect(panel.locator("#steps li")).to_have_count(1)
    panel.get_by_role("button", name="Pause").click()
    expect(panel.locator("#status")).to_have_text("Paused")
    expect(page.locator("dualvcr-overlay")).to_have_count(0)
    page.fill("input", "while paused")
    panel.get_by_role("button", name="Resume").click()
    recorder.settle()
    page.click("button")
    panel.get_by_role("button", name="Finish").click()
    expect(panel.locator("#status")).to_have_text("Finished")
    expect(panel.locator("#saved")).to_have_text("All saved")
    assert panel.locator("main img").count() == 0
    assert recorder.finish() == ["[textbox]  City -> TYPE: Bergen", "[button]  Search <img src=x> -> CLICK"]


def test_typing_after_an_undo_is_a_new_step(recorder):
    page = recorder.start(SHOP)
    page.locator("input").press_sequentially("Os")
    recorder.extension.command("undo")
    page.keyboard.type("lo")
    assert recorder.finish() == ["[textbox]  City -> TYPE: Oslo"]
    assert recorder.steps[0].target.value == "Os"


def test_a_rejected_task_is_not_exported(recorder):
    recorder.start(SHOP).click("button")
    panel = recorder.open_panel()
    panel.get_by_role("button", name="Reject").click()
    expect(panel.locator("#status")).to_have_text("Rejected")
    assert len(recorder.finish()) == 1
    assert recorder.session not in [task.id for task in recorder.store.episodes()]


def test_settings_are_checked_before_they_are_saved(recorder):
    panel = recorder.open_panel()
    expect(panel.locator("#connection")).to_have_text("Connected")
    panel.get_by_role("button", name="Settings").click()
    for wrong in (".balance >", "[data-private"):
        panel.get_by_label("Also mask").fill(f".fine\n{wrong}")
        panel.get_by_role("button", name="Save").click()
        expect(panel.get_by_role("alert")).to_contain_text(f"“{wrong}” is not a CSS selector")
    panel.get_by_label("Also mask").fill(" .balance \n\n")
    panel.get_by_label("Never record").fill("https://www.Bank.example/login\n*.mail.example")
    panel.get_by_role("button", name="Save").click()
    expect(panel.locator("#privacy")).to_be_hidden()
    settings = recorder.state()["settings"]
    assert (settings["selectors"], settings["blockedSites"]) == ([".balance"], ["bank.example", "mail.example"])


def test_pairing(new_browser, backend, site):
    with new_browser(None) as extension:
        panel = Recorder(extension, backend[0], site).open_panel()
        expect(panel.locator("#connection")).to_have_text("Not paired")
        for link, outcome in [
            ("hello", "not a pairing link"),
            (backend[1] + "x", "link is wrong"),
            (f"http://127.0.0.1:{free_port()}/#token=token", "No dualvcr server answers"),
            (backend[1], "Connected"),
        ]:
            panel.get_by_label("Pairing link").fill(link)
            panel.get_by_role("button", name="Pair").click()
            expect(panel.get_by_text(outcome)).to_be_visible()
            assert bool(extension.command("state")["settings"]["pairing"]) == (link == backend[1])


def test_a_web_page_cannot_connect_even_with_the_token(recorder, backend):
    page = recorder.start("<p>Curious</p>")
    outcome = page.evaluate(
        """url => new Promise((resolve) => Object.assign(new WebSocket(url),
             { onopen: () => resolve('open'), onerror: () => resolve('refused') }))""",
        backend[1].replace("http", "ws").partition("#")[0] + "ws",
    )
    assert outcome == "refused"


def test_the_panel_says_when_the_model_is_not_sure(new_browser, store, site):
    model = load_model("lexical", settings={"confidence.sure_from": 0.6})
    app = assemble_app(Access("token"), store, Inference("lexical", lambda: model))
    with hosted(app) as address, new_browser(pairing_link(address, "token")) as extension:
        recorder = Recorder(extension, store, site)
        page = recorder.start("<button>Red</button> <button>Green</button> <button>Blue</button>", "Choose a colour")
        panel = recorder.open_panel()
        expect(panel.get_by_text("Not sure")).to_be_visible()
        page.evaluate("document.body.innerHTML = '<button>Choose a colour</button>'")
        expect(panel.locator("#suggestions li").first).to_contain_text("Choose a colour")
        expect(panel.get_by_text("Not sure")).to_be_hidden()


def test_the_answer_is_kept_as_it_is_typed_and_finishing_stores_it(recorder):
    page = recorder.start("<button>Look</button>")
    panel = recorder.open_panel()
    panel.fill("#answer", "Two <b>cards</b>")
    page.click("button")
    panel.reload()
    expect(panel.locator("#answer")).to_have_value("Two <b>cards</b>")
    panel.dblclick("#finish")
    panel.locator("#steps").get_by_text("Two <b>cards</b>").wait_for()
    assert panel.is_hidden("#error")
    assert recorder.finish_whole() == ["[button]  Look -> CLICK", "DONE: Two <b>cards</b>"]


def test_an_edited_value_outlasts_a_changing_page_and_typing_accepts_nothing(recorder):
    page, panel = recorder.start(SHOP, "Search the city Oslo"), recorder.open_panel()
    value = panel.locator("#suggestions li", has_text="TYPE").get_by_label("Value")
    value.fill("Area 5")
    first_offer = recorder.offer()["id"]
    page.evaluate("document.body.append('News has arrived')")
    recorder.extension.wait_until(
        lambda state: (state["tab"]["offer"] or {}).get("id") not in (None, first_offer), "more"
    )
    panel.keyboard.type("1")
    expect(value).to_have_value("Area 51")
    assert recorder.state()["recording"]["steps"] == []

    offer = recorder.offer()
    index = next(place for place, suggestion in enumerate(offer["suggestions"]) if suggestion["op"] == "TYPE")
    recorder.extension.command("accept", offer=offer["id"], index=index)  # As the shortcut on the page does.
    expect(page.locator("input")).to_have_value("Area 51")
    assert recorder.finish() == ["[textbox]  City -> TYPE: Area 51"]


def test_what_is_stored_is_what_the_field_took(recorder):
    recorder.start("<input placeholder=City maxlength=4>", "Enter the city Trondheim")
    recorder.accept("City", "Trondheim")
    assert recorder.finish() == ["[textbox]  City -> TYPE: Tron"]


def test_a_task_begun_on_an_empty_tab_has_the_first_real_site(recorder, site):
    recorder.session = recorder.extension.command("start", task="Search")
    recorder.page.goto(site.add("shop", SHOP))
    recorder.settle()
    recorder.page.click("button")
    recorder.finish()
    assert recorder.store.episode(recorder.session).website == "127.0.0.1"


def test_a_double_click_is_one_action(recorder):
    page, panel = recorder.start(SHOP), recorder.open_panel()
    page.fill("input", "Oslo")
    page.click("button")
    expect(panel.locator("#steps li")).to_have_count(2)
    for name, status in (("Undo", "Recording"), ("Pause", "Paused"), ("Reject", "Rejected")):
        panel.get_by_role("button", name=name).dblclick()
        expect(panel.locator("#status")).to_have_text(status)
    assert (panel.is_hidden("#error"), len(recorder.finish())) == (True, 1)


def test_each_press_of_undo_removes_a_step(recorder):
    page, panel = recorder.start("<button onclick='this.textContent++'>0</button>"), recorder.open_panel()
    page.click("button", click_count=4)
    expect(panel.locator("#steps li")).to_have_count(4)
    panel.mouse.move(*centre(panel.locator("#undo")))
    for count in (1, 2, 3):
        panel.mouse.down(click_count=count)
        panel.mouse.up(click_count=count)
        panel.wait_for_timeout(350)  # The delay is the input.
    expect(panel.locator("#steps li")).to_have_count(1)


def test_a_session_that_is_deleted_under_way_is_never_called_saved(recorder):
    page, panel = recorder.start(SHOP), recorder.open_panel()
    page.click("button")
    expect(panel.locator("#saved")).to_have_text("All saved")
    recorder.store.delete([recorder.session])
    expect(panel.locator("#notice")).to_contain_text("has been deleted")
    page.click("button")
    expect(panel.locator("#refusal")).to_contain_text("has been deleted")
    recorder.extension.finish()
    recorder.extension.command("discardRefused")
    expect(panel.locator("#refused")).to_be_hidden()
    expect(panel.locator("#saved")).to_have_text("Not on the server")


def test_blocking_the_site_in_front_takes_its_suggestions_away(recorder):
    recorder.start(SHOP, "Search")
    panel = recorder.open_panel()
    expect(panel.locator("#suggestions li").first).to_be_visible()
    recorder.extension.command("configure", settings={"blockedSites": ["127.0.0.1"]})
    expect(panel.locator("#suggestions li")).to_have_count(0)


def test_a_selector_that_comes_late_says_which_steps_it_does_not_cover(recorder):
    recorder.start(SHOP).click("button")
    recorder.wait_for_steps(1)
    recorder.extension.command("configure", settings={"selectors": ["b"]})
    assert "does not cover the steps up to number 1" in recorder.problems()


def test_the_newest_step_and_the_problems_stay_in_view(recorder):
    page, panel = recorder.start(f"<button onclick='this.textContent++'>0</button>{SHOP}"), recorder.open_panel()
    panel.set_viewport_size({"width": 360, "height": 640})
    for _ in range(15):
        page.click("button >> nth=0", delay=30)
        page.mouse.move(300, 300)
    recorder.catch_up()
    recorder.extension.command("configure", settings={"selectors": ["b"]})
    expect(panel.locator("#suggestions li")).to_have_count(3)
    expect(panel.locator("#problems li")).to_be_in_viewport()
    for height in (640, 420):
        panel.set_viewport_size({"width": 360, "height": height})
        expect(panel.locator("#steps li").last).to_be_in_viewport(ratio=0.95)


def test_the_icon_shows_that_recording_goes_on(recorder):
    def badge():
        return recorder.extension._worker().evaluate("chrome.action.getBadgeText({})")

    recorder.start(SHOP)
    recorder.settle()
    assert badge() == "REC"
    recorder.finish()
    assert badge() == ""
