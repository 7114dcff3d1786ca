import pytest


def test_focusing_and_typing_is_one_step_with_the_page_before_the_first_character(recorder):
    page = recorder.start(
        "<label for=city>City</label><input id=city oninput='echo.append(value)'><p id=echo></p><button>Go</button>"
    )
    page.click("label")
    page.keyboard.type("Osx")
    page.keyboard.press("Backspace")
    page.click("input")
    page.keyboard.type("lo")
    page.click("button")
    assert recorder.finish() == ["[textbox]  City -> TYPE: Oslo", "[button]  Go -> CLICK"]
    typed, clicked = recorder.steps
    assert (typed.target.value, typed.words) == ("", "City Go")
    assert clicked.node("city").value == "Oslo"


def test_a_field_that_is_only_pressed_is_a_click(recorder):
    page = recorder.start("<input placeholder=Date readonly><button>12</button>")
    page.click("input")
    page.click("button")
    assert recorder.finish() == ["[textbox]  Date -> CLICK", "[button]  12 -> CLICK"]


def test_typing_that_is_erased_again_is_no_step(recorder):
    page = recorder.start("<input><button>Go</button>")
    page.click("input")
    page.keyboard.type("a")
    page.keyboard.press("Backspace")
    page.click("button")
    assert recorder.finish() == ["[button]  Go -> CLICK"]


def test_choosing_twice_in_a_native_list_keeps_the_last_label(recorder):
    page = recorder.start(
        "<select aria-label=Guests><option value=a>1 Adult<option value=b>2 Adults<option value=c>3 Adults</select>"
    )
    for expected in "bc":
        page.click("select")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        page.wait_for_function("value => document.querySelector('select').value === value", arg=expected)
    assert recorder.finish() == ["[combobox]  Guests -> SELECT: 3 Adults"]
    assert [node.attributes["value"] for node in recorder.steps[0].snapshot.nodes if node.checked] == ["a"]


def test_opening_a_list_and_choosing_nothing_is_no_step(recorder):
    page = recorder.start("<select><option>A<option>B</select>")
    page.click("select")
    page.keyboard.press("Escape")
    assert recorder.finish() == []


def test_enter_that_confirms_an_input_method_is_not_a_submit(recorder):
    page = recorder.start("<form action=/next><input type=search placeholder=Search><button>Go</button></form>")
    page.click("input")
    devtools = page.context.new_cdp_session(page)
    for text in ("と", "とうきょう"):
        devtools.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    devtools.send("Input.insertText", {"text": "東京"})
    page.keyboard.press("Enter")
    page.get_by_text("Arrived").wait_for()
    assert recorder.finish() == ["[searchbox]  Search -> TYPE: 東京", "[searchbox]  Search -> ENTER"]
    assert recorder.steps[1].exported.action["operation"] == {"op": "CLICK", "original_op": "ENTER", "value": ""}


def test_paste(recorder):
    page = recorder.start("<input id=source value='from the clipboard'><textarea placeholder=Note></textarea>")
    page.evaluate("source.select()")
    page.keyboard.press("ControlOrMeta+c")
    page.click("textarea")
    page.keyboard.press("ControlOrMeta+v")
    assert recorder.finish() == ["[textbox]  Note -> TYPE: from the clipboard"]
    assert recorder.steps[0].target.value == ""


def test_autofill_gives_a_step_for_each_field_as_it_was_before(recorder):
    page = recorder.start(
        """<form><input id=n autocomplete=cc-name placeholder=Name><input id=c autocomplete=cc-number placeholder=Card>
           <input autocomplete=cc-exp-month placeholder=Month><input autocomplete=cc-exp-year placeholder=Year>"""
    )
    recorder.settle()
    devtools = page.context.new_cdp_session(page)
    field = devtools.send("Runtime.evaluate", {"expression": "n"})["result"]["objectId"]
    node = devtools.send("DOM.describeNode", {"objectId": field})["node"]["backendNodeId"]
    card = {
        "number": "4444444444444448",
        "name": "Card Holder",
        "expiryMonth": "01",
        "expiryYear": "2040",
        "cvc": "123",
    }
    devtools.send("Autofill.trigger", {"fieldId": node, "card": card})
    page.wait_for_function("c.value")
    assert recorder.finish() == [
        "[textbox]  Name -> TYPE: Card Holder",
        *(f"[textbox]  {name} -> TYPE: [masked]" for name in ("Card", "Month", "Year")),
    ]
    assert [step.target.value for step in recorder.steps] == [""] * 4


