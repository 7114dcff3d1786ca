"""Mind2Web as it is really distributed."""

import base64
import json
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import PureWindowsPath

import pytest

from dualvcr import UserError, read_tasks
from dualvcr_replay.formats.files import write_episodes
from tests.support import data


def ids(*sources, **options):
    return [task.id for task in read_tasks(sources, **options)]


def zip_with_password(path, members, password=b"mind2web"):
    """Python reads the traditional zip cipher but does not write it."""

    def crc(value, byte):
        return zlib.crc32(bytes([byte]), value ^ 0xFFFFFFFF) ^ 0xFFFFFFFF

    def encrypt(content):
        keys, output = [0x12345678, 0x23456789, 0x34567890], bytearray()
        for byte in password + bytes(11) + bytes([zlib.crc32(content) >> 24]) + content:
            output.append(byte ^ ((keys[2] | 2) * ((keys[2] | 2) ^ 1) >> 8) & 0xFF)
            keys[0] = crc(keys[0], byte)
            keys[1] = ((keys[1] + (keys[0] & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
            keys[2] = crc(keys[2], keys[1] >> 24)
        return bytes(output[len(password) :])

    with zipfile.ZipFile(path, "w") as archive:
        for name, value in members.items():
            content = json.dumps(value).encode()
            archive.writestr(name, encrypt(content))
            entry = archive.getinfo(name)
            entry.flag_bits, entry.CRC, entry.file_size = 1, zlib.crc32(content), len(content)
    return path


TEST_SPLITS = {
    "data/test_task/test_task_0.json": [data.task("task")],
    "data/test_domain/test_domain_0.json": [data.task("domain")],
    "__MACOSX/data/test_task/._test_task_0.json": "resource fork",
}


def test_folders_and_globs_are_read_in_numerical_order(tmp_path):
    (tmp_path / "train").mkdir()
    for number in (10, 2, 1):
        data.write(tmp_path / "train" / f"train_{number}.json", [data.task(str(number))])
    (tmp_path / "train" / "._train_1.json").write_bytes(b"\0\5")
    (tmp_path / "README.md").touch()
    assert ids(tmp_path) == ids(f"{tmp_path}/*/train_*.json") == ["1", "2", "10"]


def test_the_passworded_test_archive(tmp_path):
    archive = zip_with_password(tmp_path / "test.zip", TEST_SPLITS)
    assert (ids(archive), ids(archive / "test_task")) == (["domain", "task"], ["task"])
    with pytest.raises(UserError, match="password"):
        ids(zip_with_password(tmp_path / "other.zip", {"a.json": [data.task("other")]}, b"other"))
    archive.write_bytes(archive.read_bytes()[:500])
    with pytest.raises(UserError, match="not a readable zip"):
        ids(archive)


def test_an_archive_is_decrypted_once_for_all_readers_and_again_when_it_changes(tmp_path):
    opened, archive = [], zip_with_password(tmp_path / "test.zip", {"a.json": [data.task("once"), data.task("only")]})

    def read(_):
        return ids(archive, watch=lambda file, name, _: opened.append(name) or file)

    with ThreadPoolExecutor(3) as pool:
        assert (list(pool.map(read, range(5))), opened) == ([["once", "only"]] * 5, ["a.json"])
    zip_with_password(archive, {"a.json": [data.task("changed")]})
    assert ids(archive) == ["changed"]


def test_a_hub_split_by_name_downloads_only_its_own_files(tmp_path, monkeypatch):
    (tmp_path / "data" / "train").mkdir(parents=True)
    data.write(tmp_path / "data" / "train" / "train_0.json", [data.task("train")])
    write_episodes([data.episode(data.task("website"))], tmp_path / "data" / "test_website-00000-of-00001-abc.parquet")
    zip_with_password(tmp_path / "test.zip", TEST_SPLITS)
    fetched = []

    def download(repository, repo_type, allow_patterns):
        assert (repository, repo_type) == ("owner/name", "dataset")
        files = [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")]
        fetched.extend(file for file in files if any(fnmatch(file, pattern) for pattern in allow_patterns))
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert (ids("hub:owner/name:train"), fetched) == (["train"], ["data/train/train_0.json"])
    assert ids("hub:owner/name:test_website", "hub:owner/name:test_task") == ["task", "website"]
    assert ids(str(PureWindowsPath("hub:owner/name:train"))) == ["train"]
    with pytest.raises(UserError, match="no split dev"):
        ids("hub:owner/name:dev")


def test_screenshots_of_the_raw_dump_are_joined_by_action_uid(tmp_path):
    def entry(uid, before):
        shots = {"before": before, "after": "black"}
        return {"action_uid": uid} | {
            when: {"screenshot": base64.b64encode(data.jpeg(shots[when])).decode()} for when in shots
        }

    folder = tmp_path / "dump" / "task" / "t1" / "processed"
    folder.mkdir(parents=True)
    data.write(folder / "screenshot.json", [entry("discarded", "red"), entry("t1-1", "blue")])
    file = data.write(tmp_path / "tasks.json", [data.task("t1"), data.task("t2", steps=1)])
    pictures = [step.screenshot for task in read_tasks([file], screenshots=tmp_path / "dump") for step in task.steps]
    assert [picture and picture.read() for picture in pictures] == [None, data.jpeg("blue"), None]
    with pytest.raises(UserError, match="not Mind2Web's raw dump"):
        ids(file, screenshots=tmp_path)
