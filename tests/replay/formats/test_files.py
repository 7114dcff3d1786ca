import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr_replay.episode.cases import examples
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.formats.json_stream import read_records
from tests.support import data

TASKS = [data.task("t1"), data.task("t2", steps=3)]
CLEAN = json.dumps(TASKS, ensure_ascii=False, indent=1)
LINES = "\n".join(map(json.dumps, TASKS)) + "\n\n"


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_episodes([path]))


@pytest.mark.parametrize(
    "content",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), LINES, "\ufeff" + LINES.replace("\n", "\r\n"), f"\n {CLEAN}\n"],
    ids=["byte-order mark", "CRLF", "JSON Lines", "all three", "padded"],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path / "saved.json", content) == read(tmp_path / "clean.json", CLEAN)


@pytest.mark.parametrize("is_escaped", [True, False])
@pytest.mark.parametrize("half", [0xD83D, 0xDC00])
def test_half_an_emoji_becomes_one_replacement_character(tmp_path, half, is_escaped):
    content = json.dumps(data.task(instruction=f"Cut {chr(half)} 🛒 \\ud83d"), ensure_ascii=is_escaped)
    (task,) = read(tmp_path / "half.json", content.encode(errors="surrogatepass"))
    assert task.task == "Cut \ufffd 🛒 \\ud83d"


def test_null_is_as_good_as_no_value(tmp_path):
    bare = {key: value for key, value in TASKS[0].items() if "domain" not in key}
    with_null, without = (
        read(tmp_path / "one.json", json.dumps(record))[0] for record in (bare | {"domain": None}, bare)
    )
    assert (with_null.domain, with_null.task) == (without.domain, without.task) == ("", TASKS[0]["confirmed_task"])


def test_one_task_instead_of_a_list(tmp_path):
    assert read(tmp_path / "one.json", json.dumps(TASKS[0])) == read(tmp_path / "clean.json", CLEAN)[:1]


def changed(**fields):
    return json.dumps([{**TASKS[0], **fields}])


def with_action(**fields):
    return changed(actions=[{**data.action("a"), **fields}, data.action("b")])


