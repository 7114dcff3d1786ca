"""The ranker's input for each candidate (Kil et al. 2024, equation 3), as text and as tokens. It needs no weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from dualvcr.models.backbones.word_tokens import WordTokens
from dualvcr.models.mindact import texts as mindact
from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.errors import UserError

if TYPE_CHECKING:
    from tokenizers import Encoding
    from transformers import PreTrainedTokenizerBase

    from dualvcr.models.settings import NeuralRankerSettings

_PAST_WORDS = 5
_OWN_WORDS = 20
_NEIGHBOUR_TOKENS = {"plain": 5, "mindact": 24}
_LEAST_TEXT_TOKENS = 16


class CandidateText(NamedTuple):
    """What the ranker reads about one candidate."""

    query: str
    own: str
    neighbours: list[str]
    """The texts of its neighbours, nearest first."""


def neighbours_of(parsed: ParsedSample, element: Element, settings: NeuralRankerSettings) -> list[Element]:
    """Return as many of an element's neighbours as the ranker reads, and of its kind, nearest first."""
    return parsed.neighbourhood.neighbours(element, settings.neighbours, settings.neighbour_kind)


def candidate_texts(
    parsed: ParsedSample, elements: Sequence[Element], settings: NeuralRankerSettings
) -> list[CandidateText]:
    """Return the texts for these candidates, before any is cut to fit."""
    page, is_mindact = parsed.sample.page, settings.text == "mindact"
    query = mindact.ranker_query(parsed.sample, settings.history) if is_mindact else _plain_query(parsed, settings)

    @cache
    def as_neighbour(element: Element) -> str:
        return f"| {mindact.neighbour_text(page, element.id) if is_mindact else element.label}"

    return [
        CandidateText(
            query,
            mindact.ranker_text(page, element.id) if is_mindact else _plain_text(parsed, element),
            list(map(as_neighbour, neighbours_of(parsed, element, settings))),
        )
        for element in elements
    ]


def text_of_first_tokens(text: str, encoding: Encoding, tokens: int) -> str:
    """Return as much of the text as its first tokens cover."""
    return text if tokens >= len(encoding) else text[: encoding.offsets[tokens - 1][1] if tokens else 0]


def _plain_query(parsed: ParsedSample, settings: NeuralRankerSettings) -> str:
    """Return the task, then the first words of the latest actions."""
    parts = [parsed.sample.task]
    for action in parsed.past[-settings.history :] if settings.history else ():
        words = action.op.lower(), *action.name.split()[:_PAST_WORDS], *action.value.split()[:_PAST_WORDS]
        parts.append(" ".join(words))
    return " ; ".join(parts)


def _plain_text(parsed: ParsedSample, element: Element) -> str:
    own = " ".join(parsed.texts.plain_text(element).split()[:_OWN_WORDS])
    entry = parsed.wanted_entry(element)
    return f"{own} > {entry}" if entry else own


class CandidateTokens(NamedTuple):
    """The text tokens of one input. Image features go before `own`."""

    before: list[int]
    own: list[int]
    neighbours: list[list[int]]
    after: list[int]
    """With `before`, the query and the special tokens, as the tokenizer lays them out."""
    before_segments: list[int]
    own_segment: int
    after_segments: list[int]
    query_length: int

    @property
    def pair_length(self) -> int:
        """Count the tokens of the query, the candidate's own text and the special tokens."""
        return len(self.before) + len(self.own) + len(self.after)


@dataclass(frozen=True)
class RankerTokenizer:
    """Tokenizes the texts of one step, and cuts them to fit `max_tokens`."""

    tokenizer: PreTrainedTokenizerBase
    settings: NeuralRankerSettings

    def tokens(self, texts: Sequence[CandidateText], image_tokens: Sequence[int]) -> list[CandidateTokens]:
        """Tokenize candidates, each of which needs room for so many image tokens.

        Each distinct word is tokenized once, and so is the query, unless it has to be cut with its candidate.
        """
        if not texts:
            return []
        around = list({part: None for text in texts for part in text.neighbours})
        limit = _NEIGHBOUR_TOKENS[self.settings.text]
        ids = {part: whole[:limit] for part, whole in zip(around, self._words.ids(around), strict=True)}
        layout = self._pair(texts[0].query, "a", room=None)
        results = []
        for text, own, images in zip(
            texts, self._words.ids([candidate.own for candidate in texts]), image_tokens, strict=True
        ):
            neighbours = [ids[part] for part in text.neighbours]
            room = self.settings.max_tokens - images - sum(map(len, neighbours))
            if room < _LEAST_TEXT_TOKENS:
                raise UserError("image and neighbour tokens leave no room for text; raise ranker.max_tokens")
            tokens = layout._replace(own=own, neighbours=neighbours)
            if tokens.pair_length > room:
                tokens = self._pair(text.query, text.own, room)._replace(neighbours=neighbours)
            results.append(tokens)
        return results

    def cut_texts(self, texts: Sequence[CandidateText], image_tokens: Sequence[int]) -> list[CandidateText]:
        """Return as much of each text as `tokens` keeps."""
        encodings = self._encodings([part for text in texts for part in (text.query, text.own, *text.neighbours)])

        def cut(part: str, length: int) -> str:
            return text_of_first_tokens(part.strip(), encodings[part], length)

        return [
            CandidateText(
                query=cut(text.query, tokens.query_length),
                own=cut(text.own, len(tokens.own)),
                neighbours=list(map(cut, text.neighbours, map(len, tokens.neighbours))),
            )
            for text, tokens in zip(texts, self.tokens(texts, image_tokens), strict=True)
        ]

    @cached_property
    def _words(self) -> WordTokens:
        return WordTokens(self.tokenizer)

    def _encodings(self, parts: list[str]) -> dict[str, Encoding]:
        if not (distinct := list(dict.fromkeys(parts))):
            return {}
        stripped = [part.strip() for part in distinct]
        batch = self.tokenizer(stripped, add_special_tokens=False, split_special_tokens=True)
        return dict(zip(distinct, batch.encodings or (), strict=True))

    def _pair(self, query: str, own: str, room: int | None) -> CandidateTokens:
        """Tokenize a query and a candidate together, and cut the longer of them until they fit the room."""
        own_side = int(self.settings.query_first)
        first, second = (query, own) if own_side else (own, query)
        pair = self.tokenizer(
            [first.strip()], [second.strip()], truncation=bool(room), max_length=room, split_special_tokens=True
        )[0]
        ids, segments, sides = pair.ids, pair.type_ids, pair.sequence_ids
        own_indices = [index for index, side in enumerate(sides) if side == own_side]
        start, end = (own_indices[0], own_indices[-1] + 1) if own_indices else (len(ids) - 1, len(ids) - 1)
        return CandidateTokens(
            before=ids[:start],
            own=ids[start:end],
            neighbours=[],
            after=ids[end:],
            before_segments=segments[:start],
            own_segment=segments[start],
            after_segments=segments[end:],
            query_length=sides.count(1 - own_side),
        )
