"""Hiding on a live page what its task and its recording hide, for the pictures and the output of a run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.redaction.anchors import anchors_of_masked, mask_at
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.redaction.rules import Rule, fields_under, is_maskable
from dualvcr_replay.sample.masks import Mask, ValueMask, masked_snapshot, masked_text, reached_nodes
from dualvcr_replay.sample.model import MASK


class LiveRedactor:
    """Knows a task's secrets, an episode's masks, and the places that are masked in its recorded pages."""

    def __init__(self, task: str, rules: Iterable[Rule] = (), recorded: Iterable[Snapshot] = ()) -> None:
        self.redactor = Redactor.for_task(task, list(rules))
        anchors = [*(rule.anchors for rule in self.redactor.rules), *map(anchors_of_masked, recorded)]
        self._anchors = list(
            {(anchor.signatures, anchor.part): anchor for group in anchors for anchor in group}.values()
        )
        self._secrets: dict[str, ValueMask] = {}
        self._masked_words: dict[str, ValueMask] = {}

    def add_secret(self, secret: str) -> None:
        """Mask this value from now on, on pages and in texts."""
        if secret.strip():
            self._secrets[secret] = ValueMask(secret)

    def masks_for(self, snapshot: Snapshot) -> list[Mask]:
        """Return the masks for a live page, and remember the words in its masked places for `text`."""
        masks: list[Mask] = [*_longest_first(self._secrets), *self.redactor.text_masks]
        if not self._anchors:
            return masks
        places = mask_at(snapshot, self._anchors)
        texts = (snapshot.nodes[index].text.strip() for index in reached_nodes(snapshot, places))
        for words in {*fields_under(places, snapshot)[1], *filter(is_maskable, texts)} - self._masked_words.keys():
            self._masked_words[words] = ValueMask(words)
        return [*masks, places]

    def text(self, text: str) -> str:
        """Redact a text that may quote a live page."""
        return self.redactor.text(masked_text(text, _longest_first(self._secrets | self._masked_words)))

    def page(self, snapshot: Snapshot) -> Snapshot:
        """Return a live page with its secrets and its masked places hidden."""
        for mask in self.masks_for(snapshot):
            snapshot, _ = masked_snapshot(snapshot, mask)
        return snapshot

    def step(self, step: Step) -> Step:
        """Redact a step that was taken on a live page. Its screenshot must have been painted over already."""
        capture = step.capture
        for mask in self.masks_for(capture.snapshot) if isinstance(capture, BrowserCapture) else ():
            capture, _ = capture.masked(mask)
        value = MASK if step.action.value in self._secrets else self.text(step.action.value)
        name, caption, message = map(self.text, (step.name, step.caption, step.message))
        return replace(
            step, capture=capture, action=replace(step.action, value=value), name=name, caption=caption, message=message
        )

    def task(self, task: str) -> str:
        """Redact a task, which may give a secret that is too short to mask in every text."""
        return self.text(self.redactor.task(task))


def _longest_first(masks: dict[str, ValueMask]) -> list[ValueMask]:
    """Order the masks by the length of their value, since one value may hold another."""
    return [masks[value] for value in sorted(masks, key=len, reverse=True)]
