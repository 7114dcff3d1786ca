import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr import UserError, read_tasks
from dualvcr_db.review.edits import Judge
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.sessions.changes import Finish
from dualvcr_replay.datasets.card import Recipe
from dualvcr_replay.datasets.folder import write_dataset
from dualvcr_replay.datasets.sites import site_of
from dualvcr_replay.datasets.splits import SplitKeys, leaks, split
from dualvcr_replay.formats.files import read_episodes
from tests.support import command, data
from tests.support.recorder import centre_colour

RECORDS = [
    data.task(f"t{number}", 1, f"Task {number}") | {"website": f"site{number % 20}", "domain": f"domain{number % 10}"}
    for number in range(100)
]


def written(out, records=RECORDS, seed=0, suffix=".json"):
    return write_dataset(lambda: map(data.episode, records), Recipe("tests", suffix.lstrip("."), 0.1, seed), out)


@given(
    st.lists(st.tuples(*(st.sampled_from(["", *letters]) for letters in ("abcdefgh", "stuvw", "xyz")))),
    st.integers(0, 9),
)
def test_no_split_leaks_and_training_is_never_empty(rows, seed):
    tasks = [SplitKeys(str(number), *row) for number, row in enumerate(rows)]
    splits = split(tasks, 0.2, seed)
    train = splits["train"]
    assert bool(train) == bool(tasks)
    assert sorted(task for members in splits.values() for task in members) == sorted(tasks)
    for name, keys in (("test_task", [0, 1]), ("test_website", [0, 1, 2]), ("test_domain", [0, 1, 2, 3])):
        assert not any(task[at] and task[at] == other[at] for task in splits[name] for other in train for at in keys)
    assert {task.website for task in splits["test_task"]} <= {task.website for task in train}


def test_the_leak_check_sees_through_case_and_punctuation():
    seen, duplicate = (
        SplitKeys.of(data.episode(data.task(*fields))) for fields in (("a", 1, "Buy a hat."), ("b", 1, "buy a  HAT"))
    )
    found = [leak[:2] for leak in leaks({"train": [seen], "test_website": [duplicate]})]
    assert found == [("test_website", "wording"), ("test_website", "website")]


def test_the_hash_follows_content_and_seed_but_not_order_or_format(tmp_path):
    card = written(tmp_path / "first")
    assert {name: contents.tasks for name, contents in card.splits.items()} == {
        "train": 70, "test_task": 10, "test_website": 10, "test_domain": 10
    }  # fmt: skip
    assert card.content_hash in (tmp_path / "first" / "README.md").read_text()
    assert len(list(read_tasks([tmp_path / "first"]))) == 100
    assert written(tmp_path / "same", RECORDS[::-1], suffix=".parquet").content_hash == card.content_hash
    assert written(tmp_path / "seed", seed=1).content_hash != card.content_hash
    changed = [RECORDS[0] | {"actions": [data.action("t0-0", target=0)]}, *RECORDS[1:]]
    assert written(tmp_path / "label", changed).content_hash != card.content_hash
    with pytest.raises(UserError, match="not empty"):
        written(tmp_path / "first")


def test_the_card_says_why_a_split_is_missing_and_keeps_names_as_text(tmp_path):
    written(tmp_path / "out", [data.task(name, 1, name) | {"website": "<b>|x"} for name in "ab"])
    card = (tmp_path / "out" / "README.md").read_text()
    assert "There is no test_domain" in card
    assert r"\<b\>\|x" in card


def test_filters_choose_what_is_exported(store, tmp_path):
    for session, name, fields in (("a", "one", {}), ("b", "one", {"blind": True}), ("c", "two", {"website": "other"})):
        for change in (data.start(session, session, **fields), data.click(session, picture=data.picture())):
            store.apply(change, Member(name, is_reviewer=False))
    store.review.edit(OWNER, 1, 1, Judge(kind="approve"))

    def exported(*filters):
        command.output_of("export", tmp_path / "out.json", "--db", store.name, "--unfinished", *filters)
        return "".join(task.id for task in read_tasks([tmp_path / "out.json"]))

    assert [exported(flag) for flag in ("--approved", "--blind", "--website=Other", "--annotator=one")] == [
        "a",
        "b",
        "c",
        "ab",
    ]
    command.output_of("dataset", tmp_path / "set", "--db", store.name, "--annotator=one", "--unfinished")
    splits = json.loads((tmp_path / "set" / "card.json").read_text())["splits"]
    assert {name: members["screenshots"] for name, members in splits.items()} == {"train": 1, "test_task": 1}


def test_wordings_that_repeat_across_sites_cost_no_task(tmp_path):
    records = [
        data.task(f"t{site}-{wording}", 1, f"Task {wording}")
        | {"website": f"site{site}", "domain": f"domain{site % 2}"}
        for site in range(6)
        for wording in range(5)
    ]
    card = written(tmp_path / "out", records)
    assert {name: contents.tasks for name, contents in card.splits.items()} == {"train": 24, "test_task": 6}
    assert any("There is no test_website" in remark for remark in card.remarks())


def test_recordings_that_are_under_way_are_left_out_and_counted(store, tmp_path):
    for change in (data.start("a"), data.click("a"), Finish(**data.stamp("a")), data.start("b"), data.click("b")):
        store.apply(change)
    assert "Left out 1 unfinished recording" in command.output_of("dataset", tmp_path / "set", "--db", store.name)
    assert [task.id for task in read_tasks([tmp_path / "set"])] == ["a"]


@pytest.mark.parametrize("file_format", ["json", "parquet", "episodes"])
def test_a_zipped_data_set_keeps_its_pictures(store, tmp_path, file_format):
    for change in (data.start(), data.click(picture=data.picture("blue")), Finish(**data.stamp())):
        store.apply(change)
    write_dataset(store.episodes, Recipe("tests", file_format, 0, 0), tmp_path / "dataset")
    archive = shutil.make_archive(str(tmp_path / "download"), "zip", tmp_path, "dataset")
    shutil.rmtree(tmp_path / "dataset")
    ((step,),) = (episode.steps for episode in read_episodes([archive]))
    assert centre_colour(step.screenshot.open()[0]) == (0, 0, 255)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("en.shop.example", "FR.shop.example.", True),
        ("m.shop.co.uk", "https://www.shop.co.uk:8443/cart", True),
        ("en.bücher.de", "xn--bcher-kva.de", True),
        ("shop.co.uk", "news.co.uk", False),
        ("ann.github.io", "bob.github.io", False),
        ("10.0.0.1", "192.168.0.1", False),
        ("The shop", "The bank", False),
    ],
)
def test_a_site_is_a_registrable_domain(one, other, is_same):
    assert (site_of(one) == site_of(other)) == is_same


def test_another_language_of_a_site_is_no_unseen_site(tmp_path):
    records = [
        data.task(f"t{n}", 1, f"Task {n}") | {"website": f"{('en', 'fr')[n % 2]}.shop.example"} for n in range(9)
    ]
    assert set(written(tmp_path / "out", records).splits) == {"train", "test_task"}
