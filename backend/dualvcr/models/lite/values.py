"""From the span of the task that the reader points at, to the value that a field gets."""

from __future__ import annotations

import re
from collections.abc import Iterable

from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.passwords import passwords_in, takes_password
from dualvcr.models.page.personal_names import name_part_for
from dualvcr.models.page.task_spans import quotations
from dualvcr_replay.text.stems import stems
from dualvcr_replay.text.values import with_digits, written_as

_ADDRESS_OR_NUMBER = re.compile(r"(?a)(?<![\w.+-])[\w.+-]+@[\w.-]*\w|(?<!\d)\d+(?:[.,]\d+)+")
_OPTIONS_COMPARED = 40


def text_for(parsed: ParsedSample, field: Element, spans: Iterable[slice]) -> str:
    """Return the first of these spans that the field can take, in the field's format, or else an empty string."""
    task, name = parsed.sample.task, parsed.texts.name(field)
    if takes_password(field, name):
        given = passwords_in(task)
        return next((task[span] for span in (*(likely for likely in spans if likely in given), *given)), "")
    format_ = field.value_format(name)
    values = (_whole(task, name_part_for(name, task, span)) for span in spans)
    return next(filter(None, (written_as(format_, value) for value in values)), "")


def best_option(parsed: ParsedSample, dropdown: Element, span: slice, encoder: SentenceEncoder) -> str:
    """Return the option whose words and meaning are nearest to the span's and the task's.

    A dropdown with no options gets the span.
    """
    task = parsed.sample.task
    if not (options := list(filter(None, dropdown.options))):
        return task[span]
    in_span, in_task = ({*stems(text), *stems(with_digits(text))} for text in (task[span], task))

    def overlap(option: str) -> float:
        own = set(stems(option))
        return len(own & in_span) / (len(own | set(stems(task[span]))) or 1) + len(own & in_task) / (len(own) or 1) / 2

    nearest = sorted(options, key=overlap, reverse=True)[:_OPTIONS_COMPARED]
    vectors = encoder.phrases([task[span], *nearest])
    similarities = dict(zip(nearest, (vectors[1:] @ vectors[0]).tolist(), strict=True))
    return max(nearest, key=lambda option: overlap(option) + similarities[option])


def _whole(task: str, span: slice) -> str:
    """Return the span, with the rest of any address or number that it cuts. A quotation keeps the signs at its ends."""
    start, end = span.start, span.stop
    for left, right in (match.span() for match in _ADDRESS_OR_NUMBER.finditer(task)):
        if left < end and start < right:
            start, end = min(start, left), max(end, right)
    around = (slice(*bounds) for bounds in quotations(task) if bounds[0] <= start and end <= bounds[1])
    return task[
        next((quotation for quotation in around if stems(task[quotation]) == stems(task[start:end])), slice(start, end))
    ]
