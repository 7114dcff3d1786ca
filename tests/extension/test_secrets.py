"""Canary strings must reach neither the store, the logs, the browser's storage, nor an export."""

import logging
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from dualvcr.browser.extension import PANEL_URL
from dualvcr_replay.formats.files import write_episodes
from tests.support import secrets
from tests.support.recorder import Recorder

CARD = "4539578763621486"
TASK_PASSWORD = "Canary&task8"
CANARIES = [
    *(TASK_PASSWORD, "canarypath99", secrets.GITHUB_TOKEN),
    *("Canary pa$$ 1", "Canary+pa%24%24+1", "canary-hidden-2", "canarytoken3", "canaryuser4", "canary-private-5"),
    *("eyJjYW5hcnki.eyJzdWIiOiI2In0", "804917", CARD, "4539 5787 6362 1486", "5555 5555 5555 4444", "55555555555544"),
]
LOGIN = """
<form action=/next>
  <p id=echo></p><input type=hidden name=csrf value=canary-hidden-2><input type=hidden id=copy>
  <p><input id=secret name=q type=password aria-label=Key
       oninput="setAttribute('value', value); copy.value = echo.textContent = document.title = value">
  <button type=button id=reveal onclick="secret.type = 'text'">Show</button>
  <p><input id=card autocomplete=cc-number aria-label=Card> <input id=code placeholder="Verification code">
  <p><input id=note placeholder=Note> <span id=saved>Saved card: 4539 5787 6362 1486</span>
  <p><a href="/reset?user=ann&access_token=canarytoken3" title="eyJjYW5hcnki.eyJzdWIiOiI2In0.c2ln">Reset</a>
  <a href="https://ann:canaryuser4@example.com/?next=%2Fa%3Ftoken%3Dcanarytoken3">Home</a>
  <a href=/reset-password/canarypath99>Link</a> <code>GITHUB_TOKEN</code> <b>canary&amp;TASK8</b>
  <p class=private><button type=button id=account title=canary-private-5>canary-private-5</button>
  <p><button id=submit>Sign in</button>
</form>""".replace("GITHUB_TOKEN", secrets.GITHUB_TOKEN)


def everything_in(database):
    """The file and its log as they are, and every blob decompressed."""
    content = b"".join(path.read_bytes() for path in Path(database).parent.iterdir())
    with closing(sqlite3.connect(database)) as connection:
        for (blob,) in connection.execute("SELECT data FROM blobs"):
            with suppress(zlib.error):
                content += zlib.decompress(blob)
    return content


def is_painted_over(step, box):
    return np.asarray(step.pixels(box).convert("L")).std() < 4


