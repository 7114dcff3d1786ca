"""The tasks in doccano."""

from __future__ import annotations

from playwright.sync_api import Locator

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User

_LABELS = "label_types_categorytype"
_ROLE_OF_MEMBER = """
SELECT replace(role.name, '_', ' ') FROM projects_member
JOIN roles_role AS role ON role.id = role_id
JOIN auth_user ON auth_user.id = user_id
JOIN projects_project AS project ON project.id = project_id
WHERE username = ? AND project.name = ?
"""
_DOCUMENTS_OF_PROJECT = """
SELECT count(*) FROM examples_example JOIN projects_project AS project ON project.id = project_id WHERE project.name = ?
"""


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_label("Username"), "admin")
    user.fill(user.page.get_by_label("Password"), PASSWORD)
    user.click(user.page.get_by_role("main").get_by_role("button", name="Login"))


def _open(user: User, project: str, section: str) -> None:
    user.click(user.page.get_by_role("link", name=project, exact=True))
    user.click(user.page.get_by_role("navigation").get_by_text(section, exact=True))


def _row(user: User, name: str) -> Locator:
    return user.page.get_by_role("row").filter(has=user.page.get_by_role("cell", name=name, exact=True))


def _submit(user: User, button: str) -> None:
    """Click a button, and wait until the server has answered."""
    with user.page.expect_response(lambda response: response.request.method != "GET"):
        user.click(user.page.get_by_role("button", name=button, exact=True))


def create_project(user: User, name: str, description: str, tag: str) -> None:
    page = user.page
    user.click(page.get_by_role("button", name="Create"))
    user.fill(page.get_by_label("Project name"), name)
    user.fill(page.get_by_role("textbox", name="Description"), description)
    user.click(page.get_by_role("combobox"))
    user.type(page.get_by_role("textbox", name="Tags"), tag)
    user.press("Enter")
    _submit(user, "Create")


def _project_created(name: str, description: str, tag: str) -> Changes:
    project = {"name": name, "description": description, "project_type": "DocumentClassification"}
    return [
        Added("projects_project", {**project, "created_by_id": "admin"}),
        Added("projects_textclassificationproject", {"project_ptr_id": name}),
        Added("projects_member", {"project_id": name, "user_id": "admin", "role_id": "project_admin"}),
        Added("projects_tag", {"project_id": name, "text": tag}),
    ]


def add_labels(user: User, labels: list[str], project: str) -> None:
    page = user.page
    _open(user, project, "Labels")
    for label in labels:
        user.click(page.get_by_role("button", name="Actions"))
        user.click(page.get_by_text("Create Label"))
        user.fill(page.get_by_label("Label name"), label)
        _submit(user, "Save")


def rename_label(user: User, label: str, project: str, name: str) -> None:
    page = user.page
    _open(user, project, "Labels")
    user.click(_row(user, label).get_by_role("button"))
    page.get_by_text(f"{len(label)} / 100").wait_for()  # The form is drawn before the label has arrived.
    user.fill(page.get_by_label("Label name"), name)
    _submit(user, "Save")


def delete_label(user: User, label: str, project: str) -> None:
    _open(user, project, "Labels")
    user.click(_row(user, label).locator(".v-simple-checkbox"))
    user.click(user.page.get_by_role("button", name="Delete"))
    _submit(user, "Yes")


def add_member(user: User, username: str, project: str, role: str) -> None:
    page = user.page
    _open(user, project, "Members")
    user.click(page.get_by_role("button", name="Add", exact=True))
    user.click(page.get_by_label("User Search APIs"))
    user.type(page.get_by_label("User Search APIs"), username)
    user.click(page.get_by_role("option", name=username, exact=True))
    user.click(page.locator(".v-dialog--active").get_by_role("button", name="Role"))
    user.click(page.get_by_role("option", name=role))
    _submit(user, "Save")


def _member_added(username: str, project: str, role: str) -> Changes:
    return [Added("projects_member", {"user_id": username, "project_id": project, "role_id": role.replace(" ", "_")})]


def read_role(user: User, username: str, project: str) -> str:
    _open(user, project, "Members")
    return _row(user, username).get_by_role("cell").nth(2).inner_text()


def count_documents(user: User, project: str) -> str:
    _open(user, project, "Dataset")
    return user.page.locator(".v-data-footer__pagination", has_text=" of ").last.inner_text().split()[-1]


