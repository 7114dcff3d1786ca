"""The BrowserGym agent's policy, on observations made as BrowserGym makes them."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dualvcr import Action, Prediction, load_model
from dualvcr.browser.agent.gym import GymPolicy, without_sampling
from dualvcr.models.loading import find_checkpoint
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.formats.browsergym.actions import action_source, parse_action
from dualvcr_replay.formats.browsergym.observation import gym_page

FORM = """<input bid=1 placeholder=City><input bid=2 type=password placeholder=Password value=hunter22>
<iframe style='position:absolute;left:200px;top:100px;border:0' srcdoc='<button bid=a3>Search</button>'></iframe>"""


@pytest.fixture
def observed(tab):
    def observed(goal, last_action="", error=""):
        return {
            "goal_object": [{"type": "text", "text": goal}],
            "url": tab.url,
            "open_pages_urls": [tab.url],
            "screenshot": np.array(Image.open(io.BytesIO(tab.screenshot(type="jpeg")))),
            "dom_object": tab.context.new_cdp_session(tab).send("DOMSnapshot.captureSnapshot", {"computedStyles": []}),
            "extra_element_properties": {},
            "last_action": last_action,
            "last_action_error": error,
        }

    tab.set_content(FORM)
    return observed


def test_a_page_has_its_frames_in_place_and_no_password(observed):
    snapshot, bids = gym_page(observed("Go"))
    button = next(int(id_) for id_, bid in bids.items() if bid == "a3")
    assert snapshot.nodes[button].box[:2] == (208, 108)
    assert "hunter22" not in snapshot.model_dump_json()


def test_the_history_has_only_what_was_done_in_this_episode(observed, tab):
    policy, goal = GymPolicy(load_model("lexical")), 'Type "Oslo" as the city and press Search'
    first = policy.action_for(observed(goal))
    assert first == policy.action_for(observed(goal, first, "TimeoutError")) == "fill('1', 'Oslo')"
    tab.fill("[bid='1']", "Oslo")
    assert policy.action_for(observed(goal, first)) == "click('a3')"
    assert policy.history == ["[textbox]  City -> TYPE: Oslo", "[button]  Search -> CLICK"]
    policy.action_for(observed(goal))
    assert len(policy.history) == 1


def test_if_the_episode_outlasts_done_the_next_suggestion_is_taken(observed):
    class Hasty:
        def predict(self, sample):
            return Prediction(None, Action(None, "DONE", "42"), (Action(None, "RELOAD"), Action(None, "BACK")))

    policy = GymPolicy(Hasty())
    assert (first := policy.action_for(observed("Go"))) == "send_msg_to_user('42')"
    assert policy.action_for(observed("Go", first)) == "go_back()"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_a_value_stays_text_in_an_action(value):
    source = action_source(Action("5", "TYPE", value), {"5": "a1"}, [], Box(0, 0, 800, 600))
    assert parse_action(source).action == Action("a1", "TYPE", value)


@pytest.mark.parametrize("name", ["lexical", "alltogether"])
def test_reproducibility_mode_stops_sampling(name):
    settings = without_sampling(name, {"chat.temperature": 1, "chat.retries": 1})
    chat = find_checkpoint(name).changed(settings).settings.chat
    assert (chat.temperature, chat.retries) == (0, 1)
