"""The tasks in Airflow."""

from __future__ import annotations

from playwright.sync_api import Locator

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_label("Username"), "admin")
    user.fill(user.page.get_by_label("Password"), PASSWORD)
    user.click(user.page.get_by_role("button", name="Sign in"))


def _administer(user: User, section: str) -> None:
    user.click(user.page.get_by_role("button", name="Admin", exact=True))
    user.click(user.page.get_by_role("menuitem", name=section))


def _row(user: User, name: str) -> Locator:
    return user.page.get_by_role("row").filter(has=user.page.get_by_text(name, exact=True))


def _submit(user: User, button: str) -> None:
    """Send the open dialog, and wait until the server has answered."""
    with user.page.expect_response(lambda response: response.request.method != "GET"):
        user.click(user.page.get_by_role("dialog").get_by_role("button", name=button))


def _open_dag(user: User, dag: str) -> None:
    user.click(user.page.get_by_role("link", name="Dags", exact=True))
    user.click(user.page.get_by_role("link", name=dag, exact=True))
    user.page.get_by_role("heading", name=dag, exact=True).wait_for()


def add_pool(user: User, name: str, slots: str, description: str) -> None:
    dialog = user.page.get_by_role("dialog")
    _administer(user, "Pools")
    user.click(user.page.get_by_role("button", name="Add Pool"))
    user.fill(dialog.get_by_role("textbox", name="Name"), name)
    user.fill(dialog.get_by_role("spinbutton", name="Slots"), slots)
    user.fill(dialog.get_by_role("textbox", name="Description"), description)
    _submit(user, "Save")


def _pool_added(name: str, slots: str, description: str) -> Changes:
    return [Added("slot_pool", {"pool": name, "slots": int(slots), "description": description})]


def set_variable(user: User, key: str, value: str) -> None:
    _administer(user, "Variables")
    user.click(_row(user, key).get_by_role("button", name="Edit Variable"))
    user.fill(user.page.get_by_role("dialog").get_by_role("textbox", name="Value"), value)
    _submit(user, "Save")


def delete_connection(user: User, connection: str) -> None:
    _administer(user, "Connections")
    user.click(_row(user, connection).get_by_role("button", name="Delete Connection"))
    _submit(user, "Yes, Delete")


def delete_variables(user: User, keys: list[str]) -> None:
    _administer(user, "Variables")
    for key in keys:
        user.click(_row(user, key).locator("[data-scope=checkbox][data-part=control]"))
    user.click(user.page.locator("[data-scope=popover]").get_by_role("button", name="Delete"))
    _submit(user, "Yes, Delete")


def pause_dag(user: User, dag: str) -> None:
    _open_dag(user, dag)
    with user.page.expect_response(lambda response: response.request.method == "PATCH"):
        user.click(user.page.locator("[data-scope=switch][data-part=control]"))


def read_host(user: User, connection: str) -> str:
    _administer(user, "Connections")
    return _row(user, connection).get_by_role("cell").nth(4).inner_text()


def read_owner(user: User, dag: str) -> str:
    _open_dag(user, dag)
    return user.page.get_by_role("heading", name="Owner").locator("..").get_by_role("link").inner_text()


