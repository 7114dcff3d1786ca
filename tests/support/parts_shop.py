"""A small site with a login, which counts the writes that it gets, and its demonstrations."""

import html
from uuid import uuid4

from flask import Flask, redirect, request

from tests.support.site import STYLE

PASSWORD = "plum-Orchard-7391"
STOCK = {"Felt pad": "41", "Brass hinge": "17", "Oak peg": "=2+5"}


class PartsShop:
    def __init__(self):
        self.app, self.address = Flask(__name__), ""
        self.reset()
        self.app.before_request(self._require_login)
        self.app.add_url_rule("/login", view_func=self._login, methods=["GET", "POST"])
        self.app.add_url_rule("/", view_func=self._home)
        self.app.add_url_rule("/orders", view_func=self._orders, methods=["GET", "POST"])
        self.app.add_url_rule("/stock", view_func=self._stock)

    def reset(self):
        self.orders, self.sessions, self.login_attempts = [], set(), 0
        self.on_request = lambda: None
        """Is called for each request, before it is answered and after an order has been taken."""

    def _require_login(self):
        if request.path != "/login" and request.cookies.get("session") not in self.sessions:
            return redirect("/login")
        if request.method == "POST" and request.path == "/orders" and request.form["part"] != "Anvil":
            self.orders.append((request.form["part"], request.form["quantity"]))
        self.on_request()
        return None

    def _login(self):
        self.login_attempts += request.method == "POST"
        if request.form.get("password") == PASSWORD:
            self.sessions.add(session := uuid4().hex)
            response = redirect("/")
            response.set_cookie("session", session, max_age=3600)
            return response
        return f"""{STYLE}<h1>Welcome</h1><form method=post><label>User <input name=user></label>
            <label>Password <input name=password type=password></label><button>Sign in</button></form>"""

    def _home(self):
        return f"""{STYLE}<h1>Parts</h1><p>Account holder: Marta Quist</p>
            <form method=post action=/orders><label>Part <input name=part></label>
            <label>Quantity <input name=quantity type=number max=99></label><button>Place order</button></form>
            <form action=/stock><label>Search <input name=q></label><button>Look up</button></form>"""

    def _orders(self):
        if request.method == "GET":
            return f"{STYLE}<h1>Thank you</h1><p role=status>Your order was placed.</p>"
        return ("<p role=alert>Error: sold out</p>", 409) if request.form["part"] == "Anvil" else redirect("/orders")

    def _stock(self):
        part = request.args["q"]
        return f"{STYLE}<h1>{html.escape(part)}</h1><dl><dt>In stock</dt><dd>{STOCK[part]}</dd></dl>"


def demonstrate_order(recorder, address):
    """Record "Order {quantity} of {part}" with the real extension, and return the episode."""
    page = _signed_in(recorder, address, "Order 3 of Felt pad")
    page.get_by_label("Part").fill("Felt pad")
    page.get_by_label("Quantity").fill("3")
    _press(recorder, "Place order", "Thank you")
    return _finished(recorder, "")


def demonstrate_lookup(recorder, address):
    """Record "Read the stock of the part {part}", and return the episode."""
    _signed_in(recorder, address, "Read the stock of the part Felt pad").get_by_label("Search").fill("Felt pad")
    _press(recorder, "Look up", "Felt pad")
    return _finished(recorder, "41")


def _signed_in(recorder, address, task):
    page = recorder.start(f"{address}/login", task)
    recorder.settle()
    page.get_by_label("User").fill("clerk")
    page.get_by_label("Password").fill(PASSWORD)
    _press(recorder, "Sign in", "Parts")
    return page


def _press(recorder, button, next_heading):
    recorder.page.get_by_role("button", name=button).click()
    recorder.page.get_by_role("heading", name=next_heading).wait_for()
    recorder.settle()


def _finished(recorder, answer):
    recorder.extension.finish(answer=answer)
    recorder.page.close()
    return recorder.store.episode(recorder.session)
