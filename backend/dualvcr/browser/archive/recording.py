"""Keeping the site's responses while a person records."""

from __future__ import annotations

from dataclasses import dataclass, field

from dualvcr.browser.archive.capture import TrafficCapture
from dualvcr.browser.extension import Extension
from dualvcr_db.store import Store
from dualvcr_replay.episode.archive import Archive
from dualvcr_replay.errors import UserError


@dataclass
class RecordingArchiver:
    """Follows the extension, so that the archive lacks what the recording lacks."""

    extension: Extension
    capture: TrafficCapture = field(default_factory=TrafficCapture)
    _secrets: dict[str, list[str]] = field(default_factory=dict)
    """As last seen, by the frame that reported them. The extension forgets them when the task ends."""
    _blocked_sites: set[str] = field(default_factory=set)
    _has_selectors: bool = False

    def follow(self, session_id: str | None = None) -> None:
        """Take note of the extension's secrets and settings. With a session, capture only while that is recording."""
        state = self.extension.command("state")
        recording = state["recording"] or {}
        self.capture.is_paused = bool(session_id) and (recording.get("id"), recording.get("status")) != (
            session_id,
            "recording",
        )
        self._secrets |= self.extension.known_secrets()
        self._blocked_sites.update(state["settings"]["blockedSites"])
        self._has_selectors |= bool(state["settings"]["selectors"])

    def check_settings(self) -> None:
        """Raise UserError if the settings hide something that an archive would show."""
        if self._has_selectors:
            raise UserError("the extension has selectors to mask, and an archive would show what they hide")

    def store_in(self, store: Store, session_id: str, start: str) -> Archive:
        """Redact and store what has been captured, once the recording is whole. Raise UserError if it must not be."""
        self.check_settings()
        secrets = {value for values in self._secrets.values() for value in values}
        archive = self.capture.archive(store.episode(session_id), start, secrets, blocked=self._blocked_sites)
        store.add_archive(session_id, archive)
        return archive
