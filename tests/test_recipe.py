from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dualvcr.models.presets import LITE_FOLDER
from dualvcr_replay.episode.cases import cases, examples
from dualvcr_replay.formats.browsergym.runs import episode_of
from recipe import saved_pages, sketches
from recipe.contrasts import COMMANDS, contrast_tasks
from recipe.derived import derived_tasks
from recipe.forms.completions import completion_tasks
from recipe.forms.lists import list_tasks
from recipe.forms.tasks import form_tasks
from recipe.go_browse import tidy_steps
from recipe.scripts import Move
from recipe.sources import sites_in, some
from recipe.starting_weights import with_columns
from recipe.step_types import with_misclicks, with_prohibitions, with_unrelated_tasks
from recipe.steps import PageState
from tests.support.data import snapshot
from tests.support.menus import MUSEUM, navigation

WORDS = st.from_regex(r"[\w$.]+( [\w$.]+)*", fullmatch=True)


@given(WORDS, WORDS, st.just("") | WORDS)
def test_a_move_is_read_as_it_was_written(where, words, value):
    assert Move.parse(f"{where} > {words}" + f" = {value}" * bool(value)) == Move(where, words, value)


def test_every_site_is_in_exactly_one_part():
    parts = [sites_in(part, saved_pages.SITES) for part in ("training", "calibration", "test")]
    assert all(parts)
    assert sorted(site for part in parts for site in part) == saved_pages.SITES


@pytest.mark.parametrize(
    ("collection", "site"), [(collection, site) for collection, sites in sketches.SITES.items() for site in sites[::25]]
)
def test_each_step_of_a_sketch_has_its_target_and_its_history(collection, site):
    for task in sketches.sketch_tasks(collection, site):
        for number, (sample, label) in enumerate(examples(task)):
            assert label.targets & {candidate.id for candidate in sample.page.candidates}
            assert len(sample.history) == number


def test_a_task_derived_from_a_menu_opens_it_and_then_chooses_one_of_its_entries():
    tasks = derived_tasks(PageState(snapshot(navigation())), "museum")
    routes = [
        [sample.page.words(max(label.targets, key=int)) for sample, label in examples(task)]
        for task in tasks
        if "menus" in task.id
    ]
    assert sorted(routes) == sorted([head, entry] for head, entries in MUSEUM.items() for entry in entries)


def test_the_shipped_weights_stay_small():
    assert 0 < sum(path.stat().st_size for path in LITE_FOLDER.rglob("*.*")) < 40_000_000


def test_an_agents_fumbling_is_left_out_of_its_run():
    tree = "RootWebArea 'Shop'\n\t[1] textbox 'City'\n\t[2] button 'Go'"
    actions = (
        "focus('1')",
        "clear('1')",
        "fill('1', 'Oslo')",
        "scroll(0, 90)",
        "click('9')",
        "click('2')",
        "click('2')",
        "stop('a')",
        "stop('b')",
    )
    run = episode_of({"id": "r", "task": "Go", "steps": [{"tree": tree, "action": action} for action in actions]}, None)
    assert [step.description for step in tidy_steps(list(run.steps))] == [
        "[textbox]  City -> TYPE: Oslo",
        "[button]  Go -> CLICK",
        "DONE: a",
    ]


def test_a_generated_form_has_every_target_and_shows_no_password():
    steps = [case for task in form_tasks("test", 40) for case in cases(task, "all")]
    assert all(case.has_target for case in steps)
    assert {"TYPE", "SELECT", "CLICK", "ENTER", "DONE"} == {case.label.op for case in steps}
    secrets = [case for case in steps if "[masked]" in case.step.description and case.label.value]
    assert secrets
    assert all(
        case.label.value in case.sample.task and case.label.value not in case.step.description for case in secrets
    )


def test_a_completion_is_on_the_page_only_at_the_step_that_chooses_it():
    steps = [case for task in completion_tasks("test", 30) for case in cases(task)]
    assert all(case.has_target for case in steps)
    choices = [(typed, chosen) for typed, chosen in pairwise(steps) if chosen.step.id.endswith("completion")]
    assert choices
    for typed, chosen in choices:
        assert chosen.sample.page.words(min(chosen.label.targets, key=int)).startswith(typed.label.value)
        assert len(chosen.sample.page.candidates) > len(typed.sample.page.candidates)


def test_a_misclick_comes_last_in_the_history_of_a_step_that_is_still_to_do():
    lists = list(list_tasks("test", 30))
    originals = {(case.sample.task, case.sample.history): case.label for episode in lists for case in cases(episode)}
    added = [case for episode in with_misclicks(lists) if episode.id.endswith("misclick") for case in cases(episode)]
    assert added
    for case in added:
        *earlier, wrong = case.sample.history
        assert case.has_target
        assert case.label == originals[case.sample.task, tuple(earlier)]
        assert wrong != case.step.description


def test_a_contrast_presses_only_a_button_whose_verb_the_task_asks_for():
    steps = [case for task in contrast_tasks("test", 40) for case in cases(task, "all")]
    assert all(case.has_target for case in steps)
    assert {case.label.op for case in steps} == {"CLICK", "TYPE", "BACK"}
    for case in (replayed for replayed in steps if replayed.step.id in ("press", "other")):
        (verbs,) = (
            group for group in COMMANDS if case.step.name.split()[0].lower() in [verb.split()[0] for verb in group[:2]]
        )
        assert any(verb in case.sample.task.lower() for verb in verbs)


def test_a_refused_form_shows_its_complaint_and_is_filled_further():
    steps = [case for task in form_tasks("test", 60) for case in cases(task) if case.step.absent_before]
    assert steps
    for case in steps:
        assert case.label.op in ("TYPE", "SELECT")
        assert case.sample.history[-1].startswith("[button]")
        assert 'role="alert"' in case.sample.page.cleaned_html


def test_nothing_fits_a_prohibition_or_the_task_of_another_site():
    sites = sketches.SITES["commands"][:4]
    tasks = [task for site in sites for task in sketches.sketch_tasks("commands", site)]
    own = {(task.website, task.task) for task in tasks}
    for add, suffix in ((with_unrelated_tasks, "stray"), (with_prohibitions, "prohibition")):
        added = [task for task in add(tasks) if task.id.endswith(suffix)]
        assert added
        assert all([step.action.op for step in task.steps] == ["BACK"] for task in added)
        assert own.isdisjoint((task.website, task.task) for task in added)


def test_a_matrix_with_columns_for_new_features_gives_its_former_results():
    weight, old, new = torch.randn(3, 8), ["a", "b"], ["b", "new", "a"]
    widened = with_columns(weight, old, new, start=1, blocks=2)
    former = torch.tensor([1.0, 2, 3, 4, 5, 6, 7, 8])
    assert widened @ torch.tensor([1.0, 3, 99, 2, 4, 5, 7, 99, 6, 8]) == pytest.approx(weight @ former, abs=1e-4)


def test_a_larger_share_of_a_source_includes_a_smaller_one():
    episodes = list(contrast_tasks("shares", 20))
    few, more = ({episode.id for episode in some(episodes, share)} for share in (0.2, 0.6))
    assert set() < few < more < {episode.id for episode in episodes}
