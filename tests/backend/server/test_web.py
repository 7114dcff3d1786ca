import io
import json
import re
import zipfile

import pytest

from dualvcr import create_app
from dualvcr.locations import EXTENSION_ORIGIN
from dualvcr_db.sessions.authors import Member
from dualvcr_db.store import Store
from tests.support import data
from tests.support.web import OWN, signed_in


@pytest.fixture
def app(store):
    for change in (data.start(task="Private task"), data.click(picture=data.picture())):
        store.apply(change, Member("one", is_reviewer=False))
    return create_app(db=store.name, model="lexical", token="token")


def statuses(app, client, method):
    """Of every route but signing in and out."""
    rules = (
        rule
        for rule in app.url_map.iter_rules()
        if method in rule.methods and re.match(r"web\.(?!static|sign)", rule.endpoint)
    )
    paths = (re.sub("<.*?>", "1", rule.rule) for rule in rules)
    return {path: client.open(path, method=method, headers=OWN).status_code for path in paths}


def test_browsers_keep_static_files_but_no_page(app):
    client = signed_in(app, "token")
    page = client.get("/review/")
    with client.get(re.search(r'href="([^"]+\.css)"', page.text)[1]) as style:
        assert (page.cache_control.no_store, style.cache_control.max_age) == (True, 300)


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_every_route_needs_a_token_and_an_annotator_reaches_only_their_own(app, store, method):
    assert set(statuses(app, app.test_client(), method).values()) == {401}
    other = signed_in(app, store.members.invite("two", "annotator"))
    assert {path for path, status in statuses(app, other, method).items() if status not in (403, 404)} <= {"/review/"}
    assert "Private task" not in other.get("/review/?annotator=one").text
    assert "Private task" in signed_in(app, store.members.invite("one", "annotator")).get("/review/sessions/1/1").text
    store.members.revoke("two")
    assert set(statuses(app, other, method).values()) == {401}


@pytest.mark.parametrize("origin", [None, "null", "http://localhost:9999", "https://other.example", EXTENSION_ORIGIN])
def test_no_other_site_can_edit(app, store, origin):
    form, headers = {"kind": "reject", "version": 1}, {"Origin": origin} if origin else {}
    assert signed_in(app, "token").post("/review/sessions/1/1", data=form, headers=headers).status_code == 403
    assert store.sessions()[0].status == "recording"


def test_a_reviewer_can_neither_invite_nor_run_code(app, store):
    reviewer = signed_in(app, store.members.invite("three", "reviewer"))
    assert reviewer.post("/review/team/invite", data={"name": "four"}, headers=OWN).status_code == 403
    assert "listed models" in reviewer.post("/review/runs", data={"model": "code.py:Model"}, headers=OWN).text


@pytest.mark.parametrize(
    "form",
    [{"kind": "rewrite", "task": " "}, {"kind": "point", "element": "999"}, {"kind": "mask region", "region": "a"},
     {"kind": "undo", "edit": 10**30}, {"kind": "delete", "step": "other"}, {}],
)  # fmt: skip
def test_a_bad_edit_is_explained_and_changes_nothing(app, store, form):
    step = next(iter(store.episode("s").steps)).id
    response = signed_in(app, "token").post(
        "/review/sessions/1/1", data={"version": 1, "step": step, **form}, headers=OWN
    )
    assert (response.status_code, 'role="alert"' in response.text, 'name="version" value="1"' in response.text) == (
        400,
        True,
        True,
    )


def test_the_list_is_paged(app, store):
    for number in range(60):
        store.apply(data.start(f"s{number}", f"Task {number}."))
    client = signed_in(app, "token")
    pages = [re.findall(r">Task (\d+)\.<", client.get(f"/review/?q=task&page={page}").text) for page in ("x", 2, 99)]
    assert (pages[0] + pages[1], pages[2]) == ([str(number) for number in reversed(range(60))], pages[1])
    assert "This session has no steps" in client.get("/review/sessions/2/1").text


def test_a_data_set_downloads_with_its_screenshots_and_card(app):
    client = signed_in(app, "token")
    assert "no task to write" in client.post("/review/data", headers=OWN).text, "it is still being recorded"
    download = client.post("/review/data", data={"unfinished": "on"}, headers=OWN)
    with download as response, zipfile.ZipFile(io.BytesIO(response.data)) as archive:
        assert json.loads(archive.read("dataset/train.json"))[0]["confirmed_task"] == "Private task"
        assert {name.rpartition(".")[2] for name in archive.namelist()} >= {"jpg", "md"}


def test_the_app_runs_on_postgresql_and_shows_no_password(new_postgresql_database):
    with Store(url := new_postgresql_database()) as store:
        store.apply(data.start())
        store.apply(data.click())
    client = signed_in(create_app(db=url, model="lexical", token="token"), "token")
    for path in ("?q=%00buy&flagged=on", "sessions/1/1", "team", "data", "runs"):
        response = client.get(f"/review/{path}")
        assert (response.status_code, "private-password" in response.text) == (200, False)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/review/?q=a", "/review/?q=a"),
        ("https://other.example/review/team", "/review/team"),
        ("//other.example", "/review/"),
    ],
)
def test_signing_in_leads_only_to_our_own_pages(app, wanted, reached):
    response = app.test_client().post("/review/sign-in", data={"token": "token", "next": wanted}, headers=OWN)
    assert response.location == reached
