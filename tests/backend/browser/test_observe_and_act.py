"""`observe` and `act` on a page of the caller's own."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
from flask import Response
from playwright.async_api import async_playwright

import dualvcr
from dualvcr import Action, UserError, act, observe
from dualvcr.browser.capturing import capture
from dualvcr.browser.chromium import find_chromium
from dualvcr.browser.driver import ask
from dualvcr.browser.observing import look
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.episode.history import PastAction
from tests.support.recorder import centre_colour
from tests.support.reruns import demonstrate, perform_script

SHADOW = "<div id=host></div><script>host.attachShadow({mode:'%s'}).innerHTML = `%s`</script>"
SAY = "onclick='top.postMessage(this.textContent, `*`)'"
HEAR = "<script>onmessage = (event) => { if (typeof event.data == 'string') document.title = event.data }</script>"


def element(sample, words):
    fitting = (candidate.id for candidate in sample.page.candidates if words in sample.page.words(candidate.id))
    return max(fitting, key=int)


def do(tab, words, op="CLICK", value="", **more):
    sample = observe(tab, "A task")
    return act(tab, sample, Action(element(sample, words) if words else None, op, value), **more)


def test_it_sees_what_the_extension_sees(tab, extension, site):
    inner = site.add("inner", "<p style='margin-top:300px'><button>In a frame</button>", other_site=True)
    frame = f"<iframe src={inner} style='margin:40px;border:5px solid;transform:scale(.5)'></iframe>"
    url = site.add("page", "<input type=password value=hunter22>" + frame + SHADOW % ("closed", "<a href=#>Deep</a>"))
    with extension.context.new_page() as theirs:
        expected = capture(extension, theirs, url).snapshot
    tab.set_viewport_size({"width": int(expected.viewport[2]), "height": int(expected.viewport[3])})
    tab.goto(url)
    seen = look(tab).snapshot
    assert [(node.parent, node.tag, node.text, node.value) for node in seen.nodes] == [
        (node.parent, node.tag, node.text, node.value) for node in expected.nodes
    ]
    boxes = [next(node.box for node in snapshot.nodes if node.tag == "button") for snapshot in (seen, expected)]
    assert boxes[0] == pytest.approx(boxes[1], abs=0.1)


def test_it_leaves_no_trace_and_works_under_a_strict_policy(tab, site):
    policy = (
        "<meta http-equiv=Content-Security-Policy content=\"script-src 'none'; require-trusted-types-for 'script'\">"
    )
    tab.goto(site.add("page", f"{policy}<label><input type=checkbox>Agree</label>"))
    state = "[document.documentElement.outerHTML, typeof secrets, typeof Capture]"
    before = tab.evaluate(state)
    assert do(tab, "Agree").endswith("Agree -> CLICK")
    assert tab.is_checked("input")
    assert tab.evaluate(state) == before


def test_five_lines_make_an_agent(tab, site):
    tab.goto(site.add("page", "<form action=/found><input name=q placeholder=City><button>Search</button></form>"))
    model, history = dualvcr.load_model("lexical"), []
    for _ in range(2):
        sample = observe(tab, 'Type "Oslo" as the city and press Search', history)
        history.append(act(tab, sample, model.predict(sample).action))
    assert history == ["[textbox]  City -> TYPE: Oslo", "[button]  Search -> CLICK"]
    assert tab.url.endswith("/found?q=Oslo")
    sample = observe(tab, "Go on", [*history, act(tab, observe(tab, "Go on"), Action(None, "BACK"))])
    assert (sample.history, sample.full_history[-1]) == (tuple(history), "BACK")


def test_a_name_that_looks_like_an_action_goes_from_act_to_observe_as_a_name(tab, site):
    tab.goto(site.add("page", "<button>Step 1 -&gt; TYPE: x</button>"))
    sample = observe(tab, "Go on", [do(tab, "Step 1")])
    assert ParsedSample(sample).past == [PastAction("button", "Step 1 -> TYPE: x", "CLICK")]


def test_it_acts_in_frames_and_shadow_roots(tab, site):
    inner = site.add("inner", f"<button {SAY}>Framed</button>", other_site=True)
    tab.goto(
        site.add(
            "page",
            f"{HEAR}<iframe src={inner}></iframe>"
            + SHADOW % ("open", "<button onclick='document.title=1'>Deep</button>"),
        )
    )
    assert (do(tab, "Framed"), tab.title()) == ("[button]  Framed -> CLICK", "Framed")
    assert (do(tab, "Deep"), tab.title()) == ("[button]  Deep -> CLICK", "1")


def test_a_password_is_in_neither_the_history_nor_the_next_sample(tab, site):
    tab.goto(site.add("page", "<input placeholder=PIN style='width:200px;height:40px'>"))
    assert do(tab, "PIN", "TYPE", "4711") == "[textbox]  PIN -> TYPE: [masked]"
    assert tab.input_value("input") == "4711"
    page = observe(tab, "Go on").page
    assert "4711" not in page.cleaned_html
    image, area = page.screenshot.open()
    assert centre_colour(image.crop(Box(*page.candidates[-1].box).in_pixels(area, image.size))) == (0, 0, 0)


def test_a_dialog_waits_for_its_answer(tab, site):
    tab.goto(site.add("page", "<button onclick='document.title = prompt(`Name?`)'>Rename</button>"))
    do(tab, "Rename")
    sample = observe(tab, "Rename it")
    assert sample.dialog == "Name?"
    with pytest.raises(UserError, match="a dialog is waiting"):
        act(tab, sample, Action(None, "RELOAD"))
    assert act(tab, sample, Action(None, "ACCEPT", "Ann")) == "[dialog]  Name? -> ACCEPT: Ann"
    assert (tab.title(), observe(tab, "Go on").dialog) == ("Ann", None)


def test_the_callers_own_dialog_handler_still_answers(tab, site):
    tab.goto(site.add("page", "<button onclick='document.title = confirm(`Sure?`)'>Go</button>"))
    tab.on("dialog", lambda dialog: dialog.accept())
    do(tab, "Go")
    assert (tab.title(), observe(tab, "Go on").dialog) == ("true", None)


@pytest.mark.parametrize(
    "change",
    [
        "document.querySelector('button').remove()",
        "document.querySelector('button').textContent = 'Delete all'",
        "document.querySelector('td').textContent = 'Cy'",
        "location.reload()",
    ],
)
def test_nothing_is_done_if_the_element_is_no_longer_what_was_observed(tab, site, change):
    rows = "".join(f"<tr><td>{name}<td><button {SAY}>Delete</button>" for name in ("Ann", "Bob"))
    tab.goto(site.add("page", f"{HEAR}<table>{rows}</table>"))
    sample = observe(tab, "Delete Ann")
    tab.evaluate(change)
    tab.wait_for_timeout(200)
    with pytest.raises(UserError, match="the page has changed"):
        act(
            tab,
            sample,
            Action(next(candidate.id for candidate in sample.page.candidates if candidate.tag == "button"), "CLICK"),
        )
    assert tab.title() == ""


def test_a_clock_on_the_page_is_no_obstacle(tab, site):
    clock = "<p id=c></p><script>setInterval(() => c.textContent = Date.now(), 20)</script>"
    tab.goto(site.add("page", f"{HEAR}{clock}<button {SAY}>Go</button>"))
    do(tab, "Go")
    assert tab.title() == "Go"


def test_a_press_on_a_row_misses_the_button_in_its_middle(tab, site):
    row = "<div style='cursor:pointer;text-align:center' onclick='document.title = event.target.tagName'>"
    tab.goto(site.add("page", f"{row}<button style='width:300px'>Delete</button><b style='float:left'>Ann</b></div>"))
    sample = observe(tab, "Open Ann")
    act(
        tab,
        sample,
        Action(next(candidate.id for candidate in sample.page.candidates if candidate.tag == "div"), "CLICK"),
    )
    assert tab.title() == "DIV"


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (None, "abstains"),
        (Action("999", "CLICK"), "no element '999'"),
        (Action(None, "TYPE", "x"), "TYPE needs an element"),
        (Action(None, "JUMP"), "JUMP is no operation"),
        (Action(None, "GOTO", "file:///etc/hostname"), "no web address"),
        (Action(None, "GOTO", "javascript:alert(1)"), "no web address"),
        (Action(None, "ACCEPT"), "no dialog"),
        (Action("2", "SELECT", "Huge"), 'no option "Huge"'),
        (Action("2", "UPLOAD", "a.txt"), "needs `files`"),
    ],
)
def test_a_bad_action_names_its_fault(tab, site, action, message):
    tab.goto(site.add("page", "<select><option>Small</select>"))
    with pytest.raises(UserError, match=message):
        act(tab, observe(tab, "A task"), action)


def test_an_upload_reaches_only_its_folder(tab, site, tmp_path):
    (tmp_path / "given").mkdir()
    (tmp_path / "given" / "cv.txt").write_text("mine")
    (tmp_path / "private.txt").write_text("secret")
    tab.goto(site.add("page", "<input type=file aria-label=Attach>"))
    with pytest.raises(UserError, match=r"cannot upload private\.txt"):
        do(tab, "Attach", "UPLOAD", "../private.txt", files=tmp_path / "given")
    do(tab, "Attach", "UPLOAD", "cv.txt", files=tmp_path / "given")
    assert tab.evaluate("document.querySelector('input').files[0].text()") == "mine"


def test_async_pages_work_side_by_side(site, playwright):
    inner = site.add("inner", f"<button {SAY}>Framed</button>", other_site=True)
    url = site.add(
        "page",
        f"{HEAR}<iframe src={inner}></iframe><input placeholder=City><a href=# onclick='confirm(`Sure?`)'>Ask</a>",
    )
    chromium = find_chromium(playwright)

    async def work(page, city):
        await page.goto(url)
        lines = []
        for words, op, value in (
            ("City", "TYPE", city),
            ("Framed", "CLICK", ""),
            ("Ask", "CLICK", ""),
            ("", "ACCEPT", ""),
        ):
            sample = await observe(page, "A task", lines)
            lines.append(await act(page, sample, Action(element(sample, words) if words else None, op, value)))
        return lines[-1], await page.input_value("input"), await page.title()

    async def main():
        async with async_playwright() as driver:
            browser = await driver.chromium.launch(executable_path=chromium)
            return await asyncio.gather(*[work(await browser.new_page(), city) for city in ("Oslo", "Rome")])

    with ThreadPoolExecutor() as thread:
        results = thread.submit(asyncio.run, main()).result()
    assert results == [("[dialog]  Sure? -> ACCEPT", city, "Framed") for city in ("Oslo", "Rome")]


def test_typing_into_an_editor_that_draws_its_own_text(tab, site):
    tab.goto(site.add("page", "<div tabindex=0 style=height:40px onkeydown='this.append(event.key)'></div>"))
    sample = observe(tab, "Write Oslo")
    act(
        tab,
        sample,
        Action(next(candidate.id for candidate in sample.page.candidates if candidate.tag == "div"), "TYPE", "Oslo"),
    )
    assert tab.inner_text("div") == "Oslo"


@pytest.mark.parametrize(
    ("html", "words", "op", "value"),
    [
        ("<script>onkeydown = (event) => event.key == 'k' && ask()</script>", "", "PRESS", "Control+k"),
        ("<input placeholder=City onkeyup='ask()'>", "City", "TYPE", "Oslo"),
        ("<script>onclick = () => ask()</script>", "", "CLICK", ""),
        (
            "<button draggable=true>Card</button><button ondragover='return false' ondrop='ask()'>Bin</button>",
            "Card",
            "DRAG",
            "",
        ),
    ],
    ids=["key", "typing", "background", "drop"],
)
def test_any_input_may_open_a_dialog(tab, site, html, words, op, value):
    script = """<script>ask = () => document.title = confirm('Sure?');
    onmousemove = (event) => window.held = event.ctrlKey || event.buttons</script>"""
    tab.goto(site.add("page", script + html))
    sample = observe(tab, "A task")
    more = {"destination": element(sample, "Bin")} if op == "DRAG" else {"point": (400, 300)} if op == "CLICK" else {}
    act(tab, sample, Action(element(sample, words) if words else None, op, value, **more))
    assert do(tab, "", "ACCEPT") == "[dialog]  Sure? -> ACCEPT"
    tab.mouse.move(5, 5)
    assert (tab.title(), tab.evaluate("held")) == ("true", 0)


def test_keys_are_pressed_or_refused_and_none_stays_down(tab, site):
    script = "keys = []; onkeydown = ({key, ctrlKey}) => key != 'Control' && keys.push((ctrlKey ? '^' : '') + key)"
    tab.goto(site.add("page", f"<input placeholder=City><script>{script}</script>"))
    with pytest.raises(UserError, match="a key that does not exist"):
        do(tab, "", "PRESS", "Control+Nonsense")
    for keys in ("Esc", "Control+Return", "Control+л", "ü"):
        do(tab, "City", "PRESS", keys)
    assert (tab.evaluate("keys"), tab.input_value("input")) == (["Escape", "^Enter", "^л", "ü"], "ü")


def test_leaving_a_page_may_open_a_dialog_or_give_a_download(tab, site):
    download = site.add("download", Response("a,b", headers={"Content-Disposition": "attachment; filename=a.csv"}))
    tab.goto(site.add("page", "<button onclick='onbeforeunload = (event) => event.preventDefault()'>Edit</button>"))
    with tab.expect_download() as downloaded:
        do(tab, "", "GOTO", download)
    assert downloaded.value.suggested_filename == "a.csv"
    do(tab, "Edit")
    for answer, page in (("DISMISS", "page"), ("ACCEPT", "next")):
        do(tab, "", "GOTO", f"{site.address}/next")
        assert observe(tab, "Go on").dialog.startswith("Leave site?")
        do(tab, "", answer)
        assert tab.url == f"{site.address}/{page}"


def test_the_pages_own_globals_are_no_obstacle(tab, site):
    script = """function Node() {} class Range {} var Text = 1, MutationObserver, getComputedStyle, scrollY = 'top';
    Array.prototype.toJSON = Object.prototype.toJSON = () => 'mine'; JSON.stringify = () => ''; Math.round = null"""
    tab.goto(site.add("page", f"<script>{script}</script><button onclick='document.title = 1'>Go</button>"))
    assert (do(tab, "Go"), tab.title()) == ("[button]  Go -> CLICK", "1")


def test_it_reads_a_frame_without_scripts_and_a_document_that_was_written_anew(tab):
    for words in ("First", "Second"):
        tab.set_content(f"<button>{words}</button><iframe sandbox srcdoc='<button>Inner</button>'></iframe>")
        assert {words, "Inner"} <= {node.text for node in look(tab).snapshot.nodes}


def test_observing_and_acting_keep_nothing(tab, site):
    tab.goto(site.add("page", "<button>Go</button><iframe src=/inner></iframe>" + "<p>" + "word " * 900))

    def live_objects():
        do(tab, "Go")
        gc.collect()
        return sum(type(live).__name__ in ("JSHandle", "ElementHandle", "Observation") for live in gc.get_objects())

    assert live_objects() == live_objects() == live_objects()


@pytest.mark.parametrize(
    "html",
    [
        "<input type=file aria-label=Attach onchange='got = files[0].size'>",
        "<div role=note aria-label=Attach ondrop='got = event.dataTransfer.files[0].size'>Attach</div>",
    ],
    ids=["field", "drop"],
)
def test_a_large_file_is_uploaded(tab, site, tmp_path, monkeypatch, html):
    (tmp_path / "film.bin").write_bytes(bytes(size := 51 * 2**20))
    episode = demonstrate(tab, site.add("page", html), "Attach it", ("UPLOAD", "Attach", "film.bin"), files=tmp_path)
    assert tab.evaluate("got") == size
    monkeypatch.setenv("DUALVCR_FILES", str(tmp_path))
    perform_script(episode, tab)
    assert tab.evaluate("got") == size


def test_a_chromium_that_is_too_old_is_named(playwright, tmp_path, monkeypatch):
    (old := tmp_path / "chromium").write_text("#!/bin/sh\necho Chromium 125.0.6422.26")
    old.chmod(0o700)
    monkeypatch.setenv("DUALVCR_CHROMIUM", str(old))
    with pytest.raises(UserError, match="is Chromium 125, and 130 or newer is needed; upgrade Playwright"):
        find_chromium(playwright)


def test_the_driver_hands_over_each_announcement_once(tab, site):
    toast = "const p = log.appendChild(document.createElement('p')); p.innerHTML = `Saved <b>${++count}</b>`"
    html = f"""<p role=alert>Card 4539578763621486 expired</p><p role=status hidden>Unseen</p>
        <div id=log aria-live=polite></div><button onclick="{toast}">Save</button><script>count = 0</script>"""
    tab.goto(site.add("page", html))
    assert ask(tab.main_frame, "takeAnnouncements") == [{"role": "alert", "text": "Card [masked] expired"}]
    for count in 1, 2:
        tab.click("button")
        assert ask(tab.main_frame, "takeAnnouncements") == [{"role": "status", "text": f"Saved {count}"}]
    assert ask(tab.main_frame, "takeAnnouncements") == []
