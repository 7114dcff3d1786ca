"""The ranker that reads all its candidates in one pass, and the step type that `lite` predicts beside its ranking."""

import pickle
from dataclasses import replace

import pytest
import torch

from dualvcr import Sample, UserError, load_model
from dualvcr.models.assembly import StageBuilder
from dualvcr.models.inspection import ranker_input
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.sample.page import Candidate, Page
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support.data import element, jpeg, sample

NAMES = "Shoes", "Hats", "Coats", "Unabridged Kölner dictionaries " * 9
LINKS = [element("a", (0, 30 * row, 90, 20), name) for row, name in enumerate(NAMES)]


def test_the_order_of_the_candidates_makes_no_difference(lite):
    parsed = ParsedSample(sample("Buy a hat", *LINKS))
    forwards, backwards = (lite.ranker.score_with_step_type(parsed, parsed.elements[::step]) for step in (1, -1))
    assert forwards.logits == pytest.approx(backwards.logits[::-1], abs=1e-4)
    assert forwards.step_type == pytest.approx(backwards.step_type, abs=1e-4)


def test_steps_laid_end_to_end_agree_with_transformers_own_bert_within_1e_4(lite):
    steps = [ParsedSample(sample(task, *LINKS[:size])) for task, size in (("Buy a hat", 4), ("Look at shoes now", 2))]
    sequences, network = [lite.ranker.inputs.sequence(step, None, step.elements) for step in steps], lite.ranker.network
    with torch.no_grad():
        for sequence, logits in zip(sequences, network(sequences).candidates, strict=True):
            passages, is_first = torch.tensor(sequence.passages), torch.tensor(sequence.positions) == 0
            row, column = passages[:, None], passages[None]
            sees = (row == column) | (row == 0) | (column == 0) | (is_first[:, None] & is_first[None])
            mask = torch.where(sees, 0, -torch.inf)[None, None]
            states = network.backbone.bert.encoder(network._embedded([sequence])[None], mask).last_hidden_state[0]
            plain = network.backbone.classifier(network.backbone.bert.pooler(states[is_first][1:, None]))[:, 0]
            torch.testing.assert_close(logits[logits.isfinite()], plain, atol=1e-4, rtol=0)


@pytest.mark.parametrize("task", ["Buy a hat", "Buy a hat " * 200], ids=["short", "long"])
def test_inspect_shows_exactly_what_it_is_fed(lite, task):
    page = sample(task, *LINKS, history=["[textbox]  Search the whole shop -> TYPE: Woolly hats"] * 5)
    shown, parsed, tokenizer = ranker_input(lite.checkpoint, page), ParsedSample(page), lite.ranker.network.tokenizer
    fed = lite.ranker.inputs.sequence(parsed, None, parsed.elements)
    for passage, text in enumerate([shown.query, *shown.candidates.values()]):
        tokens = [
            token for token, token_passage in zip(fed.tokens, fed.passages, strict=True) if token_passage == passage
        ]
        assert tokenizer(text.replace("|", ""), add_special_tokens=False)["input_ids"] == [
            token for token in tokens if token not in tokenizer.all_special_ids
        ]


def test_with_vision_it_can_learn_from_the_picture_and_is_unchanged_until_then(lite):
    parsed = ParsedSample(sample("Buy a hat", *LINKS, screenshot=Screenshot(jpeg, Box(0, 0, 800, 600))))
    seeing = lite.checkpoint.changed({"ranker.vision": "regions"})
    assert StageBuilder(seeing, "cpu", 0).ranker().score(parsed, parsed.elements) == lite.ranker.score(
        parsed, parsed.elements
    )
    ranker = StageBuilder(seeing, "cpu", 0, for_training=True).ranker()
    logits = ranker.network([ranker.inputs.sequence(parsed, ranker.image_features(parsed), parsed.elements)])
    logits.candidates[0, 0].backward()
    assert ranker.network.new_parts["projection"][2].weight.grad.any()


def test_a_step_reaches_the_trainer_whole_from_a_worker(lite):
    parsed = ParsedSample(sample("Buy a hat", *LINKS))
    sequence = lite.ranker.inputs.sequence(parsed, None, parsed.elements)
    assert pickle.loads(pickle.dumps(sequence)) == sequence


def test_a_layout_that_it_lacks_is_refused_with_the_remedy():
    with pytest.raises(UserError, match=r"ranker\.listwise=false"):
        load_model("lite", settings={"ranker.vision": "whole_image"})


def test_lite_ends_a_task_that_is_done_and_only_where_ending_is_an_answer(lite):
    heading = element("h1", (200, 0, 300, 40), "Hats")
    before = replace(sample("Go to the Hats page", *LINKS[:3]), actions="all")
    after = replace(
        sample("Go to the Hats page", *LINKS[:3], heading, history=["[link]  Hats -> CLICK"]), actions="all"
    )
    assert [lite.predict(step).action.op for step in (before, after)] == ["CLICK", "DONE"]
    assert lite.predict(replace(after, actions="mind2web")).action.element is not None


def test_lite_says_when_nothing_fits(lite):
    clear, misplaced = (
        lite.predict(sample(task, *LINKS[:3])) for task in ("Open Hats", "Download the 2021 tax return form")
    )
    assert (clear.nothing_fits, misplaced.nothing_fits, misplaced.is_sure) == (False, True, False)


def test_lite_presses_enter_in_a_search_box_that_has_no_button(lite):
    box = element("input", (200, 0, 200, 20), type="search", placeholder="Search", value="green tea")
    page = sample("Search for green tea", *LINKS[:3], box, history=["[searchbox]  Search -> TYPE: green tea"])
    assert lite.predict(replace(page, actions="all")).action.op == "ENTER"


def test_of_nested_controls_with_the_same_words_the_inner_one_is_chosen(lite):
    html = '<li backend_node_id="1"><a backend_node_id="2"><span backend_node_id="3"><text>Hats</text></span></a></li>'
    page = Page(html, [Candidate(str(id_), tag, None, {}) for id_, tag in enumerate(("li", "a", "span"), start=1)])
    assert [suggestion.element for suggestion in lite.predict(Sample("Open Hats", (), page)).suggestions] == ["3"]
