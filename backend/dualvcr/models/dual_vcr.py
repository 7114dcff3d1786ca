"""The Dual-VCR ranker (Kil et al. 2024, equation 3). With no neighbours and no vision it is MindAct's.

A cross-encoder reads the query and R. R is the projected image features of the candidate and its neighbours, then
their text. Each of these carries a learned embedding of its distance rank; rank 0 is the candidate.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import torch
from tokenizers import Encoding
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


class _Draft(NamedTuple):
    own: str
    neighbours: list[list[int]]
    prompts: Tensor | None
    prompt_ranks: list[int]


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
        return self.logits(self.rows(scene, self.look(scene), elements))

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

    def look(self, scene: Scene) -> Tensor | None:
        """The frozen image features of a page: a row for each candidate, each patch, or the whole picture."""
        screenshot = scene.sample.page.screenshot
        if self.eye is None or screenshot is None:
            return None
        if self.settings.vision == "regions":
            return self.eye.regions(screenshot, [element.box for element in scene.elements])
        return self.eye.tokens(screenshot) if self.settings.vision == "all_tokens" else self.eye.whole(screenshot)

    def rows(self, scene: Scene, features: Tensor | None, elements: Sequence[Element]) -> list[Row]:
        """Texts are tokenized together, and a neighbour's only once."""
        text, settings = RankerText(scene, self.settings), self.settings
        parts = [text.parts(element) for element in elements]
        briefs = list(dict.fromkeys(brief for _, *neighbours in parts for brief in neighbours))
        tokens = dict(zip(briefs, self.network.ids(briefs), strict=True))
        drafts = [
            _Draft(
                own.strip(),
                [tokens[brief][: _NEIGHBOUR_TOKENS[settings.text]] for brief in neighbours],
                *self._prompts(text, features, element),
            )
            for element, (own, *neighbours) in zip(elements, parts, strict=True)
        ]
        query = text.query().strip()
        pairs = self._encoded(query, [draft.own for draft in drafts], settings.max_tokens) if drafts else []
        return [self._row(query, draft, pair) for draft, pair in zip(drafts, pairs, strict=True)]

    def _prompts(self, text: RankerText, features: Tensor | None, element: Element) -> tuple[Tensor | None, list[int]]:
        """The image features for one candidate, and the rank of each. What lies outside the picture has none."""
        if features is None:
            return None, []
        if self.settings.vision != "regions":
            return features, [0] * len(features)
        group = features[[text.scene.places[each] for each in (element, *text.neighbours(element))]]
        ranks = group.any(dim=1).nonzero()[:, 0].tolist()
        return group[ranks], ranks

    def _encoded(self, query: str, texts: list[str], room: int) -> list[Encoding]:
        """The tokenizer lays out query and candidate."""
        pairs = ([query] * len(texts), texts)[:: 1 if self.settings.query_first else -1]
        encoded = self.network.tokenizer(*pairs, truncation=True, max_length=room, split_special_tokens=True)
        return list(encoded.encodings or ())

    def _row(self, query: str, draft: _Draft, pair: Encoding) -> Row:
        neighbour_ranks = [rank for rank, ids in enumerate(draft.neighbours, start=1) for _ in ids]
        room = self.settings.max_tokens - len(draft.prompt_ranks) - len(neighbour_ranks)
        if room < _LEAST_TEXT_TOKENS:
            raise UserError("image and neighbour tokens leave no room for text; raise ranker.max_tokens")
        if len(pair) > room:
            (pair,) = self._encoded(query, [draft.own], room)
        tokens, segments, side = pair.ids, pair.type_ids, int(self.settings.query_first)
        own = [place for place, sequence in enumerate(pair.sequence_ids) if sequence == side]
        start, end = (own[0], own[-1] + 1) if own else (len(tokens) - 1,) * 2
        ranks = draft.prompt_ranks + [0] * (end - start) + neighbour_ranks
        inner = [*[PROMPT] * len(draft.prompt_ranks), *tokens[start:end], *chain.from_iterable(draft.neighbours)]
        return Row(
            tokens[:start] + inner + tokens[end:],
            draft.prompts,
            [NO_RANK] * start + ranks + [NO_RANK] * (len(tokens) - end),
            segments[:start] + [segments[start]] * len(inner) + segments[end:],
        )
