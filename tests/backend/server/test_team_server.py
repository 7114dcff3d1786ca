"""A campaign from the list to the data set: on PostgreSQL, in gunicorn, behind nginx with TLS."""

import json
import zipfile

from playwright.sync_api import expect

from dualvcr.server.hosting import pairing_link
from dualvcr_db.store import Store
from tests.support.proxy import BROWSER_FLAGS, team_server

ORDERS = "<table><tr><td>Order 17<td><button>Cancel</button><tr><td>Order 18<td><button>Cancel</button></table>"


def demonstrate(extension, row):
    with extension.context.expect_page() as opened:
        extension.command("next")
    opened.value.wait_for_load_state()
    extension.command("start", task=extension.command("state")["listedTask"]["task"])
    extension.wait_until(lambda state: state["tab"]["offer"], "suggestions")
    opened.value.get_by_role("row", name=row).get_by_role("button").click()
    extension.finish()


def test_a_team_works_through_a_tls_proxy(new_browser, new_postgresql_database, site, tmp_path):
    db, tasks = new_postgresql_database(), f"task,url,people\nCancel the newest order,{site.add('orders', ORDERS)},2\n"
    with team_server(tmp_path, db, "owner's") as address, new_browser(None, *BROWSER_FLAGS) as owner:
        page = owner.context.new_page()
        page.goto(pairing_link(address, "owner's"))
        page.get_by_role("link", name="Team").click()
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in owner.context.cookies()] == [(True, True)]
        page.get_by_label("Task list").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": tasks.encode()}
        )
        page.get_by_role("button", name="Add tasks").click()
        page.get_by_role("button", name="Add 1 task").click()

        for name, row in (("one", "Order 17"), ("two", "Order 18")):
            page.get_by_role("link", name="Team").click()
            page.get_by_label("Name").fill(name)
            page.get_by_role("button", name="Invite").click()
            link = page.locator("#link").input_value()
            assert link.startswith(f"{address}/#token=")
            with new_browser(link, *BROWSER_FLAGS) as theirs:
                demonstrate(theirs, row)

        page.get_by_role("link", name="Team").click()
        expect(page.locator(".tiles")).to_contain_text("2 of 2")
        expect(page.get_by_role("row", name="Cancel")).to_contain_text("different")
        page.get_by_role("link", name="Data").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            assert len(json.loads(archive.read("dataset/train.json"))) == 2
    with Store(db) as store:
        assert [(session.annotator, session.status) for session in store.sessions()] == [
            ("one", "finished"),
            ("two", "finished"),
        ]
