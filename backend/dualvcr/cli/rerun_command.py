"""What `rerun` does once its flags have been read, for episodes, for one binding, and for rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dualvcr.browser.rerun.batch import prepared, rerun_each
from dualvcr.browser.rerun.job import Job
from dualvcr.browser.rerun.performing import Conditions
from dualvcr.browser.rerun.recording import RerunRecorder
from dualvcr.browser.rerun.report import ReportFile, report_page
from dualvcr.browser.rerun.results import EpisodeResult
from dualvcr.cli.binding import workflow_of
from dualvcr.cli.output import warn
from dualvcr.cli.rerun_progress import RerunProgress, print_plans
from dualvcr.cli.rerun_site import RerunSite
from dualvcr.cli.rows_progress import INTERRUPTED, RowsProgress
from dualvcr.rows.journal import open_journal
from dualvcr.rows.performing import RowResult, perform_rows
from dualvcr.rows.reading import InputRow, read_rows
from dualvcr_db.sessions.reruns import Rerun
from dualvcr_db.store import Store
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.workflow.plan import make_plan
from dualvcr_replay.workflow.readings import Binding


@dataclass(frozen=True)
class RerunCommand:
    """Each public method returns the exit status."""

    store: Store
    conditions: Conditions
    site: RerunSite
    out: Path | None
    records: bool
    is_dry_run: bool
    as_json: bool

    def for_episodes(self, ids: Sequence[str]) -> int:
        """Perform episodes as they were recorded, and keep each result as its episode's latest."""
        versions = self.store.reruns.versions(ids)

        def keep(result: EpisodeResult) -> None:
            has_report = result.was_started and (self.conditions.takes_pictures or self.out)
            rerun = Rerun(result.state, result.counts["healed"], result.reason, result.address)
            self.store.reruns.keep(result.id, versions[result.id], rerun, report_page([result]) if has_report else None)

        # That an archive works says nothing of the site.
        return self._perform(ids, map(self.store.episode, ids), (lambda _: None) if self.site.is_offline else keep)

    def for_binding(self, binding: Binding) -> int:
        """Perform a workflow with other values."""
        return self._perform([binding.workflow.episode.id], [binding], lambda _: None)

    def for_rows(
        self, episode_id: str, path: Path, constants: Sequence[tuple[str, str]], *, sheet: str, encoding: str
    ) -> int:
        """Check all the rows of a file, and perform those that the journal in `out` has not seen sent."""
        workflow, out = workflow_of(self.store, episode_id), self.out or path.with_name(f"{path.stem}-results")

        def check(binding: Binding) -> None:
            plan = make_plan(binding)
            if not self.is_dry_run:
                Job.of(plan).check_uploads(self.conditions.files)

        rows, ignored = read_rows(path, workflow, constants, check=check, encoding=encoding, sheet=sheet)
        if ignored:
            warn(f"These columns are no inputs, and are ignored: {', '.join(ignored)}.")
        if self.is_dry_run:
            print_plans((row.binding for row in rows), as_json=self.as_json)
            return 0
        conditions = self._recording([episode_id], replace(self.conditions, downloads=out / "downloads"))
        prepared(make_plan(rows[0].binding), self.site.address, conditions)  # Asks for the secrets.
        with open_journal(out, rows, self.site.address) as journal:

            def perform(due: Sequence[InputRow]) -> Generator[RowResult, None, None]:
                results = perform_rows(
                    due,
                    journal,
                    conditions,
                    address=self.site.address,
                    profile=self.site.profile,
                    headless=self.site.headless,
                )
                with closing(results):
                    for row, status, result in results:
                        if self.records:
                            journal.note(row, status, result := self._recorder.keep(result))
                        if self.conditions.takes_pictures:
                            ReportFile(out / "reports" / re.sub(r"\W+", "-", row.location).strip("-"), 1).add(result)
                        yield RowResult(row, status, result)

            return RowsProgress(rows, journal, out, self.as_json).follow(perform)

    def _perform(
        self, ids: Sequence[str], runs: Iterable[Episode | Binding], keep: Callable[[EpisodeResult], None]
    ) -> int:
        if self.is_dry_run:
            print_plans(runs, as_json=self.as_json)
            return 0
        progress = RerunProgress(ReportFile(self.out, len(ids)) if self.out else None, as_json=self.as_json)
        conditions = replace(
            self.conditions,
            downloads=self.out and self.out / "downloads",
            takes_pictures=self.conditions.takes_pictures or self.out is not None,
            on_progress=progress.show_steps,
        )
        conditions = self._recording(ids, conditions)
        try:
            with self.site.performer(self.store) as performer:
                for result in rerun_each(runs, conditions, performer):
                    progress.add(performer.keep(self._recorder.keep(result) if self.records else result))
                    keep(result)
        except KeyboardInterrupt:
            progress.summarize(len(ids))
            return INTERRUPTED
        progress.summarize(len(ids))
        return int(not all(result.passed for result in progress.results))

    @cached_property
    def _recorder(self) -> RerunRecorder:
        return RerunRecorder(self.store)

    def _recording(self, ids: Sequence[str], conditions: Conditions) -> Conditions:
        if not self.records:
            return conditions
        self._recorder.check_sources(ids)
        return self._recorder.watching(conditions)
