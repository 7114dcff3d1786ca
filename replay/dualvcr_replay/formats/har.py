"""An archive as HAR 1.2. Keys that begin with an underscore are ours, as the format allows."""

from __future__ import annotations

import base64
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Annotated, Any

from pydantic import AwareDatetime, Base64Bytes, BaseModel, Field, ValidationError

from dualvcr_replay.episode.archive import Archive, Exchange, kept_headers
from dualvcr_replay.errors import UserError, first_problem

_WebAddress = Annotated[str, Field(pattern=r"^https?://\S+$")]
_UNKNOWN_SIZES = {"headersSize": -1, "bodySize": -1}


class _Pair(BaseModel):
    name: str
    value: str = ""


class _PostData(BaseModel):
    media_type: str = Field("", alias="mimeType")
    params: list[_Pair] = []


class _Request(BaseModel):
    method: str
    url: _WebAddress
    post_data: _PostData = Field(default_factory=lambda: _PostData.model_validate({}), alias="postData")


class _Content(BaseModel):
    text: Base64Bytes = b""
    digest: str | None = Field(None, alias="_sha256")


class _Response(BaseModel):
    status: int = Field(ge=200, le=999)
    headers: list[_Pair]
    content: _Content


class _Entry(BaseModel):
    started: AwareDatetime = Field(alias="startedDateTime")
    request: _Request
    response: _Response
    resource_type: str = Field(alias="_resourceType")
    secret_fields: tuple[str, ...] = Field((), alias="_secretFields")
    is_crawled: bool = Field(False, alias="_crawled")


class _Log(BaseModel):
    entries: list[_Entry]
    start: _WebAddress = Field(alias="_start")
    answer: str | None = Field(None, alias="_answer")


class _Har(BaseModel):
    log: _Log


def har_of(archive: Archive, put_body: Callable[[bytes], str] | None = None) -> dict[str, Any]:
    """Convert an archive to JSON. With `put_body`, each body is handed to that, and only its digest is written."""

    def content(exchange: Exchange) -> dict[str, Any]:
        about = {"size": len(exchange.body), "mimeType": exchange.header("content-type")}
        if put_body:
            return about | {"_sha256": put_body(exchange.body)}
        return about | {"encoding": "base64", "text": base64.b64encode(exchange.body).decode()}

    log = {"version": "1.2", "creator": {"name": "dualvcr", "version": version("dualvcr")}}
    entries = [_entry_of(exchange, content(exchange)) for exchange in archive.exchanges]
    return {"log": log | {"_start": archive.start, "_answer": archive.answer, "entries": entries}}


def archive_of(har: object, get_body: Callable[[str], bytes] | None = None) -> Archive:
    """Read what `har_of` wrote. Raise UserError if it is damaged."""
    try:
        log = _Har.model_validate(har).log
    except ValidationError as error:
        raise UserError(f"its archive is damaged ({first_problem(error)})") from error

    def exchange(entry: _Entry) -> Exchange:
        request, content = entry.request, entry.response.content
        return Exchange(
            method=request.method,
            url=request.url,
            resource_type=entry.resource_type,
            at=round(1000 * entry.started.timestamp()),
            status=entry.response.status,
            headers=kept_headers((header.name, header.value) for header in entry.response.headers),
            body=get_body(content.digest) if get_body and content.digest else content.text,
            fields=tuple((field.name, field.value) for field in request.post_data.params),
            content_type=request.post_data.media_type,
            secret_fields=entry.secret_fields,
            is_crawled=entry.is_crawled,
        )

    return Archive(log.start, list(map(exchange, log.entries)), log.answer)


def _entry_of(exchange: Exchange, content: dict[str, Any]) -> dict[str, Any]:
    common = {"httpVersion": "HTTP/1.1", "cookies": [], **_UNKNOWN_SIZES}
    request = {"method": exchange.method, "url": exchange.url, "headers": [], "queryString": [], **common}
    if exchange.fields or exchange.content_type:
        params = [{"name": name, "value": value} for name, value in exchange.fields]
        request["postData"] = {"mimeType": exchange.content_type, "params": params}
    return {
        "startedDateTime": datetime.fromtimestamp(exchange.at / 1000, UTC).isoformat(timespec="milliseconds"),
        "time": 0,
        "request": request,
        "response": {
            "status": exchange.status,
            "statusText": "",
            "headers": [{"name": name, "value": value} for name, value in exchange.headers],
            "content": content,
            "redirectURL": exchange.header("location"),
            **common,
        },
        "cache": {},
        "timings": {"send": 0, "wait": 0, "receive": 0},
        "_resourceType": exchange.resource_type,
        "_secretFields": exchange.secret_fields,
        "_crawled": exchange.is_crawled,
    }
