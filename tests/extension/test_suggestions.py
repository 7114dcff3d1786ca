import pytest

from dualvcr_replay.errors import UserError
from tests.support.paths import ROOT

NODE_MODULES = ROOT / "node_modules"


def test_the_shortcut_performs_the_suggestion_and_records_it_once(recorder):
    page = recorder.start("<a href=/next>About us</a> <a href=/next>Careers</a> <a href=/next>Shop</a>", "Open careers")
    assert recorder.offer()["suggestions"][0]["text"] == "Careers"
    page.keyboard.press("Alt+Shift+Digit1")
    page.get_by_text("Arrived").wait_for()
    assert recorder.finish() == ["[link]  Careers -> CLICK"]
    row = recorder.steps[0].row
    assert (row.feedback, row.model) == ("accepted", "lexical")
    assert [(suggestion["node"] == row.target, suggestion["taken"]) for suggestion in row.suggestions] == [
        (True, True),
        *[(False, False)] * 2,
    ]


def test_a_page_cannot_accept_for_the_user(recorder):
    page = recorder.start("<button onclick=\"document.title = 'bought'\">Buy</button>", "Buy")
    recorder.offer()
    page.evaluate("dispatchEvent(new KeyboardEvent('keydown', { code: 'Digit1', altKey: true, shiftKey: true }))")
    recorder.catch_up()
    assert page.title() == ""
    assert recorder.finish() == []


@pytest.mark.parametrize(
    "change", ["price.textContent = '$900'", "buy.textContent = 'Delete'", "buy.replaceWith(buy.cloneNode(true))"]
)
def test_a_suggestion_for_an_outdated_page_is_not_performed(recorder, change):
    page = recorder.start("<p id=price>$9</p><button id=buy onclick=\"document.title = 'bought'\">Buy</button>", "Buy")
    offer = recorder.offer()
    page.evaluate(change)
    with pytest.raises(UserError, match="nothing was done"):
        recorder.extension.command("accept", offer=offer["id"], index=0, value=None)
    assert recorder.offer()["id"] != offer["id"]
    assert page.title() == ""
    assert recorder.finish() == []


def test_a_ticking_clock_does_not_prevent_suggestions(recorder):
    page = recorder.start(
        "<p id=clock></p><a href=/next>Buy</a><script>setInterval(() => clock.textContent++, 100)</script>", "Buy"
    )

    def restless_offer(state):
        return state["tab"]["offer"] and state["tab"]["offer"]["suggestions"][0]["content"] is None

    offer = recorder.extension.wait_until(restless_offer, "suggestions")["tab"]["offer"]
    recorder.extension.command("accept", offer=offer["id"], index=0, value=None)
    page.get_by_text("Arrived").wait_for()
    assert recorder.finish() == ["[link]  Buy -> CLICK"]


def test_accepting_works_on_every_kind_of_element(recorder, site):
    inner = site.add("inner", "<input placeholder=Zip>", other_site=True)
    page = recorder.start(
        f"""<p><select title=Size><option value=s>Small<option value=l>Large</select>
            <p><div contenteditable aria-label=Note></div><p><input type=date aria-label=Day><div id=host></div>
            <iframe src={inner}></iframe><script>
              root = host.attachShadow({{ mode: 'closed' }});
              root.innerHTML = '<p><input type=checkbox aria-label=Gift>';
            </script>""",
        "Size Large, Note 'for you', Day 2031-05-05, Zip 0150, Gift",
    )
    for _ in range(5):
        offer = recorder.offer()
        recorder.extension.command("accept", offer=offer["id"], index=0, value=None)
    assert page.input_value("select") == "l"
    assert page.inner_text("[contenteditable]") == "for you"
    assert page.input_value("[type=date]") == "2031-05-05"
    assert page.frame_locator("iframe").locator("input").input_value() == "0150"
    assert page.evaluate("root.querySelector('input').checked")
    assert set(recorder.finish()) == {
        "[combobox]  Size -> SELECT: Large",
        "[textbox]  Note -> TYPE: for you",
        "[textbox]  Day -> TYPE: 2031-05-05",
        "[textbox]  Zip -> TYPE: 0150",
        "[checkbox]  Gift -> CLICK",
    }
    assert [step.row.feedback for step in recorder.steps] == ["accepted"] * 5
    assert not any(step.target.value or step.target.checked for step in recorder.steps)


def test_accepting_reaches_the_state_of_react(recorder, site):
    for name in ("react", "react-dom"):
        site.add(f"{name}.js", (NODE_MODULES / name / "umd" / f"{name}.production.min.js").read_text())
    page = recorder.start(
        """<div id=app></div><script src=/react.js></script><script src=/react-dom.js></script><script>
             const h = React.createElement;
             function Form() {
               const [city, setCity] = React.useState('old');
               const [seat, setSeat] = React.useState('Aisle');
               document.title = `${city} ${seat}`;
               return h('p', null,
                 h('input', { placeholder: 'City', value: city, onChange: (event) => setCity(event.target.value) }),
                 h('select', { title: 'Seat', value: seat, onChange: (event) => setSeat(event.target.value) },
                   h('option', null, 'Aisle'), h('option', null, 'Window')));
             }
             ReactDOM.createRoot(app).render(h(Form));
           </script>""",
        "City Oslo, seat Window",
    )
    recorder.accept("City", value="Tromsø")
    recorder.accept("Seat")
    page.wait_for_function("document.title === 'Tromsø Window'")
    assert recorder.finish() == ["[textbox]  City -> TYPE: Tromsø", "[combobox]  Seat -> SELECT: Window"]
    assert [step.row.feedback for step in recorder.steps] == ["edited", "accepted"]


def test_blind_recording_stores_suggestions_and_shows_none(recorder):
    recorder.extension.command("configure", settings={"blind": True})
    page = recorder.start("<button>Buy</button>", "Buy")
    recorder.settle()
    state = recorder.extension.wait_until(lambda state: not state["tab"]["thinking"], "the model")
    recorder.catch_up()
    assert state["tab"]["offer"] is None
    assert page.locator("dualvcr-overlay").count() == 0
    page.keyboard.press("Alt+Shift+Digit1")
    page.click("button")
    assert recorder.finish() == ["[button]  Buy -> CLICK"]
    row = recorder.steps[0].row
    assert (row.feedback, row.suggestions[0]["node"]) == ("not_shown", row.target)
