"""What follows a step: its requests, announcements and downloads, and the state of its control."""

import hashlib
import json
import threading

from flask import Response

from dualvcr_db.review.edits import MaskValue
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.episode.outcome import Outcome
from tests.db.test_masks import stored_bytes

POST = "<script>post = (url, body, method = 'POST', headers) => fetch(url, { method, body, headers })</script>"
WATCH_TRAFFIC = """() => {
  globalThis.posted = '';
  chrome.storage.local.onChanged.addListener((changes) => { posted += JSON.stringify(changes) });
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (data) { posted += data; send.call(this, data) };
}"""


def finish(recorder):
    recorder.extension.finish()
    return recorder.whole_steps()


def press(page, name, path):
    """Press a button, and wait for the response to the request that it sends."""
    with page.expect_response(f"**{path}*"):
        page.get_by_role("button", name=name).click()


def fields(request):
    return [(field.name, field.words) for field in request.fields]


def paths(step):
    return [request.url.rpartition("/")[2] for request in step.outcome.requests]


def digest(step, words):
    return hashlib.sha256(f"{step.id}\n{words}".encode()).hexdigest()[:16]


def test_a_form_keeps_its_known_words_and_a_digest_of_a_few_others(recorder, site):
    site.add("orders", Response(status=303, headers={"Location": "/placed"}))
    site.add("placed", "<p role=status>Order placed</p>")
    page = recorder.start(
        """<form method=post action="/orders?from=Pad+list&empty=#top"><input name=part aria-label=Part>
           <input type=hidden name=row value=17><input type=hidden name=speed value="Very fast, felt">
           <input type=hidden name=terms value="one two three four"><button>Order</button></form>""",
        "Order a felt pad",
    )
    page.fill("[name=part]", "Ｆelt-pad, Größe 東京")  # noqa: RUF001
    page.click("button")
    page.wait_for_selector("text=Order placed")
    typed, pressed, done = finish(recorder)
    assert (typed.outcome, done.outcome) == (Outcome(), Outcome())
    (request,) = pressed.outcome.requests
    assert (request.method, request.url, request.kind, request.status) == (
        "POST",
        f"{site.address}/orders",
        "form",
        303,
    )
    assert [(field.name, field.words, field.digest) for field in request.fields] == [
        ("from", "pad *", digest(pressed, "list")),
        ("part", "felt pad größe 東京", None),
        ("row", "*", None),
        ("speed", "* felt", digest(pressed, "very fast")),
        ("terms", "*", None),
    ]
    assert [(message.role, message.text) for message in pressed.outcome.announcements] == [("status", "Order placed")]


def test_each_kind_of_body_is_read(recorder):
    bodies = {
        "json": "post('/json', JSON.stringify({ method: 'users.add', user: { tags: ['Ann', 7, null] } }), 'PUT')",
        "graphql": """post('/graphql', JSON.stringify({ query:
            `# mutation no {\\n mutation addUser($a: In = { b: 1 }) { add { id } query { id } }` }))""",
        "multipart": """const form = new FormData(); form.set('photo', new File(['secret'], 'ann.png'));
            form.set('who', 'Ann'); post('/multipart', form)""",
        "mislabelled": """post('/mislabelled', JSON.stringify({ who: 'a=Ann' }), 'POST',
            { 'Content-Type': 'application/x-www-form-urlencoded' })""",
        "beacon": "navigator.sendBeacon('/beacon', 'add user Ann now')",
        "empty": "fetch('/read'); post('/empty', null, 'DELETE')",
    }
    buttons = "".join(f'<button onclick="{script}">{name}</button>' for name, script in bodies.items())
    page = recorder.start(POST + buttons, "Add Ann with the photo ann.png")
    for name in bodies:
        press(page, name, f"/{name}")
    sent = [request for step in finish(recorder) for request in step.outcome.requests]
    assert [(request.method, request.kind, fields(request), request.operations) for request in sent] == [
        (
            "PUT",
            "script",
            [("method", "* add"), ("user.tags.0", "ann"), ("user.tags.1", "*"), ("user.tags.2", "*")],
            ("users.add",),
        ),
        ("POST", "script", [("query", "* add *")], ("mutation addUser",)),
        ("POST", "script", [("photo", "ann png"), ("who", "ann")], ()),
        ("POST", "script", [("who", "* ann")], ()),
        ("POST", "beacon", [("", "add * ann *")], ()),
        ("DELETE", "script", [], ()),
    ]


