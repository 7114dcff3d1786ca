"""Pages that a test writes, served from two sites: 127.0.0.1 and localhost."""

from flask import Flask, Response, redirect, request

STYLE = "<!doctype html><meta charset=utf-8><link rel=icon href=data:,><style>body{margin:20px}</style>"


class Site:
    def __init__(self):
        self.app = Flask(__name__)
        self.address = ""
        self._pages = {}
        self.requested = []
        self.log = []
        """Each request as `METHOD host /path`."""
        self.app.add_url_rule("/<path:name>", view_func=self._serve, methods=["GET", "POST", "PUT", "DELETE"])

    def add(self, name, html, *, other_site=False):
        self._pages[name] = html
        return f"{self.address.replace('127.0.0.1', 'localhost') if other_site else self.address}/{name}"

    def _serve(self, name):
        self.requested.append(name)
        self.log.append(f"{request.method} {request.host.partition(':')[0]} /{name}")
        if isinstance(self._pages.get(name), Response):
            return self._pages[name]
        if callable(self._pages.get(name)):
            return self._pages[name]()
        if name == "redirect":
            return redirect(request.args["to"])
        if name.endswith(".js"):
            return Response(self._pages[name], mimetype="text/javascript")
        return STYLE + self._pages.get(name, f"<h1>Arrived by {request.method}</h1><button>Next</button>")
