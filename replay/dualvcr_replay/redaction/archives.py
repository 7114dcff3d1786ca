"""Redacting an archive. It must hold no secret, and must still work as a site.

What a person typed or masked becomes `[masked]`, as in the episode. A token of the site gets a random stand-in
instead, the same in every place, so that the pages which hand it out still fit the requests which send it back.
"""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from urllib.parse import quote, quote_plus

from dualvcr_replay.episode.archive import Archive, Exchange
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction import patterns
from dualvcr_replay.redaction.detection import compile_pattern, secret_spans, split_words
from dualvcr_replay.redaction.rules import ParameterMask, Rule, is_maskable
from dualvcr_replay.redaction.source_text import TAG, masked_source, unescaped, with_masked_numbers_quoted
from dualvcr_replay.redaction.task_secrets import is_distinctive
from dualvcr_replay.sample.masks import TextMask, ValueMask, masked_text
from dualvcr_replay.sample.model import MASK

STAND_IN = re.compile(r"masked0[\da-f]{11}")

_PAGE_PARTS = re.compile(r"image/(?!svg)|font/|application/(wasm|(x-)?font)")
_CODE_TYPES = ("Script", "Stylesheet")
_PIECE = re.compile(r"""[^"'<>\n]{6,2000}""")
_KEY_AND_VALUE = re.compile(r"""(?<![\w-])([\w.-]{3,40})["']?\s*[:=]\s*["']([^"'\s<>]{8,4000})["']""")
_NAME_AND_VALUE = re.compile(r"""\bname=["']?([\w.-]+)[^<>]{0,200}?\b(?:value|content)=["']([^"'\s<>]+)""")
_RANDOM = re.compile(r"(?=.*[a-zA-Z])(?=.*\d|.*[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z])\S{12,}")


def check_can_be_archived(rules: Iterable[Rule]) -> None:
    """Raise UserError if one of an episode's masks is for a region, which cannot be found in a site's responses."""
    if any(rule.anchors for rule in rules):
        raise UserError("a region of its pages is masked, and an archive would show what stands there")


def redact_archive(archive: Archive, episode: Episode, typed: Collection[str], credentials: Iterable[str]) -> Archive:
    """Redact what was just captured, given the secrets that were typed and the values of cookies and the like."""
    passwords = (value for one in archive.exchanges for name, value in one.fields if _is_password(name, value))
    masks = list(map(ValueMask, sorted(filter(is_distinctive, {*typed, *passwords}), key=len, reverse=True)))
    exchanges = [_with_secret_fields(_without_foreign_file(exchange), typed, masks) for exchange in archive.exchanges]
    archive = mask_archive(replace(archive, exchanges=exchanges), masks)
    shown = _shown_in(episode)
    found = {
        *filter(_RANDOM.fullmatch, credentials),
        *(token for one in archive.exchanges for token in _tokens_in(one)),
    }
    # What the episode itself shows is no secret, and may be what the task is about.
    tokens = (token for token in found if is_distinctive(token) and MASK not in token and token not in shown)
    stand_ins = {token: f"masked0{secrets.token_hex(6)[1:]}" for token in sorted(tokens, key=len, reverse=True)}

    def replaced(text: str) -> str:
        for token, stand_in in stand_ins.items():
            for spelling in _spellings(token):
                text = text.replace(spelling, stand_in)
        return text

    return _mapped(archive, replaced, lambda text, _: replaced(text))


def mask_archive(archive: Archive, masks: Sequence[TextMask]) -> Archive:
    """Apply text masks to every address, field, header and text of an archive. They cannot reach into a picture."""
    # A parameter's value has no clear end in markup. If it is long enough to be looked for, it has a mask of its own.
    phrases = [mask for mask in masks if not isinstance(mask, ParameterMask)]

    def masked_body(text: str, exchange: Exchange) -> str:
        masked = masked_source(text, phrases, has_markup=exchange.resource_type not in _CODE_TYPES)
        return with_masked_numbers_quoted(masked) if masked != text and "json" in exchange.media_type else masked

    return _mapped(archive, lambda text: masked_text(text, masks), masked_body) if masks else archive


