"""What a field could be given. A typed value is a span of the task, and a chosen one is an option of the list.

Values are picked, never generated, so they survive in any script.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import groupby

from dualvcr.models.elements import Element
from dualvcr.models.scene import Scene
from dualvcr.models.words import is_content, terms

_MOST_CHOICES = 40
_QUOTED = re.compile(r"""["“«„「](.+?)["”»“」]|(?<!\w)['‘](.+?)['’](?!\w)""")  # noqa: RUF001
_TOKEN = re.compile(r"[$€£+]?\w(?:[\w@./:+'-]|,(?=\d))*(?<![.:'-])|[^\w\s]")
_INDIVISIBLE = re.compile(r"(?a)(?<![\w.+-])[\w.+-]+@[\w.-]*\w|(?<!\d)\d+(?:[.,]\d+)+")


def choices(scene: Scene, element: Element) -> dict[str, float]:
    """The likeliest values for a field, each with the weight of the clues for it."""
    weights = _options(scene, element) if element.op == "SELECT" else _spans(scene, element)
    return dict(sorted(weights.items(), key=lambda choice: -choice[1])[:_MOST_CHOICES])


def has_named_value(scene: Scene, field: Element) -> bool:
    """Whether the task holds a new value for this very field: "from Oslo" for From, or one of a list's options."""
    task = scene.sample.task
    if field.op == "SELECT":
        return any(
            mentions(task, option) and not _was_given(scene, option)
            for option in field.options
            if option != field.chosen
        )
    name = set(terms(scene.name(field)))
    return not field.value and any(
        name & _lead_in(task, start)
        and (is_quoted or _kind(task[start:end]))
        and not _was_given(scene, task[start:end])
        for start, end, is_quoted in _span_bounds(task)
    )


def tidied(scene: Scene, field: Element, start: int, end: int) -> str:
    """A span of the task, which cuts no address or number in two.

    A quotation keeps the marks at its ends, and "city Oslo" gives the City field "Oslo".
    """
    task = scene.sample.task
    for left, right in (match.span() for match in _INDIVISIBLE.finditer(task)):
        if left < end and start < right:
            start, end = min(start, left), max(end, right)
    for left, right in quotations(task):
        if left <= start and end <= right and not terms(task[left:start] + task[end:right]):
            return task[left:right]
    rest = task[start:end].removeprefix(" ".join(terms(scene.name(field))) + " ")
    return task[start:end] if rest[:1].islower() else rest


def quotations(task: str) -> list[tuple[int, int]]:
    """Where each starts and ends, without its marks."""
    return [match.span(match.lastindex or 0) for match in _QUOTED.finditer(task)]


def mentions(task: str, phrase: str) -> bool:
    words = terms(phrase)
    return bool(words) and f" {' '.join(words)} " in f" {' '.join(terms(task))} "


def _options(scene: Scene, element: Element) -> dict[str, float]:
    task = scene.sample.task
    wanted, name = set(terms(task)), set(terms(scene.caption(element) or element.node.get("aria_label", "")))

    def weight(option: str) -> float:
        words = set(terms(option))
        found = re.search(re.escape(option), task, re.IGNORECASE)
        is_named = found is not None and bool(name & _lead_in(task, found.start()))
        return 6 * len(words & wanted) / (len(words) or 1) + 3 * mentions(task, option) + 3 * is_named

    return {option: weight(option) - 2 * _was_given(scene, option) for option in element.options if option}


def _spans(scene: Scene, element: Element) -> dict[str, float]:
    task, name = scene.sample.task, set(terms(scene.name(element)))
    wants_email = "email" in name or element.node.get("type") == "email"
    weights: dict[str, float] = {}
    for start, end, is_quoted in _span_bounds(task):
        span = task[start:end]
        words = set(terms(span))
        stands_out = all(word[0].isupper() or any(map(str.isdigit, word)) for word in span.split())
        weight = 4 * is_quoted + 1.5 * stands_out + 1.5 * bool(name & _lead_in(task, start))
        weight += 4 * wants_email * ("@" in span) - 4 * len(words & name) / (len(words) or 1)
        weights[span] = max(weight - 6 * _was_given(scene, span), weights.get(span, -100))
    return weights


@lru_cache(maxsize=16)
def _span_bounds(task: str) -> list[tuple[int, int, bool]]:
    """Quotations, runs of words between the little ones, and the names and numbers inside those."""
    bounds = [(start, end, True) for start, end in quotations(task)]
    for has_content, group in groupby(_TOKEN.finditer(task), lambda token: is_content(token[0])):
        if not has_content:
            continue
        run = list(group)
        bounds.append((run[0].start(), run[-1].end(), False))
        for kind, part in groupby(run, lambda token: _kind(token[0])):
            tokens = list(part)
            if kind:
                bounds.append((tokens[0].start(), tokens[-1].end(), False))
    return bounds


def _kind(token: str) -> str:
    return "address" if "@" in token else "number" if re.search(r"\d", token) else "name" if token[0].isupper() else ""


def _lead_in(task: str, position: int) -> set[str]:
    """The words just before a value often name its field: "from Oslo", "return at 4:00"."""
    words = terms(task[:position])[-2:]
    return set(words if words and words[-1] in ("at", "is", "of", "as", "on") else words[-1:])


def _was_given(scene: Scene, value: str) -> bool:
    return any(action.value.casefold() == value.casefold() for action in scene.past)
