"""Serves the practice site. It is an ordinary site on its own port, with no access to the backend."""

from __future__ import annotations

from flask import Flask, abort, render_template

from dualvcr.practice.tasks import TASKS

_PAGES = {"index", "flights", "fares", "passenger", "cars", "vehicles", "account", "done"}
_CITIES = ("Athens", "Berlin", "Lisbon", "London", "Madrid", "Oslo", "Paris", "Porto", "Rome", "Vienna")


def practice_app() -> Flask:
    """Build the practice site as a Flask application."""
    app = Flask(__name__)

    @app.route("/", defaults={"page": "index"})
    @app.route("/<page>", methods=["GET", "POST"])
    def show(page: str) -> str:
        if page not in _PAGES:
            abort(404)
        return render_template(f"{page}.html", tasks=TASKS, cities=_CITIES)

    return app
