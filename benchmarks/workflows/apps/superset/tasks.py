"""The tasks in Superset."""

from __future__ import annotations

import re

from playwright.sync_api import Locator

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def sign_in(user: User) -> None:
    user.fill(user.page.locator("#username"), "admin")
    user.fill(user.page.locator("#password"), PASSWORD)
    user.click(user.page.get_by_role("button", name="Sign in"))
    user.page.wait_for_url("**/welcome/")


def _open(user: User, section: str) -> None:
    user.click(user.page.locator("#main-menu").get_by_role("button", name=section, exact=True))


def _open_setting(user: User, name: str) -> None:
    user.hover(user.page.locator("#main-menu").get_by_text("Settings", exact=True))
    user.click(user.page.get_by_role("link", name=name, exact=True))
    user.page.mouse.move(0, 0)  # Under the pointer, the menu can stay open and cover the next page's buttons.


def _row(user: User, name: str) -> Locator:
    return user.page.get_by_role("row").filter(has=user.page.get_by_text(name, exact=True))


def _find_chart(user: User, name: str) -> Locator:
    """Search for a chart, since the list has more than one page, and return its row."""
    _open(user, "Charts")
    user.page.locator("tr.ant-table-row").first.wait_for()
    user.fill(user.page.get_by_placeholder("Type a value"), name)
    with user.page.expect_response("**/api/v1/chart/?q=*chart_all_text*"):
        user.press("Enter")
    return _row(user, name)


def _act_on(user: User, row: Locator, icon: str) -> None:
    """Point at a row, which reveals its buttons, and press one of them."""
    user.hover(row)
    user.click(row.get_by_role("img", name=icon, exact=True))


def _edit_properties(user: User, row: Locator) -> None:
    """Open the dialog of a chart or a dashboard, and wait for the values with which it fills its fields."""
    with user.page.expect_response(re.compile(r"/api/v1/(chart|dashboard)/\d+(\?|$)")) as response:
        _act_on(user, row, "edit")
    response.value.body()


def _submit(user: User, button: Locator) -> None:
    with user.page.expect_response(lambda response: response.request.method != "GET" and "/api/" in response.url):
        user.click(button)


def _confirm(user: User, button: str) -> None:
    dialog = user.page.get_by_role("dialog")
    _submit(user, dialog.get_by_role("button", name=button, exact=True))
    dialog.wait_for(state="hidden")


def add_layer(user: User, name: str, description: str) -> None:
    dialog = user.page.get_by_role("dialog")
    _open_setting(user, "Annotation Layers")
    user.click(user.page.get_by_role("button", name="Annotation layer"))
    user.fill(dialog.locator("[name=name]"), name)
    user.fill(dialog.locator("[name=descr]"), description)
    _confirm(user, "Add")


def rename_chart(user: User, chart: str, name: str) -> None:
    _edit_properties(user, _find_chart(user, chart))
    user.fill(user.page.get_by_role("dialog").get_by_role("textbox", name="Name"), name)
    _confirm(user, "Save")


def delete_chart(user: User, chart: str) -> None:
    _act_on(user, _find_chart(user, chart), "delete")
    user.fill(user.page.get_by_role("dialog").get_by_role("textbox"), "DELETE")
    _confirm(user, "Delete")


def read_dataset(user: User, chart: str) -> str:
    return _find_chart(user, chart).locator("a[href*=datasource_id]").inner_text()


def publish_dashboard(user: User, dashboard: str) -> None:
    _open(user, "Dashboards")
    user.click(_row(user, dashboard).get_by_role("link", name=dashboard))
    _submit(user, user.page.locator(".dashboard-header-container").get_by_text("Draft", exact=True))


def add_owners(user: User, dashboard: str, owners: list[str]) -> None:
    dialog = user.page.get_by_role("dialog")
    _open(user, "Dashboards")
    _edit_properties(user, _row(user, dashboard))
    user.click(dialog.get_by_text("Access & ownership"))
    for owner in owners:
        user.fill(dialog.get_by_role("combobox", name="Owners"), owner)
        user.click(user.page.locator(".ant-select-item-option").get_by_text(owner, exact=True))
    _confirm(user, "Save")


def deactivate_user(user: User, login: str) -> None:
    _open_setting(user, "List Users")
    _act_on(user, _row(user, login), "edit")
    user.click(user.page.get_by_role("dialog").get_by_role("checkbox"))
    _confirm(user, "Save")


_DATASET_OF_CHART = "SELECT table_name FROM slices JOIN tables ON tables.id = datasource_id WHERE slice_name = ?"

