import csv
import json
import os
import signal
import subprocess
import threading
from collections import Counter
from contextlib import closing
from random import Random

import pytest
from flask import request
from openpyxl import load_workbook

from dualvcr.browser.rerun.batch import plan_for, prepared
from dualvcr.browser.rerun.performing import Conditions
from dualvcr.rows.reused_tab import ReusedTab
from tests.support.command import COMMAND, run
from tests.support.reruns import demonstrate


@pytest.fixture
def rows(tmp_path):
    def command(*lines, episode="order", heading="part,quantity"):
        (tmp_path / "rows.csv").write_text("\n".join((heading, *lines)), encoding="utf-8")
        return "rerun", episode, f"--rows={tmp_path / 'rows.csv'}", f"--out={tmp_path / 'out'}", "--headless", "--json"

    return command


def statuses(output):
    assert output.stdout, output.stderr
    return [episode["status"] for episode in json.loads(output.stdout)["episodes"]]


def test_rows_share_a_login_until_it_lapses_and_only_what_sent_nothing_is_done_again(shop, rows):
    def end_the_login_after_the_second_order():
        if len(shop.orders) == 2 and request.method == "GET" and shop.login_attempts == 1:
            shop.sessions.clear()

    shop.on_request = end_the_login_after_the_second_order
    # The page itself refuses 100, and the server an anvil.
    lines = "Oak peg,1", "Oak peg,1", "Tack,100", "Anvil,1", "Brass hinge,5"
    first = run(*rows(*lines), "--timeout=2")
    assert (first.returncode, statuses(first)) == (1, ["passed", "passed", "failed", "unknown", "passed"])
    assert shop.orders == [("Oak peg", "1"), ("Oak peg", "1"), ("Brass hinge", "5")]
    assert shop.login_attempts == 2

    # Sorted anew, and with the row corrected that sent nothing.
    second = run(*rows("Tack,10", "Brass hinge,5", "Anvil,1", "Oak peg,1", "Oak peg,1"))
    assert statuses(second) == ["passed", "passed", "unknown", "passed", "passed"]
    assert shop.orders[3:] == [("Tack", "10")]

    edited = run(*rows("Tack,11", "Brass hinge,5"))
    assert (edited.returncode, len(shop.orders)) == (2, 4)
    assert "no longer in the file" in edited.stderr


def test_a_profile_keeps_the_login_and_outputs_stay_text_in_the_result_files(shop, rows, tmp_path):
    elsewhere = f"--url={shop.address.replace('127.0.0.1', 'localhost')}", f"--profile={tmp_path / 'profile'}"
    for parts in (["Brass hinge"], ["Brass hinge", "Oak peg"]):
        assert statuses(run(*rows(*parts, episode="lookup", heading="Part"), *elsewhere)) == ["passed"] * len(parts)
    assert shop.login_attempts == 1
    with (tmp_path / "out" / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(line["part"], line["answer"]) for line in csv.DictReader(file)] == [
            ("Brass hinge", "17"),
            ("Oak peg", "'=2+5"),
        ]
    answers = load_workbook(tmp_path / "out" / "results.xlsx").active["D"]
    assert [(cell.value, cell.data_type) for cell in answers] == [("answer", "s"), ("17", "s"), ("=2+5", "s")]


def test_a_wrong_password_is_tried_once(shop, rows, monkeypatch):
    monkeypatch.setenv("DUALVCR_SECRET_PASSWORD", "not-the-password")
    output = run(*rows("Oak peg,1", "Tack,2"), "--timeout=2")
    assert (statuses(output), shop.login_attempts) == (["failed", "pending"], 1)


@pytest.mark.parametrize(
    ("seed", "kills"), [(1, 2), *(pytest.param(seed, 6, marks=pytest.mark.soak) for seed in (2, 3))]
)
def test_no_row_is_sent_twice_or_lost_under_random_kills(shop, rows, seed, kills):
    rng, parts = Random(seed), [f"Part {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[: 2 * kills + 1]]
    arguments = rows(*(f"{part},2" for part in parts))
    for kill in range(kills):
        # The first kill falls between an order and its answer, and the others anywhere in a row.
        path, due, answered = "/" if kill else "/orders", threading.Event(), threading.Event()

        def on_request(path=path, due=due, answered=answered):
            if request.path == path and not due.is_set():
                due.set()
                answered.wait(60 * (path == "/orders"))

        shop.on_request = on_request
        with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, start_new_session=True) as process:
            assert due.wait(120)
            if not kill:
                assert "another process" in run(*arguments).stderr
            threading.Event().wait(rng.uniform(0, 1.5) * bool(kill))
            # Its browser outlives a process that is killed alone, for a moment.
            rng.choice((os.kill, os.killpg))(process.pid, signal.SIGKILL)
        answered.set()
    ended, sent = dict(zip(parts, statuses(run(*arguments)), strict=True)), Counter(part for part, _ in shop.orders)
    assert max(sent.values()) == 1
    assert set(ended.values()) == {"passed", "unknown"}
    assert ended["Part A"] == "unknown"
    assert all(sent[part] for part, status in ended.items() if status == "passed")
    assert list(ended.values()).count("unknown") <= kills


def test_with_no_login_a_job_finds_nothing_that_the_last_one_stored(plain_browser, tab, site):
    found = []
    site.add("found", lambda: found.append(request.args["stored"]) or "")
    address = site.add(
        "remembers",
        """<button onclick="document.cookie = 'cart=1'; localStorage.cart = sessionStorage.cart = 1;
        this.after('Added')">Add</button>
        <script>fetch(`/found?stored=${document.cookie}${localStorage.length}${sessionStorage.length}`)</script>""",
    )
    job = prepared(plan_for(demonstrate(tab, address, "Add it", ("CLICK", "Add", ""))), None, Conditions())
    found.clear()
    tabs = set()
    with closing(ReusedTab(plain_browser, keeps_site_data=False)) as reused:
        conditions = Conditions(on_page=lambda seen: tabs.add(seen.tab))
        assert all(reused.perform(job, conditions).passed for _ in range(3))
    assert (found, len(tabs)) == (["00"] * 3, 1)