def test_an_autosave_that_leaves_at_finish_belongs_to_its_typing(recorder):
    page = recorder.start(
        f"""{POST}<input aria-label=Title
            oninput="clearTimeout(window.timer); timer = setTimeout(() => post('/save', value), 700)">"""
    )
    page.locator("input").press_sequentially("Autumn plan", delay=100)
    typed, _ = finish(recorder)
    last = typed.outcome.requests[-1]
    assert (fields(last), last.status) == ([("", "autumn plan")], 200)
    assert 700 <= last.delay < 1500


def test_polling_pauses_other_tabs_and_blocked_sites_leave_no_requests(recorder, site):
    recorder.extension.command("configure", settings={"blockedSites": ["localhost"]})
    blocked = site.add("blocked", "", other_site=True)
    other_tab = recorder.extension.context.new_page()
    other_tab.goto(site.add("other", POST))
    recorder.page.bring_to_front()
    page = recorder.start(
        f"""{POST}<script>ask = (query) => post('/api', JSON.stringify({{ query }}))</script>
            <button onclick="post('{blocked}').catch(() => {{}}); post('/poll'); ask('{{ news }}');
                             ask('mutation {{ save }}').then(() => post('/saved'))">Save</button>"""
    )
    page.evaluate("Promise.all([post('/poll'), ask('{ news }')]).then(() => {})")
    press(page, "Save", "/saved")
    other_tab.evaluate("post('/other').then(() => {})")
    recorder.extension.command("pause")
    page.evaluate("post('/paused').then(() => {})")
    recorder.extension.command("resume")
    page.evaluate("post('/resumed').then(() => {})")
    pressed, _ = finish(recorder)
    assert (paths(pressed), pressed.outcome.requests[0].operations) == (["api", "saved"], ("mutation",))


def test_a_service_workers_request_counts(recorder, site):
    site.add("scope/worker.js", "onmessage = ({ data }) => fetch('/synced', { method: 'POST', body: data })")
    html = """<button onclick="worker.postMessage('Sync')">Sync</button><script>
        navigator.serviceWorker.register('worker.js');
        navigator.serviceWorker.ready.then(({ active }) => (window.worker = active))</script>"""
    page = recorder.start(site.add("scope/page", html))
    page.wait_for_function("window.worker")
    recorder.settle()
    page.click("button")
    recorder.extension.wait_until(lambda _: "synced" in site.requested, "the request")
    assert [fields(request) for request in finish(recorder)[0].outcome.requests] == [[("", "sync")]]


def test_too_many_requests_are_cut_to_those_with_known_words_first(recorder):
    wide = "JSON.stringify([...Array(150).fill('x'), 'save '.repeat(300)])"
    page = recorder.start(
        f"""{POST}<button onclick="Promise.all([...Array(25).keys()].map((n) => post('/noise' + n)))
            .then(() => post('/wide', {wide}))">Save</button>"""
    )
    press(page, "Save", "/wide")
    requests = finish(recorder)[0].outcome.requests
    assert (len(requests), len(requests[-1].fields)) == (20, 100)
    assert fields(requests[-1])[-1] == ("150", " ".join(["save"] * 200))


def test_a_status_that_comes_after_finish_is_still_stored(recorder, site):
    answer = threading.Event()
    site.add("slow", lambda: answer.wait(60) and Response(status=507))
    page = recorder.start(POST + "<button onclick=post('/slow')>Save</button>")
    with page.expect_request("**/slow"):
        page.click("button")
    assert finish(recorder)[0].outcome.requests[0].status is None
    answer.set()
    recorder.extension.wait_until(lambda _: recorder.whole_steps()[0].outcome.requests[0].status == 507, "the status")