BAD_FILES = {
    "empty": ("", "is empty"),
    "blank": ("\ufeff \r\n", "is empty"),
    "truncated": (CLEAN[:-400], "cut short"),
    "truncated in a character": (CLEAN.encode()[: CLEAN.encode().index("東".encode()) + 1], "cut short"),
    "nested": ("[" * 100_000, "nested more than"),
    "nested in a task": ('[{"a":' * 50_000, "nested more than"),
    "html": ("<!doctype html><p>404", "not valid JSON"),
    "syntax": (CLEAN.replace('"t2"', '"t2" oops'), "record 2 is not valid JSON"),
    "utf-16": (CLEAN.encode("utf-16"), "not UTF-8"),
    "foreign": ('{"name": "package"}', "no known format"),
    "numbers": ("[1, 2]", "no known format"),
    "with steps": ('{"title": "A recording", "steps": []}', "no known format.*Mind2Web JSON.*BrowserGym runs"),
    "uneven": (changed(action_reprs=[]), "2 actions but 0 action_reprs"),
    "operation": (with_action(operation={"op": "SCROLL", "value": ""}), "actions.0.operation.op"),
    "attributes": (with_action(neg_candidates=[{**data.candidate(0), "attributes": "[1"}]), "no JSON object"),
    "candidates": (with_action(neg_candidates=[data.candidate(0)] * 50_001), "at most 50000"),
    "huge page": (with_action(cleaned_html="x" * 31_000_000), "more than 30 MB"),
    "endless string": ('["' + "x" * 70_000_000, "more than 30 MB"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(tmp_path, kind):
    content, cause = BAD_FILES[kind]
    with pytest.raises(UserError, match=rf"^\S*bad\.json: .*{cause}[^\n]*$"):
        read(tmp_path / "bad.json", content)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=10,
)


@given(st.lists(st.dictionaries(st.text(), json_values), min_size=1, max_size=3), st.booleans(), st.data())
def test_the_stream_agrees_with_json_loads_and_refuses_every_truncation(records, ascii_only, draws):
    content = json.dumps(records, ensure_ascii=ascii_only).encode()
    assert list(read_records(io.BytesIO(content))) == records
    with pytest.raises(UserError):
        list(read_records(io.BytesIO(content[: draws.draw(st.integers(0, len(content) - 1))])))


def test_tasks_are_given_before_the_file_has_been_read():
    file = io.BytesIO(json.dumps([{"html": "x" * 100_000}] * 200).encode())
    next(read_records(file))
    assert file.tell() < len(file.getvalue()) / 5


@pytest.mark.parametrize("name", ["out.json", "out.parquet"])
def test_writing_and_reading_changes_nothing(tmp_path, name):
    tasks = read(tmp_path / "clean.json", CLEAN)
    assert write_episodes(tasks, tmp_path / name).steps == 5
    assert list(read_episodes([tmp_path / name])) == tasks


def test_a_failed_export_leaves_the_old_file(tmp_path):
    def failing():
        yield from read(tmp_path / "clean.json", CLEAN)
        raise UserError("the store went away")

    (tmp_path / "out.json").write_text("old")
    with pytest.raises(UserError):
        write_episodes(failing(), tmp_path / "out.json")
    assert (tmp_path / "out.json").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clean.json", "out.json"]


def test_parquet_has_the_published_columns_and_rows_may_be_in_any_order_and_shard(tmp_path):
    tasks = read(tmp_path / "clean.json", CLEAN)
    write_episodes(tasks, tmp_path / "all.parquet")
    table = pq.read_table(tmp_path / "all.parquet")
    last = table.to_pylist()[-1]
    assert (last["target_action_index"], last["action_reprs"]) == ("2", TASKS[1]["action_reprs"])
    assert json.loads(json.loads(last["pos_candidates"][0])["attributes"])["backend_node_id"] == "1"

    shards = tmp_path / "a.parquet", tmp_path / "b.parquet"
    pq.write_table(table.take([1, 0, 3]), shards[0])
    pq.write_table(table.take([4, 2]), shards[1])
    assert list(read_episodes(shards)) == tasks

    # Alone, a shard has only the middle step of the second task. It keeps its past, and not its future.
    partial = list(read_episodes(shards[:1]))
    assert [sample.history for sample, _ in examples(partial[1])] == [("[link]  Step 0 -> CLICK",)]
    write_episodes(partial, tmp_path / "again.parquet")
    assert pq.read_table(tmp_path / "again.parquet").to_pylist() == table.take([0, 1, 3]).to_pylist()


def test_a_parquet_footer_is_read_once_and_not_for_every_task(tmp_path, monkeypatch):
    write_episodes((data.episode(data.task(f"t{number}")) for number in range(30)), tmp_path / "all.parquet")
    opened, real = [], pq.ParquetFile
    monkeypatch.setattr(pq, "ParquetFile", lambda path: opened.append(path) or real(path))
    assert (len(list(read_episodes([tmp_path / "all.parquet"]))), len(opened)) == (30, 1)


def test_bad_parquet(tmp_path):
    with pytest.raises(UserError, match="not a readable Parquet file"):
        read(tmp_path / "bad.parquet", CLEAN)
    pq.write_table(pa.table({"city": ["Oslo"]}), tmp_path / "foreign.parquet")
    with pytest.raises(UserError, match="no column"):
        list(read_episodes([tmp_path / "foreign.parquet"]))


def test_a_sample_does_not_give_away_its_answer(tmp_path):
    action = data.action("uid", labels="abc", target=2)
    action["cleaned_html"] = action["cleaned_html"].replace('id="2"', 'id="2" data_pw_testid_buckeye="uid"')
    action["pos_candidates"][0]["attributes"] = '{"data_pw_testid_buckeye": "uid"}'
    (task,) = read(tmp_path / "marked.json", changed(actions=[action], action_reprs=["[link]  c -> CLICK"]))
    ((sample, label),) = examples(task)
    assert [candidate.id for candidate in sample.page.candidates] == ["0", "1", "2"]
    assert "uid" not in sample.page.cleaned_html + str(sample.page.candidates)
    assert (sample.history, label.targets) == ((), {"2"})
