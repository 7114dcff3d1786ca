"""Which words of a new task take the places of a demonstration's values."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr.models.memory.analogy import Analogy
from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.outline import Outline, StepOutline

USER = "Add user ann with mail ann@example.org"
FLIGHT = "Find flights from Oslo to Lisbon for 2 passengers"


def analogy(old_task, actions, task):
    steps = tuple(StepOutline(str(number), action, True) for number, action in enumerate(actions))
    return Analogy(Demonstration(Outline("shown", old_task, steps), lambda _: None), task)


def typing(*values):
    return [PastAction("textbox", f"Field {chr(0x3B1 + number)}", "TYPE", value) for number, value in enumerate(values)]


def values(old_task, typed, task):
    return [step.action.value for step in analogy(old_task, typing(*typed), task).route.steps[:-1]]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Add user mary.jane with mail mj+1@corp.co.uk.", ["mary.jane", "mj+1@corp.co.uk"]),
        ("Create a new user bob whose mail is bob@x.de", ["bob", "bob@x.de"]),
        ("With mail bob@x.de, add user bob", ["bob", "bob@x.de"]),
        ("add user Bob van Berg with email address bob@x.de", ["Bob van Berg", "bob@x.de"]),
        ("Add user user with mail mail@mail.com", ["user", "mail@mail.com"]),
        ("Add user 山田 with mail y@x.jp", ["山田", "y@x.jp"]),
        ("Add user bob", ["bob"]),
    ],
)
def test_values_follow_the_new_task(task, expected):
    assert values(USER, ["ann", "ann@example.org"], task) == expected


@pytest.mark.parametrize(
    ("old_task", "typed", "task", "expected"),
    [
        (FLIGHT, ["Oslo", "Lisbon", "2"], "Find flights from Lisbon to Oslo for 3 passengers", ["Lisbon", "Oslo", "3"]),
        (
            FLIGHT,
            ["Oslo", "Lisbon"],
            "Find flights to New York from Rio de Janeiro for 1 passenger",
            ["Rio de Janeiro", "New York"],
        ),
        ("Book 2 rooms for 2 nights", ["2", "2"], "Book 1 rooms for 7 nights", ["1", "7"]),
        ("Register Ann Lee today", ["Ann", "Lee"], "Register Bob van Berg today", ["Bob", "van Berg"]),
        ("Search for tea", ["tea"], "Search for gifts for mum", ["gifts for mum"]),
        ("Search for tea", ["tea"], "Search for soap and open the basket", ["soap"]),
        ('Post "Hello" here', ["Hello"], "Post \"Don't say 'hi', and go!\" here", ["Don't say 'hi', and go!"]),
        ("Reset Ann's quota", ["Ann"], "Reset Bob Lee's quota", ["Bob Lee"]),
        ("Set the priority to high", ["High"], "Set the priority to very low", ["Very Low"]),
        ("Leave on 5 March 2027 at noon", ["03/05/2027"], "Leave on December 21, 2028 at noon", ["12/21/2028"]),
        ("Meet at 11:37 AM sharp", ["11:37"], "Meet at 4:08 PM sharp", ["16:08"]),
        ("Order two boxes", ["2"], "Order twelve boxes", ["12"]),
        ("Fly to Bergen", ["Ber"], "Fly to Tromsø", ["Tro"]),
        ("Add user ann", ["ann", "ann@example.org", "Oslo"], "Add user bob", ["bob", "bob@example.org", "Oslo"]),
        (
            "Log in as ann with password s3cret!",
            ["ann", "[masked]"],
            "Log in as bob with password tulip",
            ["bob", "tulip"],
        ),
        ("Log in as ann", ["ann", "[masked]"], "Log in as bob", ["bob", ""]),
    ],
)
def test_a_value_is_written_as_the_demonstrations_was(old_task, typed, task, expected):
    assert values(old_task, typed, task) == expected


@pytest.mark.parametrize("names", [["q"], ["x", "Y7", "dark red", "a"]])
def test_a_list_of_ticks_may_grow_or_shrink(names):
    ticks = [*(PastAction("checkbox", name, "CLICK") for name in ("BB", "a1")), PastAction("button", "Send", "CLICK")]
    steps = analogy("Select a1, BB and click Send.", ticks, f"Select {', '.join(names)} and click Send.").route.steps
    assert [step.action.name for step in steps[:-1]] == [*names, "Send"]


def test_other_values_leave_tasks_alike_and_another_verb_does_not():
    def similarity(task):
        return analogy(USER, typing("ann", "ann@example.org"), task).similarity(lambda _: 1)

    assert similarity("Add user bob with mail robert@corp.net") == 1
    assert similarity("Ban user bob with mail robert@corp.net") < 0.8
    assert similarity("Find flights to Oslo") == 0


WORDS = st.from_regex(r"[B-Z][a-z]{2,6}( [B-Z][a-z]{2,6}){0,2}", fullmatch=True).filter(
    lambda words: {"ship", "from", "for", "then"}.isdisjoint(words.lower().split())
)


@given(WORDS, WORDS, WORDS)
def test_the_same_wording_always_gives_back_its_values(origin, destination, client):
    wording = "Ship from {} to {} for {}."
    typed = "Oslo", "Cape Town", "Acme"
    assert values(wording.format(*typed), typed, wording.format(origin, destination, client)) == [
        origin,
        destination,
        client,
    ]


@given(st.text(max_size=60), st.lists(st.text(max_size=8), max_size=3), st.text(max_size=60))
def test_any_two_tasks_have_a_similarity_between_0_and_1(old_task, typed, task):
    actions = [*typing(*typed), *(PastAction("checkbox", name, "CLICK") for name in old_task.split()[:2])]
    assert 0 <= analogy(f"{old_task} {' '.join(typed)}", actions, task).similarity(lambda _: 1) <= 1
