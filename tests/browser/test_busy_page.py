"""A busy page hands out keys and presses first, and runs its timers when it has time. The steps stay the same."""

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
  await chrome.scripting.executeScript({ target: { tabId: tab.id }, func: () => { %s } });
}"""
HOLD = """
  globalThis.held = { setTimeout: setTimeout.bind(window), due: [] };
  setTimeout = (work, ms) => (ms ? held.setTimeout(work, ms) : held.due.push(work));"""
RELEASE = "setTimeout = held.setTimeout; for (const work of held.due) work();"


@contextmanager
def timers_held_back(recorder):
    """Only the extension's: a page that is this busy by itself does not answer Playwright either."""
    worker = recorder.extension._worker()
    worker.evaluate(IN_CONTENT_SCRIPTS % HOLD)
    yield
    worker.evaluate(IN_CONTENT_SCRIPTS % RELEASE)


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
