"""The listwise ranker's one input for a whole step, as text and as tokens. It needs no weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from dualvcr.models.backbones.soft_prompts import IMAGE_TOKEN, NO_RANK, InputSequence
from dualvcr.models.dual_vcr.ranker_input import CandidateText, neighbours_of, text_of_first_tokens
from dualvcr.models.mindact.texts import last_actions
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.history import PastAction

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import PreTrainedTokenizerBase

    from dualvcr.models.settings import NeuralRankerSettings

_TASK_TOKENS = 64
_ACTION_TOKENS = 10
_HEADING_TOKENS = 12
_OWN_TOKENS = 14
_NEIGHBOUR_TOKENS = 3
_TOKENS_OF_ALL_NEIGHBOURS = 5
_SPECIAL_TOKENS = 4


class Part(IntEnum):
    """The part of the input that a token belongs to."""

    TASK = 0
    EARLIER_ACTION = 1
    LAST_ACTION = 2
    HEADING = 3
    CANDIDATE = 4


ECHOES = 8
"""A token's echo says, in a bit each, whether it also stands in the task, the history and the page's heading."""


@dataclass(frozen=True)
class StepSequence(InputSequence):
    """The query, then each candidate as a passage of its own: all passages start at the same position."""

    positions: list[int] = field(default_factory=list)
    passages: list[int] = field(default_factory=list)
    """For each token, the number of its candidate from 1, or 0 in the query."""
    parts: list[int] = field(default_factory=list)
    echoes: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class ListwiseInputs:
    """Builds the listwise ranker's inputs. It holds no network, so that a data loader's workers can use it."""

    tokenizer: PreTrainedTokenizerBase
    settings: NeuralRankerSettings

    def sequence(
        self, parsed: ParsedSample, image_features: Tensor | None, elements: Sequence[Element]
    ) -> StepSequence:
        """Return the input for one step and these candidates, with the image features of those in the screenshot."""
        tokens = StepTokens(self.tokenizer, self.settings, parsed, elements)
        if image_features is None:
            return tokens.sequence([False] * len(elements))
        features = image_features[[parsed.indices[element] for element in elements]]
        is_in_picture = features.any(dim=1)
        return replace(tokens.sequence(is_in_picture.tolist()), image_features=features[is_in_picture])


class _Piece(NamedTuple):
    """As much of a text as the ranker reads."""

    text: str
    tokens: list[int]


class StepTokens:
    """The tokens of one step's texts, cut to their limits."""

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        settings: NeuralRankerSettings,
        parsed: ParsedSample,
        elements: Sequence[Element],
    ) -> None:
        self._tokenizer = tokenizer
        task, heading, history = parsed.sample.task, parsed.heading, list(map(_action_text, parsed.past))
        own_texts = [_own_text(parsed, element) for element in elements]
        neighbours = [[near.label for near in neighbours_of(parsed, element, settings)] for element in elements]
        distinct = list({task, heading, *history, *own_texts, *chain.from_iterable(neighbours)})
        encodings = tokenizer(distinct, add_special_tokens=False, split_special_tokens=True).encodings
        self._encodings = dict(zip(distinct, encodings or (), strict=True))

        sources = {Part.TASK: [task], Part.LAST_ACTION: history, Part.HEADING: [heading]}
        self._echoed = {
            part: {id_ for text in texts for id_ in self._encodings[text].ids} for part, texts in sources.items()
        }
        recent = [self._piece(text, _ACTION_TOKENS) for text in last_actions(history, settings.history)]
        self._query = [
            (Part.TASK, self._piece(task, min(_TASK_TOKENS, settings.max_tokens // 3))),
            *((Part.EARLIER_ACTION, piece) for piece in recent[:-1]),
            *((Part.LAST_ACTION, piece) for piece in recent[-1:]),
            (Part.HEADING, self._piece(heading, _HEADING_TOKENS)),
        ]
        room = settings.max_tokens - _OWN_TOKENS - _TOKENS_OF_ALL_NEIGHBOURS - _SPECIAL_TOKENS
        while sum(len(piece.tokens) for _, piece in self._query) > room and len(self._query) > 1:
            del self._query[1]
        self._candidates = [
            [self._piece(own, _OWN_TOKENS), *self._openings(near)]
            for own, near in zip(own_texts, neighbours, strict=True)
        ]

    def texts(self) -> list[CandidateText]:
        """Return the texts that the ranker reads, for inspection.

        A bar shows where a neighbour begins. The ranker is told that by an embedding, and reads no bar.
        """
        query = " ".join(piece.text for _, piece in self._query if piece.text)
        return [
            CandidateText(query, own.text, [f"| {neighbour.text}" for neighbour in near if neighbour.text])
            for own, *near in self._candidates
        ]

    def sequence(self, has_image: Sequence[bool]) -> StepSequence:
        """Return the query and all the candidates as one sequence.

        `has_image` says which candidates get an image feature, which the caller adds.
        """
        start, end = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        sequence = StepSequence([])
        query = ((part, piece.tokens) for part, piece in self._query)
        for part, tokens in ((Part.TASK, [start]), *query, (Part.TASK, [end])):
            self._extend(sequence, tokens, part, NO_RANK, 0, len(sequence.tokens))
        query_length = len(sequence.tokens)
        for passage, ((own, *neighbours), is_seen) in enumerate(zip(self._candidates, has_image, strict=True), start=1):
            # Its first token stands for the candidate, in the place where a cross-encoder has learned to sum up.
            self._extend(sequence, [start], Part.TASK, 0, passage, 0)
            position = query_length
            for rank, tokens in enumerate(
                [[IMAGE_TOKEN] * is_seen + own.tokens, *(neighbour.tokens for neighbour in neighbours)]
            ):
                self._extend(sequence, tokens, Part.CANDIDATE, rank, passage, position)
                position += len(tokens)
        return sequence

    def _piece(self, text: str, most_tokens: int) -> _Piece:
        encoding = self._encodings[text]
        return _Piece(text_of_first_tokens(text, encoding, most_tokens), encoding.ids[:most_tokens])

    def _openings(self, neighbours: Sequence[str]) -> Iterator[_Piece]:
        """Yield the first tokens of each neighbour, nearest first, for as long as there is room."""
        room = _TOKENS_OF_ALL_NEIGHBOURS
        for text in neighbours:
            yield (piece := self._piece(text, min(_NEIGHBOUR_TOKENS, room)))
            room -= len(piece.tokens)

    def _extend(
        self, sequence: StepSequence, tokens: list[int], part: Part, rank: int, passage: int, position: int
    ) -> None:
        count, source = len(tokens), Part.LAST_ACTION if part == Part.EARLIER_ACTION else part
        elsewhere = [(1 << bit, echoed) for bit, (other, echoed) in enumerate(self._echoed.items()) if other != source]
        sequence.tokens.extend(tokens)
        sequence.positions.extend(range(position, position + count))
        sequence.echoes.extend(sum(bit for bit, echoed in elsewhere if token in echoed) for token in tokens)
        sequence.ranks.extend([rank] * count)
        sequence.segments.extend([int(part == Part.CANDIDATE)] * count)
        sequence.passages.extend([passage] * count)
        sequence.parts.extend([part] * count)


def _action_text(action: PastAction) -> str:
    name = " ".join(action.name.split()[: 3 if action.value else None])
    return f"{action.op.lower()} {name} {action.value}".strip()


def _own_text(parsed: ParsedSample, element: Element) -> str:
    state = "checked" if element.is_checked else ""
    held = element.value or element.chosen if element.is_field else ""
    words = state, element.role or str(element.node.tag), parsed.texts.title(element), held and f"= {held[:80]}"
    return " ".join(filter(None, words))
