"""The writes of a demonstration as a judge needs them: from its archive if it has one, and else from its steps."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal
from urllib.parse import urljoin, urlsplit

from dualvcr_replay.episode.archive import ACTIVE_TYPES, Archive, Exchange
from dualvcr_replay.episode.operations import TYPE
from dualvcr_replay.episode.outcome import UNKNOWN_WORDS
from dualvcr_replay.evaluation.differences import Difference, RequestComparer
from dualvcr_replay.workflow.model import WorkflowStep
from dualvcr_replay.workflow.plan import ExpectedWrite, Plan
from dualvcr_replay.workflow.requests import SAFE_METHODS, Request
from dualvcr_replay.workflow.write_matching import WriteMatcher, is_id
from dualvcr_replay.workflow.writes import PATH, field_key, path_segments

Role = Literal["required", "sign_in", "optional"]

_MOST_RECORDED_FIELDS = 100
_REPEATS_OF_CHATTER = 3
_STAYING = re.compile(r" (and|&) (add another|continue( editing)?|new|stay)$")


@dataclass(frozen=True, eq=False)
class KnownWrite:
    description: str
    role: Role
    differences: Callable[[Request], list[Difference] | None]
    """Compares a request with it, and gives None for another kind of request."""
    is_repeatable: bool = True
    """Whether sending it twice leaves the site as sending it once does."""
    is_draft: bool = False
    """Whether the page sends it while one types, each in the place of the one before."""
    position: int = 0
    """In the archive."""


def is_write(request: Request, plan: Plan, start: str) -> bool:
    """Tell whether a request other than a GET may change the site of a plan that starts at this address."""
    addresses = [start, *(page.snapshot.url for page in plan.pages)]
    return request.method not in SAFE_METHODS and request.is_write(addresses)


def archived_writes(plan: Plan, archive: Archive, comparer: RequestComparer) -> list[KnownWrite]:
    """List the writes in an archive, in their order, each with its role in the task."""
    requests = {
        position: Request.from_exchange(exchange)
        for position, exchange in enumerate(archive.exchanges)
        if exchange.resource_type in ACTIVE_TYPES and not exchange.is_crawled
    }
    writes = {position: request for position, request in requests.items() if is_write(request, plan, archive.start)}
    accepted = {position: request for position, request in writes.items() if archive.exchanges[position].status < 400}
    steps = _steps_of(plan, accepted)
    required = set(steps if plan.workflow.knows_writes else _deliberate(accepted))
    required -= {position for position in required if _is_superseded(position, required, archive.exchanges)}
    changes_by_get = not (plan.workflow.has_writes or plan.workflow.outputs)
    reads = {
        position: request
        for position, request in requests.items()
        if position not in writes and _is_what_the_task_is_for(position, archive, changes_by_get)
    }

    def known(position: int, request: Request) -> KnownWrite:
        exchange, step = archive.exchanges[position], steps.get(position)
        role: Role = _role_of(step, plan) if position in required or position in reads else "optional"

        def differences(sent: Request) -> list[Difference] | None:
            found = comparer.differences(request, sent, position, is_write=True)
            if found is None or not all(is_id(old) and is_id(new) for name, old, new in found if name == PATH):
                return None
            if role == "optional" and (sent.operations, _names(sent)) != (request.operations, _names(request)):
                return None
            return _telling([one for one in found if not (one.sent and one.name in exchange.secret_fields)], role, plan)

        is_draft = bool(step and step.op == TYPE)
        is_repeatable = request.method != "POST" or role != "required" or is_draft
        return KnownWrite(_described(request.method, request.url), role, differences, is_repeatable, is_draft, position)

    return [known(position, request) for position, request in sorted((writes | reads).items())]


def recorded_writes(plan: Plan) -> list[KnownWrite]:
    """List the writes that the recorder noted. It knows their fields only by the episode's own words."""
    matcher, known = WriteMatcher(plan), list[KnownWrite]()
    for move in plan.moves:
        for expected in move.writes:
            request, step = expected.write.request, move.step
            role = _role_of(step, plan) if expected.write.is_required else "optional"
            differences = partial(_recorded_differences, matcher, expected, step, role)
            is_repeatable = request.method != "POST" or role != "required" or step.op == TYPE
            known.append(
                KnownWrite(_described(request.method, request.url), role, differences, is_repeatable, step.op == TYPE)
            )
    return known


def _role_of(step: WorkflowStep | None, plan: Plan) -> Role:
    signing_in = plan.workflow.steps[: plan.workflow.sign_in_length]
    return "sign_in" if any(step is other for other in signing_in) else "required"


