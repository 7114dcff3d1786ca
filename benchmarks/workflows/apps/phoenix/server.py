"""Installing and seeding Phoenix."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import cycle
from typing import Any

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18713
_ADMIN_SECRET = "seeding-the-benchmark-0123456789abcdef"
_SERVE = """
from phoenix.server import app, main
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware


async def stay_local(request, respond):
    response = await respond(request)
    response.headers["Content-Security-Policy"] = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:"
    return response


# The pages would ask for the latest release and for the number of stars on GitHub.
app.user_fastapi_middlewares = lambda: [Middleware(BaseHTTPMiddleware, dispatch=stay_local)]
# Phoenix has no setting that keeps its gRPC collector off the other network interfaces.
collector = app.GrpcServer
app.GrpcServer = lambda *arguments, **options: collector(*arguments, **options | {"disabled": True})
main.main()
"""
_PEOPLE = ("amara", "bruno", "chiyo", "daniel", "daniela", "emre", "freya", "goran")
_TRACES = {"billing-agent": 17, "docs-search": 34, "docs-search-staging": 9, "support-bot": 26, "voice-notes": 12}
_EXAMPLES = {
    "billing-questions": 18,
    "billing-questions-old": 7,
    "contract-clauses": 24,
    "faq-answers": 31,
    "faq-answers-german": 13,
    "meeting-summaries": 11,
    "refund-requests": 22,
    "scratch-upload": 3,
    "sql-generation": 27,
    "ticket-routing": 36,
}
_LABELS = ("golden", "multilingual", "needs-review", "production", "regression", "synthetic")
_PROMPTS = (
    *("answer-faq", "classify-ticket", "classify-ticket-draft", "extract-clauses", "greet-customer", "rewrite-query"),
    *("summarize-meeting", "translate-reply", "write-sql"),
)
_MODELS = ("gpt-4o", "gpt-4.1-mini", "o3-mini", "gpt-4-turbo")


def _add_traces(call: Callable[..., Any], project: str, first_id: int) -> None:
    call("/v1/projects", {"name": project, "description": f"Traces of {project}"})
    spans = [
        {
            "name": "answer",
            "context": {"trace_id": f"{first_id + number:032x}", "span_id": f"{first_id + number:016x}"},
            "span_kind": "CHAIN",
            "start_time": f"2025-03-10T09:{number:02}:00Z",
            "end_time": f"2025-03-10T09:{number:02}:02Z",
            "status_code": "OK",
            "attributes": {"input.value": f"Question {number}", "output.value": f"Answer {number}"},
        }
        for number in range(_TRACES[project])
    ]
    call(f"/v1/projects/{project}/spans", {"data": spans})


def _add_dataset(call: Callable[..., Any], name: str) -> None:
    examples = {
        "inputs": [{"question": f"Question {number} of {name}"} for number in range(_EXAMPLES[name])],
        "outputs": [{"answer": f"Answer {number}"} for number in range(_EXAMPLES[name])],
    }
    call("/v1/datasets/upload?sync=true", {"action": "create", "name": name, "description": "From logs", **examples})


def _add_prompt(call: Callable[..., Any], name: str, model: str) -> None:
    purpose = name.replace("-", " ").capitalize()
    version = {
        "model_provider": "OPENAI",
        "model_name": model,
        "template": {"type": "chat", "messages": [{"role": "user", "content": purpose + ": {{input}}"}]},
        "template_type": "CHAT",
        "template_format": "MUSTACHE",
        "invocation_parameters": {"type": "openai", "openai": {}},
    }
    call("/v1/prompts", {"prompt": {"name": name, "description": purpose}, "version": version})


def _populate(site: Site) -> None:
    call = partial(site.call, authorization=f"Bearer {_ADMIN_SECRET}")
    for place, project in enumerate(_TRACES, start=1):
        _add_traces(call, project, first_id=100 * place)
    for name, role in zip(_PEOPLE, cycle(("MEMBER", "VIEWER"))):
        account = {"username": name, "email": f"{name}@example.org", "password": PASSWORD, "role": role}
        call("/v1/users", {"user": {**account, "auth_method": "LOCAL"}, "send_welcome_email": False})
    for name in _EXAMPLES:
        _add_dataset(call, name)
    for name in _LABELS:
        call("/v1/dataset_labels", {"name": name, "color": "#33c5e8"})
    for name, model in zip(_PROMPTS, cycle(_MODELS)):
        _add_prompt(call, name, model)
    with closing(sqlite3.connect(site.data / "phoenix.db", timeout=30)) as database, database:
        database.execute("UPDATE users SET reset_password = 0")  # The first login would ask for a new password.


SERVER = Server(
    # Phoenix does not start with the latest OpenTelemetry.
    Packages("pypi", ["arize-phoenix==20.26.1", "opentelemetry-sdk==1.44.0"]),
    _PORT,
    ["python", "-c", _SERVE, "serve"],
    Storage(
        "phoenix.db",
        ignored=["*_tokens.*", "*.id", "*_at"],
        references={
            "*.user_id": "SELECT id, username FROM users",
            "*.user_role_id": "SELECT id, name FROM user_roles",
            "*.dataset_id": "SELECT id, name FROM datasets",
            "*.dataset_label_id": "SELECT id, name FROM dataset_labels",
            "*.prompt_id": "SELECT id, name FROM prompts",
        },
    ),
    start_path="/login",
    variables={
        "PHOENIX_HOST": HOST,
        "PHOENIX_PORT": str(_PORT),
        "PHOENIX_WORKING_DIR": "{data}",
        "PHOENIX_ENABLE_AUTH": "true",
        "PHOENIX_SECRET": "signing-for-the-benchmark-0123456789abcdef",
        "PHOENIX_ADMIN_SECRET": _ADMIN_SECRET,
        "PHOENIX_DEFAULT_ADMIN_INITIAL_PASSWORD": PASSWORD,
        "PHOENIX_DISABLE_RATE_LIMIT": "true",
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    },
    populate=_populate,
)
