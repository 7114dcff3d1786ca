"""Keeping the outputs that were named during a recording, as corrections to its workflow."""

from __future__ import annotations

from dualvcr_db.schema.tables import SessionRow
from dualvcr_db.sessions.changes import AddStep
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.workflow.corrections import Corrections, NamedOutput


def add_outputs(session: SessionRow, step: AddStep, redactor: Redactor) -> None:
    """Store the outputs that stand on a step's page. Each replaces an earlier one of its name."""
    for pointed in step.outputs:
        named = NamedOutput(name=redactor.text(pointed.name), kind=pointed.kind, step=step.id, node=pointed.node)
        session.details = Corrections.in_details(session.details).with_output(named).stored_in(session.details)
