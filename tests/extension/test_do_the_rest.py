"""A task that binds to a workflow is performed from the panel, and no step of it twice."""

from dataclasses import dataclass, field

import pytest
from flask import redirect, request
from playwright.sync_api import expect

from dualvcr import create_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr_db.store import Store
from tests.support.recorder import Recorder, stop_worker
from tests.support.site import STYLE
from tests.support.stock import stock_page

FORM = """
<h1>New order</h1>
<form method=post action=/orders>
  <label>Part <input name=part></label>
  <label>Quantity <input name=quantity></label>
  <button>Place order</button>
</form>
"""


@dataclass
class Shop:
    address: str = ""
    orders: list = field(default_factory=list)
    is_down: bool = False

    def place_order(self):
        self.orders.append((request.form["part"], request.form["quantity"]))
        return ("<h1>Try later</h1>", 503) if self.is_down else redirect("/receipt")

    def receipt(self):
        return f"{STYLE}<h1>Order placed</h1><dl><dt>Reference<dd>R-{700 + len(self.orders)}</dl>"


@pytest.fixture(scope="module")
def shown_once(new_browser, site, tmp_path_factory):
    """Return a recorder whose store has one order, and the shop at which it was placed."""
    db, shop = tmp_path_factory.mktemp("runs") / "store.db", Shop(site.add("order-form", FORM))
    site.add("orders", shop.place_order)
    site.add("receipt", shop.receipt)
    with (
        hosted(create_app(db=db, model="lexical", token="token")) as address,
        new_browser(pairing_link(address, "token")) as extension,
        Store(db) as store,
    ):
        recorder = Recorder(extension, store, site)
        page = recorder.start(shop.address, "Order 4 of Felt pad")
        page.fill("[name=part]", "Felt pad")
        page.fill("[name=quantity]", "4")
        page.click("button")
        page.wait_for_url("**/receipt")
        extension.finish(answer="R-701")
        panel = recorder.open_panel()
        panel.set_viewport_size({"width": 360, "height": 760})
        yield recorder, shop, panel


@pytest.fixture
def parts(shown_once):
    recorder, shop, _ = shown_once
    shop.orders, shop.is_down = [], False
    yield shown_once
    if recorder.state()["recording"]["status"] == "recording":
        recorder.extension.command("finish", rejected=True)


def test_a_past_workflow_is_performed_with_edited_inputs_and_pauses_before_its_write(parts):
    recorder, shop, panel = parts
    source, shop.orders = recorder.session, [("Earlier", "1")]
    recorder.page.goto(recorder.site.add("elsewhere", "<h1>Elsewhere</h1>"))
    panel.get_by_text("Past workflows").click()
    panel.get_by_role("button", name="Order 4 of Felt pad").click()
    panel.get_by_role("button", name="Start").click()
    panel.get_by_label("part", exact=True).fill("Brass <b>hinge</b>")
    panel.get_by_label("quantity").fill("many")
    panel.get_by_role("button", name="Open its first page").click()
    recorder.wait_for_steps(1)
    panel.get_by_role("button", name="Do the rest").click()
    expect(panel.locator("#run-message")).to_contain_text("it is no number")

    panel.get_by_label("quantity").fill("12")
    panel.get_by_role("button", name="Do the rest").dblclick()
    expect(panel.locator("#run-message")).to_contain_text('It sends POST /orders with "Brass <b>hinge</b>", "12"')
    assert shop.orders[1:] == []
    # A second panel sends the same commands at the same moment.
    late = [{"type": "confirmStep", "move": recorder.state()["run"]["move"]}, {"type": "doTheRest"}]
    panel.get_by_role("button", name="Do this step").dblclick()
    panel.evaluate("commands => Promise.all(commands.map((command) => chrome.runtime.sendMessage(command)))", late)
    expect(panel.locator("#run-status")).to_have_text("Done, and verified")
    expect(panel.locator("#outputs")).to_contain_text("R-702")
    expect(panel.locator("#status")).to_have_text("Finished")
    assert shop.orders[1:] == [("Brass <b>hinge</b>", "12")]

    episode = recorder.store.episode(recorder.extension.finish()["recording"]["id"])
    assert (episode.task, episode.details["follows"]) == ("Order 12 of Brass <b>hinge</b>", source)
    _, *steps = episode.steps
    assert [step.action.value for step in steps] == ["Brass <b>hinge</b>", "12", "", "R-702"]
    assert {(step.assistance.model, step.assistance.feedback) for step in steps} == {("workflow", "accepted")}
    assert [listed["episode"] for listed in recorder.extension.command("listWorkflows")] == [source]


