import copy
import json
import os
import pickle
import re
from collections import defaultdict
from random import Random

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from dualvcr import Action, UserError, load_model, replay
from dualvcr.models.mindact import texts
from dualvcr.models.mindact.multiple_choice import MultipleChoice
from dualvcr.models.mindact.pruning import Tree
from dualvcr.models.mindact.tournament import Tournament
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.sample.page import Candidate, Page
from tests.support import command, data

ID = "backend_node_id"


def test_the_reference_vectors(real_steps):
    vectors = json.loads(real_steps.with_name("mindact-vectors.json").read_text())
    for expected, (sample, label) in zip(vectors, examples(next(read_episodes([real_steps]))), strict=True):
        page = sample.page
        assert {id_: texts.ranker_text(page, id_) for id_ in expected["ranker_texts"]} == expected["ranker_texts"]
        for group in expected["predictor_groups"]:
            asked = MultipleChoice.about(sample, reversed(group["candidates"]))
            gold = next((candidate for candidate in group["candidates"] if candidate in label.targets), None)
            ours = asked.snippet, asked.question, asked.answer(gold, label.op, label.value)
            assert ours == (group["snippet"], group["question"], group["target"])
    shown = command.json_of("inspect", real_steps, "--step", 4, "--model", "mindact")
    assert shown["candidates"].items() >= vectors[4]["ranker_texts"].items()


def prune_a_copy(root, ids):
    """The published procedure, done plainly on a copy of the whole page."""
    marked = set()
    for node in (node for node in root.iter() if node.get(ID) in ids):
        depth = len(list(node.iterancestors()))
        below = [
            descendant for descendant in node.iterdescendants() if len(list(descendant.iterancestors())) - depth <= 6
        ][:50]
        beside = [
            sibling
            for before in (True, False)
            for sibling in [s for s in node.itersiblings(preceding=before) if s.tag != "text"][:3]
        ]
        marked |= {kept_node.get(ID, "") for kept_node in (node, *node.iterancestors(), *below, *beside)}
    root = copy.deepcopy(root)
    for node in reversed(list(root.iter())):
        parent = node.getparent()
        if (parent if node.tag == "text" else node).get(ID, "") not in marked and parent is not None:
            parent.remove(node)
            continue
        if node.get(ID) not in ids:
            node.attrib.pop(ID, None)
        if (
            parent is not None
            and node.tag != "text"
            and not node.attrib
            and node.find("text") is None
            and len(node) <= 1
        ):
            for child in node:
                node.addprevious(child)
            parent.remove(node)
    for number, node in enumerate(root.xpath(f"//*[@{ID}]")):
        rest = {name: value for name, value in node.items() if name != ID}
        node.attrib.clear()
        node.attrib.update({"id": str(number), **rest})
    return etree.tostring(root, encoding="unicode").replace(" title=", " meta=")


@given(st.integers(0, 10**6), st.integers(2, 150), st.sampled_from([2, 5, 150]))
def test_the_local_walk_agrees_with_pruning_a_copy(seed, size, possible_parents):
    rng, elements = Random(seed), [etree.Element("html", {ID: "0"})]
    for number in range(1, size):
        tag = rng.choice(["div", "div", "a", "text"])
        node = etree.SubElement(
            rng.choice(elements[-possible_parents:]), tag, {ID: str(number)} if rng.random() < 0.95 else {}
        )
        node.text, node.tail = (
            'a "b" & c' if tag == "text" else rng.choice([None, "\n "]),
            rng.choice([None, "\n"]),
        )
        if tag != "text":
            node.attrib.update({"title": "x<y"} if rng.random() < 0.3 else {})
            elements.append(node)
    named = [node.get(ID) for node in elements if node.get(ID)]
    ids = rng.sample(named, min(rng.randint(1, 5), len(named)))
    tree = Tree(elements[0])
    assert tree.prune(ids).xml == re.sub(r"\s+", " ", prune_a_copy(elements[0], ids))
    for id_ in ids:
        before, near, after, subtree = tree.excerpt(id_)
        assert subtree == tree.prune([id_]).subtrees[id_]
        assert (
            re.sub(r"<(\w+)([^<>/]*)></\1>", r"<\1\2/>", tree.prune([id_]).xml.replace(subtree, ""))
            == before + near + after
        )


def test_descriptions_and_the_parenthesis_form():
    html = """<html backend_node_id="1">
      <input backend_node_id="2" type="Search" name="search" title="http://x" alt="None"
             placeholder="one two extraordinarilylong three four five six"/>
      <a backend_node_id="3"><text>Say "hi" &amp; (wave)</text></a>
    </html>"""
    page = Page(html, [Candidate("2", "input", None, {})])
    assert (
        texts.ranker_text(page, "2")
        == "ancestors: /html/aSay hi &/wave\ntarget: (input id=0 search one two three four five )"
    )