TASKS = (
    Task(
        "add-pool",
        add_pool,
        _pool_added,
        'Create a pool {name} with {slots} slots and the description "{description}"',
        {"name": "email_senders", "slots": "5", "description": "Keeps us under the mail quota"},
        {"name": "backfills", "slots": "24", "description": "Reruns of old dates, nights only"},
        Case(
            'We need a new pool called image_resize, 8 slots. For the description put "Thumbnails for the shop".',
            {"name": "image_resize", "slots": "8", "description": "Thumbnails for the shop"},
        ),
        [
            'Update the pool exports with 7 slots and the description "Nightly files"',
            'Do not create a pool audits with 3 slots and the description "Quarterly checks"',
            'Create a pool with 3 slots and the description "Quarterly checks"',
            'Create a pool audits with 3 slots and the description "Quarterly checks", counting deferred tasks',
            'Create a variable audits with 3 slots and the description "Quarterly checks"',
        ],
    ),
    Task(
        "set-variable",
        set_variable,
        lambda key, value: [Updated("variable", {"key": key}, {"val": value})],
        "Set the variable {key} to {value}",
        {"key": "ledger_batch_size", "value": "500"},
        {"key": "stock_timeout", "value": "120"},
        Case("orders_max_retries is way too high, please change it to 3", {"key": "orders_max_retries", "value": "3"}),
        [
            "Rename the variable crm_timeout to crm_wait",
            "Raise the variable crm_timeout by 10",
            "Set the variable crm_timeout",
            "Set the variable crm_timeout to 60 once tonight's import has finished",
            "Set the pool exports to 10",
        ],
    ),
    Task(
        "delete-connection",
        delete_connection,
        lambda connection: [Removed("connection", {"conn_id": connection})],
        "Delete the connection {connection}",
        {"connection": "legacy_ftp"},
        {"connection": "billing_db"},
        Case("We no longer use weather_api, so that connection can go", {"connection": "weather_api"}),
        [
            "Test the connection crm_api",
            "Delete every connection except crm_api",
            "Delete the connection",
            "Delete the connection partner_feed if no Dag uses it",
            "Delete the pool scrapers",
        ],
    ),
    Task(
        "delete-variables",
        delete_variables,
        lambda keys: [Removed("variable", {"key": key}) for key in keys],
        "Delete the variables {keys}",
        {"keys": ["crm_timeout", "ledger_window_days"]},
        {"keys": ["crm_batch_size", "orders_timeout", "stock_max_retries"]},
        Case(
            "Clean up the variables: stock_window_days and orders_window_days should both be removed",
            {"keys": ["stock_window_days", "orders_window_days"]},
        ),
        [
            "Export the variables crm_max_retries and ledger_timeout",
            "Don't delete the variables crm_max_retries and ledger_timeout",
            "Delete the variables",
            "Delete the variables crm_max_retries and ledger_timeout after saving a copy of them",
            "Delete the Dags score_leads and send_reminders",
        ],
    ),
    Task(
        "pause-dag",
        pause_dag,
        lambda dag: [Updated("dag", {"dag_id": dag}, {"is_paused": 1})],
        "Pause the Dag {dag}",
        {"dag": "refresh_prices"},
        {"dag": "import_orders"},
        Case("Can you put send_reminders on pause for now?", {"dag": "send_reminders"}),
        [
            "Unpause the Dag score_leads",
            "Pause every Dag but score_leads",
            "Pause the Dag",
            "Pause the Dag score_leads and clear its failed runs",
            "Trigger the Dag score_leads",
        ],
    ),
    Task(
        "read-host",
        read_host,
        lambda connection: Answer("SELECT host FROM connection WHERE conn_id = ?", [connection]),
        "What is the host of the connection {connection}?",
        {"connection": "shop_replica"},
        {"connection": "billing_db_old"},
        Case("Which host does search_index connect to?", {"connection": "search_index"}),
        [
            "What is the port of the connection crm_api?",
            "Change the host of the connection crm_api",
            "What is the host of the connection?",
            "What is the host of the connection crm_api, and is it reachable?",
            "What was the previous host of the connection crm_api?",
        ],
    ),
    Task(
        "read-owner",
        read_owner,
        lambda dag: Answer("SELECT owners FROM dag WHERE dag_id = ?", [dag]),
        "Who owns the Dag {dag}?",
        {"dag": "export_invoices"},
        {"dag": "import_orders_eu"},
        Case("Find out who is listed as the owner of sync_inventory", {"dag": "sync_inventory"}),
        [
            "Who paused the Dag train_forecast?",
            "Which Dags does amara own?",
            "Who owns the Dag?",
            "Who owns the Dag train_forecast, and when does it run next?",
            "Who owns the pool reporting?",
        ],
    ),
)
