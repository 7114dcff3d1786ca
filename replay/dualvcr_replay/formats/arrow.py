"""Parquet tables whose pictures the `datasets` library loads as images."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dualvcr_replay.formats.table import Columns

IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), bytes: IMAGE}
_IMAGE_FEATURE = {"_type": "Image"}


def with_images(schema: pa.Schema) -> pa.Schema:
    """Return the schema with the metadata by which `datasets` recognises its columns of images."""
    features: dict[str, object] = {}
    for column in schema:
        if column.type in (IMAGE, pa.list_(IMAGE)):
            features[column.name] = _IMAGE_FEATURE if column.type == IMAGE else [_IMAGE_FEATURE]
    return schema.with_metadata({"huggingface": json.dumps({"info": {"features": features}})})


def write_table(rows: Iterable[Mapping[str, Any]], columns: Columns, path: Path) -> None:
    """Write one row at a time. Where a column of text meets another JSON value, it gets that value's JSON."""
    schema = pa.schema(list(_arrow_type(columns)))
    with path.open("wb") as file, pq.ParquetWriter(file, with_images(schema), compression="zstd") as writer:
        for row in rows:
            writer.write_table(pa.Table.from_pylist([_fitted(row, columns)], schema))


def _arrow_type(shape: Any) -> pa.DataType:
    if isinstance(shape, dict):
        return pa.struct([(name, _arrow_type(inner)) for name, inner in shape.items()])
    return pa.list_(_arrow_type(shape[0])) if isinstance(shape, list) else _TYPES[shape]


def _fitted(value: Any, shape: Any) -> Any:
    if value is None:
        return None
    if isinstance(shape, dict):
        return {name: _fitted(value.get(name), inner) for name, inner in shape.items()}
    if isinstance(shape, list):
        return [_fitted(item, shape[0]) for item in value]
    if shape is bytes:
        return {"bytes": value, "path": None}
    return json.dumps(value, ensure_ascii=False) if shape is str and not isinstance(value, str) else value
