"""The tasks in Prefect."""

from __future__ import annotations

import json

from playwright.sync_api import Locator

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_placeholder("admin:pass"), PASSWORD)
    user.click(user.page.get_by_role("button", name="Login"))


def _open(user: User, section: str) -> None:
    user.click(user.page.get_by_role("link", name=section, exact=True))


def _row(user: User, name: str) -> Locator:
    return user.page.get_by_role("row").filter(has=user.page.get_by_text(name, exact=True))


def _choose(user: User, row: str, action: str) -> None:
    user.click(_row(user, row).get_by_role("button", name="Open menu"))
    user.click(user.page.get_by_role("menuitem", name=action, exact=True))


def _submit(user: User, control: Locator) -> None:
    user.click(control)
    user.page.locator("[data-sonner-toast][data-type=success]").first.wait_for()


def create_variable(user: User, name: str, value: str, tags: list[str]) -> None:
    dialog = user.page.get_by_role("dialog")
    _open(user, "Variables")
    user.click(user.page.get_by_role("button", name="Add variable"))
    user.fill(dialog.get_by_role("textbox", name="Name"), name)
    user.click(dialog.locator(".cm-content"))
    user.type(dialog.locator(".cm-content"), value)
    for tag in tags:
        user.fill(dialog.get_by_role("textbox", name="Enter tags"), tag)
        user.press("Enter")
    _submit(user, dialog.get_by_role("button", name="Create"))


def delete_variable(user: User, name: str) -> None:
    _open(user, "Variables")
    _choose(user, name, "Delete")
    _submit(user, user.page.get_by_role("alertdialog").get_by_role("button", name="Delete"))


def change_limit(user: User, name: str, slots: str) -> None:
    dialog = user.page.get_by_role("dialog")
    _open(user, "Concurrency")
    _choose(user, name, "Edit")
    user.fill(dialog.get_by_role("spinbutton", name="Concurrency Limit"), slots)
    _submit(user, dialog.get_by_role("button", name="Update"))


def deactivate_limit(user: User, name: str) -> None:
    _open(user, "Concurrency")
    _submit(user, _row(user, name).get_by_role("switch"))


def read_limit(user: User, name: str) -> str:
    _open(user, "Concurrency")
    return _row(user, name).get_by_role("cell").nth(1).inner_text()


def add_queue(user: User, name: str, pool: str, concurrency: str) -> None:
    page = user.page
    _open(user, "Work Pools")
    _open(user, pool)
    user.click(page.get_by_role("tab", name="Work Queues"))
    user.click(page.get_by_role("tabpanel").locator("a[href$=create]"))
    user.fill(page.get_by_role("textbox", name="Name"), name)
    user.fill(page.get_by_role("spinbutton", name="Concurrency"), concurrency)
    _submit(user, page.get_by_role("button", name="Create").last)


def delete_flows(user: User, flows: list[str]) -> None:
    """Delete them one by one. The button for several sends its requests at once, and SQLite then refuses some."""
    _open(user, "Flows")
    for flow in flows:
        _choose(user, flow, "Delete")
        user.page.get_by_role("main", include_hidden=True).get_by_text(flow, exact=True).wait_for(state="detached")


