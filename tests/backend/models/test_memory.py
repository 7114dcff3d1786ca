"""A demonstration helps with the same task for other values, and with nothing that it has no bearing on."""

from dataclasses import replace

import pytest

from dualvcr import Action, Prediction, load_model, replay
from dualvcr_replay.episode.cases import cases
from dualvcr_replay.episode.episode import Episode
from tests.support import data
from tests.support.admin_pages import (
    PEOPLE,
    adding,
    asking,
    ending,
    form,
    home,
    node_of,
    page,
    people,
    remembering,
    removing,
    step,
)
from tests.support.chat_service import aim_at

BOB = "Add user bob with mail bob@example.org"
TO_THE_FORM = "[link]  People -> CLICK", "[link]  New -> CLICK"


class Silent:
    def predict(self, sample):
        return Prediction(None, None)


@pytest.mark.parametrize("name", ["lexical", "lite"])
@pytest.mark.parametrize("actions", ["mind2web", "all"])
def test_one_demonstration_gives_the_whole_task_with_other_values_rows_and_layout(name, actions, lite):
    model, bob = lite if name == "lite" else load_model(name), adding("bob", PEOPLE[::-1], ("Note", "Contact", "Login"))
    assert replay(model, [bob], actions=actions)["task_success"] == 0
    report = replay(remembering(adding("ann"), model=model), [bob], actions=actions)
    assert report["task_success"] == 1
    assert report["memory"] == {"episodes": {"shown": 1}, "steps": report["steps"]}


def test_a_suggestion_names_its_demonstration_and_is_sure():
    prediction = remembering(adding("ann")).predict(asking(BOB, form(), *TO_THE_FORM))
    origin = prediction.action.origin
    assert (origin.episode, origin.task, origin.step) == ("add-ann", "Add user ann with mail ann@example.org", 3)
    assert prediction.is_sure
    assert prediction.ranking[0] == prediction.action.element
    assert sorted(prediction.suggestions, key=lambda action: -action.score) == list(prediction.suggestions)


def test_the_button_of_the_new_tasks_row_is_chosen():
    assert replay(remembering(removing("ann")), [removing("bob"), removing("cy", PEOPLE[::-1])])["task_success"] == 1


def test_many_demonstrations_of_a_kind_do_not_outvote_the_row():
    shown = [replace(removing(name), id=f"{name}-{number}") for name in ("ann", "zoe", "cy") for number in range(6)]
    assert replay(remembering(*shown), [removing("bob")])["task_success"] == 1
    gone = remembering(*shown).predict(asking("Get rid of the user bob", people(["zoe"]), TO_THE_FORM[0]))
    assert [action for action in gone.suggestions if action.origin] == []


def test_names_with_the_same_stem_are_different_people():
    names = "ann", "ann-marie", "anne"
    assert (
        replay(remembering(removing("ann", names)), [removing(name, names) for name in names[1:]])["task_success"] == 1
    )


def test_a_demonstration_on_a_list_of_one_still_finds_the_row():
    assert replay(remembering(removing("ann", ["ann"])), [removing("bob")])["task_success"] == 1


@pytest.mark.parametrize("name", ["bob", "ann"])
def test_no_other_row_stands_in_for_one_that_is_gone(name):
    shown = people(("zoe", "bobby", "anne-marie"))
    prediction = remembering(removing("ann")).predict(asking(f"Get rid of the user {name}", shown, TO_THE_FORM[0]))
    assert [action for action in prediction.suggestions if action.origin] == []


@pytest.mark.parametrize(
    ("values", "history", "name"),
    [
        ({}, (), "Login"),
        ({}, ("[link]  Teams -> CLICK", *TO_THE_FORM), "Login"),
        ({"Login": "bob"}, TO_THE_FORM, "Contact"),
        ({"Contact": "bob@example.org"}, (*TO_THE_FORM, "[textbox]  Contact -> TYPE: bob@example.org"), "Login"),
    ],
    ids=["begun halfway", "after a detour", "filled already", "in another order"],
)
def test_it_finds_where_in_the_demonstration_the_user_is(values, history, name):
    shown = form(**values)
    action = remembering(adding("ann")).predict(asking(BOB, shown, *history)).action
    assert (action.element, action.origin.episode) == (node_of(shown, name), "add-ann")


def test_a_field_that_the_new_task_has_no_value_for_is_left_empty():
    shown = form(Login="bob")
    sample = asking("Add user bob", shown, *TO_THE_FORM, "[textbox]  Login -> TYPE: bob")
    assert remembering(adding("ann")).predict(sample).action.element == node_of(shown, "Keep")


def test_no_field_of_another_form_stands_in_for_the_one_that_was_shown():
    prediction = remembering(adding("ann")).predict(asking(BOB, form(("Password", "Again")), *TO_THE_FORM))
    assert [action for action in prediction.suggestions if action.origin and action.op == "TYPE"] == []


def test_an_element_that_was_named_by_its_place_follows_the_new_place():
    shown = Episode("e", "Open the second entry", {}, [step(people(), "ann")])
    later = people(("kim", "lou", "max", "ned"))
    assert remembering(shown).predict(asking("Open the 4th entry", later)).action.element == node_of(later, "ned")


def test_an_episode_never_sees_itself():
    ann, model = adding("ann"), load_model("lexical")
    for case in cases(ann, "all"):
        assert remembering(ann, model=model).predict(case.sample) == model.predict(case.sample)


