import json
from dataclasses import replace

from dualvcr.models.memory.sources import GivenDemonstrations
from dualvcr.training.split import split_episodes
from dualvcr_db.review.edits import Judge, MaskRegion, MaskValue
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.datasets.card import Recipe
from dualvcr_replay.datasets.folder import planned_splits, write_dataset
from dualvcr_replay.episode.episode import generated_id, source_id
from tests.support.command import run
from tests.support.parts_shop import PASSWORD


def edit_source(store, edit):
    source = next(session for session in store.sessions() if session.id == "order")
    store.review.edit(OWNER, source.number, source.version, edit)


def text_of(episode):
    return " ".join(step.description + step.capture.to_json() for step in episode.steps)


def test_a_row_that_passed_becomes_an_episode_that_follows_its_source(shop, store, tmp_path):
    (tmp_path / "rows.csv").write_text("part,quantity\nOak peg,8\nAnvil,1")
    output = run("rerun", "order", "--rows", tmp_path / "rows.csv", "--record", "--headless", "--json")
    id_, not_recorded = (row["recorded"] for row in json.loads(output.stdout)["episodes"])
    episode = store.episode(id_)
    assert (not_recorded, episode.task, episode.labelled_by) == (None, "Order 8 of Oak peg", "rerun")
    assert episode.details["generated_from"] == "order"
    assert [step.action.value for step in episode.steps if step.action.op == "TYPE"][1:] == ["[masked]", "Oak peg", "8"]
    assert all(step.has_page and step.screenshot for step in episode.steps)
    assert PASSWORD not in text_of(episode)

    # Exports have it. Memory and `rerun --all` read the outlines, and do not.
    assert [stored.id for stored in store.episodes()] == ["order", "lookup", id_]
    assert list(store.outlines.revisions()) == ["order", "lookup"]
    assert len(GivenDemonstrations("file", store.episodes()).demonstrations()) == 2

    last = list(store.episode("order").steps)[-1]
    heading = next(node for node in last.capture.snapshot.nodes if node.tag == "h1")
    for secret, mask in (
        ("Marta Quist", MaskValue(secret="Marta Quist")),
        ("Thank you", MaskRegion(step=last.id, region=heading.box)),
    ):
        assert secret in text_of(store.episode(id_))
        edit_source(store, mask)
        assert secret not in text_of(store.episode(id_))

    edit_source(store, Judge(kind="reject"))
    assert [stored.id for stored in store.episodes()] == ["lookup"]


def test_a_source_and_its_offspring_share_a_split_and_are_counted_apart(shop_episodes, tmp_path):
    shown = replace(shop_episodes["order"], steps=shop_episodes["order"].steps[:1])
    episodes = [
        replace(shown, id=generated_id(source) if number else source, task=f"Order {number} of {source}")
        for source in "abcde"
        for number in range(3)
    ]
    for seed in range(5):
        splits = planned_splits(episodes, Recipe("test", "episodes", 0.25, seed))
        held_out = split_episodes(episodes, 0.25, seed).held_out
        for ids in (splits["test_task"], held_out):
            assert len(ids) == 3 * len(set(map(source_id, ids))) > 0
    card = write_dataset(lambda: episodes, Recipe("test", "episodes", 0.25, 0), tmp_path / "set")
    assert card.splits["train"].labelled_by == {"person": 4, "rerun": 8}
    assert "that it repeats: 10." in card.markdown()