TASKS = (
    Task(
        "create-project",
        create_project,
        _project_created,
        'Create a text classification project "{name}" with the description "{description}" and the tag {tag}',
        {"name": "Chat transcripts", "description": "Why customers open the chat", "tag": "support"},
        {"name": "Survey answers", "description": "Free text from the spring survey, all regions", "tag": "research"},
        Case(
            'Set up "Forum posts" as a new text classification project, tagged community. '
            'The description should read "Posts that need a moderator".',
            {"name": "Forum posts", "description": "Posts that need a moderator", "tag": "community"},
        ),
        [
            'Find a text classification project "Recipes" with the description "Dishes by cuisine" and the tag food',
            'Create a sequence labeling project "Recipes" with the description "Dishes by cuisine" and the tag food',
            'Create a text classification project with the description "Dishes by cuisine" and the tag food',
            'Create a text classification project "Recipes" with the description "Dishes by cuisine" and the tag food, '
            "and add kofi to it",
            'Create a text classification project "Recipes" with the description "Dishes" but without the tag food',
        ],
    ),
    Task(
        "add-labels",
        add_labels,
        lambda labels, project: [Added(_LABELS, {"text": label, "project_id": project}) for label in labels],
        'Add the labels {labels} to the project "{project}"',
        {"labels": ["Wifi", "Pool"], "project": "Hotel feedback"},
        {"labels": ["Health", "Travel", "Local news"], "project": "News headlines"},
        Case(
            "Job adverts is missing two labels, Freelance and Seasonal. Could you create them?",
            {"labels": ["Freelance", "Seasonal"], "project": "Job adverts"},
        ),
        [
            'Move the labels Crash and Pricing to the project "Support emails"',
            'Do not add the labels Battery and Design to the project "App reviews"',
            'Add the labels to the project "App reviews"',
            'Add the labels Battery and Design to the project "App reviews" with the shortcut keys b and d',
            'Add the tags mobile and urgent to the project "App reviews"',
        ],
    ),
    Task(
        "rename-label",
        rename_label,
        lambda label, project, name: [Updated(_LABELS, {"text": label, "project_id": project}, {"text": name})],
        'Rename the label "{label}" in the project "{project}" to "{name}"',
        {"label": "Praise", "project": "App reviews", "name": "Compliment"},
        {"label": "Refund", "project": "Support emails", "name": "Refund request"},
        Case(
            'In Hotel feedback, the "Staff" label should say "Service" instead',
            {"label": "Staff", "project": "Hotel feedback", "name": "Service"},
        ),
        [
            'Copy the label "Sport" in the project "News headlines" to "Football"',
            'Never rename the label "Sport" in the project "News headlines" to "Football"',
            'Rename the label "Sport" in the project "News headlines"',
            'Rename the label "Sport" in the project "News headlines" to "Football" and make it green',
            'Rename the project "News headlines" to "Front pages"',
        ],
    ),
    Task(
        "delete-label",
        delete_label,
        lambda label, project: [Removed(_LABELS, {"text": label, "project_id": project})],
        'Delete the label "{label}" from the project "{project}"',
        {"label": "Spam", "project": "Support emails"},
        {"label": "Part time", "project": "Job adverts"},
        Case(
            'Nobody should pick "Other" in News headlines any more, so remove that label',
            {"label": "Other", "project": "News headlines"},
        ),
        [
            'Export the label "Noise" from the project "Hotel feedback"',
            'Delete every label but "Noise" from the project "Hotel feedback"',
            'Delete the label from the project "Hotel feedback"',
            'Delete the label "Noise" from the project "Hotel feedback" unless a document has it',
            'Delete the documents labeled "Noise" from the project "Hotel feedback"',
        ],
    ),
    Task(
        "add-member",
        add_member,
        _member_added,
        'Add {username} to the project "{project}" as {role}',
        {"username": "mateo", "project": "App reviews", "role": "annotator"},
        {"username": "hana", "project": "News headlines", "role": "annotation approver"},
        Case(
            "sunniva is joining Support emails and needs to be a project admin there",
            {"username": "sunniva", "project": "Support emails", "role": "project admin"},
        ),
        [
            'Remove kofi from the project "Job adverts" as annotator',
            'Don\'t add alba to the project "Job adverts" as annotator',
            'Add alba to the project "Job adverts"',
            'Add alba to the project "Job adverts" as annotator in place of kofi',
            'Add alba to every project except "Job adverts" as annotator',
        ],
    ),
    Task(
        "read-role",
        read_role,
        lambda username, project: Answer(_ROLE_OF_MEMBER, [username, project]),
        'What role does {username} have in the project "{project}"?',
        {"username": "kofi", "project": "Support emails"},
        {"username": "leila", "project": "App reviews"},
        Case("Check what dmitri's role is on Hotel feedback", {"username": "dmitri", "project": "Hotel feedback"}),
        [
            'What progress does kofi have in the project "Job adverts"?',
            'What role did kofi have before in the project "Job adverts"?',
            "What role does kofi have in the project?",
            'What role does kofi have in the project "Job adverts", and who else has it?',
            'Change the role that kofi has in the project "Job adverts"',
        ],
    ),
    Task(
        "count-documents",
        count_documents,
        lambda project: Answer(_DOCUMENTS_OF_PROJECT, [project]),
        'How many documents does the project "{project}" have?',
        {"project": "Hotel feedback"},
        {"project": "Job adverts"},
        Case("Tell me the number of documents in the News headlines dataset", {"project": "News headlines"}),
        [
            'How many labels does the project "App reviews" have?',
            'How many finished documents does the project "App reviews" have?',
            "How many documents does the project have?",
            'How many documents does the project "App reviews" have that mention a crash?',
            'Delete the documents that the project "App reviews" has',
        ],
    ),
)