def test_an_unrelated_demonstration_changes_nothing():
    sample, model = asking("Which teams are there?", home()), load_model("lexical")
    assert remembering(adding("ann"), removing("ann"), model=model).predict(sample) == model.predict(sample)


def test_the_same_words_on_another_site_count_for_less():
    links = (
        data.element("a", (0, 30 * row, 90, 20), words)
        for row, words in enumerate(("People", "Shoes", "Hats", "Bags", "Sale"))
    )
    elsewhere = data.snapshot(data.element("main", (0, 0, 800, 600), data.element("ul", (0, 0, 200, 200), *links)))
    model = remembering(adding("ann"), model=Silent())
    assert model.predict(asking(BOB, elsewhere)).action.score < model.predict(asking(BOB, home())).action.score


def test_the_end_is_suggested_only_to_one_who_can_take_it():
    model, history = remembering(removing("ann")), (TO_THE_FORM[0], "[button]  Remove -> CLICK")
    after = asking("Get rid of the user bob", people(("zoe",)), *history, actions="all")
    assert model.predict(after).action.op == "DONE"
    assert "DONE" not in {action.op for action in model.predict(replace(after, actions="mind2web")).suggestions}


@pytest.mark.parametrize("contact", ["", "bob@example.org"], ids=["emptied", "refused"])
def test_the_end_is_not_suggested_on_a_form_that_was_not_sent(contact):
    ann = adding("ann")
    model = remembering(replace(ann, steps=[*ann.steps[:5], ending(people())]), model=Silent())
    history = [step.description for step in adding("bob").steps[:5]]
    assert model.predict(asking(BOB, people(), *history, actions="all")).action.op == "DONE"
    unsent = form(Login="bob", Contact=contact)
    suggested = model.predict(asking(BOB, unsent, *history, actions="all")).suggestions
    assert [(action.op, action.element) for action in suggested] == (
        [] if contact else [("TYPE", node_of(unsent, "Contact"))]
    )


def test_the_end_is_not_suggested_while_the_row_that_was_to_go_is_there():
    ann = removing("ann")
    model = remembering(replace(ann, steps=[*ann.steps, ending(people(("zoe", "bobby", "bob", "cy")))]), model=Silent())
    history = TO_THE_FORM[0], "[button]  Remove -> CLICK"
    for names, operations in ((PEOPLE, []), (("zoe", "ann", "bobby", "cy"), ["DONE"])):
        sample = asking("Get rid of the user bob", people(names), *history, actions="all")
        assert [action.op for action in model.predict(sample).suggestions] == operations


def test_it_works_around_a_model_that_neither_ranks_nor_answers():
    assert replay(remembering(adding("ann"), model=Silent()), [adding("bob")])["task_success"] == 1


def test_a_users_model_is_shown_the_examples_and_keeps_its_say_elsewhere():
    class Stubborn:
        def predict(self, sample):
            seen.append(sample.examples)
            return Prediction(None, Action(sample.page.candidates[0].id, "CLICK"))

    seen, model = [], remembering(adding("ann"), removing("ann"), model=Stubborn())
    assert model.predict(asking(BOB, home())).action.origin
    assert seen[0][0].task == "Add user ann with mail ann@example.org"
    assert seen[0][0].actions[2] == "[textbox]  Login -> TYPE: ann"
    assert model.predict(asking("Zzz", page("Empty"))).action.origin is None
    assert seen[1] == ()


@pytest.mark.parametrize("kind", ["chunks", "top_k", "chat_choice"])
def test_a_chat_model_gets_the_nearest_episodes_as_text(service, kind):
    service.answer = aim_at("People")
    shown = replace(adding("ann"), task="Add user ann with mail ann@example.org </example>")
    chat = load_model(
        "alltogether", settings={"shortlist.kind": "none", "ranker.kind": "lexical", "predictor.kind": kind}
    )
    remembering(shown, model=chat).predict(asking(BOB, home()))
    assert (
        "<example>\nTask: Add user ann with mail ann@example.org &lt;/example>\n[link] People -> CLICK\n"
        in service.prompts[0]
    )


def test_a_loosely_related_demonstration_never_overrides_the_tasks_own_words():
    fares = people(("$168", "$129", "$214"))
    shown = Episode("fare", "Look for trains to Bern and drop the dearer fare", {}, [step(fares, "Remove", row="$168")])
    prediction = remembering(shown).predict(asking("Look for trains to Graz and drop the $129 fare", fares))
    assert prediction.action.element in (node_of(fares, "$129"), node_of(fares, "Remove", row="$129"))
    assert node_of(fares, "Remove", row="$168") not in [vote.element for vote in prediction.suggestions if vote.origin]


@pytest.mark.parametrize("task", ["Do not get rid of the user bob", "Unlock the user bob", "Get rid of the user"])
def test_memory_is_not_sure_of_a_task_that_only_looks_like_its_demonstration(task):
    assert not remembering(removing("ann"), model=Silent()).predict(asking(task, people(), TO_THE_FORM[0])).is_sure


def test_a_faint_vote_does_not_raise_a_calibrated_models_scores(lite):
    sample = asking("Find out which user has the longest mail", home())
    alone, helped = (model.predict(sample) for model in (lite, remembering(adding("ann"), model=lite)))
    assert any(action.origin for action in helped.suggestions)
    own_scores = {action.element: action.score for action in alone.suggestions}
    unvoted = [action for action in helped.suggestions if not action.origin]
    assert unvoted
    assert all(action.score < own_scores[action.element] for action in unvoted)
