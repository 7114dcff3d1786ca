"""The tasks in Phoenix."""

from __future__ import annotations

from playwright.sync_api import Locator, Response

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User

_EXAMPLES_OF_DATASET = "SELECT count(*) FROM dataset_examples JOIN datasets ON datasets.id = dataset_id WHERE name = ?"
_MODEL_OF_PROMPT = "SELECT model_name FROM prompt_versions JOIN prompts ON prompts.id = prompt_id WHERE name = ?"


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_role("textbox", name="Email"), "admin@localhost")
    user.fill(user.page.get_by_role("textbox", name="Password"), PASSWORD)
    user.click(user.page.get_by_role("button", name="Log In"))


def _open(user: User, section: str) -> None:
    user.click(user.page.get_by_role("navigation").get_by_role("link", name=section))


def _row(user: User, name: str) -> Locator:
    return user.page.get_by_role("row").filter(has=user.page.get_by_role("link", name=name, exact=True))


def _act_on_row(user: User, name: str, action: str) -> None:
    user.click(_row(user, name).get_by_role("button", name="actions"))
    user.click(user.page.get_by_role("menuitem", name=action))


def _is_mutation(response: Response) -> bool:
    return '"query":"mutation' in (response.request.post_data or "")


def _submit(user: User, element: Locator) -> None:
    """Click an element, and wait until the server has made the change."""
    with user.page.expect_response(_is_mutation):
        user.click(element)


def _confirm(user: User, button: str) -> None:
    _submit(user, user.page.get_by_role("dialog").get_by_role("button", name=button))


def create_project(user: User, name: str, description: str) -> None:
    dialog = user.page.get_by_role("dialog")
    user.click(user.page.get_by_role("button", name="New Project"))
    user.fill(dialog.get_by_role("textbox", name="Name"), name)
    user.fill(dialog.get_by_role("textbox", name="Description"), description)
    _confirm(user, "Create")


def _project_created(name: str, description: str) -> Changes:
    colors = {"gradient_start_color": "#3B82F6", "gradient_end_color": "#6366F1"}
    return [Added("projects", {"name": name, "description": description, **colors})]


def describe_dataset(user: User, dataset: str, description: str) -> None:
    _open(user, "Datasets & Experiments")
    _act_on_row(user, dataset, "Edit")
    user.fill(user.page.get_by_role("textbox", name="Description"), description)
    _confirm(user, "Save")


def delete_prompt(user: User, prompt: str) -> None:
    _open(user, "Prompts")
    _act_on_row(user, prompt, "Delete")
    _confirm(user, "Delete Prompt")


def label_dataset(user: User, labels: list[str], dataset: str) -> None:
    _open(user, "Datasets & Experiments")
    _act_on_row(user, dataset, "Label")
    for label in labels:
        _submit(user, user.page.get_by_role("menuitemcheckbox", name=label))


def _dataset_labeled(labels: list[str], dataset: str) -> Changes:
    return [Added("datasets_dataset_labels", {"dataset_id": dataset, "dataset_label_id": label}) for label in labels]


def change_role(user: User, username: str, role: str) -> None:
    _open(user, "Settings")
    user.click(user.page.get_by_role("tab", name="Users"))
    user.click(_row(user, username).get_by_role("button", name="User Role"))
    user.click(user.page.get_by_role("option", name=role))
    _confirm(user, "Change role")


def count_examples(user: User, dataset: str) -> str:
    _open(user, "Datasets & Experiments")
    return _row(user, dataset).get_by_role("cell").nth(7).inner_text()


def read_model(user: User, prompt: str) -> str:
    _open(user, "Prompts")
    return _row(user, prompt).get_by_role("cell").nth(3).inner_text().strip()


