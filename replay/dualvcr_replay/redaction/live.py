"""Hiding on a live page what its recording hides, for the pictures and the notes of a rerun."""

from __future__ import annotations

from collections.abc import Iterable

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.matching.anchors import anchors_of_masked, mask_at
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.redaction.rules import Rule, fields_under, is_maskable
from dualvcr_replay.sample.masks import Mask, ValueMask, masked_text, reached_nodes
from dualvcr_replay.sample.snapshot import Snapshot


class LiveRedactor:
    """Knows the episode's masks, and the places that are masked in its pages, as by the recorder's selectors."""

    def __init__(self, episode: Episode, recorded: Iterable[Snapshot], task: str) -> None:
        rules = list(map(Rule.model_validate, episode.masks))
        self._redactor = Redactor.for_task(task, rules)
        anchors = [*(rule.anchors for rule in rules), *map(anchors_of_masked, recorded)]
        self._anchors = list({(each.signatures, each.part): each for group in anchors for each in group}.values())
        self._hidden: dict[str, ValueMask] = {}

    def masks_for(self, snapshot: Snapshot) -> list[Mask]:
        """Return the masks for a live page, and remember the words in its masked places for `text`."""
        if not self._anchors:
            return [*self._redactor.text_masks]
        places = mask_at(snapshot, self._anchors)
        texts = (snapshot.nodes[index].text.strip() for index in reached_nodes(snapshot, places))
        for words in {*fields_under(places, snapshot)[1], *filter(is_maskable, texts)} - self._hidden.keys():
            self._hidden[words] = ValueMask(words)
        return [*self._redactor.text_masks, places]

    def text(self, text: str) -> str:
        """Redact a text that may quote a live page."""
        longest_first = sorted(self._hidden, key=len, reverse=True)
        return self._redactor.text(masked_text(text, map(self._hidden.__getitem__, longest_first)))
