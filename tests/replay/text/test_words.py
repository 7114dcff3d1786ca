"""The tokeniser, and the search for a phrase."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr_replay.text.words import find_phrase, has_phrase, tokenize, words


def test_a_vowel_sign_does_not_end_a_word():
    assert words("हिन्दी में") == ("हिन्दी", "में")


@pytest.mark.parametrize(
    ("text", "phrase", "is_found"),
    [
        ("東京の天気", "東京", True),
        ("Die Straße", "STRASSE", True),
        ("Joan O\u2019Neil", "O'Neil", True),
        ("Cafe\u0301 Nord", "Café", True),
        ("Anne", "Ann", False),
        ("Ann-Marie", "Ann", False),
        ("ann@example.org", "ann", False),
    ],
)
def test_a_phrase_is_found_in_whole_words(text, phrase, is_found):
    assert has_phrase(text, phrase) == is_found


@given(st.text())
def test_tokens_are_in_order_and_a_text_has_itself(text):
    tokens = tokenize(text)
    bounds = [bound for token in tokens for bound in (token.start, token.end)]
    assert bounds == sorted(bounds)
    assert all(token.key for token in tokens)
    assert find_phrase(text, text) == [(token.start, tokens[-1].end) for token in tokens[:1]]