def test_escape_a_click_and_a_stopped_worker_stop_it_and_a_refused_write_fails_it(parts):
    recorder, shop, panel = parts
    page, status = recorder.start(shop.address, "Order 7 of Oak dowel"), panel.locator("#run-status")
    page.fill("[name=quantity]", "7")  # The person has begun with the second field.
    interruptions = (
        lambda: page.keyboard.press("Escape"),
        lambda: page.mouse.click(600, 400),
        lambda: stop_worker(page),
    )
    for interrupt in interruptions:
        panel.locator("#do-the-rest").click()
        expect(status).to_have_text("Confirm this step")
        interrupt()
        expect(status).to_have_text("Stopped")
    assert shop.orders == []

    shop.is_down = True
    panel.get_by_role("button", name="Continue").click()
    panel.get_by_role("button", name="Do this step").click()
    expect(status).to_have_text("Failed")
    expect(panel.locator("#run-message")).to_contain_text("POST /orders was answered with status 503")
    assert "DONE" not in [suggestion["op"] for suggestion in recorder.offer()["suggestions"]]
    panel.get_by_role("button", name="Continue").click()
    recorder.extension.wait_until(lambda state: state["run"]["status"] == "failed", "the second failure")
    assert shop.orders == [("Oak dowel", "7")]
    steps = recorder.state()["recording"]["steps"]
    assert [step["value"] for step in steps if step["op"] in ("TYPE", "PRESS")] == ["7", "Oak dowel"]


def test_it_leaves_a_secret_and_a_dialog_to_the_person_and_presses_as_recorded(parts):
    recorder, _, panel = parts
    vault = """
      <label>Password <input type=password></label>
      <button ondblclick="if (event.shiftKey && confirm('Open it?')) this.after('The vault is open')">Vault</button>
    """
    address = recorder.site.add("vault", vault)
    recorder.page.on("dialog", lambda dialog: dialog.accept())
    page = recorder.start(address, "Open the vault")
    page.fill("input", "correct horse")
    page.dblclick("button", modifiers=["Shift"])
    recorder.wait_for_steps(3)
    recorder.extension.finish()

    recorder.start(address, "Open the vault")
    panel.get_by_role("button", name="Do the rest").click()
    expect(panel.locator("#run-message")).to_contain_text("takes a secret")
    page.fill("input", "battery staple")
    panel.locator("#do-the-rest").click()
    expect(panel.locator("#run-status")).to_have_text("Done, and verified")
    expect(page.locator("body")).to_contain_text("The vault is open")


def test_outputs_that_are_named_while_recording_are_read_by_the_next_run(parts):
    recorder, _, panel = parts
    address = recorder.site.add("shelf", stock_page([("Felt", 4), ("Cork", 9)]))
    page = recorder.start(address, "Check the shelf and get help")
    panel.get_by_text("Name an output").click()

    def name(output, kind, element):
        panel.get_by_label("Name of the output").fill(output)
        panel.get_by_label("Read as").select_option(kind)
        panel.get_by_role("button", name="Point at it").click()
        expect(panel.locator("#pointing")).to_contain_text("Click")
        element.click()

    name("parts", "table", page.get_by_role("link", name="Help"))
    expect(panel.locator("#pointing")).to_contain_text("is in no table")
    name("parts", "table", page.locator("tbody th").first)
    expect(panel.locator("#named-outputs")).to_contain_text("parts a table of 2 rows")
    assert (page.url, recorder.state()["recording"]["steps"]) == (address, [])
    page.get_by_text("Phone").click()
    recorder.wait_for_steps(1)
    recorder.extension.command("undo")  # The output must not go with that step.
    page.get_by_role("link", name="Help").click()
    name("heading", "value", page.get_by_text("Arrived by GET"))
    expect(panel.locator("#named-outputs")).to_contain_text("heading a value")
    recorder.extension.finish()

    recorder.site.add("shelf", stock_page([("Wool", 1)]))
    recorder.start(address, "Check the shelf and get help")
    panel.get_by_role("button", name="Do the rest").click()
    expect(panel.locator("#outputs")).to_contain_text("Wool")
    assert recorder.state()["run"]["outputs"] == {
        "parts": [{"Part": "Wool", "Count": "1"}],
        "heading": "Arrived by GET",
    }
