"""On a busy computer, timers, messages and writes come late, while input does not. The steps stay the same."""

from contextlib import contextmanager

from tests.support.recorder import centre

PICKER = """
<input id=field role=combobox aria-label=Port oninput="rows.hidden = false">
<div id=rows role=listbox hidden><p id=row role=option>Tampere</p></div><button>Go</button>
<script>
  field.onkeydown = ({ key }) => {
    if (key === 'ArrowDown') field.setAttribute('aria-activedescendant', 'row');
    if (key === 'Tab') { field.value = row.textContent; rows.hidden = true }
  };
</script>"""
CHAT = """
<textarea aria-label=Message
          onkeydown="if (event.key === 'Enter') { event.preventDefault(); value = '' }"></textarea>"""
INPUT_MASK = """
<input aria-label=Code onkeydown="if (event.key.length === 1) { event.preventDefault(); value += event.key + '-' }">
<button>Go</button>"""
TABS = """
<div role=tablist><b role=tab tabindex=0 aria-selected=true>Day</b> <b role=tab tabindex=-1>Week</b>
  <b role=tab tabindex=-1>Month</b></div>
<script>
  onkeydown = ({ target }) => {
    target.ariaSelected = false;
    target.nextElementSibling.ariaSelected = true;
    target.nextElementSibling.focus();
  };
</script>"""

IN_CONTENT_SCRIPTS = """async () => {
  const [tab] = await chrome.tabs.query({ active: true, url: "http://*/*" });
  await chrome.scripting.executeScript({ target: { tabId: tab.id, allFrames: true }, func: () => { %s } });
}"""
SLOW_DISK = """() => {
  const set = (globalThis.quickSet = chrome.storage.local.set);
  chrome.storage.local.set = async (items) => {
    if (Object.keys(items).some((key) => key.startsWith("outbox:"))) await new Promise((go) => setTimeout(go, 1500));
    return set.call(chrome.storage.local, items);
  };
}"""


@contextmanager
def in_content_scripts(recorder, before, after):
    worker = recorder.extension._worker()
    worker.evaluate(IN_CONTENT_SCRIPTS % before)
    yield
    worker.evaluate(IN_CONTENT_SCRIPTS % after)


def timers_held_back(recorder):
    """Delay the content scripts' timers. A page that is this busy by itself would not answer Playwright either."""
    hold = """const held = (globalThis.held = { call: setTimeout.bind(window), due: [] });
        setTimeout = (...args) => (args[1] ? held.call(...args) : held.due.push(args));"""
    return in_content_scripts(recorder, hold, "setTimeout = held.call; for (const args of held.due) held.call(...args)")


def messages_to_parent_held_back(recorder):
    hold = """if (window === top) return;
        const held = (globalThis.held = { parent, due: [] });
        parent = { postMessage: (...args) => held.due.push(args) };"""
    release = """if (window === top) return;
        parent = held.parent;
        for (const args of held.due) parent.postMessage(...args);"""
    return in_content_scripts(recorder, hold, release)


def test_an_entry_taken_by_tab_is_not_what_was_typed(recorder):
    page = recorder.start(PICKER)
    page.focus("input")
    with timers_held_back(recorder):
        for key in ("T", "a", "ArrowDown", "Tab"):
            page.keyboard.press(key)
    assert recorder.finish_whole() == ["[combobox]  Port -> TYPE: Ta", "[option]  Tampere -> CLICK"]


def test_each_message_of_a_chat_is_sent_by_its_own_enter(recorder):
    page = recorder.start(CHAT)
    page.focus("textarea")
    with timers_held_back(recorder):
        page.keyboard.type("hi\nthere")
    assert recorder.finish_whole() == [
        "[textbox]  Message -> TYPE: hi",
        "[textbox]  Message -> ENTER",
        "[textbox]  Message -> TYPE: there",
    ]


def test_what_an_input_mask_wrote_is_kept_when_a_click_follows(recorder):
    page = recorder.start(INPUT_MASK)
    page.focus("input")
    button = centre(page.get_by_text("Go"))
    with timers_held_back(recorder):
        page.keyboard.type("42")
        page.mouse.click(*button)
    assert recorder.finish_whole() == ["[textbox]  Code -> TYPE: 4-2-", "[button]  Go -> CLICK"]


def test_each_arrow_key_chooses_its_own_tab(recorder):
    page = recorder.start(TABS)
    page.get_by_text("Day").focus()
    with timers_held_back(recorder):
        for _ in range(2):
            page.keyboard.press("ArrowRight")
    assert recorder.finish_whole() == ["[tab]  Week -> CLICK", "[tab]  Month -> CLICK"]


def test_a_wheel_over_a_frame_counts_though_the_frame_tells_of_it_after_the_next_click(recorder, site):
    inner = site.add("inner", "Short", other_site=True)
    page = recorder.start(
        f"""<iframe src={inner} height=400></iframe><button style=position:fixed>Go</button><p style=height:3000px>
            <script>onscrollend = () => (document.title = 'At rest')</script>"""
    )
    recorder.settle()
    with messages_to_parent_held_back(recorder):
        page.mouse.move(*centre(page.locator("iframe")))
        page.mouse.wheel(0, 90)
        page.wait_for_function("document.title === 'At rest'")
        page.click("button")
    recorder.wait_for_steps(2)
    assert recorder.finish_whole() == ["SCROLL: down", "[button]  Go -> CLICK"]
    assert recorder.whole_steps()[0].distance == 90


def test_suggestions_wait_for_a_step_that_is_still_being_written(recorder):
    page = recorder.start("<p><input placeholder=City></p><p><button>Search</button></p>", "Search the city Oslo")
    assert recorder.offer()["suggestions"][0]["op"] == "TYPE"
    worker = recorder.extension._worker()
    worker.evaluate(SLOW_DISK)
    try:
        page.fill("input", "Bergen")
        recorder.wait_for_steps(1)
    finally:
        worker.evaluate("() => { chrome.storage.local.set = quickSet }")
    assert recorder.offer()["suggestions"][0]["text"] == "Search"
