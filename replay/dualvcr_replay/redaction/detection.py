"""Finding the secrets that a text shows by their form or their label. `secret-detection.js` does so in the browser."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any
from urllib.parse import unquote_plus

import regex

from dualvcr_replay.redaction import patterns
from dualvcr_replay.sample.masks import TextMask
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.phrase import Span

_MAY_HOLD_SECRET = re.compile(r"[=@\d]|\S{18}")
_LONG_RUN = re.compile(r"\S{18,}")
_LUHN_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
_MOST_HASHES = 200_000

_harmless_hashes: set[int] = set()


class PatternMask(TextMask):
    """Masks whatever `secret_spans` finds."""

    def spans_in(self, text: str) -> list[Span]:
        """Find every secret that shows by its form or its label."""
        return secret_spans(text)


def secret_spans(text: str) -> list[Span]:
    """Find card numbers, API keys, tokens and labelled secrets. The spans may overlap."""
    if not _MAY_HOLD_SECRET.search(text):
        return []
    formats = value_spans((*patterns.SECRET_FORMATS, *patterns.LABELLED_SECRETS), text)
    spans = (*formats, *_parameter_spans(text), *_card_spans(text), *_api_key_spans(text))
    return [(start, end) for start, end in spans if text[start:end] != MASK]


def holds_secret(texts: Iterable[str]) -> bool:
    """Tell whether any of a page's texts has a secret. Those that earlier pages had too are not searched again."""
    new = {text for text in texts if hash(text) not in _harmless_hashes}
    if secret_spans("\n".join(new)):
        return True
    if len(_harmless_hashes) > _MOST_HASHES:
        _harmless_hashes.clear()
    _harmless_hashes.update(map(hash, new))
    return False


def value_spans(sources: Iterable[str], text: str) -> Iterator[Span]:
    """Yield the span of the group `value` for each match of each pattern."""
    return (match.span("value") for source in sources for match in compile_pattern(source).finditer(text))


@cache
def compile_pattern(source: str) -> regex.Pattern[str]:
    """Compile a pattern once, to match in any case."""
    return regex.compile(source, regex.IGNORECASE)


def split_words(name: str) -> str:
    """Turn both `accessToken` and `access_token` into `access token`."""
    return re.sub(r"[\s_.\[\]-]+", " ", re.sub(r"([a-z])([A-Z])", r"\1 \2", name)).lower()


def is_card_number(digits: str) -> bool:
    """Tell whether the digits have an issuer's first digit, a card's length and a valid Luhn checksum."""
    if not re.fullmatch(r"[2-6][0-9]{13,18}", digits):
        return False
    return sum(_LUHN_DOUBLED[int(d)] if index % 2 else int(d) for index, d in enumerate(reversed(digits))) % 10 == 0


@cache
def key_formats() -> Any:
    """Load the formats of API keys, with their source and licence."""
    return json.loads(files(__package__).joinpath("key_formats.json").read_bytes())


def patterns_for_javascript() -> dict[str, Any]:
    """Return all the patterns by name, as the extension and Playwright's driver take them."""
    shared = {name: value for name, value in vars(patterns).items() if name.isupper() and not name.startswith("_")}
    return shared | {"KEY_FORMATS": key_formats()["formats"]}


def _parameter_spans(text: str) -> Iterator[Span]:
    for source in patterns.URL_PARAMETERS if "=" in text else ():
        for match in compile_pattern(source).finditer(text):
            decoded, harmless = unquote_plus(match["value"]), _harmless_values(match["name"])
            is_secret = harmless is not None and not regex.fullmatch(harmless, decoded)
            # A value may hold a whole URL, with secrets of its own, behind percent escapes.
            if is_secret or (decoded != match["value"] and secret_spans(decoded)):
                yield match.span("value")


@lru_cache(1024)
def _harmless_values(parameter: str) -> str | None:
    words = split_words(parameter)
    return next((values for name, values in patterns.PARAMETER_RULES if compile_pattern(name).search(words)), None)


def _card_spans(text: str) -> Iterator[Span]:
    """Yield each stretch of whole digit groups that makes a card number. An expiry date may follow it directly."""
    for start, end in value_spans([patterns.DIGIT_GROUPS], text):
        groups = list(compile_pattern("[0-9]+").finditer(text, start, end))
        for index, first in enumerate(groups):
            digits = ""
            for last in groups[index : index + 5]:
                digits += last[0]
                if is_card_number(digits):
                    yield first.start(), last.end()
                    break
                if len(last[0]) < 4:  # Cards are written in groups of four and more, unlike a list of small numbers.
                    break


def _api_key_spans(text: str) -> Iterator[Span]:
    lowered = text.lower() if _LONG_RUN.search(text) else ""
    for key in key_formats()["formats"] if lowered else ():
        if any(keyword in lowered for keyword in key["keywords"]):
            flags = re.ASCII | (re.IGNORECASE if key["ignoresCase"] else 0)
            yield from (match.span() for match in re.finditer(key["pattern"], text, flags))
