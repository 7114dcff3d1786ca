"""A workflow does the right thing or stops, by a rerun and by its script alike. The server's log is the judge."""

import json
import time

import pytest
from flask import request
from playwright.sync_api import Error

from dualvcr_replay.workflow.binding import bind
from dualvcr_replay.workflow.compiling import compile_workflow
from tests.support.reruns import perform_script, run_again
from tests.support.workflow_cases import CASES, HEAD


@pytest.fixture
def deeds(site):
    done = []
    site.add("did", lambda: done.append(request.form["what"]) or "")
    site.add("close", lambda: ("", 409 if "refuse" in request.args else 200))
    site.add("slow", lambda: time.sleep(4) or "")
    for key in ("KWRDLX", "ACYSZM"):
        site.add(f"talks/{key}", lambda: "")
    return done


def serve(site, case, *, changed=False):
    return site.add("case", HEAD.replace("CHANGED", json.dumps(changed)) + case.html)


def demonstrate(recorder, case):
    page = recorder.start(serve(recorder.site, case), case.task)
    for method, *arguments in case.moves:
        recorder.settle()
        options = arguments.pop() if isinstance(arguments[-1], dict) else {}
        if method == "wheel":
            page.hover(arguments[0])
            page.mouse.wheel(0, arguments[1])
            page.wait_for_timeout(500)
        else:
            getattr(page, method)(*arguments, **options)
    recorder.settle()
    recorder.extension.finish(answer=case.answer)
    return recorder.store.episode(recorder.session)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_it_does_the_right_thing_or_stops(case, recorder, plain_browser, site, deeds, capsys):
    episode = demonstrate(recorder, case)
    for run in case.runs:
        serve(site, case, changed=run.changed)
        deeds.clear()
        with plain_browser.page() as tab:
            result = run_again(episode, tab, task=run.task, seconds=2 if run.stops_with else 10)
        assert (deeds, result.passed, result.answer) == (run.deeds, not run.stops_with, run.answer), result.reason
        assert run.stops_with in result.reason
        if not run.by_script:
            continue

        deeds.clear()
        inputs = bind(compile_workflow(episode), run.task or case.task).inputs
        with plain_browser.page() as tab:
            if run.stops_with:
                with pytest.raises((AssertionError, Error, SystemExit)):
                    perform_script(episode, tab, inputs, seconds=2)
            else:
                perform_script(episode, tab, inputs)
        assert (deeds, capsys.readouterr().out.strip() or None) == (run.deeds, run.answer)


def test_a_download_is_saved_beside_an_earlier_one(recorder, tab, tmp_path):
    page = recorder.start("<a download=list.csv href='data:text/csv,fresh'>Export</a>", "Export the list")
    recorder.settle()
    with page.expect_download():
        page.click("a")
    recorder.finish_whole()
    (tmp_path / "list.csv").write_text("earlier")

    result = run_again(recorder.store.episode(recorder.session), tab, downloads=tmp_path)

    assert result.downloads == [str(tmp_path / "list (2).csv")]
    assert {path.read_text() for path in tmp_path.iterdir()} == {"earlier", "fresh"}
