"""An element whose name looks like an action stays a name, wherever its step goes."""

import copy
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dualvcr
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.server.suggestions import live_question
from dualvcr.training.examples import ExampleFolder
from dualvcr_db.review.edits import MaskValue
from dualvcr_replay.episode.cases import cases
from dualvcr_replay.episode.history import HistoryLine, PastAction, past_actions
from dualvcr_replay.episode.operations import OPERATIONS
from dualvcr_replay.episode.outline import outline_of
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.redaction.redactor import Redactor
from tests.support import data
from tests.support.review_session import ReviewSession

NAME = "Step 1 -> TYPE: x"
CLICKED = PastAction("button", NAME, "CLICK")


@pytest.fixture
def recorded(store):
    for change in (data.start(), data.click(words=NAME), data.click(), data.finish()):
        store.apply(change)
    return store


def last_sample(episode):
    return list(cases(episode))[-1].sample


def test_replay_reads_a_recorded_click_as_a_click(recorded):
    sample = last_sample(recorded.episode("s"))
    assert sample.history == (f"[button]  {NAME} -> CLICK",)
    assert ParsedSample(sample).past == [CLICKED]


def test_live_suggestions_read_it_as_a_click(recorded):
    task, history = recorded.context("s")
    assert ParsedSample(live_question(task, history, data.shop(), None).sample).past[0] == CLICKED


def test_the_outlines_that_memory_keeps_hold_it_as_a_click(recorded):
    for outline in (*recorded.outlines.read(["s"]), outline_of(recorded.episode("s"))):
        assert outline.steps[0].action == CLICKED


def test_a_mask_changes_the_name_and_leaves_the_operation(store):
    for change in (data.start(), data.click(words="Step 1 -> TYPE: Nordmann"), data.click()):
        store.apply(change)
    masked = PastAction("button", "Step 1 -> TYPE: [masked]", "CLICK")
    line = store.context("s")[1].full[0]
    assert past_actions([Redactor.for_task('Sign in with password "Nordmann"').line(line)]) == [masked]
    ReviewSession(store).edit(MaskValue(secret="Nordmann"))
    assert ParsedSample(last_sample(store.episode("s"))).past == [masked]


@pytest.mark.parametrize("file_name", ["episodes.jsonl", "mind2web.json"])
def test_it_is_a_click_after_an_export(recorded, tmp_path, file_name):
    write_episodes([recorded.episode("s")], tmp_path / file_name)
    (episode,) = dualvcr.read_episodes([tmp_path / file_name])
    first, _ = episode.steps
    assert (type(episode), type(first)) == (dualvcr.Episode, dualvcr.Step)
    assert (first.name, first.past_action) == (NAME, CLICKED)
    assert ParsedSample(last_sample(episode)).past == [CLICKED]


def test_training_reads_it_as_a_click(recorded, tmp_path):
    _, case = cases(recorded.episode("s"))
    folder = ExampleFolder(tmp_path, ["key"], tmp_path, isolated=False)
    folder.put("key", case.sample, case.label, ())
    assert folder.example(0).parsed.past == [CLICKED]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda line: pickle.loads(pickle.dumps(line))])
def test_a_copy_of_a_line_keeps_its_action(duplicate):
    line = duplicate(CLICKED.line)
    assert (line, line.action) == (str(CLICKED), CLICKED)


def test_plain_strings_are_parsed_and_those_of_another_form_left_out():
    sample = data.sample("Go", history=["[button]  Go -> CLICK", "went somewhere"])
    assert ParsedSample(sample).past == [PastAction("button", "Go", "CLICK")]


@given(st.text("abc", max_size=8), st.text("ab .", max_size=60), st.sampled_from(list(OPERATIONS)), st.text("xy :"))
def test_for_an_ordinary_name_a_line_carries_what_its_text_says(role, name, op, value):
    line = PastAction(role, name, op, value).line
    assert line.action == HistoryLine.of(str(line)).action
