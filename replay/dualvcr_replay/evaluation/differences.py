"""How a request differs from an archived one, apart from what a page makes up anew each time.

Offline, all that the site hands out is as it was recorded, and must come back unchanged: an id, a version, a token.
A value that no earlier response held and nobody typed was made by the page, from its clock or at random.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from dualvcr_replay.episode.archive import Exchange
from dualvcr_replay.redaction.archives import STAND_IN
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.model import Workflow
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.writes import PATH, path_segments, sent_words

_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?|(?<![\w.])1\d{9}(?:\d{3})?(?:\.\d+)?(?!\w)"
_GENERATED = re.compile(rf"({_TIME}|0\.\d{{8,}}|(?<![\w-])(?=[\w-]*\d)[\w-]{{8,40}}(?![\w-]))", re.ASCII)
_ONE_WORD = re.compile(r"([\w.-]{5,})", re.ASCII)
_COUNTERS = re.compile(r"_+|draw|(.*\.)?request_?id|_*scroll\w*", re.IGNORECASE)
_SECONDS_OF_A_RUN = 3600


class Difference(NamedTuple):
    name: str
    """Of the field. The path is called "/"."""
    recorded: str
    sent: str


class RequestComparer:
    """Compares requests with those of one episode's archive."""

    def __init__(self, workflow: Workflow, exchanges: Sequence[Exchange] = ()) -> None:
        self._exchanges = exchanges
        typed = (step.recorded.action.value for step in workflow.steps)
        self._typed = sent_words(" ".join((workflow.template.task, *typed)))
        self._has_sets = any(input_.type == "list" for input_ in workflow.inputs)
        self._first_response_with = cache(self._search_responses)

    def differences(
        self, recorded: Request, sent: Request, position: int, *, is_write: bool
    ) -> list[Difference] | None:
        """List the differences from the request at this position of the archive. Return None for another endpoint."""
        ours, theirs = path_segments(recorded.url), path_segments(sent.url)
        if (recorded.method, _host(recorded), len(ours)) != (sent.method, _host(sent), len(theirs)):
            return None
        pairs = [
            *(Difference(PATH, old, new) for old, new in zip(ours, theirs, strict=True)),
            *self._paired(recorded, sent),
        ]
        return [pair for pair in pairs if not self._are_equivalent(pair, position, is_write)]

    def _paired(self, recorded: Request, sent: Request) -> Iterator[Difference]:
        """Pair the values of each field. An empty field is the same as none."""
        ours, theirs = self._values_by_name(recorded), self._values_by_name(sent)
        for name in ours | theirs:
            if not _COUNTERS.fullmatch(name):
                yield Difference(name, ", ".join(sorted(ours.get(name, ()))), ", ".join(sorted(theirs.get(name, ()))))

    def _values_by_name(self, request: Request) -> dict[str, list[str]]:
        values = defaultdict[str, list[str]](list)
        is_rpc = any(name == "jsonrpc" for name, _ in request.fields)
        for name, value in request.fields:
            if (value := value.replace("\r\n", "\n").strip()) and not (is_rpc and name == "id"):
                # The items of a list may be ticked in any order.
                items = value.split(",") if self._has_sets else [value]
                values[re.sub(r"\.\d+$", "", name) if self._has_sets else name] += map(str.strip, items)
        return values

    def _are_equivalent(self, pair: Difference, position: int, is_write: bool) -> bool:
        if pair.sent in (pair.recorded, STAND_IN.sub(MASK, pair.recorded)):
            return True
        # It does less harm to answer the wrong read than to pass the wrong write.
        is_loose = not is_write and pair.name != PATH and _ONE_WORD.fullmatch(pair.recorded)
        parts = (_ONE_WORD if is_loose else _GENERATED).split(pair.recorded)
        made_up = {index for index in range(1, len(parts), 2) if self._is_made_up(parts[index], position)}
        pattern = "".join(r"([\w.:+ -]+?)" if index in made_up else re.escape(part) for index, part in enumerate(parts))
        if not (made_up and (match := re.fullmatch(pattern, pair.sent))):
            return False
        return all(
            old == new or (self._is_made_up(new, position) and not (is_write and _are_other_times(old, new)))
            for old, new in zip((parts[index] for index in sorted(made_up)), match.groups(), strict=True)
        )

    def _is_made_up(self, value: str, position: int) -> bool:
        return sent_words(value) not in self._typed and self._first_response_with(value) >= position

    def _search_responses(self, value: str) -> int:
        holds = (
            value.encode() in exchange.body or any(value in header for _, header in exchange.headers)
            for exchange in self._exchanges
        )
        return next((position for position, is_held in enumerate(holds) if is_held), len(self._exchanges))


def _host(request: Request) -> str:
    return urlsplit(request.url).netloc.lower()


def _are_other_times(recorded: str, sent: str) -> bool:
    """Tell whether a recorded time was chosen, or lies too far from the sent one for both to be read off the clock."""
    if not re.fullmatch(_TIME, recorded):
        return recorded.isdecimal()  # Such as a phone number that the page has reformatted.
    with suppress(ValueError, OverflowError, OSError):
        old, new = map(_seconds, (recorded, sent))
        return old % 60 == 0 or abs(new - old) > _SECONDS_OF_A_RUN
    return True


def _seconds(time: str) -> float:
    if "-" in time:
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return float(time) / (1000 if len(time.partition(".")[0]) > 10 else 1)