SELF_EDITING = """onbeforeinput="event.preventDefault(); this.firstChild.append(event.data)\""""


@pytest.mark.parametrize("handler", ["", SELF_EDITING])
def test_rich_text_is_typed_into_the_editor_root(recorder, handler):
    page = recorder.start(f"<div contenteditable aria-label=Message {handler}><p><br></p></div><button>Send</button>")
    page.click("p")
    page.keyboard.type("Hello there")
    page.click("button")
    assert recorder.finish() == ["[textbox]  Message -> TYPE: Hello there", "[button]  Send -> CLICK"]
    assert (recorder.steps[0].target.tag, recorder.steps[0].words) == ("div", "Send")


def test_enter_is_a_new_line_unless_the_page_sends_the_message(recorder):
    page = recorder.start(
        """<textarea placeholder=Essay></textarea>
           <textarea placeholder=Chat onkeydown="if (event.key === 'Enter') { event.preventDefault(); value = '' }"
           ></textarea>"""
    )
    page.get_by_placeholder("Essay").press_sequentially("one\ntwo")
    page.get_by_placeholder("Chat").press_sequentially("hi\n")
    recorder.catch_up()
    assert recorder.finish() == [
        "[textbox]  Essay -> TYPE: one\ntwo",
        "[textbox]  Chat -> TYPE: hi",
        "[textbox]  Chat -> ENTER",
    ]


def test_a_date_typed_part_by_part(recorder):
    page = recorder.start("<input type=date aria-label=Departure>")
    page.click("input", position={"x": 10, "y": 10})
    page.keyboard.type("05052031")
    assert recorder.finish() == ["[textbox]  Departure -> TYPE: 2031-05-05"]


def test_a_value_that_the_page_reformats_is_kept_as_shown(recorder):
    page = recorder.start("<input placeholder=Code oninput='value = value.toUpperCase()'><button>Go</button>")
    page.locator("input").press_sequentially("osl", delay=20)
    page.click("button")
    assert recorder.finish()[0] == "[textbox]  Code -> TYPE: OSL"


def test_enter_on_a_highlighted_option_chooses_it(recorder):
    page = recorder.start(
        """<input role=combobox aria-label=City aria-activedescendant=o>
           <ul role=listbox><li role=option id=o>Oslo, Norway</li></ul>"""
    )
    page.locator("input").press_sequentially("Os\n")
    assert recorder.finish() == ["[combobox]  City -> TYPE: Os", "[option]  Oslo, Norway -> CLICK"]


def test_typing_survives_closing_the_tab(recorder):
    page = recorder.start("<input placeholder=Name>")
    page.locator("input").press_sequentially("half a thought")
    page.close()
    assert recorder.finish() == ["[textbox]  Name -> TYPE: half a thought"]


def test_a_field_that_is_drawn_anew_after_each_key_is_one_step(recorder):
    page = recorder.start(
        """<p oninput="const next = event.target.cloneNode(); this.replaceChildren(next); next.focus();
             next.selectionStart = 99"><input placeholder=City></p>"""
    )
    page.click("input")
    page.keyboard.type("Paris")
    assert recorder.finish() == ["[textbox]  City -> TYPE: Paris"]


def test_each_value_that_a_tag_list_takes_is_a_step(recorder):
    page = recorder.start("<input placeholder=To oninput=\"if (value.endsWith(',')) value = ''\">")
    page.locator("input").press_sequentially("ann,bob,", delay=20)
    assert recorder.finish() == ["[textbox]  To -> TYPE: ann,", "[textbox]  To -> TYPE: bob,"]
