"""The AllTogether paper's own metrics. They are by chunk and use the label, so they are not Mind2Web's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple, TypedDict

from dualvcr.models.alltogether import prompts, snippets
from dualvcr.models.alltogether.answers import parse_action
from dualvcr.models.alltogether.calls import CallFailedError, Chat, MeteredChat
from dualvcr.models.alltogether.instructor import Instructor
from dualvcr.models.alltogether.labelled_chunks import LabelledChunk, labelled_chunks
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.settings import ChatPredictorSettings, ChatSettings
from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.operations import takes_value
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Action, Label


class ChunkReport(TypedDict):
    """What `dualvcr replay-chunks` reports."""

    chunks: int
    """The number of chunks that got an answer. Every figure is of these."""
    failed_chunks: int
    accuracy: float
    positive_recall: float | None
    non_matching_recall: float | None
    always_none: float
    output_types: dict[str, int]
    oracle_window: int | None
    usage: dict[str, int]


class _Outcome(NamedTuple):
    is_positive: bool
    is_right: bool
    output_type: str


@dataclass(frozen=True)
class ChunkScoring:
    """Asks a chat model about labelled chunks, and reports how it did."""

    chat: Chat
    chat_settings: ChatSettings
    settings: ChatPredictorSettings
    oracle_window: int | None
    """Lines on each side of the target. Nothing live can know where that is."""

    def report(self, episodes: Iterable[Episode], on_step: Callable[[], object]) -> ChunkReport:
        """Ask about the chunks of every step that has a target, and return the metrics. Call `on_step` after each."""
        metered, instructor = MeteredChat(self.chat), Instructor(self.chat)
        outcomes: list[_Outcome | CallFailedError] = []
        with ThreadPoolExecutor(self.chat_settings.concurrency) as pool:
            for number, case in enumerate(_cases_with_target(episodes)):
                parsed = ParsedSample(case.sample)
                chunks = labelled_chunks(parsed, case.label, self.chat_settings, number)
                try:
                    parsed = instructor.instructed(parsed) if self.settings.instructor else parsed
                    outcomes += pool.map(partial(self._outcome, metered, parsed, case.label), chunks)
                except CallFailedError as error:
                    outcomes += [error] * len(chunks)
                on_step()
        if not (answered := [outcome for outcome in outcomes if isinstance(outcome, _Outcome)]):
            raise UserError(f"every call failed: {outcomes[0]}" if outcomes else "no step has a target to score")
        return {
            "chunks": len(answered),
            "failed_chunks": len(outcomes) - len(answered),
            "accuracy": fmean(outcome.is_right for outcome in answered),
            "positive_recall": _mean([outcome.is_right for outcome in answered if outcome.is_positive]),
            "non_matching_recall": _mean([outcome.is_right for outcome in answered if not outcome.is_positive]),
            "always_none": fmean(not outcome.is_positive for outcome in answered),
            "output_types": dict(Counter(outcome.output_type for outcome in answered).most_common()),
            "oracle_window": self.oracle_window,
            "usage": dict(metered.usage + instructor.take_usage()),
        }

    def _outcome(
        self, metered: MeteredChat, parsed: ParsedSample, label: Label, example: LabelledChunk
    ) -> _Outcome | CallFailedError:
        chunk, wanted = example
        if (window := self.oracle_window) is not None:
            middle = [line.element for line in chunk].index(str(wanted.element)) if wanted else 0
            chunk = chunk[max(middle - window, 0) : middle + window + 1]
        prompt = prompts.all_together(parsed.sample, snippets.snippet(chunk), self.settings)
        try:
            answer = parse_action(metered.ask(prompt))
        except CallFailedError as error:
            return error
        if not isinstance(answer, Action):
            return _Outcome(bool(wanted), not wanted and answer == "NONE", answer)
        has_value = not takes_value(label.op) or label.is_value_masked or answer.value == label.value
        is_exact = answer.element in label.targets and answer.op == label.op and has_value
        return _Outcome(bool(wanted), bool(wanted) and is_exact, answer.op)


def _cases_with_target(episodes: Iterable[Episode]) -> Iterator[Case]:
    for episode in episodes:
        yield from (case for case in cases(episode) if case.has_target)


def _mean(values: list[bool]) -> float | None:
    return fmean(values) if values else None