TASKS = (
    Task(
        "add-layer",
        add_layer,
        lambda name, description: [Added("annotation_layer", {"name": name, "descr": description})],
        'Create an annotation layer "{name}" with the description "{description}"',
        {"name": "Campaigns", "description": "Start and end of paid campaigns"},
        {"name": "Price changes", "description": "List prices only, not discounts"},
        Case(
            'We need a new annotation layer for "Releases". Describe it as "Every deploy to production".',
            {"name": "Releases", "description": "Every deploy to production"},
        ),
        [
            'Update the annotation layer "Outages" with the description "Unplanned downtime"',
            'Do not create an annotation layer "Audits" with the description "External audits"',
            'Create an annotation layer with the description "External audits"',
            'Create an annotation layer "Audits" with the description "External audits" and show it on every chart',
            'Create a dashboard "Audits" with the description "External audits"',
        ],
    ),
    Task(
        "rename-chart",
        rename_chart,
        lambda chart, name: [Updated("slices", {"slice_name": chart}, {"slice_name": name})],
        'Rename the chart "{chart}" to "{name}"',
        {"chart": "Signups by month", "name": "New accounts per month"},
        {"chart": "Revenue by country", "name": "Net revenue, all markets"},
        Case(
            'The chart "Refunds by product" should be called "Returns per item" instead',
            {"chart": "Refunds by product", "name": "Returns per item"},
        ),
        [
            'Copy the chart "Orders by month" to "Monthly orders"',
            'Don\'t rename the chart "Orders by month" to "Monthly orders"',
            'Rename the chart "Orders by month"',
            'Rename the chart "Orders by month" to "Monthly orders" and add it to the Finance dashboard',
            'Rename the dashboard "Logistics" to "Supply chain"',
        ],
    ),
    Task(
        "delete-chart",
        delete_chart,
        lambda chart: [Removed("slices", {"slice_name": chart}), Removed("slice_user", {"slice_id": chart})],
        'Delete the chart "{chart}"',
        {"chart": "Orders by country (old)"},
        {"chart": "Refunds by channel"},
        Case('Nobody looks at the "Signups by country" chart, so please remove it', {"chart": "Signups by country"}),
        [
            'Export the chart "Revenue by month"',
            'Delete every chart but "Revenue by month"',
            "Delete the chart",
            'Delete the chart "Revenue by month" unless a dashboard uses it',
            'Delete the dataset "shipments"',
        ],
    ),
    Task(
        "read-dataset",
        read_dataset,
        lambda chart: Answer(_DATASET_OF_CHART, [chart]),
        'Which dataset does the chart "{chart}" use?',
        {"chart": "Late deliveries by month"},
        {"chart": "Refunds by country"},
        Case(
            'Can you look up the dataset behind "Support tickets by channel"?', {"chart": "Support tickets by channel"}
        ),
        [
            'Which dashboards use the chart "Orders by product"?',
            'Which datasets does the chart "Orders by product" not use?',
            "Which dataset does the chart use?",
            'Which dataset does the chart "Orders by product" use, and who owns it?',
            'Which database does the dataset "invoices" use?',
        ],
    ),
    Task(
        "publish-dashboard",
        publish_dashboard,
        lambda dashboard: [Updated("dashboards", {"dashboard_title": dashboard}, {"published": 1})],
        'Publish the dashboard "{dashboard}"',
        {"dashboard": "Sales pipeline"},
        {"dashboard": "Finance"},
        Case(
            "Customer health is ready, so switch that dashboard from draft to published",
            {"dashboard": "Customer health"},
        ),
        [
            'Unpublish the dashboard "Logistics"',
            'Do not publish the dashboard "Logistics" yet',
            "Publish the dashboard",
            'Publish the dashboard "Logistics" for the Gamma role only',
            'Publish the chart "Orders by month"',
        ],
    ),
    Task(
        "add-owners",
        add_owners,
        lambda dashboard, owners: [
            Added("dashboard_user", {"dashboard_id": dashboard, "user_id": owner}) for owner in owners
        ],
        'Add {owners} as owners of the dashboard "{dashboard}"',
        {"dashboard": "Marketing funnel", "owners": ["Carla Diaz", "Hiro Tanaka"]},
        {"dashboard": "Support overview", "owners": ["Aisha Khan", "Erik Lund", "Nadia Petrov"]},
        Case(
            "Make Grace Obi a co-owner of the Logistics dashboard",
            {"dashboard": "Logistics", "owners": ["Grace Obi"]},
        ),
        [
            'Remove Ben Carter and Grace Obi as owners of the dashboard "Finance"',
            'Add Ben Carter but not Grace Obi as owners of the dashboard "Finance"',
            'Add owners to the dashboard "Finance"',
            'Add Ben Carter and Grace Obi as owners of the dashboard "Finance" in place of Olivia Grant',
            'Add Ben Carter and Grace Obi as owners of the chart "Revenue by month"',
        ],
    ),
    Task(
        "deactivate-user",
        deactivate_user,
        lambda login: [Updated("ab_user", {"username": login}, {"active": 0})],
        "Deactivate the user {login}",
        {"login": "marco.rossi"},
        {"login": "erik.lund"},
        Case("ben.carter is on leave, please set his account to inactive", {"login": "ben.carter"}),
        [
            "Delete the user grace.obi",
            "Don't deactivate the user grace.obi",
            "Deactivate the user",
            "Deactivate the user grace.obi at the end of the month",
            "Deactivate the role Gamma",
        ],
    ),
)
