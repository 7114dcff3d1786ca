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
    """The parts of the server that its pages use."""

    access: Access
    store: Store
    inference: Inference

    @cached_property
    def replays(self) -> Replays:
        """Return the manager of the replays that pages start."""
        return Replays(self.store, self.inference.device)

    @cached_property
    def reruns(self) -> Reruns:
        """Return the manager of the reruns that pages start."""
        return Reruns(self.store)


def backend() -> Backend:
    """Return the backend of the application that is serving this request."""
    found: Backend = current_app.extensions["dualvcr"]
    return found


def member() -> Member:
    """Return the signed-in member who made this request."""
    found: Member = g.member
    return found


def is_owner() -> bool:
    """Return whether this request was made with the server's own token."""
    return member() == OWNER


def redirect_after_save(address: str) -> ResponseReturnValue:
    """Redirect after a save. The fragment tells `drafts.js` that it may forget what was typed."""
    return redirect(f"{address}#saved", 303)


def require_reviewer() -> None:
    """Refuse the request with a 403 unless a reviewer made it."""
    if not member().is_reviewer:
        abort(403, "This page is for reviewers.")