def _mapped(archive: Archive, change: Callable[[str], str], change_body: Callable[[str, Exchange], str]) -> Archive:
    change, bodies = cache(change), dict[bytes, bytes]()

    def mapped(exchange: Exchange) -> Exchange:
        if exchange.body not in bodies:
            text = _text_of(exchange)
            changed = text and change_body(text, exchange)
            bodies[exchange.body] = (
                exchange.body if changed == text else changed.encode(exchange.charset, "surrogateescape")
            )
        return replace(
            exchange,
            url=change(exchange.url),
            headers=tuple(
                (name, value if name == "content-type" else change(value)) for name, value in exchange.headers
            ),
            fields=tuple((change(name), change(value)) for name, value in exchange.fields),
            body=bodies[exchange.body],
        )

    return Archive(
        change(archive.start), list(map(mapped, archive.exchanges)), archive.answer and change(archive.answer)
    )


def _text_of(exchange: Exchange) -> str:
    """Return a body as text, or "" if it is a picture, a font or the like."""
    if not (_PAGE_PARTS.match(exchange.media_type) or exchange.resource_type == "Font" or b"\0" in exchange.body):
        with suppress(LookupError, UnicodeError):
            return exchange.body.decode(exchange.charset, "surrogateescape")
    return ""


def _without_foreign_file(exchange: Exchange) -> Exchange:
    """Empty a body that is neither text nor part of a page. No mask could look into a PDF or a zip file."""
    is_part = _PAGE_PARTS.match(exchange.media_type) or exchange.resource_type == "Font"
    is_readable = exchange.media_type != "application/pdf" and _text_of(exchange)
    return exchange if is_part or is_readable else replace(exchange, body=b"")


def _with_secret_fields(exchange: Exchange, typed: Collection[str], masks: Sequence[TextMask]) -> Exchange:
    """Mask the fields that took a password or a code, however short it is, and note their names."""

    def is_secret(name: str, value: str) -> bool:
        is_named = any(compile_pattern(source).search(split_words(name)) for source in patterns.KINDS.values())
        is_typed = value in typed and (is_named or is_maskable(value))
        return is_typed or _is_password(name, value) or masked_text(value, masks) == MASK

    names = {name for name, value in exchange.fields if value and is_secret(name, value)}
    fields = tuple((name, MASK if name in names and value else value) for name, value in exchange.fields)
    return replace(exchange, fields=fields, secret_fields=tuple(sorted(names)))


def _is_password(name: str, value: str) -> bool:
    is_switch = value.lower() in ("true", "false", "null", "on", "off", "0", "1")
    return not is_switch and bool(compile_pattern(patterns.KINDS["password"]).search(split_words(name)))


def _tokens_in(exchange: Exchange) -> Iterator[str]:
    """Yield what shows as a secret by its form, or by the name that a field, a key or an attribute gives it."""
    text = "" if exchange.resource_type in _CODE_TYPES else _text_of(exchange)
    named = (*exchange.fields, *_KEY_AND_VALUE.findall(text), *_NAME_AND_VALUE.findall(text))
    yield from (value for name, value in named if _RANDOM.fullmatch(value) and _names_a_token(name))
    pieces = {*_PIECE.findall(text), *_PIECE.findall(TAG.sub("", text))}
    values = (value for _, value in (*exchange.headers, *exchange.fields))
    for piece in (exchange.url, *values, *(piece.replace("&amp;", "&") for piece in pieces)):
        yield from (token for start, end in secret_spans(piece) if not _is_code(token := piece[start:end]))


def _is_code(text: str) -> bool:
    """Tell an expression of an inline script, which can stand where a parameter's value would, from a token."""
    return not re.search(r"\d", text) or bool(re.search(r"[(){}$\\]", unescaped(text)))


@cache
def _names_a_token(name: str) -> bool:
    names, _ = patterns.PARAMETER_RULES[1]
    return bool(compile_pattern(names).search(split_words(name)))


def _spellings(token: str) -> set[str]:
    plain = unescaped(token)
    return {token, plain, quote(plain), quote_plus(plain), plain.replace("/", "\\/")}


def _shown_in(episode: Episode) -> str:
    texts = [episode.task]
    for step in episode.steps:
        nodes = step.capture.snapshot.nodes if isinstance(step.capture, BrowserCapture) else ()
        texts += [step.action.value, *(text for node in nodes for text in (node.text, node.value) if text)]
    return "\n".join(set(texts))
