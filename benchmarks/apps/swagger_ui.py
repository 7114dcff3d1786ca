"""Swagger UI, a single-page app in React, over a small API. npm fetches it."""

from __future__ import annotations

import subprocess
import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from flask import Flask, request
from playwright.sync_api import Locator, Page

from benchmarks.apps.person import Person, Script

_PACKAGE = "swagger-ui-dist@5.36.0"
_THINGS = ("books", "authors", "loans", "shelves", "readers", "fines")


def application(folder: Path) -> Flask:
    packed = subprocess.run(
        ["npm", "pack", "--silent", _PACKAGE], cwd=folder, check=True, capture_output=True, text=True
    )
    with tarfile.open(folder / packed.stdout.strip()) as archive:
        archive.extractall(folder, filter="data")
    app = Flask(__name__, static_folder=folder / "package", static_url_path="")
    start = (
        "onload = () => SwaggerUIBundle({ url: '/api.json', dom_id: '#swagger-ui', filter: true, deepLinking: true })"
    )
    app.add_url_rule("/", "index", lambda: app.send_static_file("index.html"))
    app.add_url_rule("/swagger-initializer.js", "start", lambda: (start, {"Content-Type": "text/javascript"}))
    app.add_url_rule("/api.json", "description", _description)
    app.add_url_rule("/api/<things>", "api", lambda things: {things: [], "query": request.args})
    return app


def prepare(page: Page) -> None:
    page.wait_for_selector(".opblock")


def scripts(round_: int) -> Iterator[Script]:
    things = _THINGS[-1 - round_ % len(_THINGS)]
    yield Script(f'List the {things} that match "tea", newest first', partial(_call, things=things))
    yield Script(
        f"Filter the operations by {things}, and open the schema of the response", partial(_read, things=things)
    )


def _description() -> dict[str, Any]:
    parameters = [
        {"name": "match", "in": "query", "schema": {"type": "string"}},
        {"name": "order", "in": "query", "schema": {"type": "string", "enum": ["oldest", "newest"]}},
    ]
    schema = {"type": "object", "properties": {"id": {"type": "integer"}, "title": {"type": "string"}}}
    responses = {"200": {"description": "The matches", "content": {"application/json": {"schema": schema}}}}
    paths = {
        f"/api/{things}": {
            "get": {"tags": [things], "summary": f"List {things}", "parameters": parameters, "responses": responses}
        }
        for things in _THINGS
    }
    return {"openapi": "3.0.3", "info": {"title": "Library", "version": "1"}, "paths": paths}


def _opened(person: Person, things: str) -> Locator:
    block = person.page.locator(".opblock", has_text=f"List {things}")
    person.click(block.locator(".opblock-summary-control"))
    return block


def _call(person: Person, things: str) -> None:
    block = _opened(person, things)
    person.click(block.get_by_role("button", name="Try it out"))
    person.type(block.get_by_placeholder("match"), "tea")
    person.select(block.locator(".parameters select"), "newest")
    person.click(block.get_by_role("button", name="Execute"))
    person.scroll(300)
    person.click(block.get_by_role("button", name="Clear"))


def _read(person: Person, things: str) -> None:
    person.type(person.page.get_by_placeholder("Filter by tag"), things)
    block = _opened(person, things)
    person.click(block.get_by_role("tab", name="Schema"))
    person.click(block.get_by_role("tab", name="Example Value"))
