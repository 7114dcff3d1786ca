"""The whole program: its inputs, its steps, and the helpers that they call."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined

from dualvcr.browser.guard.sites import site_of
from dualvcr.browser.rerun.addresses import first_address, origin_of
from dualvcr.browser.script.body import Body
from dualvcr.browser.script.expressions import literal
from dualvcr.browser.script.writes import recorded_requests
from dualvcr_replay.workflow.model import Input, Workflow
from dualvcr_replay.workflow.overlays import DISMISSING_NAME
from dualvcr_replay.workflow.plan import recorded_plan
from dualvcr_replay.workflow.values import items_of

_USUAL_VIEWPORT = (1280, 720)
_FETCHERS = ("secret", "files", "moment", "position")
"""The helpers that end the program if what they fetch is missing or malformed."""


def program(workflow: Workflow) -> str:
    """Write a workflow as a program that needs only Playwright."""
    plan, site = recorded_plan(workflow), origin_of(first_address(list(workflow.episode.steps)))
    body = Body(plan, site)
    lines = list(body.lines())
    calls = list(_calls_in("\n".join(lines)))
    if fetches := dict.fromkeys(
        source for name, source in calls if name in _FETCHERS and not re.search(r"\((current|previous)", source)
    ):
        lines = ["# Stop before anything is sent if one of these is missing.", *fetches, *lines]
    templates = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return templates.get_template("program.py.jinja").render(
        # With both kinds of quotation mark in a text, `literal` escapes the double ones.
        docstring=literal(workflow.episode.task + "'")[1:-2],
        site=literal(site),
        size=[round(length) for length in plan.pages[0].snapshot.viewport[2:]] if plan.pages else _USUAL_VIEWPORT,
        inputs=[
            (literal(input_.name), _example_source(input_)) for input_ in workflow.inputs if input_.type != "secret"
        ],
        fixed_inputs=list(map(literal, sorted(body.fixed_inputs))),
        lines=lines,
        uses={name for name, _ in calls},
        recorded_hosts=list(map(literal, _hosts_of(site))),
        recorded_requests=recorded_requests(workflow) if workflow.knows_writes else None,
        dismissing_names=literal(DISMISSING_NAME.pattern),
    )


def _example_source(input_: Input) -> str:
    items = ", ".join(map(literal, items_of(input_.example)))
    return f"[{items}]" if input_.type == "list" else items


def _calls_in(source: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the source of each call of a plain function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            yield node.func.id, ast.get_source_segment(source, node) or ""


def _hosts_of(origin: str) -> list[str]:
    """List each host and port that counts as the origin's site."""
    if not origin.lower().startswith("http"):
        return []
    site = site_of(origin)
    hosts = [site] if re.search(r":\d+$", site) else [f"{site}:443", f"{site}:80"]
    is_ip_address = re.fullmatch(r"[\d.:]+|\[.*", site)
    return hosts if is_ip_address else [*hosts, *(f"www.{host}" for host in hosts)]
