import json
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr import Action, UserError
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.episode.cases import cases
from dualvcr_replay.formats.browsergym.actions import parse_action
from dualvcr_replay.formats.browsergym.capture import AccessibilityTreeCapture
from dualvcr_replay.formats.browsergym.tree import parse_tree
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.sample.masks import ValueMask
from tests.support import command, data, full_episodes


@pytest.mark.parametrize(
    ("source", "action"),
    [
        ("click('11', button='left')", Action("11", "CLICK")),
        ('dblclick("11")', Action("11", "CLICK")),
        ("fill('20', 'a\\nb')", Action("20", "TYPE", "a\nb")),
        ("clear(20)", Action("20", "TYPE")),
        ("select_option('21', ['Small', 'Large'])", Action("21", "SELECT", "Small, Large")),
        ("press('20', 'Enter')", Action("20", "ENTER")),
        ("press(bid='20', key_comb='Control+a')", Action("20", "PRESS", "Control+a")),
        ("scroll(0, -500)", Action(None, "SCROLL", "up")),
        ("drag_and_drop('11', '20')", Action("11", "DRAG", destination="20")),
        ("go_back", Action(None, "BACK")),
        ("stop('It's $4 (net)')", Action(None, "DONE", "It's $4 (net)")),
        ("stop('It is called \"Tea\\", Action(None, "DONE", 'It is called "Tea')),
        ('click("398\\', Action("398", "CLICK")),
        ("fill('20', 'I'm here')", Action("20", "TYPE", "I'm here")),
        ("goto('http://a.example/')}", Action(None, "GOTO", "http://a.example/")),
        ('click("My cart\\', None),
        ("report_infeasible(reason='Closed')", Action(None, "DONE", "Closed")),
        *(
            (source, None)
            for source in ("noop(1000)", "The price is $4.", "click()", "click(__import__('os').getpid())")
        ),
        ("click('1'); click('2')", None),
        ("scroll(0, 1e999)", None),
    ],
)
def test_actions(source, action):
    performed = parse_action(source)
    assert (performed and performed.action) == action


@given(st.text(), st.text())
def test_any_name_and_value_come_back_from_a_tree(name, value):
    (line,) = parse_tree(f"\t\t[7] textbox {name!r} value={value!r}, required")
    plain = (name.replace("\0", ""), {"value": value.replace("\0", ""), "required": "True"})
    assert (line.depth, line.id, line.name, line.properties) == (2, "7", *plain)


@given(st.text(alphabet="\t\n[]1 '\"\\,=ab<&\x01"), st.text(max_size=30))
def test_no_tree_or_action_raises(tree, inside):
    capture = AccessibilityTreeCapture(tree)
    assert all(capture.keeps(candidate.id) for candidate in capture.page(None).candidates)
    assert parse_action(f"stop({inside})").action.op == "DONE"


def test_models_read_a_tree_as_a_page(tmp_path):
    (episode,) = read_episodes(
        [data.write(tmp_path / "runs.jsonl", full_episodes.run("fill('20', 'tea')", "click('a30')"))]
    )
    _, second = cases(episode)
    assert (second.sample.history, second.label.targets) == (("[searchbox]  Find -> TYPE: tea",), {"a30"})
    elements = ParsedSample(second.sample).by_id
    assert [(elements[id_].op, elements[id_].label) for id_ in ("11", "20")] == [
        ("CLICK", 'Ann\'s "cart"'),
        ("TYPE", "Find"),
    ]
    assert (elements["20"].value, elements["21"].options, elements["21"].chosen) == (
        "tea, green",
        ["Small", "Large"],
        "Small",
    )
    assert (second.sample.page.url, second.step.capture.is_truncated) == ("http://shop.example/", True)


@pytest.mark.parametrize("secret", ["Ann's", "\ue604", "Two le"])
def test_a_mask_finds_text_that_the_tree_has_escaped_or_cut(secret):
    capture = AccessibilityTreeCapture(full_episodes.TREE)
    masked, _ = capture.masked(ValueMask(secret))
    assert "[masked]" in masked.tree
    assert secret not in masked.tree + masked.page(None).cleaned_html
    assert masked.page(None).candidates[-1] == capture.page(None).candidates[-1]


def test_a_model_labelled_run_says_so_in_every_export(tmp_path):
    runs, db = tmp_path / "runs.jsonl.xz", tmp_path / "store.db"
    runs.write_bytes(lzma.compress(json.dumps(full_episodes.run("noop()", "click('11')", "stop('Done')")).encode()))
    output = command.output_of("import", runs, "--db", db)
    assert "Model-labelled: 1 task." in output
    assert "no steps: noop 1." in output
    for name in ("out.json", "out.parquet", "out.jsonl"):
        command.output_of("export", tmp_path / name, "--db", db)
        (episode,) = read_episodes([tmp_path / name])
        assert (episode.labelled_by, next(cases(episode)).label.targets) == ("model", {"11"})
    command.output_of("dataset", tmp_path / "set", runs, "--format=chat")
    assert "Model-labelled tasks, whose actions no person chose: 1." in (tmp_path / "set" / "README.md").read_text()
    assert json.loads((tmp_path / "set" / "train.jsonl").read_bytes().splitlines()[0])["labelled_by"] == "model"
    assert "Model-labelled" not in command.output_of("import", runs, "--db", tmp_path / "b.db", "--labelled-by=person")


def test_a_cut_archive_is_refused(tmp_path):
    (tmp_path / "runs.jsonl.xz").write_bytes(lzma.compress(json.dumps(full_episodes.run("click('11')")).encode())[:-20])
    with pytest.raises(UserError, match="cannot be unpacked"):
        list(read_episodes([tmp_path / "runs.jsonl.xz"]))