@pytest.mark.parametrize(
    ("output", "parsed"),
    [
        (" C. Action: TYPE Value: New York ", ("y", "TYPE", "New York")),
        ("B.\nAction: SELECT\nValue: 2\nmore", ("x", "SELECT", "2")),
        ("B.", ("x", "", "")),
        ("A.", None),
        ("F. Action: CLICK", None),
        ("", None),
    ],
)
def test_parsing(output, parsed):
    assert MultipleChoice("", "", {"x": "B. (a)", "y": "C. (b)"}).parse(output) == parsed


def tournament(candidates, judge, rng):
    rounds = Tournament(candidates, rng)
    while groups := rounds.next_round():
        rounds.record(judge(groups))
    return rounds.winner


@given(st.integers(2, 60), st.integers(0, 1000), st.floats(0, 1))
def test_the_tournament_in_batches_equals_the_published_one(size, seed, eagerness):
    def pick(group):
        rng = Random(f"{seed} {sorted(group)}")
        return Action(rng.choice(sorted(group)), "TYPE", " ".join(sorted(group))) if rng.random() < eagerness else None

    candidates = list(map(str, range(size)))
    queue, last = candidates.copy(), None
    Random(seed).shuffle(queue)
    while len(queue) > 1:
        winner, queue = pick(queue[:5]), queue[5:]
        if winner:
            last, queue = winner, [*queue, winner.element]
    assert tournament(candidates, lambda groups: list(map(pick, groups)), Random(seed)) == (last if queue else None)


@pytest.mark.parametrize("verdict", [Action("only", "CLICK"), None])
def test_the_tournament_asks_about_a_lone_candidate(verdict):
    assert tournament(["only"], lambda groups: [verdict], Random(0)) == verdict


@pytest.mark.parametrize("query_first", [True, False])
def test_a_checkpoint_in_the_published_form_gets_the_published_tokens(tiny, query_first):
    names = {
        "ranker.backbone": tiny["deberta-ranker"],
        "predictor.backbone": tiny["t5"],
        "predictor.tokenizer": tiny["t5"],
    }
    model = load_model("mindact", device="cpu", settings=names | {"ranker.query_first": query_first})
    sample, _ = list(examples(data.episode(data.task(instruction="long " * 600))))[1]
    parsed = ParsedSample(sample)

    pairs = [
        (texts.ranker_query(sample, 3), texts.ranker_text(sample.page, candidate.id)) for candidate in parsed.elements
    ]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny["deberta-ranker"])
    inputs = tokenizer([pair[:: 1 if query_first else -1] for pair in pairs], truncation=True, max_length=512)
    rows = model.ranker.inputs.sequences(parsed, None, parsed.elements)
    assert [row.tokens for row in rows] == inputs["input_ids"]
    plain = model.ranker.network.backbone(torch.tensor(inputs["input_ids"])).logits[:, 0]
    assert model.ranker.logits(rows) == pytest.approx(plain.tolist(), abs=1e-6)

    asked, row = model.predictor.inputs.question(parsed, None, ["1", "0"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny["t5"])
    snippet = tokenizer(asked.snippet, add_special_tokens=False, truncation=True, max_length=512)["input_ids"]
    assert row.tokens == snippet + tokenizer(asked.question, truncation=True, max_length=512)["input_ids"]
    assert model.predict(sample) == model.predict(sample)


def published(tmp_path, content):
    (tmp_path / "scores.pkl").write_bytes(pickle.dumps(content))
    return load_model("lexical", settings={"ranker.kind": "published", "ranker.scores": str(tmp_path / "scores.pkl")})


def test_published_scores_stand_in_for_a_ranker(tmp_path):
    scores = defaultdict(dict, {"t1_t1-0": {"0": np.float32(0.1), "1": 0.9}, "t1_t1-1": {"0": 0.5, "1": 0.5}})
    model = published(tmp_path, {"scores": scores, "ranks": {}})
    assert replay(model, [data.episode(data.task())])["recall"]["1"] == 0.5
    with pytest.raises(UserError, match="no scores for the step t2_t2-0"):
        replay(model, [data.episode(data.task("t2"))])


def test_published_scores_alone_decide_even_for_a_model_with_a_shortlist(tmp_path):
    labels = [f"Product {number}" for number in range(40)]
    record = data.task(steps=1, instruction="Open Product 3") | {"actions": [data.action("a", labels, 37)]}
    scores = {str(number): (number * 7 % 40 + 1) / 50 for number in range(40)}
    (tmp_path / "scores.pkl").write_bytes(pickle.dumps({"scores": {"t1_a": scores}}))
    model = load_model("lite", settings={"ranker.kind": "published", "ranker.scores": str(tmp_path / "scores.pkl")})
    ((sample, _),) = examples(data.episode(record))
    assert list(model.predict(sample).ranking) == sorted(scores, key=scores.get, reverse=True)


def test_a_score_file_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(UserError, match="not plain data"):
        published(tmp_path, {"scores": MakesAFolder()})
    assert not (tmp_path / "made").exists()
