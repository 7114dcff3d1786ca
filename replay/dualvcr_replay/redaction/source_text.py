"""Masking words in HTML, JSON or a script, where escapes and tags hide them from a plain search."""

from __future__ import annotations

import html
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from dualvcr_replay.sample.masks import TextMask, replace_spans
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.phrase import Span

TAG = re.compile(r"</?[a-zA-Z!][^<>]*>")

_INLINE_TAG = re.compile(r"</?(a|b|bdi|code|em|font|i|mark|small|span|strong|su[bp]|u|wbr)\b|<!", re.IGNORECASE)
_ESCAPE = re.compile(r"""&#?\w{2,8};|(?:\\u[\da-fA-F]{4})+|\\x[\da-fA-F]{2}|\\[\\/"'nrt]|(?:%[\da-fA-F]{2})+""")
_TAG_OR_ESCAPE = re.compile(f"{TAG.pattern}|{_ESCAPE.pattern}")
_STRING_OR_MASKED_NUMBER = re.compile(rf'("(?:[^"\\]++|\\.)*+")|[-\d.]*{re.escape(MASK)}[\d.]*')


def masked_source(source: str, masks: Sequence[TextMask], *, has_markup: bool) -> str:
    """Mask what a source says once its escapes are read. With markup, also what tags split; the tags stay."""
    for between_tags in (None, "", " ") if has_markup else (None,):
        reading = _Reading(source, between_tags)
        spans = {span for mask in masks for found in mask.spans_in(reading.text) for span in reading.sources_of(found)}
        source = replace_spans(source, spans)
    return source


def unescaped(source: str) -> str:
    """Return a source with the escapes of HTML, JSON and URLs read."""
    return _ESCAPE.sub(lambda escape: _decoded(escape[0]), source)


def with_masked_numbers_quoted(document: str) -> str:
    """Make a string of each number of a JSON document that has been masked, so that the document stays valid."""
    return _STRING_OR_MASKED_NUMBER.sub(lambda match: match[1] or f'"{MASK}"', document)


class _Reading:
    """The text that a source stands for, with the way back from a place in it."""

    def __init__(self, source: str, between_tags: str | None) -> None:
        """An inline tag is read as `between_tags`, and others as a space. With None, tags are text like any other."""
        self._source, self._skips_tags = source, between_tags is not None
        self._starts, self._replaced = list[int](), list[tuple[int, Span]]()
        """For each tag or escape: where its reading starts, where that ends, and its own span."""
        shift = 0

        def read(match: re.Match[str]) -> str:
            nonlocal shift
            text = (
                _decoded(match[0]) if match[0][0] != "<" else between_tags or "" if _INLINE_TAG.match(match[0]) else " "
            )
            self._starts.append(start := match.start() + shift)
            self._replaced.append((start + len(text), match.span()))
            shift += len(text) - len(match[0])
            return text

        self.text = (_TAG_OR_ESCAPE if self._skips_tags else _ESCAPE).sub(read, source)

    def sources_of(self, span: Span) -> Iterator[Span]:
        """Yield the parts of the source that a span of the text comes from."""
        start, end = self._source_of(span[0])[0], self._source_of(span[1] - 1)[1]
        for tag in TAG.finditer(self._source, start, end) if self._skips_tags else ():
            if self._source[start : tag.start()].strip():
                yield start, tag.start()
            start = tag.end()
        if start < end:
            yield start, end

    def _source_of(self, index: int) -> Span:
        if not (count := bisect_right(self._starts, index)):
            return index, index + 1
        end, span = self._replaced[count - 1]
        return span if index < end else (span[1] + index - end, span[1] + index - end + 1)


def _decoded(escape: str) -> str:
    if escape.startswith("&"):
        return html.unescape(escape)
    if escape.startswith("%"):
        return unquote(escape)
    if escape[1] not in "ux":
        return " " if escape[1] in "nrt" else escape[1]
    return escape.encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