def test_no_canary_leaves_the_page(new_browser, backend, site, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    store, profile = backend[0], tmp_path / "profile"
    with new_browser(backend[1], profile=profile) as extension:
        extension.command("configure", settings={"selectors": [".private"]})
        recorder = Recorder(extension, store, site)
        address = site.add("login", LOGIN) + "?session=canarytoken3#id_token=canarytoken3"
        page = recorder.start(address, f"Sign in as ann with password {TASK_PASSWORD}")
        page.locator("#secret").press_sequentially("Canary pa$$ 1")
        page.click("#reveal")
        for field, text in [("#card", CARD), ("#code", "804917"), ("#note", "5555555555554444")]:
            page.locator(field).press_sequentially(text)
        page.click("#account")
        recorder.settle()
        page.click("#submit")
        page.get_by_text("Arrived").wait_for()
        recorder.settle()
        page.click("button")
        extension.command("pause")
        extension.command("answer", answer=f"{TASK_PASSWORD}, Canary pa$$ 1, {CARD}, /reset-password/canarypath99")
        assert recorder.finish() == [
            "[textbox]  Key -> TYPE: [masked]",
            "[button]  Show -> CLICK",
            "[textbox]  Card -> TYPE: [masked]",
            "[textbox]  Verification code -> TYPE: [masked]",
            "[textbox]  Note -> TYPE: [masked]",
            "[button]  [masked] -> CLICK",
            "[button]  Sign in -> CLICK",
            "[button]  Next -> CLICK",
        ]

    assert recorder.whole_steps()[-1].action.value == "[masked], [masked], [masked], /reset-password/[masked]"
    write_episodes([store.episode(recorder.session)], tmp_path / "out.json")
    # LevelDB's log holds every write, also those that were deleted since.
    extension_storage = b"".join(path.read_bytes() for path in profile.glob("*/Local Extension Settings/*/*"))
    assert b"Verification code" in extension_storage
    places = {
        "store": everything_in(store.name),
        "export": (tmp_path / "out.json").read_bytes(),
        "logs": "".join(
            record.getMessage() for record in caplog.records if "GET /" not in record.getMessage()
        ).encode(),
        "extension storage": extension_storage,
    }
    assert [(place, canary) for place in places for canary in CANARIES if canary.encode() in places[place]] == []

    step = recorder.steps[6]
    assert step.row.screenshot_state == "fresh"
    texts = [node for node in step.snapshot.nodes if "[masked]" in node.text]
    assert len(texts) == 5
    for node in [*texts, *map(step.node, ("secret", "card", "code", "note"))]:
        assert is_painted_over(step, node.box)
    assert not is_painted_over(step, step.node("submit").box)


@pytest.mark.parametrize("by_another_site", [False, True])
def test_the_next_page_masks_a_secret_before_a_busy_worker_has_told_it_any(recorder, site, by_another_site):
    echo = "<button>As <script>document.write(top.location.search.slice(3))</script></button>"
    welcome = site.add("welcome", f"{echo}<iframe srcdoc='{echo}'></iframe>")
    detour = site.add("detour", f"<a href={welcome}?q=canary-quick-7>Back</a>", other_site=True)
    form = f"<form action={welcome}><input name=q type=password><button>In</button></form><a href={detour}>Away</a>"
    page = recorder.start(form)
    page.fill("input", "canary-quick-7")
    if by_another_site:
        page.click("a")
        page.get_by_text("Back").wait_for()
    recorder.settle()
    recorder.extension._worker().evaluate(
        "() => void setTimeout(() => { for (const end = Date.now() + 3000; Date.now() < end; ); })"
    )
    page.click("a" if by_another_site else "button")
    page.get_by_role("button", name="As").click()
    page.frame_locator("iframe").get_by_role("button").click()
    recorder.wait_for_steps(4 + by_another_site)
    assert recorder.finish()[-2:] == ["[button]  As [masked] -> CLICK"] * 2
    assert [step for step in recorder.steps[-2:] if "canary" in step.snapshot.model_dump_json()] == []


def test_a_short_secret_masks_its_field_and_nothing_else(recorder):
    numbers = " ".join(map(str, range(1, 41)))
    page = recorder.start(f"<input autocomplete=cc-exp-year id=y26><p>{numbers}</p><button>Pay 26</button>")
    page.locator("input").press_sequentially("26")
    page.click("button")
    assert recorder.finish() == ["[textbox]   -> TYPE: [masked]", "[button]  Pay 26 -> CLICK"]
    assert (recorder.steps[1].node("y26").value, recorder.steps[1].words) == ("[masked]", f"{numbers} Pay 26")


@pytest.mark.parametrize(
    ("field", "typed", "recorded"),
    [
        ("<input name=userPassword>", "hunter2!", "[masked]"),
        ("<label>CVV <input></label>", "123", "[masked]"),
        ("<input style=-webkit-text-security:disc>", "hunter2!", "[masked]"),
        ("<p>" + "<input maxlength=1>" * 6, "7", "[masked]"),
        ("<input>", "pay 4539-5787-6362-1486 12/31 now", "pay [masked] 12/31 now"),
        ("<input>", "see x.example/?a=1&apiKey=abc", "see x.example/?a=1&apiKey=[masked]"),
        ("<table><tr><td>Security code<td><input></table>", "7391", "[masked]"),
        ("<fieldset><legend>Card number</legend><input maxlength=4><input maxlength=4>", "4539", "[masked]"),
        ("<div>" + "<div><div><input maxlength=1></div></div>" * 6, "7", "[masked]"),
        ("<x-f label=CVV><template shadowrootmode=open><input></template></x-f>", "7391", "[masked]"),
        ("<label>Code <input inputmode=numeric maxlength=6></label>", "481516", "[masked]"),
        ("<input name=pwd2>", "hunter2!", "[masked]"),
        ("<input>", "/r?next=/cb?token=abc", "/r?next=/cb?token=[masked]"),
        ("<input placeholder='Boarding pass name'>", "Kari", "Kari"),
        ("<input placeholder='Search Secret Santa gifts'>", "socks", "socks"),
        ("<a href=#x>Forgot password?</a><input>", "kari", "kari"),
        ("<input name=passengers>", "2", "2"),
        ("<input name=zip_code>", "0150", "0150"),
        ("<input name=phone>", "447700900123", "447700900123"),
        ("<input name=order>", "4539578763621487", "4539578763621487"),
    ],
)
def test_what_counts_as_a_secret(recorder, field, typed, recorded):
    recorder.start(field).locator("input").first.press_sequentially(typed)
    recorder.finish()
    assert [step.row.value for step in recorder.steps] == [recorded]


def test_secrets_in_frames_and_blocked_frames_are_painted_over(recorder, site):
    recorder.extension.command("configure", settings={"blockedSites": ["localhost"]})
    ours = site.add("pay", f"<input id=card value={CARD}>")
    blocked = site.add("bank", "<h1>Balance</h1><button>Transfer</button>", other_site=True)
    page = recorder.start(f"<p><iframe src={ours}></iframe><iframe id=bank src={blocked}></iframe><button>Pay</button>")
    page.frame_locator("#bank").locator("button").click()
    recorder.settle()
    page.click("button")
    assert recorder.finish() == ["[button]  Pay -> CLICK"]
    step = recorder.steps[0]
    assert (step.words, step.node("card").value) == ("Pay", "[masked]")
    assert is_painted_over(step, step.node("card").box)
    assert is_painted_over(step, step.node("bank").box)


def test_nothing_is_captured_while_idle_or_paused_or_on_a_blocked_site(recorder, site):
    worker = recorder.extension._worker()
    worker.evaluate(
        """() => {
             globalThis.traffic = '';
             chrome.storage.local.onChanged.addListener((changes) => { traffic += JSON.stringify(changes) });
             const send = WebSocket.prototype.send;
             WebSocket.prototype.send = function (data) { traffic += data; send.call(this, data) };
           }"""
    )

    def browse(word, *, other_site=False):
        recorder.page.goto(site.add("visit", f"<h1>{word}</h1><input>", other_site=other_site))
        recorder.page.locator("input").press_sequentially(word)
        recorder.catch_up()

    browse("idle-canary")
    recorder.extension.command("configure", settings={"blockedSites": ["localhost"]})
    recorder.start("<p>Start</p>")
    browse("blocked-canary", other_site=True)
    assert "block list" in recorder.problems()
    recorder.extension.command("pause")
    browse("paused-canary")
    recorder.page.goto(site.add("page", "<p>Again</p>"))
    recorder.extension.command("resume")
    browse("recorded")
    assert recorder.finish() == ["[textbox]   -> TYPE: recorded"]
    traffic = worker.evaluate("traffic")
    assert "recorded" in traffic
    assert "canary" not in traffic


def test_a_password_stays_secret_when_its_field_is_replaced_or_it_grows(recorder):
    page = recorder.start(
        """<p id=holder><input id=a type=password></p><p id=echo></p>
           <button onclick="echo.textContent = a.value;
             holder.innerHTML = `<input id=a value=${a.value}>`">Show</button>
           <button>OK</button>"""
    )
    page.locator("input").press_sequentially("Canary77")
    page.click("text=Show")
    page.locator("input").press("End")
    page.keyboard.type("tail")
    page.click("text=OK")
    assert [step.partition("-> ")[2] for step in recorder.finish()] == ["TYPE: [masked]", "CLICK"] * 2
    assert (recorder.steps[3].node("a").value, recorder.steps[3].words) == ("[masked]", "[masked] Show OK")


def test_a_password_that_a_frame_passes_to_its_parent(recorder):
    page = recorder.start(
        """<iframe srcdoc="<input type=password oninput='parent.echo.textContent = value'>"></iframe>
           <p id=echo></p><button>OK</button>"""
    )
    recorder.settle()
    page.frame_locator("iframe").locator("input").fill("Canary77")
    page.click("button")
    recorder.finish()
    assert recorder.steps[1].words == "[masked] OK"


@pytest.mark.parametrize("selector", ["#pad", ".key"])
def test_a_hidden_keypad_is_the_target_and_nothing_tells_which_key_was_pressed(recorder, selector):
    keys = "".join(
        f"<button class=key id=key{digit} onclick='this.classList.add(`on`)'>{digit}</button>" for digit in range(10)
    )
    recorder.extension.command("configure", settings={"selectors": [selector]})
    page = recorder.start(f"<h1>Your PIN</h1><div id=pad style='width:90px'>{keys}</div>")
    for digit in "471":
        page.click(f"#key{digit}")
    assert len(recorder.finish()) == 3
    first = recorder.steps[0]
    assert first.target.box[2] == 90
    for step in recorder.steps:
        assert (step.row.target, step.row.point, step.snapshot.nodes) == (first.row.target, None, first.snapshot.nodes)


def test_the_cells_that_mirror_a_code_are_masked_with_it(recorder):
    cells = "<span style='display:inline-block;width:30px;height:36px;font-size:28px'></span>" * 6
    page = recorder.start(
        f"""<p>Step 2</p><div style=position:relative><div id=cells>{cells}</div>
            <input autocomplete=one-time-code style="position:absolute;inset:0;opacity:0"
              oninput="[...cells.children].forEach((cell, place) => cell.textContent = value[place] ?? '')"></div>
            <button>Save</button>"""
    )
    page.locator("input").press_sequentially("284917")
    recorder.settle()
    page.click("button")
    recorder.finish()
    saving = recorder.steps[1]
    assert saving.words.replace("[masked] ", "") == "Step 2 Save"
    assert all(is_painted_over(saving, node.box) for node in saving.snapshot.nodes if node.text == "[masked]")


def test_the_extension_redacts_as_the_server_does(extension):
    """A service worker cannot import a module once it runs, so the modules are loaded into the panel's page."""
    with extension.context.new_page() as page:
        page.goto(PANEL_URL)
        page.evaluate(
            """async () => {
                 await import("/generated/secret-patterns.js");
                 for (const name of ["detection", "task-secrets"])
                   Object.assign(window, await import(`/content/privacy/${name}.js`));
                 setSecretPatterns(dualvcrSecretPatterns);
               }"""
        )

        def results(function, cases):
            return page.evaluate(f"(cases) => cases.map({function})", [list(case) for case in cases])

        texts = results("([text]) => redactText(text, [])", secrets.TEXTS)
        tasks = results("([task]) => splitTask(task).redacted", secrets.TASKS)
        chosen = results("([task, field]) => secretFor(splitTask(task).secrets, field) ?? null", secrets.FIELDS)
    assert texts == [redacted for _, redacted in secrets.TEXTS]
    assert tasks == [redacted for _, redacted in secrets.TASKS]
    assert chosen == [secret for *_, secret in secrets.FIELDS]


def test_the_password_of_the_task_is_typed_on_accept_and_never_sent(recorder):
    worker = recorder.extension._worker()
    worker.evaluate(
        """() => {
             globalThis.sent = '';
             const send = WebSocket.prototype.send;
             WebSocket.prototype.send = function (data) { sent += data; send.call(this, data) };
           }"""
    )
    page = recorder.start("<label>Password <input type=password></label>", "Sign in with password c4n&y")
    assert recorder.offer()["suggestions"][0]["value"] == "[masked]"
    recorder.accept("Password")
    assert page.input_value("input") == "c4n&y"
    assert recorder.finish() == ["[textbox]  Password -> TYPE: [masked]"]
    assert recorder.steps[0].row.feedback == "accepted"
    assert ["Sign in with password [masked]" in (sent := worker.evaluate("sent")), "c4n&y" in sent] == [True, False]


@pytest.mark.parametrize("where", ["paused", "another origin", "a blocked site", "a frame"])
def test_a_password_is_known_wherever_in_the_task_it_was_typed(recorder, site, where):
    echo = "<p>Hello, CANARY-<b>far</b>-9 <a href=/u/Canary%2Dfar%2D9>Canary-far-9</a><button>OK</button>"
    onward = f"<a href={site.add('echo', echo)}>On</a>"
    form = site.add("form", f"<input type=password>{onward}", other_site=where != "paused")
    recorder.extension.command("configure", settings={"blockedSites": ["localhost"] * (where == "a blocked site")})
    page = recorder.start(f"<iframe src={form}></iframe>{onward}" if where == "a frame" else f"<a href={form}>On</a>")
    if where == "paused":
        recorder.extension.command("pause")
    if where != "a frame":
        page.click("a")
    (page.frame_locator("iframe") if where == "a frame" else page).locator("input").press_sequentially("Canary-far-9")
    recorder.catch_up()
    page.click("a")
    page.get_by_text("Hello").wait_for()
    if where == "paused":
        recorder.extension.command("resume")
    page.click("button")
    recorder.finish()
    assert recorder.steps[-1].words == "Hello, [masked] [masked] [masked] [masked] OK"
    assert "canary" not in recorder.steps[-1].snapshot.model_dump_json().lower()


def test_a_secret_that_stands_after_its_label_is_masked(recorder):
    rows = "<tr><th>API key<td>0a1b2c3d4e5f6a7b8c9d<tr><th>Order<td>9d8c7b6a5f4e3d2c1b0a"
    recorder.start(f"<p>Your temporary password: <b>Xy12!abc</b><table>{rows}</table><button>OK</button>").click(
        "button"
    )
    recorder.finish()
    assert recorder.steps[0].words == "Your temporary password: [masked] API key [masked] Order 9d8c7b6a5f4e3d2c1b0a OK"


@pytest.mark.parametrize(
    ("heading", "key", "names"),
    [
        ("Enter your PIN", "<button class=key>{0}</button>", ["[masked]"] * 3),
        ("<input type=password readonly>", "<div class=key><b>{0}</b> <i>ABC</i></div>", ["[masked]"] * 3),
        ("Passcode", "<input class=key type=button value={0}>", ["[masked]"] * 3),
        ("Calculator <a href=#>Forgot password?</a>", "<button class=key>{0}</button>", ["4", "7", "1"]),
    ],
)
def test_a_keypad_is_hidden_where_the_page_asks_for_a_secret(recorder, heading, key, names):
    keys = "".join(map(key.format, range(10)))
    press = "shown.textContent += [...document.querySelectorAll('.key')].indexOf(event.target.closest('.key'))"
    pad = f'<div style=width:120px><p id=shown></p><div onclick="{press}">{keys}</div><button>OK</button></div>'
    page = recorder.start(f"<h1>{heading}</h1><style>.key {{ cursor: pointer }} p {{ height: 20px }}</style>{pad}")
    for digit in (4, 7, 1):
        page.locator(".key").nth(digit).click()
    recorder.settle()
    page.click("text=OK")
    recorder.finish()
    *presses, last = recorder.steps
    assert [step.row.name for step in recorder.steps] == [*names, "OK"]
    if names[0] == "[masked]":
        assert {(step.target.box[2], step.row.point) for step in presses} == {(120, None)}
        assert not any(map(str.isdigit, last.words))
        assert all(is_painted_over(last, node.box) for node in last.snapshot.nodes if node.text == "[masked]")


def test_a_page_from_the_back_forward_cache_obeys_a_block_that_it_has_missed(recorder, site):
    home = site.add("home", "<h1>Home</h1>")
    bank = site.add("bank", f"<h1>Canary account</h1><a href={home}>Leave</a>", other_site=True)
    page = recorder.start(f"<a href={bank}>Bank</a>")
    for name in ("Bank", "Leave"):
        page.get_by_text(name).click()
    recorder.wait_for_steps(2)
    recorder.extension.command("configure", settings={"blockedSites": ["localhost"]})
    page.evaluate("history.back()")
    recorder.extension.finish()
    assert b"Canary account" not in everything_in(recorder.store.name)


def test_a_site_that_is_blocked_in_mid_task_loses_its_steps_after_a_question(recorder, site):
    second = site.add("second", "<h1>Canary balance</h1><button>Transfer</button>", other_site=True)
    bank = site.add("bank", f"<a href={second}>Canary account</a>", other_site=True)
    page = recorder.start(f"<a href={bank}>Bank</a>")
    for name in ("Bank", "Canary account", "Transfer"):
        page.get_by_text(name).click()
    recorder.wait_for_steps(3)
    panel = recorder.open_panel()
    panel.locator("#instruction").wait_for()
    panel.click("#toggle-settings")
    panel.fill("#blocked-sites", "localhost")
    for answer, steps in (("dismiss", 3), ("accept", 1)):
        with panel.expect_event("dialog") as asked:
            panel.evaluate("() => void setTimeout(() => document.querySelector('#privacy').requestSubmit())")
        assert "removes 2 steps" in asked.value.message
        getattr(asked.value, answer)()
        recorder.extension.wait_until(lambda state, steps=steps: len(state["recording"]["steps"]) == steps, answer)
    panel.close()
    page.go_back(wait_until="commit")
    assert recorder.finish_whole() == ["[link]  Bank -> CLICK"]
    assert [
        words for words in (b"Canary balance", b"Canary account") if words in everything_in(recorder.store.name)
    ] == []
