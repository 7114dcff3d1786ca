"""A generated page of search results, and a tokenizer that knows its words."""

from __future__ import annotations

from itertools import count
from random import Random
from string import ascii_uppercase, digits, punctuation
from typing import Any, cast

from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.model import Sample
from dualvcr_replay.sample.page import Candidate, Page

TASK = "Find the cheapest quiet room for two adults near the old harbour, and sort the results by rating"
HISTORY = ("[textbox]  Where to? -> TYPE: harbour", "[button]  Search -> CLICK")

_WORDS = f"{TASK} garden view breakfast suite double twin free parking terrace studio central review night".split()
_CARD = Box(0, 0, 320, 240)
_CARDS_ACROSS = 4
_PARTS = ("h3", "span", "a", "span", "button")


def listing(candidates: int) -> Sample:
    """Each card is a candidate, and so are its five parts. Its screenshot is only a placeholder."""
    rng, ids, found = Random(0), count(), []

    def element(tag: str, box: Box, content: str, label: str = "") -> str:
        found.append(Candidate(id_ := str(next(ids)), tag, box, {}))
        return f'<{tag} backend_node_id="{id_}" title="{label}">{content}</{tag}>'

    def words(most: int) -> str:
        return " ".join(rng.choices(_WORDS, k=rng.randint(2, most)))

    cards = []
    for row, column in (divmod(place, _CARDS_ACROSS) for place in range(candidates // (len(_PARTS) + 1))):
        box = _CARD._replace(x=column * _CARD.width, y=row * _CARD.height)
        parts = (
            element(tag, Box(box.x + 10, box.y + 45 * place, 280, 30), f"<text>{words(12)}</text>", words(3))
            for place, tag in enumerate(_PARTS)
        )
        cards.append(element("li", box, "".join(parts)))
    html = f'<html backend_node_id="html"><ul backend_node_id="list" role="list">{"".join(cards)}</ul></html>'
    return Sample(TASK, HISTORY, Page(html, found, cast("Any", "drawn")))


def area_of(page: Page) -> Box:
    return Box(
        0, 0, _CARD.width * _CARDS_ACROSS, max(candidate.box.bottom for candidate in page.candidates if candidate.box)
    )


def listing_tokenizer() -> PreTrainedTokenizerFast:
    """Each word and each mark is one token, so inputs are a little shorter than a real tokenizer makes them."""
    known = "<pad>", "</s>", "<unk>", *(f"<extra_id_{rank}>" for rank in range(5))
    vocabulary = dict.fromkeys((*known, *_WORDS, *_PARTS, *ascii_uppercase, *digits, *punctuation))
    tokenizer = Tokenizer(models.WordLevel({word: id_ for id_, word in enumerate(vocabulary)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 1), ("<pad>", 0))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>")
