"""Performing the rows that are left, and noting in the journal what each may have sent."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Error, sync_playwright

from dualvcr.browser.chromium import PlainBrowser
from dualvcr.browser.interruption import interruption
from dualvcr.browser.rerun.addresses import Relocation, first_address
from dualvcr.browser.rerun.batch import prepared
from dualvcr.browser.rerun.performing import Conditions
from dualvcr.browser.rerun.results import EpisodeResult
from dualvcr.rows.journal import Journal, RowStatus
from dualvcr.rows.reading import InputRow
from dualvcr.rows.shared_login import SharedLogin
from dualvcr_replay.errors import first_line
from dualvcr_replay.workflow.model import Workflow
from dualvcr_replay.workflow.plan import make_plan
from dualvcr_replay.workflow.side_effects import has_visible_writes, writing_moves
from dualvcr_replay.workflow.sign_in import SignIn, find_sign_in

_MOST_UNKNOWN_IN_A_ROW = 5


class RowResult(NamedTuple):
    row: InputRow
    status: RowStatus
    result: EpisodeResult


class StoppedError(Exception):
    """Going on with the other rows would do harm. The message says why."""


def perform_rows(
    rows: Sequence[InputRow],
    journal: Journal,
    conditions: Conditions,
    *,
    address: str | None = None,
    profile: Path | None = None,
    headless: bool = True,
) -> Generator[RowResult, None, None]:
    """Perform these rows in one browser, and yield how each went once the journal has it.

    After Ctrl-C, the result that it cut short is yielded before KeyboardInterrupt is raised.
    """
    workflow, unknown_in_a_row = rows[0].binding.workflow, 0
    sign_in = _shared_sign_in(rows, conditions)
    landing = _recorded_landing(workflow, sign_in, address) if sign_in and profile else None
    with (
        sync_playwright() as playwright,
        PlainBrowser(playwright, profile, headless=headless) as browser,
        SharedLogin(browser, sign_in, landing) as login,
        interruption() as interrupted,
    ):
        conditions = replace(conditions, interrupted=interrupted)
        for row in rows:
            ended = _Attempt(row, journal).perform(login, conditions, address)
            if ended.status == "failed" and login.has_lapsed and not interrupted.is_set():
                ended = _Attempt(row, journal).perform(login, conditions, address)
            yield ended
            unknown_in_a_row = unknown_in_a_row + 1 if ended.status == "unknown" else 0
            if interrupted.is_set():
                raise KeyboardInterrupt
            if login.was_refused:  # Many more attempts could lock the account.
                raise StoppedError("signing in did not succeed; check the site and the password")
            if unknown_in_a_row == _MOST_UNKNOWN_IN_A_ROW:
                raise StoppedError(f"{unknown_in_a_row} rows in a row sent writes and did not pass; check the site")


@dataclass
class _Attempt:
    row: InputRow
    journal: Journal
    _is_noted: bool = False
    _has_sent: bool = False
    _move: int = 0

    def perform(self, login: SharedLogin, conditions: Conditions, address: str | None) -> RowResult:
        job = prepared(make_plan(self.row.binding), address, conditions)
        workflow, writing = job.plan.workflow, writing_moves(job.plan)

        def before_move(index: int, _: object) -> None:
            self._move = index
            # The guard's own call would be too late: when this process dies, Chromium sends what was paused.
            if index in writing:
                self._note_sending()

        def before_write() -> None:
            if self._move >= workflow.sign_in_length:
                self._has_sent = True
                self._note_sending()

        try:
            result = login.perform(job, replace(conditions, before_move=before_move, before_write=before_write))
        except Error as error:
            raise StoppedError(f"the browser has closed ({first_line(error)})") from error
        # Only a guard that saw the row to its end knows that nothing went out.
        is_watched = has_visible_writes(workflow) and login.is_alive and not conditions.interrupted.is_set()
        may_have_sent = self._has_sent or (self._is_noted and not is_watched)
        status: RowStatus = "passed" if result.passed else "unknown" if may_have_sent else "failed"
        self.journal.note(self.row, status, result)
        return RowResult(self.row, status, result)

    def _note_sending(self) -> None:
        if not self._is_noted:
            self.journal.note_sending(self.row)
            self._is_noted = True


def _shared_sign_in(rows: Sequence[InputRow], conditions: Conditions) -> SignIn | None:
    """Return the workflow's sign-in if one can serve all the rows."""
    if not (sign_in := find_sign_in(rows[0].binding.workflow)):
        return None
    accounts = {tuple(row.binding.inputs[name] for name in sign_in.inputs) for row in rows}
    # A recording must have the steps that its task speaks of.
    return None if len(accounts) > 1 or (conditions.on_step and sign_in.inputs) else sign_in


def _recorded_landing(workflow: Workflow, sign_in: SignIn, address: str | None) -> str:
    url = sign_in.landing.snapshot.url
    return Relocation(first_address(list(workflow.episode.steps)), address)(url) if address else url