def test_no_secret_of_a_request_is_stored_or_sent(recorder, site):
    worker = recorder.extension._worker()
    worker.evaluate(WATCH_TRAFFIC)
    site.add(
        "home", """<form method=post action=/name><input name=who><input type=hidden name=as value=guest></form>"""
    )
    page = recorder.start(
        """<form method=post action="/home?session=canarysession"><input name=a type=password>
           <input name=b type=password><input type=hidden name=csrf_token value=canarytoken>
           <input type=hidden name=c value=canaryhidden><input type=hidden name=d value="Sign hunter-canary">
           <button>Sign in</button></form>""",
        "Sign in",
    )
    page.fill("[name=a]", "hunter-canary")
    page.fill("[name=b]", "owl")
    page.click("button")
    page.fill("[name=who]", "Ottoline Quill")
    page.keyboard.press("Enter")
    page.wait_for_url("**/name")
    _, _, signing_in, _, naming, _ = finish(recorder)
    (request,) = signing_in.outcome.requests
    assert {(field.words, field.digest) for field in request.fields} == {("*", None)}
    assert [field.name for field in request.fields] == ["session", "a", "b", "c", "csrf_token", "d"]
    assert [(field.words, field.digest) for field in naming.outcome.requests[0].fields] == [
        ("*", digest(naming, "guest")),
        ("ottoline quill", None),
    ]
    kept = worker.evaluate("async () => posted + JSON.stringify(await chrome.storage.session.get())")
    assert ("csrf_token" in kept, "canary" in kept) == (True, False)

    store = recorder.store
    number = next(session.number for session in store.sessions() if session.id == recorder.session)
    store.review.edit(OWNER, number, store.review.visit(OWNER, number, 1).session.version, MaskValue(secret="Quill"))
    outcomes = json.dumps([step.outcome.model_dump() for step in recorder.whole_steps()])
    assert ('"ottoline *"' in outcomes, digest(naming, "guest") in outcomes) == (True, False)
    stored = b"".join(stored_bytes(store)).lower()
    assert [
        canary for canary in (b"quill", b"hunter-canary", b"canarytoken", b"canaryhidden") if canary in stored
    ] == []


def test_announcements_are_kept_though_they_are_gone_and_are_masked(recorder):
    recorder.extension.command("configure", settings={"selectors": [".private"]})
    page = recorder.start(
        """<p role=status>Ready</p><output id=echo></output><input type=password oninput="echo.value = value">
           <button onclick="toast('alert', 'Not saved for <b class=private>Ann</b>: 4539578763621486')">Bad</button>
           <button onclick="toast('status', 'Saved')">Good</button>
           <script>toast = (role, innerHTML) => {
             const shown = document.body.appendChild(Object.assign(document.createElement('p'), { role, innerHTML }));
             setTimeout(() => shown.remove(), 400);
           }</script>"""
    )
    page.fill("input", "owl")
    for name in "Bad", "Good", "Good":
        page.get_by_role("button", name=name).click()
        page.wait_for_selector("body > p:last-child", state="detached")
    assert [[(message.role, message.text) for message in step.outcome.announcements] for step in finish(recorder)] == [
        [("status", "[masked]")],
        [("alert", "Not saved for : [masked]")],
        [("status", "Saved")],
        [("status", "Saved")],
        [],
    ]


def test_a_clicked_control_has_its_state_from_afterwards(recorder):
    page = recorder.start(
        """<label><input type=checkbox> Box</label>
           <button role=switch aria-checked=false onclick="setTimeout(() => (ariaChecked = true), 200)">Late</button>
           <span class=knob onclick="classList.toggle('on')">Knob</span>
           <button aria-pressed=false onclick="outerHTML = '<button aria-pressed=true>Anew</button>'">Anew</button>"""
    )
    for name in "Box", "Box", "Knob", "Anew", "Late":
        page.get_by_text(name).click()
        page.wait_for_timeout(20)
    page.wait_for_selector("[aria-checked=true]")
    assert [step.outcome.state for step in finish(recorder)] == [
        {"checked": "true"},
        {"checked": "false"},
        {"class": "knob on"},
        {},
        {"aria-checked": "true"},
        {},
    ]


def test_downloads_are_named(recorder, site):
    disposition = "attachment; filename=plain.csv; filename*=UTF-8''M%C3%A4rz.csv"
    site.add("report", Response("a,b", headers={"Content-Disposition": disposition}))
    site.add("all files.zip", Response("PK", mimetype="application/zip"))
    page = recorder.start(
        """<a href=/report>Report</a> <a href="/all files.zip">Archive</a> <a href=/report download>Again</a>
           <button onclick="Object.assign(document.createElement('a'),
             { href: window.URL.createObjectURL(new Blob(['x'])), download: 'made.txt' }).click()">Make</button>"""
    )
    for name in "Report", "Archive", "Again", "Make":
        with page.expect_download():
            page.get_by_text(name).click()
    downloads = [step.outcome.downloads for step in finish(recorder)]
    assert downloads == [("März.csv",), ("all files.zip",), ("report",), ("made.txt",), ()]