TASKS = (
    Task(
        "create-project",
        create_project,
        _project_created,
        'Create the project {name} with the description "{description}"',
        {"name": "sales-copilot", "description": "Drafts replies for the sales team"},
        {"name": "invoice-reader", "description": "Reads totals and dates from scanned invoices"},
        Case(
            "We need somewhere to send the new bot's traces. Set up a project called hr-helper, described as "
            '"Answers questions about leave"',
            {"name": "hr-helper", "description": "Answers questions about leave"},
        ),
        [
            'Find the project trip-planner with the description "Books trains and hotels"',
            'Create the dataset trip-planner with the description "Books trains and hotels"',
            'Create a project with the description "Books trains and hotels"',
            'Create the project trip-planner with the description "Books trains and hotels" and a 30-day retention',
            'Do not create the project trip-planner with the description "Books trains and hotels"',
        ],
    ),
    Task(
        "describe-dataset",
        describe_dataset,
        lambda dataset, description: [Updated("datasets", {"name": dataset}, {"description": description})],
        'Change the description of the dataset {dataset} to "{description}"',
        {"dataset": "refund-requests", "description": "Refund emails from March, checked by support"},
        {"dataset": "faq-answers", "description": "The most common questions in the help center"},
        Case(
            'sql-generation still just says "From logs". Make its description "Analyst questions with reference SQL"',
            {"dataset": "sql-generation", "description": "Analyst questions with reference SQL"},
        ),
        [
            'Change the name of the dataset ticket-routing to "ticket-queues"',
            'Change the description of the prompt write-sql to "Turns questions into queries"',
            "Change the description of the dataset ticket-routing",
            'Change the description of the dataset ticket-routing to "Tickets by queue" and export it',
            'Extend the description of the dataset ticket-routing with "Tickets by queue"',
        ],
    ),
    Task(
        "delete-prompt",
        delete_prompt,
        lambda prompt: [Removed("prompts", {"name": prompt}), Removed("prompt_versions", {"prompt_id": prompt})],
        "Delete the prompt {prompt}",
        {"prompt": "greet-customer"},
        {"prompt": "classify-ticket"},
        Case("Nothing calls the rewrite-query prompt any more, so get rid of it", {"prompt": "rewrite-query"}),
        [
            "Clone the prompt translate-reply",
            "Delete every prompt except translate-reply",
            "Delete the prompt",
            "Delete the prompt translate-reply if it has no production tag",
            "Delete the dataset scratch-upload",
        ],
    ),
    Task(
        "label-dataset",
        label_dataset,
        _dataset_labeled,
        "Add the labels {labels} to the dataset {dataset}",
        {"labels": ["golden", "production"], "dataset": "ticket-routing"},
        {"labels": ["needs-review", "regression", "synthetic"], "dataset": "billing-questions"},
        Case(
            "Could you mark the faq-answers-german dataset as multilingual and synthetic?",
            {"labels": ["multilingual", "synthetic"], "dataset": "faq-answers-german"},
        ),
        [
            "Remove the labels golden and regression from the dataset contract-clauses",
            "Don't add the labels golden and regression to the dataset contract-clauses",
            "Add the labels to the dataset contract-clauses",
            "Add the labels golden and regression to every dataset but contract-clauses",
            "Add the labels golden and regression to the prompt extract-clauses",
        ],
    ),
    Task(
        "change-role",
        change_role,
        lambda username, role: [Updated("users", {"username": username}, {"user_role_id": role.upper()})],
        "Change the role of the user {username} to {role}",
        {"username": "bruno", "role": "member"},
        {"username": "daniel", "role": "admin"},
        Case(
            "freya has left the team and should only be a viewer from now on", {"username": "freya", "role": "viewer"}
        ),
        [
            "Check whether the role of the user chiyo is admin",
            "Never change the role of the user chiyo to admin",
            "Change the role of the user chiyo",
            "Change the role of the user chiyo to admin until Friday",
            "Change the name of the user chiyo to chiyoko",
        ],
    ),
    Task(
        "count-examples",
        count_examples,
        lambda dataset: Answer(_EXAMPLES_OF_DATASET, [dataset]),
        "How many examples does the dataset {dataset} have?",
        {"dataset": "contract-clauses"},
        {"dataset": "billing-questions"},
        Case("Look up how big the meeting-summaries dataset is, in examples", {"dataset": "meeting-summaries"}),
        [
            "How many experiments does the dataset faq-answers have?",
            "How many examples did the dataset faq-answers have last week?",
            "How many examples does the dataset have?",
            "How many examples does the dataset faq-answers have in its test split?",
            "Delete the examples that the dataset faq-answers has",
        ],
    ),
    Task(
        "read-model",
        read_model,
        lambda prompt: Answer(_MODEL_OF_PROMPT, [prompt]),
        "Which model does the prompt {prompt} use?",
        {"prompt": "summarize-meeting"},
        {"prompt": "classify-ticket"},
        Case("Tell me what model extract-clauses runs on", {"prompt": "extract-clauses"}),
        [
            "Which temperature does the prompt answer-faq use?",
            "Which prompts use the model gpt-4o?",
            "Which model does the prompt use?",
            "Which model does the prompt answer-faq use, and what does it cost?",
            "Change the model that the prompt answer-faq uses",
        ],
    ),
)
