"""The kinds of captured page, by the name under which the store and episode files keep them."""

from __future__ import annotations

from dualvcr_replay.episode.capture import BrowserCapture, Capture, MissingCapture
from dualvcr_replay.formats.browsergym.capture import AccessibilityTreeCapture
from dualvcr_replay.formats.mind2web.capture import Mind2WebCapture

_CLASSES: tuple[type[Capture], ...] = BrowserCapture, Mind2WebCapture, AccessibilityTreeCapture, MissingCapture

CAPTURES = {capture_class.FORMAT: capture_class for capture_class in _CLASSES}
