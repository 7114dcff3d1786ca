"""The writes of a run in the user's browser: which moves may send one, and which have been sent."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from dualvcr.server.panel_runs.progress import Progress
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, CLICK, HOVER, SCROLL, SELECT, TYPE
from dualvcr_replay.episode.outcome import SentRequest
from dualvcr_replay.locate.synonyms import Relation, compare_names, is_command, is_destructive
from dualvcr_replay.locate.target import link_address
from dualvcr_replay.workflow.describing import sent_by
from dualvcr_replay.workflow.ledger import Ledger
from dualvcr_replay.workflow.plan import Move, Plan
from dualvcr_replay.workflow.requests import Request
from dualvcr_replay.workflow.verification import Verifier

_ONLY_LOOK = (HOVER, SCROLL, "BACK", "FORWARD", "SWITCH_TAB")


def write_warning(plan: Plan, index: int) -> str:
    """Say why a person should confirm a move before it is performed. Return "" if it writes nothing."""
    move = plan.moves[index]
    dialogs = takewhile(lambda later: later.op in ANSWERS_TO_DIALOGS, plan.moves[index + 1 :])
    moves = [move, *dialogs]
    if sent := [write for sending in moves for write in sent_by(sending)]:
        return f"It sends {'; '.join(sent)}."
    if move.op in _ONLY_LOOK:
        return ""
    if move.step.recorded.outcome is None:
        may_write = index == Verifier(plan).last_action or not (_fills_a_form(move) or _follows_a_link(move))
        return "It may change the site. The demonstration did not record what it sends." if may_write else ""
    # Some sites write by GET or over a websocket, which no recording shows.
    name = move.target.name if move.target and move.op == CLICK else ""
    is_suspect = is_destructive(name) or (not plan.workflow.has_writes and compare_names(name, "save") == Relation.SAME)
    has_sent = move.op != TYPE and not _follows_a_link(move) and any(sending.writes for sending in moves)
    return "It may change the site." if is_suspect or has_sent else ""


def ledger_of(plan: Plan, progress: Progress) -> Ledger:
    """Book the requests that followed a recording's steps, and return the ledger."""
    ledger = Ledger(plan)
    for index, step in progress.timeline:
        ledger.begin(index)
        for sent in step.outcome.requests if step.outcome else ():
            request = _StoredRequest(sent.method, sent.url, "Document" if sent.kind == "form" else "Fetch", sent=sent)
            if ledger.admit(request) and sent.status is not None:
                ledger.note_response(request, sent.status)
    return ledger


@dataclass(frozen=True, kw_only=True)
class _StoredRequest(Request):
    """A request as the recorder has reduced it. The words of the task and of the typed values are still in it."""

    sent: SentRequest

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        return [(field.name, field.words) for field in self.sent.fields]

    @property
    def operations(self) -> list[str]:
        return list(self.sent.operations)


def _fills_a_form(move: Move) -> bool:
    """Tell whether a move only sets a field of a form. A field outside any form may save itself."""
    if not (target := move.target) or not (move.op in (TYPE, SELECT) or "checked" in move.step.state):
        return False
    return any(target.page.nodes[outer].tag == "form" for outer in target.page.ancestors(target.element))


def _follows_a_link(move: Move) -> bool:
    """Tell whether a move opens a link whose name is no command, as "Delete" and "Confirm" are."""
    if not (target := move.target) or move.op != CLICK:
        return False
    return bool(link_address(target.page, target.element)) and not (
        is_command(target.name) or is_destructive(target.name)
    )
