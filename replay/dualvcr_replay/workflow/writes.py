"""The writes of a demonstration: which of its requests they are, and which inputs each carried."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from urllib.parse import unquote, urlsplit

import regex

from dualvcr_replay.episode.operations import HOVER, SCROLL, TYPE
from dualvcr_replay.episode.outcome import UNKNOWN_WORDS, SentRequest
from dualvcr_replay.locate.target import link_address
from dualvcr_replay.text.words import fold
from dualvcr_replay.workflow.model import Use, WorkflowStep, Write
from dualvcr_replay.workflow.requests import Request

PATH = "/"
"""Stands for the path among the names of a request's fields."""

_SENT_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_RESOURCE_TYPES = {"form": "Document", "script": "Fetch", "beacon": "Ping"}
_LONGEST_ANSWER_TO_A_PRESS = 1500
"""In milliseconds. A later request that carries no input may have come by itself."""
_STEPS_OF_CHATTER = 3


def attach_writes(steps: Sequence[WorkflowStep]) -> list[WorkflowStep]:
    """Give each step the writes that it sent, with the inputs that they carried."""
    requests = [_writes_of(step) for step in steps]
    recurrences = Counter(shape for sent in requests for shape in set(map(_shape, sent)))
    attached, values = [], dict[Use, str]()
    for step, sent in zip(steps, requests, strict=True):
        values |= {use: use.example for use in (*step.identified_by, *step.value.uses)}
        values |= {use: step.recorded.action.value for use in step.value.uses if step.value.is_whole}
        # While a person types, each draft is saved in the place of the one before.
        latest = {_shape(request): request for request in sent}.values()
        writes = [Write(request, _carried(request, values), is_required=False) for request in latest]
        attached.append(replace(step, writes=_with_required(step, writes, recurrences)))
    return attached


def sent_words(text: str) -> str:
    """Reduce a value to its words, as the recorder does with the fields of a request."""
    return " ".join(_SENT_WORD.findall(fold(text)))


def carries(field_words: str, value: str) -> bool:
    """Tell whether a field holds a value. Among many or unknown words, a number may be part of a time or an id."""
    wanted, own = sent_words(value), fold(field_words)
    is_by_chance = wanted.isdecimal() and (UNKNOWN_WORDS in own or (len(wanted) < 3 and len(own.split()) > 3))
    return bool(wanted) and f" {wanted} " in f" {own} " and not is_by_chance


def field_key(name: str) -> str:
    """Return a field's name without the numbers that count rows and items."""
    return re.sub(r"\d+", "0", name)


def path_segments(url: str) -> list[str]:
    return [unquote(segment) for segment in urlsplit(url).path.strip("/").split("/")]


def _writes_of(step: WorkflowStep) -> list[SentRequest]:
    outcome = step.recorded.outcome
    return [
        sent
        for sent in (outcome.requests if outcome else ())
        if _as_request(sent).is_write([step.recorded.capture.url])
    ]


def _as_request(sent: SentRequest) -> Request:
    """Rebuild as much of a recorded request as the rules for writes read."""
    documents = [
        f"{operation} {{}}" for operation in sent.operations if re.match(r"(query|mutation|subscription)\b", operation)
    ]
    body = (
        {"query": documents[0]}
        if documents
        else {f"{index}.operation": name for index, name in enumerate(sent.operations)}
    )
    content_type = "json" if any(field.name for field in sent.fields) else ""
    return Request(sent.method, sent.url, _RESOURCE_TYPES[sent.kind], json.dumps(body), content_type)


def record_keys(step: WorkflowStep) -> set[str]:
    """Return the one segment by which the address of a link that an input chose differs from its siblings'."""
    target = step.target
    if not (target and step.identified_by and (address := link_address(target.page, target.element))):
        return set()
    others = {link_address(target.page, other) for other in target.page.siblings(target.element)} - {address}
    own = set(path_segments(address)).difference(*map(path_segments, others))
    return own if others and len(own) == 1 else set()


def _shape(request: SentRequest) -> object:
    return (
        request.method,
        field_key(request.url),
        request.operations,
        frozenset(field_key(field.name) for field in request.fields),
    )


def _carried(request: SentRequest, values: Mapping[Use, str]) -> dict[Use, frozenset[str]]:
    fields = [(field_key(field.name), field.words) for field in request.fields]
    fields += [(PATH, sent_words(segment)) for segment in path_segments(request.url)]

    def fields_with(value: str) -> frozenset[str]:
        """Name the fields that hold a value, other than inside a longer one, as "Honey" is in "Honey cake"."""
        own = sent_words(value)
        longer = [words for words in map(sent_words, values.values()) if words != own and carries(words, value)]
        rests = ((name, reduce(_without, longer, fold(words))) for name, words in fields)
        return frozenset(name for name, words in rests if carries(words, value))

    found = {use: fields_with(value) for use, value in values.items()}
    return {use: names for use, names in found.items() if names}


def _without(field_words: str, phrase: str) -> str:
    return f" {field_words} ".replace(f" {phrase} ", " ").strip()


def _with_required(step: WorkflowStep, writes: Iterable[Write], recurrences: Counter[object]) -> tuple[Write, ...]:
    """Mark the writes without which a run has not done the step."""
    writes = list(writes)

    def is_plainly_meant(write: Write) -> bool:
        request = write.request
        is_prompt = request.delay <= _LONGEST_ANSWER_TO_A_PRESS and recurrences[_shape(request)] < _STEPS_OF_CHATTER
        return request.kind == "form" or bool(write.carried) or (request.method != "POST" and is_prompt)

    accepted = [write for write in writes if (write.request.status or 0) < 400]
    required = list(filter(is_plainly_meant, accepted))
    is_link = step.target and link_address(step.target.page, step.target.element)
    if not required and not is_link and step.op not in (TYPE, HOVER, SCROLL):
        prompt = (write for write in accepted if write.request.delay <= _LONGEST_ANSWER_TO_A_PRESS)
        required = [write for write in prompt if recurrences[_shape(write.request)] < _STEPS_OF_CHATTER][:1]
    return tuple(replace(write, is_required=any(write is other for other in required)) for write in writes)
