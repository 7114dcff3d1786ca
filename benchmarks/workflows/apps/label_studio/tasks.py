"""The tasks in Label Studio."""

from __future__ import annotations

import json

from playwright.sync_api import Locator

from benchmarks.workflows.apps.label_studio.server import PROJECTS, interface
from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Row, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User

_ADMIN = "admin@example.org"
_TASKS_OF_PROJECT = "SELECT count(*) FROM task JOIN project ON project.id = project_id WHERE title = ?"
_AUTHOR_OF_TASK = """
SELECT json_extract(data, '$.author') FROM task JOIN project ON project.id = project_id
WHERE json_extract(data, '$.reference') = ? AND title = ?
"""
_NEW_PROJECT = {
    "created_by_id": _ADMIN,
    "organization_id": 1,
    "color": "#FFFFFF",
    "label_config": "<View></View>",
    "data_types": "{}",
    "sampling": "Sequential sampling",
    "skip_queue": "REQUEUE_FOR_OTHERS",
    "show_skip_button": 1,
    "show_collab_predictions": 1,
    "enable_empty_annotation": 1,
    "maximum_annotations": 1,
    "overlap_cohort_percentage": 100,
}


def sign_in(user: User) -> None:
    user.fill(user.page.locator("[name=email]"), _ADMIN)
    user.fill(user.page.locator("[name=password]"), PASSWORD)
    user.click(user.page.get_by_role("button", name="Log In"))


def _open(user: User, project: str) -> None:
    user.click(user.page.get_by_role("link").get_by_text(project, exact=True))


def _open_settings(user: User, project: str) -> None:
    _open(user, project)
    user.click(user.page.get_by_role("link", name="Settings"))


def _row(user: User, reference: str) -> Locator:
    return user.page.locator(".lsf-table-row").filter(has=user.page.get_by_text(reference, exact=True))


def _submit(user: User, button: str, method: str, path: str) -> None:
    """Click a button, and wait until the server has answered the request that makes the change."""
    with user.page.expect_response(lambda response: response.request.method == method and path in response.url):
        user.click(user.page.get_by_role("button", name=button))


def _task(reference: str, project: str) -> Row:
    return {"project_id": project, "inner_id": int(reference.partition("-")[2]) - 100}


def create_project(user: User, name: str, description: str) -> None:
    page = user.page
    user.click(page.get_by_role("button", name="Create Project"))
    page.locator("#project_name[value^='New Project']").wait_for()  # The suggested name would replace the typed one.
    user.fill(page.get_by_label("Project Name"), name)
    user.fill(page.get_by_label("Description"), description)
    user.click(page.get_by_role("button", name="Save"))
    page.wait_for_url("**/data*")


def rename_project(user: User, project: str, name: str) -> None:
    _open_settings(user, project)
    user.fill(user.page.get_by_label("Project Name"), name)
    _submit(user, "Save general settings", "PATCH", "/api/projects/")


def delete_task(user: User, reference: str, project: str) -> None:
    page = user.page
    _open(user, project)
    user.click(_row(user, reference).get_by_role("checkbox"))
    user.click(page.get_by_role("button", name="Tasks Actions"))
    user.click(page.get_by_text("Delete Tasks"))
    _submit(user, "Delete Tasks", "POST", "/api/dm/actions")


def add_choices(user: User, choices: list[str], project: str) -> None:
    page = user.page
    _open_settings(user, project)
    user.click(page.get_by_role("link", name="Labeling Interface"))
    user.fill(page.locator("textarea[name=labels]"), "\n".join(choices))
    user.click(page.get_by_role("button", name="Add labels"))
    page.get_by_role("checkbox", name=choices[-1]).wait_for()  # The preview shows what will be saved.
    _submit(user, "Save configuration", "PATCH", "/api/projects/")


def _choices_added(choices: list[str], project: str) -> Changes:
    markup = "".join(interface([*PROJECTS[project].choices, *choices]).split())
    return [Updated("project", {"title": project}, {"label_config": markup})]


def annotate_task(user: User, reference: str, project: str, choice: str) -> None:
    _open(user, project)
    user.click(_row(user, reference).get_by_text(reference))
    user.click(user.page.get_by_role("checkbox", name=choice))
    _submit(user, "Submit", "POST", "/annotations")


def _task_annotated(reference: str, project: str, choice: str) -> Changes:
    annotation = {"task_id": reference, "project_id": project, "result": json.dumps([choice]), "result_count": 1}
    return [
        Added("task_completion", {**annotation, "prediction": "{}", "completed_by_id": _ADMIN}),
        Updated("task", _task(reference, project), {"is_labeled": 1, "total_annotations": 1}),
    ]


def count_tasks(user: User, project: str) -> str:
    _open(user, project)
    user.page.locator(".lsf-table-row").first.wait_for()
    return user.page.get_by_text("Tasks: ").inner_text().split()[-1]


def read_author(user: User, reference: str, project: str) -> str:
    _open(user, project)
    return _row(user, reference).locator(f".lsf-table__cell:has-text('{reference}') + .lsf-table__cell").inner_text()


