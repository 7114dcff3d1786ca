"""What every page can reach: the server's parts, and who is asking."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from flask import abort, current_app, g, redirect
from flask.typing import ResponseReturnValue

from dualvcr.server.access import Access
from dualvcr.server.inference import Inference
from dualvcr.server.replays import Replays
from dualvcr.server.reruns import Reruns
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.store import Store

PREFIX = "/review"


@dataclass(frozen=True)
class Backend:
    access: Access
    store: Store
    inference: Inference

    @cached_property
    def replays(self) -> Replays:
        return Replays(self.store, self.inference.device)

    @cached_property
    def reruns(self) -> Reruns:
        return Reruns(self.store)


def backend() -> Backend:
    found: Backend = current_app.extensions["dualvcr"]
    return found


def member() -> Member:
    found: Member = g.member
    return found


def is_owner() -> bool:
    return member() == OWNER


def saved(address: str) -> ResponseReturnValue:
    """Redirect after a save. The fragment tells `drafts.js` that it may forget what was typed."""
    return redirect(f"{address}#saved", 303)


def require_reviewer() -> None:
    if not member().is_reviewer:
        abort(403, "This page is for reviewers.")
