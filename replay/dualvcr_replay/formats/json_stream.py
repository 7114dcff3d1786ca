"""Reading and writing the records of a JSON file one at a time, in memory that does not grow with the file."""

from __future__ import annotations

import codecs
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

import ijson

from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.limits import MAX_BYTES, MAX_JSON_DEPTH, MAX_MEGABYTES

# The parser scans an unfinished string again after each read, so long strings want long reads.
_READ_SIZE = 1 << 20
_TOO_LONG = f"it holds a string of more than {MAX_MEGABYTES} MB, which is the limit"


class _Source:
    """Feeds the parser, and gives up on a token that never ends."""

    def __init__(self, file: BinaryIO) -> None:
        self._text = codecs.EncodedFile(file, "utf-8", "utf-8-sig")
        self.bytes_in_token = 0
        self.blank = True
        self.exhausted = False

    def read(self, size: int) -> bytes:
        if self.bytes_in_token > 2 * MAX_BYTES:  # Escapes make a string longer in the file than it is.
            raise UserError(_TOO_LONG)
        chunk = self._text.read(size) if size else b""
        self.bytes_in_token += len(chunk)
        self.blank = self.blank and not chunk.strip()
        self.exhausted = bool(size) and not chunk
        return chunk


def read_records(file: BinaryIO) -> Iterator[object]:
    """The items of a top-level list, a lone value, or each line of JSON Lines."""
    source = _Source(file)
    try:
        yield from _records(source)
    except UnicodeError as error:
        raise UserError("it is not UTF-8 text; save it as UTF-8 JSON") from error
    except ijson.JSONError as error:
        if source.blank:
            raise UserError("the file is empty") from error
        if source.exhausted:
            raise UserError("the JSON is cut short; copy or download the file again") from error
        raise UserError(f"it is not valid JSON ({first_line(error)})") from error


def encoded(value: object) -> bytes:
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
