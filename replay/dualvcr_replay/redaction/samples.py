"""Redacting what a model is asked, before it goes to a service."""

from __future__ import annotations

import html
import re
from dataclasses import replace

from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.sample.masks import masked_text
from dualvcr_replay.sample.model import Example, Sample
from dualvcr_replay.sample.page import NODE_ID, Page

_TEXT_OR_ATTRIBUTE = re.compile(rf'(?<=>)[^<]+|(?<==")(?<!{NODE_ID}=")[^"<>]*(?=")')


def redact_sample(sample: Sample) -> Sample:
    """Mask the task's secrets in all of a sample, and each example's own in that example."""
    redactor = Redactor.for_task(sample.task)
    page = _redacted_page(sample.page, redactor) if redactor.text_masks else sample.page
    return replace(redact_words(sample, redactor), page=page)


def redact_words(sample: Sample, redactor: Redactor) -> Sample:
    """Redact all of a sample but its page."""
    return replace(
        sample,
        task=redactor.task(sample.task),
        history=tuple(map(redactor.line, sample.history)),
        full_history=tuple(map(redactor.line, sample.full_history)),
        dialog=sample.dialog and redactor.text(sample.dialog),
        examples=tuple(_redacted_example(example, redactor) for example in sample.examples),
    )


def _redacted_example(example: Example, asked: Redactor) -> Example:
    redactor = Redactor([*Redactor.for_task(example.task).secrets, *asked.secrets])
    return Example(redactor.task(example.task), tuple(map(redactor.line, example.actions)))


def _redacted_page(page: Page, redactor: Redactor) -> Page:
    """Mask the task's secrets in a page. If it showed one, drop the screenshot, as its texts have no boxes."""

    def redacted(match: re.Match[str]) -> str:
        text = html.unescape(match[0])
        masked = masked_text(text, redactor.text_masks)
        return match[0] if masked == text else html.escape(masked)

    cleaned = _TEXT_OR_ATTRIBUTE.sub(redacted, page.cleaned_html)
    candidates = (
        replace(candidate, attributes=redactor.strings(dict(candidate.attributes))) for candidate in page.candidates
    )
    return Page(cleaned, candidates, page.screenshot if cleaned == page.cleaned_html else None, redactor.text(page.url))
