"""The Dual-VCR ranker (Kil et al. 2024, equation 3). With no neighbours and no vision it is MindAct's.

A cross-encoder reads the query and R. R is the projected image features of the candidate and its neighbours, then
their text. Each of these carries a learned embedding of its distance rank; rank 0 is the candidate.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from dualvcr.models.batching import by_length
from dualvcr.models.elements import Element
from dualvcr.models.prompted import NO_RANK, PROMPT, Prompted, Row
from dualvcr.models.ranker_text import RankerText
from dualvcr.models.scene import Scene
from dualvcr.models.settings import RankerSettings
from dualvcr.models.vision import Eye
from dualvcr_replay.errors import UserError

_NEIGHBOUR_TOKENS = {"plain": 5, "mindact": 24}
_LEAST_TEXT_TOKENS = 16


class _Pair(NamedTuple):
    """Query and candidate as the tokenizer lays them out."""

    before: list[int]
    candidate: list[int]
    after: list[int]
    segments: tuple[list[int], int, list[int]]

    @property
    def length(self) -> int:
        return len(self.before) + len(self.candidate) + len(self.after)


class DualVcrNetwork(Prompted):
    def forward(self, rows: Sequence[Row]) -> Tensor:
        """One logit for each row."""
        inputs = self.inputs(rows)
        if getattr(self.backbone.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = self.padded([row.segments for row in rows], 0)
        logits: Tensor = self.backbone(**inputs).logits
        return logits[:, 0].float()


@dataclass(frozen=True)
class DualVcrRanker:
    network: DualVcrNetwork
    settings: RankerSettings
    eye: Eye | None

    def score(self, scene: Scene, elements: Sequence[Element]) -> list[float]:
        text = RankerText(scene, self.settings)
        shown = {each for element in elements for each in (element, *text.neighbours(element))}
        return self.logits(self.rows(scene, self.look(scene, shown), elements))

    @torch.inference_mode()
    def logits(self, rows: Sequence[Row]) -> list[float]:
        """Rows of like length share a batch. Equal rows share one score, so that rounding cannot order them."""
        keys = [(tuple(row.tokens), None if row.prompts is None else row.prompts.numpy().tobytes()) for row in rows]
        distinct = list(dict(zip(keys, rows, strict=True)).items())
        lengths = [len(row.tokens) for _, row in distinct]
        batches = [[distinct[place] for place in each] for each in by_length(lengths, self.network.backbone.device)]
        # A GPU is given every batch before the first answer is awaited.
        logits = [self.network([row for _, row in batch]) for batch in batches]
        answers = chain.from_iterable(each.tolist() for each in logits)
        scores = dict(zip((key for batch in batches for key, _ in batch), answers, strict=True))
        return [scores[key] for key in keys]

    def look(self, scene: Scene, only: Container[Element] | None = None) -> Tensor | None:
        """The frozen image features of a page: a row for each candidate, each patch, or the whole picture.

        A band of the picture is not encoded if it shows none of the elements in `only`.
        """
        screenshot = scene.sample.page.screenshot
        if self.eye is None or screenshot is None:
            return None
        if self.settings.vision == "regions":
            boxes = [each.box if only is None or each in only else None for each in scene.elements]
            return self.eye.regions(screenshot, boxes)
        return self.eye.tokens(screenshot) if self.settings.vision == "all_tokens" else self.eye.whole(screenshot)

    def rows(self, scene: Scene, features: Tensor | None, elements: Sequence[Element]) -> list[Row]:
        """Each distinct text is tokenized once, and so is the query, unless a pair has to be cut."""
        text, settings = RankerText(scene, self.settings), self.settings
        query, parts = text.query().strip(), [[each.strip() for each in text.parts(element)] for element in elements]
        distinct = list(dict.fromkeys(chain.from_iterable(parts)))
        tokens = dict(zip(distinct, self.network.ids(distinct), strict=True))
        frame, rows = self._pair(query, "a", None), []
        for (own, *briefs), (prompts, prompt_ranks) in zip(parts, self._prompts(text, features, elements), strict=True):
            neighbours = [tokens[brief][: _NEIGHBOUR_TOKENS[settings.text]] for brief in briefs]
            room = settings.max_tokens - len(prompt_ranks) - sum(map(len, neighbours))
            if room < _LEAST_TEXT_TOKENS:
                raise UserError("image and neighbour tokens leave no room for text; raise ranker.max_tokens")
            whole = frame._replace(candidate=tokens[own])
            pair = whole if whole.length <= room else self._pair(query, own, room)
            rows.append(_row(pair, neighbours, prompts, prompt_ranks))
        return rows

    def _prompts(
        self, text: RankerText, features: Tensor | None, elements: Sequence[Element]
    ) -> Iterable[tuple[Tensor | None, list[int]]]:
        """The image features for each candidate, and their ranks. What lies outside the picture has none."""
        if features is None or self.settings.vision != "regions":
            return [(features, [] if features is None else [0] * len(features))] * len(elements)
        is_seen = features.any(dim=1).tolist()
        groups = ([text.scene.places[each] for each in (element, *text.neighbours(element))] for element in elements)
        seen = [{rank: place for rank, place in enumerate(group) if is_seen[place]} for group in groups]
        gathered = features[[place for group in seen for place in group.values()]]
        return zip(gathered.split(list(map(len, seen))), map(list, seen), strict=True)

    def _pair(self, query: str, candidate: str, room: int | None) -> _Pair:
        side = int(self.settings.query_first)
        texts = ([query], [candidate]) if side else ([candidate], [query])
        encoded = self.network.tokenizer(*texts, truncation=bool(room), max_length=room, split_special_tokens=True)
        pair = encoded[0]
        tokens, segments = pair.ids, pair.type_ids
        own = [place for place, sequence in enumerate(pair.sequence_ids) if sequence == side]
        start, end = (own[0], own[-1] + 1) if own else (len(tokens) - 1,) * 2
        return _Pair(
            tokens[:start], tokens[start:end], tokens[end:], (segments[:start], segments[start], segments[end:])
        )


def _row(pair: _Pair, neighbours: list[list[int]], prompts: Tensor | None, prompt_ranks: list[int]) -> Row:
    inner, ranks = [PROMPT] * len(prompt_ranks), prompt_ranks.copy()
    for rank, tokens in enumerate([pair.candidate, *neighbours]):
        inner += tokens
        ranks += [rank] * len(tokens)
    before, segment, after = pair.segments
    return Row(
        pair.before + inner + pair.after,
        prompts,
        [NO_RANK] * len(before) + ranks + [NO_RANK] * len(after),
        before + [segment] * len(inner) + after,
    )
