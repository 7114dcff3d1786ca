import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from pydantic import ValidationError

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.formats.mind2web.conversion import as_step
from dualvcr_replay.formats.mind2web.records import TaskStep
from dualvcr_replay.sample.cleaning import CleanedSnapshot
from tests.support.data import element, exported_click, snapshot

BOX = (10, 10, 100, 40)
any_box = st.none() | st.tuples(*[st.integers(-20, 200)] * 2, *[st.integers(0, 200)] * 2)
any_tag = st.sampled_from(["a", "div", "input", "li", "svg", "text", "option"]) | st.text(min_size=1, max_size=5)
any_attributes = st.dictionaries(
    st.sampled_from(["title", "role", "class", "aria_label", "value", "data_x"]), st.text()
)
any_tree = st.recursive(
    st.text(),
    lambda children: st.builds(
        lambda tag, box, inside, attributes: element(tag, box, *inside, **attributes),
        any_tag.filter(lambda tag: tag != "#text"),
        any_box,
        st.lists(children, max_size=4),
        any_attributes,
    ),
    max_leaves=15,
)


@given(st.lists(any_tree, max_size=4), st.data())
def test_any_page_exports_as_xml_and_reads_back_as_the_live_page(trees, data):
    page = snapshot(*trees)
    target = data.draw(st.sampled_from([index for index in range(len(page.nodes)) if page.has_element(index)]))
    record = exported_click(page, target)
    etree.fromstring(record["cleaned_html"])
    marked = etree.fromstring(record["raw_html"]).xpath("//*[@data_pw_testid_buckeye='uid']")
    assert [node.get("backend_node_id") for node in marked] == [str(target)]

    ((replayed, label),) = examples(Episode("id", "task", {}, [as_step(TaskStep(record, ""))]))
    live = CleanedSnapshot(page).page()
    assert (replayed.page.cleaned_html, replayed.page.candidates) == (live.cleaned_html, live.candidates)
    assert label.targets == BrowserCapture(page).targets_for(str(target))
    assert len(live.candidates) == len(record["pos_candidates"]) + len(record["neg_candidates"])


def test_the_cleaned_form():
    page = snapshot(
        element(
            "div", BOX, element("div", BOX, element("a", BOX, "  Café\xa0& bar ", role="link", href="/x", class_="big"))
        ),
        element("input", (10, 60, 90, 20), type="text", aria_label=" To ", value="Oslo"),
        element("div", None, "Hidden"),
        element("svg", (0, 90, 9, 9), class_="red SearchIcon"),
    )
    assert CleanedSnapshot(page).cleaned_html().splitlines() == [
        '<html backend_node_id="0">',
        '  <a backend_node_id="3">',
        '    <text backend_node_id="4">Café &amp; bar</text>',
        "  </a>",
        '  <input backend_node_id="5" type="text" aria_label="To" input_value="Oslo"/>',
        "</html>",
    ]


def test_a_press_inside_a_control_is_promoted_to_it():
    page = snapshot(
        element("li", BOX, element("span", (12, 12, 30, 20), "Oslo")), element("a", (0, 90, 50, 20), "Other")
    )
    (positive,) = exported_click(page, 2)["pos_candidates"]
    assert (positive["tag"], positive["is_top_level_target"], positive["is_original_target"]) == ("li", True, False)
    assert json.loads(positive["attributes"])["bounding_box_rect"] == "10,10,100,40"


def test_a_page_thousands_deep_keeps_its_target():
    nodes = [{"parent": index - 1, "tag": "div", "box": BOX, "attributes": {"title": "x"}} for index in range(3000)]
    nodes.append({"parent": 2999, "text": "Deep", "box": BOX})
    page = Snapshot(version=1, url="", viewport=BOX, nodes=nodes)
    record = exported_click(page, 2999)
    assert etree.fromstring(record["cleaned_html"]).xpath("string(//*[@backend_node_id='2999'])").strip() == "Deep"
    assert [positive["backend_node_id"] for positive in record["pos_candidates"]] == ["2999"]


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([{"parent": 0, "tag": "html"}], "root"),
        ([{"parent": -1, "tag": "html"}, {"parent": 1, "tag": "a"}], "earlier element"),
        ([{"parent": -1, "tag": "html"}, {"parent": 0, "text": "x"}, {"parent": 1, "tag": "a"}], "earlier element"),
        ([{"parent": -1, "tag": "html"}] + [{"parent": 0, "tag": "a"}] * 50_000, "limit is 50,000"),
    ],
)
def test_what_is_no_snapshot(nodes, cause):
    with pytest.raises(ValidationError, match=cause):
        Snapshot(version=1, url="", viewport=BOX, nodes=nodes)


def test_real_pages_get_the_published_candidates(real_steps):
    for action in json.loads(real_steps.read_text())[0]["actions"]:
        originals = list(etree.fromstring(action["raw_html"].encode()).iter())
        index_of = {node: index for index, node in enumerate(originals)}
        nodes = [
            {
                "parent": index_of.get(node.getparent(), -1),
                **({"text": node.text or ""} if node.tag == "text" else {"tag": node.tag}),
                "attributes": {name.replace("_", "-"): value for name, value in node.items()},
                "box": Box.parse(node.get("bounding_box_rect", "")),
                "clickable": "is_clickable" in node.attrib,
            }
            for node in originals
        ]
        cleaned = CleanedSnapshot(Snapshot(version=1, url="", viewport=BOX, nodes=nodes))
        ours = {originals[node.id].get("backend_node_id") for node in cleaned.candidates}
        published = {candidate["backend_node_id"] for candidate in action["pos_candidates"] + action["neg_candidates"]}
        assert len(ours & published) / len(ours | published) > 0.9


@given(
    st.text("abc", max_size=8),
    st.text(max_size=50).filter(lambda name: "->" not in name),
    st.sampled_from(["TYPE", "SELECT"]),
    st.text(),
)
def test_history_entries_read_back(role, name, op, value):
    past = PastAction(role, name, op, value)
    assert PastAction.parse(str(past)) == past


def test_history_entries_have_the_published_quirks():
    assert str(PastAction("input", "", "CLICK")) == "[input]   -> CLICK"
    assert str(PastAction("link", "x" * 51, "HOVER")) == f"[link]  {'x' * 50}... -> HOVER"