TASKS = (
    Task(
        "create-variable",
        create_variable,
        lambda name, value, tags: [Added("variable", {"name": name, "value": int(value), "tags": json.dumps(tags)})],
        "Create a variable {name} with the value {value} and the tags {tags}",
        {"name": "timeout_seconds", "value": "90", "tags": ["network", "prod"]},
        {"name": "page_size", "value": "500", "tags": ["api", "staging", "tuning"]},
        Case(
            "Store 14 in a new variable called retention_days, tagged compliance",
            {"name": "retention_days", "value": "14", "tags": ["compliance"]},
        ),
        [
            "Create a variable pool_size with the tags network and prod",
            "Create a secret block pool_size with the value 20 and the tags network and prod",
            "Find a variable max_retries with the value 4 and the tags network and prod",
            "Create a variable pool_size with the value 20 and without the tags network and prod",
            "Create a variable pool_size with the value 20 and the tags network and prod, then delete batch_size",
        ],
    ),
    Task(
        "delete-variable",
        delete_variable,
        lambda name: [Removed("variable", {"name": name})],
        "Delete the variable {name}",
        {"name": "old_endpoint"},
        {"name": "batch_size"},
        Case("Nothing reads the report_day variable any more, so drop it", {"name": "report_day"}),
        [
            "Copy the variable region",
            "Do not delete the variable region",
            "Delete the variable bucket if it is empty",
            "Delete the tags of the variable bucket",
            "Delete the block region",
        ],
    ),
    Task(
        "change-limit",
        change_limit,
        lambda name, slots: [Updated("concurrency_limit_v2", {"name": name}, {"limit": int(slots)})],
        "Set the global concurrency limit {name} to {slots} slots",
        {"name": "geocoder", "slots": "20"},
        {"name": "warehouse", "slots": "8"},
        Case("Allow 100 at a time on the webhooks concurrency limit", {"name": "webhooks", "slots": "100"}),
        [
            "Raise the global concurrency limit email by 5 slots",
            "Set the task run concurrency limit email to 5 slots",
            "Set the global concurrency limit email to 5 slots during the night only",
            "Set the global concurrency limit to 5 slots",
            "Set the slot decay of the global concurrency limit email to 5 slots",
        ],
    ),
    Task(
        "deactivate-limit",
        deactivate_limit,
        lambda name: [Updated("concurrency_limit_v2", {"name": name}, {"active": 0})],
        "Deactivate the global concurrency limit {name}",
        {"name": "crm-api"},
        {"name": "warehouse-replica"},
        Case("Switch off the email concurrency limit for now", {"name": "email"}),
        [
            "Activate the global concurrency limit webhooks",
            "Delete the global concurrency limit webhooks",
            "Deactivate every global concurrency limit except webhooks",
            "Deactivate the global concurrency limit geocoder when all its slots are taken",
            "Don't deactivate the global concurrency limit geocoder",
        ],
    ),
    Task(
        "read-limit",
        read_limit,
        lambda name: Answer('SELECT "limit" FROM concurrency_limit_v2 WHERE name = ?', [name]),
        "How many slots does the global concurrency limit {name} allow?",
        {"name": "email"},
        {"name": "warehouse"},
        Case("Check what the geocoder concurrency limit is set to", {"name": "geocoder"}),
        [
            "How many slots does the global concurrency limit webhooks use right now?",
            "How many slots does the work pool gpu allow?",
            "How many slots does the global concurrency limit allow?",
            "How many slots did the global concurrency limit webhooks allow last week?",
            "How many more slots does the global concurrency limit webhooks allow than email?",
        ],
    ),
    Task(
        "add-queue",
        add_queue,
        lambda name, pool, concurrency: [
            Added(
                "work_queue",
                {
                    "name": name,
                    "work_pool_id": pool,
                    "concurrency_limit": int(concurrency),
                    "priority": 2,
                    "status": "NOT_READY",
                },
            )
        ],
        "Add a work queue {name} to the {pool} pool with a concurrency of {concurrency}",
        {"name": "training", "pool": "gpu", "concurrency": "3"},
        {"name": "low-latency", "pool": "realtime", "concurrency": "25"},
        Case(
            "The batch pool needs another queue, backfills, that runs at most 6 flows at once",
            {"name": "backfills", "pool": "batch", "concurrency": "6"},
        ),
        [
            "Add a work queue inference to the gpu pool with a priority of 3",
            "Add a paused work queue inference to the gpu pool with a concurrency of 4",
            "Add a worker inference to the gpu pool with a concurrency of 4",
            "Add a work queue inference with a concurrency of 4",
            "Move a work queue inference to the gpu pool with a concurrency of 4",
        ],
    ),
    Task(
        "delete-flows",
        delete_flows,
        lambda flows: [Removed("flow", {"name": flow}) for flow in flows],
        "Delete the flows {flows}",
        {"flows": ["hello-world", "tutorial"]},
        {"flows": ["legacy-import", "playground", "smoke-test"]},
        Case("We're done with playground and tutorial; remove both flows", {"flows": ["playground", "tutorial"]}),
        [
            "Run the flows backup and billing",
            "Delete the flows other than backup and billing",
            "Delete the runs of the flows playground and tutorial",
            "Delete the flows backup and etl if they have no deployment",
            "Delete the flows",
        ],
    ),
)
