import pytest

from dualvcr import Action, Prediction, load_model, replay
from dualvcr_replay.sample.model import Label
from dualvcr_replay.scoring.intervals import Series
from dualvcr_replay.scoring.metrics import operation_f1, score_step, summarise
from tests.support import data

TARGET = Label(frozenset({"b", "c"}), "CLICK", "")


@pytest.mark.parametrize(
    ("predicted", "gold", "f1"),
    [
        (("CLICK", ""), ("CLICK", ""), 1),
        (("TYPE", "new york"), ("TYPE", "york new"), 1),
        (("TYPE", "New York"), ("TYPE", "new york"), 1 / 3),
        (("TYPE", "new york"), ("TYPE", "new york city"), 6 / 7),
        (("SELECT", "2"), ("TYPE", "2"), 1 / 2),
        (("CLICK", ""), ("TYPE", "oslo"), 0),
        (("TYPE", "one"), ("TYPE", " one\ntwo"), 1),
        (("TYPE", "a guess"), ("TYPE", "[masked]"), 1),
        (("CLICK", ""), ("TYPE", "[masked]"), 0),
    ],
)
def test_operation_f1(predicted, gold, f1):
    assert operation_f1(Action("x", *predicted), Label(frozenset(), *gold)) == pytest.approx(f1)


def scored(ranking, chosen, label=TARGET, top_k=50):
    return score_step(Prediction(ranking and tuple(ranking), chosen and Action(chosen, "CLICK")), label, top_k, 1.0)


def test_the_operation_counts_when_the_element_is_wrong_but_not_when_no_target_is_in_the_top_k():
    assert (scored("abc", "a").element_correct, scored("abc", "a").operation_f1) == (False, 1)
    assert scored("abc", "c").success
    for hopeless in scored("abc", "b", top_k=1), scored("a", "b"), scored("abc", None):
        assert (hopeless.element_correct, hopeless.operation_f1) == (False, 0)


def test_micro_and_macro_averages():
    report = summarise([[scored("b", "b")], [scored("ab", "b"), scored("ab", "a"), scored("a", "a")]])
    assert report["recall"] == {"1": 1 / 4, "5": 3 / 4, "10": 3 / 4, "50": 3 / 4}
    assert report["micro"] == {"element_accuracy": 2 / 4, "operation_f1": 3 / 4, "step_success": 2 / 4}
    assert report["macro"] == pytest.approx({"element_accuracy": 2 / 3, "operation_f1": 5 / 6, "step_success": 2 / 3})
    assert (report["tasks"], report["steps"], report["task_success"]) == (2, 4, 1 / 2)


def test_a_model_with_no_ranking_has_no_recall():
    report = summarise([[scored(None, "b")]])
    assert (report["recall"]["1"], report["task_success"]) == (None, 1)


def replay_actions(actions):
    task = {**data.task(steps=len(actions)), "actions": actions}
    return replay(load_model("lexical"), [data.episode(task)])


def test_ties_do_not_favour_the_answer():
    report = replay_actions([data.action(str(target), ["Same"] * 10, target) for target in range(10)])
    assert (report["recall"]["1"], report["recall"]["5"], report["micro"]["element_accuracy"]) == (0.1, 0.5, 0.1)


def test_a_missing_target_or_page_is_a_failure_and_not_a_crash():
    broken = [
        data.action("no positive", target=None),
        data.action("not in the page", target=7),
        {**data.action("no page"), "cleaned_html": ""},
        {**data.action("not xml"), "cleaned_html": "just & words <"},
    ]
    report = replay_actions([data.action("fine"), *broken])
    assert (report["steps"], report["micro"]["step_success"], report["recall"]["50"]) == (5, 0.2, 0.2)


def test_an_interval_does_not_depend_on_the_order_of_the_tasks():
    tasks = [[number % 3 / 3, number % 7 / 7][: 1 + number % 2] for number in range(30)]
    assert Series.of(tasks).estimate() == Series.of(tasks[::-1]).estimate() == Series.of(sorted(tasks)).estimate()