TASKS = (
    Task(
        "create-project",
        create_project,
        lambda name, description: [Added("project", {**_NEW_PROJECT, "title": name, "description": description})],
        'Create a project named "{name}" with the description "{description}"',
        {"name": "Call transcripts", "description": "Why people phone the hotline"},
        {"name": "Warranty claims", "description": "Claims since January, sorted by the faulty part"},
        Case(
            'Start a new project for me, "Store photos", and put "Shelves and shop windows" as its description',
            {"name": "Store photos", "description": "Shelves and shop windows"},
        ),
        [
            'Look for a project named "Receipts" with the description "Totals and dates"',
            'Do not create a project named "Receipts" with the description "Totals and dates"',
            'Create a project with the description "Totals and dates"',
            'Create a project named "Receipts" with the description "Totals and dates" and import receipts.csv',
            'Create a project named "Receipts" with the instructions "Mark totals and dates"',
        ],
    ),
    Task(
        "rename-project",
        rename_project,
        lambda project, name: [Updated("project", {"title": project}, {"title": name})],
        'Rename the project "{project}" to "{name}"',
        {"project": "Courier notes", "name": "Delivery notes"},
        {"project": "Product reviews", "name": "Shop reviews"},
        Case(
            'Survey comments is too vague a title, let\'s call that project "Spring survey"',
            {"project": "Survey comments", "name": "Spring survey"},
        ),
        [
            'Duplicate the project "Returns desk" to "Returns archive"',
            'Don\'t rename the project "Returns desk" to "Returns archive"',
            'Rename the project "Returns desk"',
            'Rename the project "Returns desk" to "Returns archive" and color it red',
            'Rename the first tab of the project "Returns desk" to "Open cases"',
        ],
    ),
    Task(
        "delete-task",
        delete_task,
        lambda reference, project: [Removed("task", _task(reference, project))],
        'Delete the task {reference} from the project "{project}"',
        {"reference": "FM-105", "project": "Forum moderation"},
        {"reference": "PR-113", "project": "Product reviews"},
        Case(
            "RD-108 in Returns desk was imported by mistake, please remove it",
            {"reference": "RD-108", "project": "Returns desk"},
        ),
        [
            'Export the task CH-104 from the project "Chat intents"',
            'Delete all tasks but CH-104 from the project "Chat intents"',
            'Delete the task from the project "Chat intents"',
            'Delete the task CH-104 from the project "Chat intents" if it is a duplicate',
            'Delete the annotations of the task CH-104 from the project "Chat intents"',
        ],
    ),
    Task(
        "add-choices",
        add_choices,
        _choices_added,
        'Add the choices {choices} to the labeling interface of the project "{project}"',
        {"choices": ["Upgrade", "Greeting"], "project": "Chat intents"},
        {"choices": ["Lost", "Refused", "Wrong address"], "project": "Courier notes"},
        Case(
            "Annotators in Forum moderation should also be able to pick Abusive and Duplicate",
            {"choices": ["Abusive", "Duplicate"], "project": "Forum moderation"},
        ),
        [
            'Remove the choices Price and Service from the labeling interface of the project "Survey comments"',
            'Do not add the choices Speed and Range to the labeling interface of the project "Survey comments"',
            'Add the choices to the labeling interface of the project "Survey comments"',
            'Add the choices Speed and Range to the labeling interface of the project "Survey comments" '
            "in place of Price",
            'Add the choices Speed and Range to the instructions of the project "Survey comments"',
        ],
    ),
    Task(
        "annotate-task",
        annotate_task,
        _task_annotated,
        'Label the task {reference} in the project "{project}" as {choice}',
        {"reference": "PR-104", "project": "Product reviews", "choice": "Negative"},
        {"reference": "CN-109", "project": "Courier notes", "choice": "Delayed"},
        Case(
            "In Chat intents, CH-103 is clearly a Complaint. Can you submit that annotation?",
            {"reference": "CH-103", "project": "Chat intents", "choice": "Complaint"},
        ),
        [
            'Did anyone label the task RD-102 in the project "Returns desk" as Refund?',
            'Label the task RD-102 in the project "Returns desk" as anything but Refund',
            'Label the task RD-102 in the project "Returns desk"',
            'Label the task RD-102 in the project "Returns desk" as Refund, but leave it as a draft',
            'Label the tasks after RD-102 in the project "Returns desk" as Refund',
        ],
    ),
    Task(
        "count-tasks",
        count_tasks,
        lambda project: Answer(_TASKS_OF_PROJECT, [project]),
        'How many tasks are in the project "{project}"?',
        {"project": "Forum moderation"},
        {"project": "Product reviews"},
        Case("What's the total task count for Returns desk?", {"project": "Returns desk"}),
        [
            'How many annotations are in the project "Chat intents"?',
            'How many skipped tasks are in the project "Chat intents"?',
            "How many tasks are in the project?",
            'How many tasks are in the projects "Chat intents" and "Courier notes" together?',
            'Export the tasks that are in the project "Chat intents"',
        ],
    ),
    Task(
        "read-author",
        read_author,
        lambda reference, project: Answer(_AUTHOR_OF_TASK, [reference, project]),
        'Who is the author of the task {reference} in the project "{project}"?',
        {"reference": "SC-106", "project": "Survey comments"},
        {"reference": "PA-112", "project": "Product reviews 2024"},
        Case(
            "Find out who wrote FM-109 over in Forum moderation", {"reference": "FM-109", "project": "Forum moderation"}
        ),
        [
            'Who is the annotator of the task CN-103 in the project "Courier notes"?',
            'Which tasks in the project "Courier notes" have the same author as CN-103?',
            'Who is the author of the task in the project "Courier notes"?',
            'Who is the author of the task CN-103 in the project "Courier notes", and when was it imported?',
            'Hide the author of the task CN-103 in the project "Courier notes"',
        ],
    ),
)
