"""A single-page app with all that makes replaying traffic hard, and demonstrations on it."""
# ruff: noqa: E501

from uuid import uuid4

from flask import Flask, Response, jsonify, request

from tests.support.site import STYLE

PASSWORD = "quince-Harbour-5208"
API_KEY = "sk-live0a1b2c3d4e5f6g7h8i9j0kLMNOP"

_APP = """
const $ = (selector) => document.querySelector(selector);
let token;
const call = (method, path, body) => fetch(`/api/${path}?_=${Date.now()}&trace=${crypto.randomUUID()}`, {
  method, headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
  body: body && JSON.stringify({ ...body, at: new Date().toISOString() }),
}).then((response) => response.json());
async function draw() {
  const { tickets, owner } = await call("GET", "tickets");
  $("main").innerHTML = `<h1>Tickets</h1><p>Desk of ${owner}, in ${new Date().getFullYear()}</p><table>` + tickets.map(({ id, title, hours }) =>
    `<tr><td>${title}<td>${hours}<td><button onclick="remove(${id})">Remove</button>`).join("") + `</table>
    <label>Title <input id=title></label><label>Queue <select id=queue><option>Inbox<option>Urgent</select></label>
    <button onclick="add()">Add</button> <a href=/help>Help</a> <a href=/logout>Leave</a> <a href=/purge?all>Delete all</a>`;
}
const remove = (id) => confirm("Sure?") && call("POST", "remove", { id }).then(draw);
const add = () => call("POST", "tickets", { title: $("#title").value, queue: $("#queue").value }).then(draw);
async function enter() {
  ({ access_token: token } = await call("POST", "session", { user: $("#user").value, password: $("#password").value }));
  draw();
}
navigator.serviceWorker.register("/worker.js");
new WebSocket(`ws://${location.host}/socket`);
"""
_WORKER = "oninstall = () => skipWaiting(); onfetch = (event) => event.respondWith(fetch(event.request))"
_FIRST_PAGE = """<main><label>User <input id=user></label><label>Password <input id=password type=password></label>
    <button onclick="enter()">Sign in</button></main><script src=/app.js></script>"""


class HelpDesk:
    def __init__(self):
        self.app, self.address, self.credentials = Flask(__name__), "", []
        self.reset()
        self.app.add_url_rule("/", defaults={"path": ""}, view_func=self._serve)
        self.app.add_url_rule("/<path:path>", view_func=self._serve, methods=["GET", "POST"])

    def reset(self):
        self.tickets = {71: ("Printer jam", 12), 72: ("Lost badge", 35), 73: ("Slow mail", 8)}
        self.requested = []

    def _serve(self, path):
        self.requested.append(f"{request.method} /{path}")
        if path.endswith(".js"):
            return Response(_APP if path == "app.js" else _WORKER, mimetype="text/javascript")
        if not path.startswith("api/"):
            return STYLE + (f"<h1>{path}</h1><p>Your key is {API_KEY}</p>" if path else _FIRST_PAGE)
        if path == "api/session":
            return self._sign_in()
        if request.headers["Authorization"].split()[1] not in self.credentials:
            return jsonify({}), 401
        if path == "api/remove":
            del self.tickets[request.json["id"]]
        elif request.method == "POST":
            self.tickets[max(self.tickets) + 1] = (request.json["title"], 0)
        tickets = [{"id": id_, "title": title, "hours": hours} for id_, (title, hours) in self.tickets.items()]
        return jsonify(tickets=tickets, owner="Zoë O'Hara")

    def _sign_in(self):
        if request.json["password"] != PASSWORD:
            return jsonify({}), 401
        self.credentials += (token := f"t1{uuid4().hex}", cookie := f"c1{uuid4().hex}")
        response = jsonify(access_token=token, debug=f"cookie {cookie} for {PASSWORD}")
        response.set_cookie("desk", cookie, httponly=True)
        return response


def sign_in(page):
    page.get_by_label("User").fill("clerk")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("heading", name="Tickets").wait_for()


def add(page, title="Broken chair", queue="Urgent"):
    page.get_by_label("Title").fill(title)
    page.get_by_label("Queue").press(queue[0])
    with page.expect_response("**/api/tickets*"):
        page.get_by_role("button", name="Add").click()
    page.wait_for_timeout(200)


def remove(page, title="Lost badge"):
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_response("**/api/remove*"):
        page.get_by_role("row", name=title).get_by_role("button").click()
    page.wait_for_timeout(200)


DEMONSTRATIONS = {
    "swap": (
        'Add the ticket "Broken chair" to the queue Urgent, and remove the ticket "Lost badge"',
        (add, remove),
        "",
    ),
    "hours": ('How many hours has the ticket "Lost badge" taken?', (), "35"),
    "other": (
        'Add the ticket "Cold room" to the queue Urgent, and remove the ticket "Slow mail"',
        (lambda page: add(page, "Cold room"), lambda page: remove(page, "Slow mail")),
        "",
    ),
}


def demonstrate(recorder, desk, name):
    task, moves, answer = DEMONSTRATIONS[name]
    desk.reset()
    page = recorder.start(desk.address, task)
    for move in (sign_in, *moves):
        recorder.settle()
        move(page)
    recorder.settle()
    recorder.extension.finish(answer=answer)
    return recorder.store.episode(recorder.session)
