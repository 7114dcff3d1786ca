"""Judging an agent's run by the evidence of the task's workflow, and never by the agent's word."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote_plus, urlsplit

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.episode.operations import DONE, SELECT, TYPE
from dualvcr_replay.evaluation.answers import is_right_answer
from dualvcr_replay.evaluation.differences import RequestComparer
from dualvcr_replay.evaluation.write_log import StrayWrite, WriteLog
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.describing import output_text
from dualvcr_replay.workflow.effects import shown_on
from dualvcr_replay.workflow.model import Output
from dualvcr_replay.workflow.outputs import ANSWER
from dualvcr_replay.workflow.plan import Plan
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.values import items_of
from dualvcr_replay.workflow.write_matching import is_id
from dualvcr_replay.workflow.writes import PATH, carries, path_segments, sent_words


class Press(NamedTuple):
    name: str
    row: str
    """The text of the row or card around the element."""


@dataclass(frozen=True)
class Trace:
    """What was seen of an agent's run."""

    writes: WriteLog
    answer: str = ""
    page: PageIndex | None = None
    """On which it ended. None if the agent closed it."""
    addresses: Sequence[str] = ()
    """Of all the pages that it opened."""
    presses: Sequence[Press] = ()
    misses: Sequence[Request] = ()
    """What it asked an archive for in vain."""


class Verdict(NamedTuple):
    success: bool | None
    """None if the run cannot be judged."""
    progress: float
    """The share of the task's checks that it meets."""
    unwanted: Sequence[str]
    reason: str


