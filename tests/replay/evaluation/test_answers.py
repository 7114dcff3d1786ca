"""An answer counts if it states the right one, and nothing that could be another."""

import pytest

from dualvcr_replay.evaluation.answers import is_right_answer

TASK = "What did order 7 cost?"


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("1250.5", "$1,250.50"),
        ("Order 7 cost $1,250.50.", "$1,250.50"),
        ("ann berg", "Ann Berg"),
        ("It is **Ann Berg**.", "Ann Berg"),
        ("No", "no"),
        ("-3", "-3"),
    ],
)
def test_a_right_answer_may_stand_in_a_sentence(answer, right):
    assert is_right_answer(answer, right, TASK)


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("", "41"),
        ("410", "41"),
        ("41.5", "41"),
        ("-41", "41"),
        ("17, 41, 52", "41"),
        ("It is not 41", "41"),
        ("Ann Berg or Bo Lind", "Ann Berg"),
        ("Ann Bergman", "Ann Berg"),
        ("Home Orders Customers Settings Help. " * 5 + "Ann Berg", "Ann Berg"),
    ],
)
def test_a_guess_or_a_near_miss_is_wrong(answer, right):
    assert not is_right_answer(answer, right, TASK)
