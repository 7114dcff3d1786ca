"""From the span of the task that the reader points at, to the value that a field gets."""

from __future__ import annotations

import re
from collections.abc import Iterable

from dualvcr.models.backbones.sentence_encoder import SentenceEncoder
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.passwords import passwords_in, takes_password
from dualvcr.models.page.personal_names import own_part
from dualvcr.models.page.task_spans import quotations
from dualvcr_replay.text.stems import stems
from dualvcr_replay.text.values import with_digits, written_as

_ADDRESS_OR_NUMBER = re.compile(r"(?a)(?<![\w.+-])[\w.+-]+@[\w.-]*\w|(?<!\d)\d+(?:[.,]\d+)+")
_OPTIONS_COMPARED = 40


def text_for(parsed: ParsedSample, field: Element, spans: Iterable[slice]) -> str:
    """The first of these spans that the field can take, written as it wants. It is empty if there is none."""
    task, name = parsed.sample.task, parsed.texts.name(field)
    if takes_password(field, name):
        given = passwords_in(task)
        return next((task[span] for span in (*(each for each in spans if each in given), *given)), "")
    format_ = field.value_format(name)
    values = (_whole(task, own_part(name, task, span)) for span in spans)
    return next(filter(None, (written_as(format_, value) for value in values)), "")


def best_option(parsed: ParsedSample, dropdown: Element, span: slice, encoder: SentenceEncoder) -> str:
    """The option whose words and meaning are nearest to the span's and the task's. A list of none gets the span."""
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
    """The span, with the rest of any address or number that it cuts. A quotation keeps the signs at its ends."""
    start, end = span.start, span.stop
    for left, right in (match.span() for match in _ADDRESS_OR_NUMBER.finditer(task)):
        if left < end and start < right:
            start, end = min(start, left), max(end, right)
    around = (slice(*each) for each in quotations(task) if each[0] <= start and end <= each[1])
    return task[next((each for each in around if stems(task[each]) == stems(task[start:end])), slice(start, end))]