def _steps_of(plan: Plan, requests: dict[int, Request]) -> dict[int, WorkflowStep]:
    """Find each required write of a plan among these requests, and return its step by the request's position."""
    matcher, steps = WriteMatcher(plan), dict[int, WorkflowStep]()
    for move in plan.moves:
        earlier = max(steps, default=-1)
        for expected in (expected for expected in move.writes if expected.write.is_required):
            alike = [
                position
                for position, request in requests.items()
                if position not in steps and matcher.has_same_shape(expected.write.request, request)
            ]
            # A page may save sooner than it did for the person, and a mask may have taken an input away.
            alike.sort(
                key=lambda position: (any(matcher.missing_inputs(expected, requests[position])), position < earlier)
            )
            steps |= dict.fromkeys(alike[:1], move.step)
    return steps


def _deliberate(requests: dict[int, Request]) -> Iterator[int]:
    """Yield the positions of the writes that the page did not send again and again by itself."""
    counts = Counter(request.signature for request in requests.values())
    return (
        position
        for position, request in requests.items()
        if request.is_navigation or counts[request.signature] < _REPEATS_OF_CHATTER
    )


def _is_superseded(position: int, required: set[int], exchanges: Sequence[Exchange]) -> bool:
    """Tell whether a form only came back, with an error or a question, before the site accepted it."""
    form = exchanges[position]
    later = (exchanges[other] for other in required if other > position)
    return (
        form.resource_type == "Document"
        and not form.is_redirect
        and any(other.is_redirect and (other.method, other.url) == (form.method, form.url) for other in later)
    )


def _is_what_the_task_is_for(position: int, archive: Archive, changes_by_get: bool) -> bool:
    """Tell whether a read is a download, or a link that changes the site and leads back to where it stood."""
    exchange, earlier = archive.exchanges[position], archive.exchanges[:position]
    if exchange.resource_type == "Document" and exchange.header("content-disposition").startswith("attachment"):
        return True
    destination = urljoin(exchange.url, exchange.header("location"))
    leads_back = exchange.is_redirect and any(other.url == destination and other.status < 300 for other in earlier)
    return changes_by_get and (leads_back or Request.from_exchange(exchange).is_deletion(""))


def _telling(differences: list[Difference], role: Role, plan: Plan) -> list[Difference]:
    """Drop the differences that do not make a write another one."""
    if role == "sign_in":  # Only an account that the task names can be the wrong one.
        named = {value for value in plan.workflow.examples.values() if isinstance(value, str)}
        return [difference for difference in differences if difference.recorded in named]
    return [] if _is_staying_button(differences) else differences


def _is_staying_button(differences: Sequence[Difference]) -> bool:
    """Tell whether a form was only sent by "Save and continue editing" in the place of "Save", or the like."""
    labels = {_STAYING.sub("", text.lower()) for _, *texts in differences for text in texts if text}
    return len(labels) == 1 and any(_STAYING.search(text.lower()) for _, *texts in differences for text in texts)


def _recorded_differences(
    matcher: WriteMatcher, expected: ExpectedWrite, step: WorkflowStep, role: Role, sent: Request
) -> list[Difference] | None:
    recorded = expected.write.request
    if not matcher.has_same_shape(recorded, sent):
        return None
    values = {name: ", ".join(value for other, value in sent.fields if other == name) for name, _ in sent.fields}
    segments = zip(path_segments(recorded.url), path_segments(sent.url), strict=True)
    # On a live site, a record that the run has created has another number than the demonstration's had.
    is_created = any(other.created for other in matcher.plan.workflow.steps if other.number <= step.number)
    found = [
        Difference(PATH, old, new) for old, new in segments if old != new and not is_created and "[masked]" not in old
    ]
    carried = {name: use.example for use, names in expected.write.carried.items() for name in names}
    for field in () if sent.has_unread_body else recorded.fields:
        value, example = values.get(field.name, ""), carried.get(field_key(field.name))
        is_checked = (
            example or field.digest or (UNKNOWN_WORDS not in field.words and not (is_created and is_id(field.words)))
        )
        if is_checked and (value or field.words) and not matcher.has_same_words(field, sent, step.recorded.id):
            found.append(Difference(field.name, example or field.words, value))
    counts, known = (
        Counter(name for name, value in sent.fields if value),
        Counter(field.name for field in recorded.fields),
    )
    if len(recorded.fields) < _MOST_RECORDED_FIELDS:
        found += [Difference(name, "", values[name]) for name in counts - known]
    return _telling(found, role, matcher.plan)


def _names(request: Request) -> set[str]:
    return {field_key(name) for name, _ in request.fields}


def _described(method: str, url: str) -> str:
    return f"{method} {urlsplit(url).path}"