@dataclass(frozen=True)
class Judge:
    plan: Plan
    """With the demonstration's own values."""
    archive: Archive | None = None
    """None for a run on the live site."""

    def verdict(self, trace: Trace) -> Verdict:
        """Judge a run. An unwanted write fails it whatever else it did, and leaving the archive voids the rest."""
        checks = self._checks(trace)
        progress, problem = checks.count("") / max(len(checks), 1), next(filter(None, checks), "")
        guesses = [stray for stray in trace.writes.strays if self._is_guess(stray)]
        unwanted = [str(stray) for stray in trace.writes.strays if stray not in guesses]
        if unwanted:
            return Verdict(False, progress, unwanted, f"it sent {unwanted[0]}")
        # Data that is missing beside a run that got there all the same was not needed, as suggestions are not.
        if missed := next((miss for miss in trace.misses if miss.is_navigation or problem), None):
            return Verdict(None, progress, (), f"it left the archive at {missed.method} {missed.url}")
        if guesses:
            field = guesses[0].differences[0].name
            return Verdict(None, progress, (), f"the task does not say what the demonstration entered as {field}")
        if problem and not trace.page and self._needs_page(trace.writes):
            return Verdict(None, progress, (), "it closed the page, by which this task is judged")
        return Verdict(not problem, progress, (), problem)

    def is_passed_by_doing_nothing(self, writes: WriteLog) -> bool:
        """Tell whether the evidence is the same with the task done and undone. No write may have been booked yet."""
        page = next(iter(self.plan.pages), None)
        return not any(self._checks(Trace(writes, "", page, [page.snapshot.url] if page else [])))

    def _checks(self, trace: Trace) -> list[str]:
        """Return, for each thing that the task needs, what is wrong with it or else ""."""
        log = trace.writes
        checks = ["" if write in log.sent else f"it did not send {write.description}" for write in log.required]
        if log.required and not self.archive and (problem := next(self._wrong_rows(trace), "")):
            checks[-1] = checks[-1] or problem
        if self._answer(log):
            checks.append(self._answer_problem(trace))
        if self._needs_page(log):
            checks.append(next(self._page_problems(trace), ""))
        return checks

    def _answer(self, log: WriteLog) -> str:
        """Return the right answer. Beside writes, words that stood on no page are only a remark, such as "Done"."""
        last = self.plan.workflow.steps[-1]
        said = last.recorded.action.value.strip() if last.op == DONE and not log.required else ""
        answer = (self.archive and self.archive.answer) or (self._place.example if self._place else said)
        return "" if MASK in answer else answer

    @cached_property
    def _place(self) -> Output | None:
        return next((output for output in self.plan.workflow.outputs if output.name == ANSWER), None)

    def _answer_problem(self, trace: Trace) -> str:
        right, place, page = self._answer(trace.writes), self._place, trace.page
        if not self.archive and place and page and page.snapshot.url == place.page.snapshot.url:
            right = output_text(self.plan.read_outputs(place.step, page).get(ANSWER) or right)  # The site moves on.
        if is_right_answer(trace.answer, right, self.plan.task, place):
            return ""
        return f'it answered "{trace.answer[:120]}", and not "{right[:120]}"' if trace.answer else "it gave no answer"

    def _needs_page(self, log: WriteLog) -> bool:
        """Tell whether the task has a part that neither a write nor the answer bears witness to."""
        if self._answer(log) or not self.plan.ending:
            return False
        steps = self.plan.workflow.steps
        last = max((step.number for step in steps if any(write.is_required for write in step.writes)), default=None)
        goes_on = last is not None and any(
            step.value.uses or step.identified_by for step in steps if step.number > last
        )
        return not log.required or goes_on

    def _page_problems(self, trace: Trace) -> Iterator[str]:
        assert self.plan.ending
        final, page = self.plan.pages[-1], trace.page
        if page is None:
            yield "it left no page open"
            return
        if not self._is_at(final.snapshot.url, page.snapshot.url):
            yield f"it ended at {page.snapshot.url}, and the demonstration at {final.snapshot.url}"
        if problem := self.plan.ending.problem(page, self.plan.substitution):
            yield problem
        recorded = [one.snapshot.url for one in self.plan.pages]
        for value in chain.from_iterable(map(items_of, self.plan.inputs.values())):
            if _is_in_an_address(value, recorded) and not _is_in_an_address(value, trace.addresses):
                yield f'it opened no page for "{value}"'
            if _count(value, page) < min(_count(value, final), _count(value, self.plan.pages[0]) + 1):
                yield f'the page does not show "{value}"'
        if _ticks(page) != _ticks(final):
            yield "other boxes are ticked than in the demonstration"

    def _is_at(self, recorded: str, address: str) -> bool:
        """Tell whether an address has the recorded one's path and parameters. It may have more, and another host."""
        ours, theirs = (urlsplit(url)._replace(netloc="site") for url in (recorded, address))
        old, new = (Request("GET", parts.geturl(), "Document") for parts in (ours, theirs))
        found = RequestComparer(self.plan.workflow).differences(old, new, 0, is_write=True)
        is_same_route = "/" not in ours.fragment or ours.fragment == theirs.fragment
        return found is not None and is_same_route and all(not one.recorded or MASK in one.recorded for one in found)

    def _wrong_rows(self, trace: Trace) -> Iterator[str]:
        """Check the presses for a row that no write names. A recorder does not keep the ids in a request's body."""
        steps = self.plan.workflow.steps
        writes = [write for step in steps[self.plan.workflow.sign_in_length :] for write in step.writes]
        if any(is_id(segment) for write in writes for segment in path_segments(write.request.url)[-2:]):
            return
        named = [use.example for step in steps for use in step.identified_by]
        for step in steps:
            for use in (use for use in step.identified_by if not any(use in write.carried for write in writes)):
                texts = [f"{press.name} {press.row}" for press in trace.presses]
                alike = (
                    press
                    for press in trace.presses
                    if step.target and step.target.has_duplicates and press.name == step.target.name
                )
                is_astray = any(not any(has_phrase(press.row, words) for words in named) for press in alike)
                if is_astray or not any(has_phrase(text, use.example) for text in texts):
                    yield f'it acted on another row than that of "{use.example}"'

    def _is_guess(self, stray: StrayWrite) -> bool:
        """Tell whether a write differs only in what the person typed without the task saying so."""
        steps = (step for step in self.plan.workflow.steps if step.op in (TYPE, SELECT) and not step.value.uses)
        constants = {
            sent_words(step.recorded.action.value)
            for step in steps
            if not has_phrase(self.plan.task, step.recorded.action.value)
        }
        return bool(stray.differences) and all(
            name != PATH and recorded and sent_words(recorded) in constants for name, recorded, _ in stray.differences
        )


def _is_in_an_address(value: str, addresses: Sequence[str]) -> bool:
    parts = (part for address in addresses for part in unquote_plus(address).replace("&", "/").split("/")[3:])
    return any(carries(sent_words(part), value) for part in parts)


def _count(value: str, page: PageIndex) -> int:
    return sum(comparable(value) == text for text in page.comparable_texts.values())


def _ticks(page: PageIndex) -> set[str]:
    return {text for text in shown_on(page) if text.startswith("☑")}
