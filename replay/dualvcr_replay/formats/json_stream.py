"""Reading and writing the records of a JSON file one at a time, in memory that does not grow with the file."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

import ijson

from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.limits import MAX_BYTES, MAX_JSON_DEPTH, MAX_MEGABYTES
from dualvcr_replay.text.formatting import well_formed

# The parser scans an unfinished string again after each read, so long strings want long reads.
_READ_SIZE = 1 << 20
_TOO_LONG = f"it holds a string of more than {MAX_MEGABYTES} MB, which is the limit"
_IN_ESCAPES = "\\u0123456789abcdefABCDEF"
_HIGH_HALF = r"\\u[dD][89abAB][0-9a-fA-F]{2}"
_ESCAPE = re.compile(rf"\\\\|{_HIGH_HALF}\\u[dD][c-fC-F]\w\w|(?P<half>\\u[dD][89a-fA-F][0-9a-fA-F]{{2}})")


class _Source:
    """Feeds the parser, and gives up on a token that never ends."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._decoder = file, codecs.getincrementaldecoder("utf-8-sig")("surrogatepass")
        self._held_back = ""
        self.bytes_in_token = 0
        self.blank = True
        self.exhausted = False

    def read(self, size: int) -> bytes:
        if self.bytes_in_token > 2 * MAX_BYTES:  # Escapes make a string longer in the file than it is.
            raise UserError(_TOO_LONG)
        chunk = self._next_chunk(size) if size else b""
        self.bytes_in_token += len(chunk)
        self.blank = self.blank and not chunk.strip()
        self.exhausted = bool(size) and not chunk
        return chunk

    def _next_chunk(self, size: int) -> bytes:
        """Read the next chunk as valid UTF-8.

        Half of a surrogate pair becomes a replacement character. The parser would make "?" of it, or fail.
        """
        text, self._held_back = self._held_back, ""
        while raw := self._file.read(size):
            text += self._decoder.decode(raw)
            # An escape may go on in the next chunk, so the text is cut after a character that none has.
            if end := len(text.rstrip(_IN_ESCAPES)):
                text, self._held_back = text[:end], text[end:]
                break
            if len(text) > 2 * MAX_BYTES:
                raise UserError(_TOO_LONG)
        if "\\ud" in text or "\\uD" in text:
            text = _ESCAPE.sub(lambda escape: "\ufffd" if escape["half"] else escape[0], text)
        return well_formed(text).encode()


def read_records(file: BinaryIO) -> Iterator[object]:
    """Yield the items of a top-level list, a lone value, or each line of JSON Lines.

    Raise UserError for invalid JSON.
    """
    source, whole = _Source(file), 0
    try:
        for record in _records(source):
            whole += 1
            yield record
    except UnicodeError as error:
        raise UserError("it is not UTF-8 text; save it as UTF-8 JSON") from error
    except ijson.JSONError as error:
        if source.blank:
            raise UserError("the file is empty") from error
        if source.exhausted:
            raise UserError("the JSON is cut short; copy or download the file again") from error
        raise UserError(f"record {whole + 1:,} is not valid JSON ({first_line(error)})") from error


def encoded(value: object) -> bytes:
    """Encode a value as JSON in UTF-8."""
    return json.dumps(value, ensure_ascii=False).encode()


def write_line(file: BinaryIO, header: Mapping[str, object], key: str, items: Iterable[object]) -> None:
    """Write a record whose last key holds a list, without ever having all of the list in memory."""
    file.write(encoded({**header, key: []}).removesuffix(b"]}"))
    for number, item in enumerate(items):
        file.write((b", " if number else b"") + encoded(item))
    file.write(b"]}\n")


def _records(source: _Source) -> Iterator[object]:
    builder, depth, record_depth = ijson.ObjectBuilder(), 0, 0
    for event, value in ijson.basic_parse(source, buf_size=_READ_SIZE, multiple_values=True, use_float=True):
        source.bytes_in_token = 0
        if event == "string" and len(value) > MAX_BYTES:
            raise UserError(_TOO_LONG)
        if depth == 0 and event == "start_array":
            depth = record_depth = 1
        elif depth == record_depth and event == "end_array":
            depth = record_depth = 0
        else:
            builder.event(event, value)
            depth += (event in ("start_map", "start_array")) - (event in ("end_map", "end_array"))
            if depth > MAX_JSON_DEPTH:
                raise UserError(f"it is nested more than {MAX_JSON_DEPTH} levels deep, so it holds no episodes")
            if depth == record_depth:
                yield builder.value
                builder = ijson.ObjectBuilder()
