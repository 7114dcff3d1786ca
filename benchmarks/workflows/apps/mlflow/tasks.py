"""The tasks in MLflow."""

from __future__ import annotations

from playwright.sync_api import Locator

from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def _open_section(user: User, section: str) -> None:
    user.click(user.page.get_by_role("button", name="Model training", exact=True))
    user.click(user.page.get_by_role("link", name=section, exact=True))


def _link(user: User, name: str) -> Locator:
    return user.page.get_by_role("main").get_by_role("link", name=name, exact=True)


def _open_experiment(user: User, experiment: str) -> None:
    _open_section(user, "Experiments")
    user.page.get_by_role("heading", name="Experiments", exact=True).wait_for()
    user.click(_link(user, experiment))


def _open_model(user: User, model: str) -> None:
    _open_section(user, "Model registry")
    user.click(user.page.get_by_role("button", name="Try it now"))
    user.click(_link(user, model))
    user.page.get_by_role("heading", name=model, exact=True).wait_for()


def _tick_run(user: User, run: str) -> None:
    row = user.page.get_by_role("row").filter(has=user.page.get_by_role("link", name=run, exact=True))
    user.click(row.get_by_role("checkbox", name="toggle row selection"))


def _confirm(user: User, button: str) -> None:
    dialog = user.page.get_by_role("dialog")
    user.click(dialog.get_by_role("button", name=button, exact=True))
    dialog.wait_for(state="hidden")


def create_experiment(user: User, name: str) -> None:
    _open_section(user, "Experiments")
    user.click(user.page.get_by_role("button", name="Create", exact=True))
    user.fill(user.page.get_by_role("textbox", name="Experiment Name"), name)
    _confirm(user, "Create")


def rename_run(user: User, run: str, experiment: str, name: str) -> None:
    _open_experiment(user, experiment)
    _tick_run(user, run)
    user.click(user.page.get_by_role("button", name="Rename"))
    user.fill(user.page.get_by_role("dialog").get_by_role("textbox"), name)
    _confirm(user, "Save")


def _run_renamed(run: str, experiment: str, name: str) -> Changes:
    key = {"run_uuid": f"{experiment}/{run}"}
    return [Updated("runs", key, {"name": name}), Updated("tags", {**key, "key": "mlflow.runName"}, {"value": name})]


def tag_run(user: User, run: str, experiment: str, tag: str, value: str) -> None:
    dialog = user.page.get_by_role("dialog")
    _open_experiment(user, experiment)
    user.click(_link(user, run))
    user.click(user.page.get_by_role("button", name="Add tags"))
    user.fill(dialog.get_by_role("combobox"), tag)
    user.click(user.page.get_by_text(f'Add tag "{tag}"'))
    user.fill(dialog.get_by_role("textbox", name="Value"), value)
    user.click(dialog.get_by_role("button", name="Add tag", exact=True))
    _confirm(user, "Save tags")


def read_accuracy(user: User, run: str, experiment: str) -> str:
    _open_experiment(user, experiment)
    user.click(_link(user, run))
    return user.page.get_by_role("row", name="accuracy").get_by_role("cell").last.inner_text().strip()


def delete_runs(user: User, runs: list[str], experiment: str) -> None:
    _open_experiment(user, experiment)
    for run in runs:
        _tick_run(user, run)
    user.click(user.page.get_by_role("button", name="Delete"))
    _confirm(user, "Delete selected")


def describe_model(user: User, model: str, description: str) -> None:
    main = user.page.get_by_role("main")
    _open_model(user, model)
    user.click(main.get_by_role("button", name="Edit", exact=True))
    user.fill(main.locator("textarea"), description)
    user.click(main.get_by_role("button", name="Save", exact=True))
    main.locator("textarea").wait_for(state="hidden")


def delete_model(user: User, model: str) -> None:
    _open_model(user, model)
    user.click(user.page.get_by_role("button", name="Open header dropdown menu"))
    user.click(user.page.get_by_role("menuitem", name="Delete"))
    _confirm(user, "Delete")


TASKS = (
    Task(
        "create-experiment",
        create_experiment,
        lambda name: [Added("experiments", {"name": name, "lifecycle_stage": "active"})],
        "Create an experiment named {name}",
        {"name": "price-elasticity"},
        {"name": "Support ticket routing"},
        Case('I need a new experiment, call it "uplift-2027"', {"name": "uplift-2027"}),
        ["Create a prompt named uplift"],
    ),
    Task(
        "rename-run",
        rename_run,
        _run_renamed,
        "Rename the run {run} in the {experiment} experiment to {name}",
        {"run": "forest-small", "experiment": "fraud", "name": "baseline"},
        {"run": "linear-medium", "experiment": "churn", "name": "best so far"},
        Case(
            'In churn, change the name of run boosting-large to "candidate-3"',
            {"run": "boosting-large", "experiment": "churn", "name": "candidate-3"},
        ),
        ["Copy the run forest-large in the fraud experiment to churn"],
    ),
    Task(
        "tag-run",
        tag_run,
        lambda run, experiment, tag, value: [
            Added("tags", {"run_uuid": f"{experiment}/{run}", "key": tag, "value": value})
        ],
        "Tag the run {run} of the {experiment} experiment with {tag} = {value}",
        {"run": "boosting-medium", "experiment": "churn", "tag": "stage", "value": "review"},
        {"run": "forest-large", "experiment": "fraud", "tag": "owner", "value": "Priya N."},
        Case(
            "Add a tag called region with the value emea to linear-small in fraud",
            {"run": "linear-small", "experiment": "fraud", "tag": "region", "value": "emea"},
        ),
        ["Tag every run of the churn experiment with stage = review"],
    ),
    Task(
        "read-accuracy",
        read_accuracy,
        lambda run, experiment: Answer(
            """SELECT value FROM latest_metrics JOIN runs USING (run_uuid) JOIN experiments USING (experiment_id)
            WHERE runs.name = ? AND experiments.name = ?""",
            [run, experiment],
        ),
        "What accuracy did the run {run} in the {experiment} experiment reach?",
        {"run": "linear-large", "experiment": "fraud"},
        {"run": "forest-medium", "experiment": "churn"},
        Case("Tell me the accuracy of fraud's boosting-small run", {"run": "boosting-small", "experiment": "fraud"}),
        ["What loss did the run linear-small in the fraud experiment reach?"],
    ),
    Task(
        "delete-runs",
        delete_runs,
        lambda runs, experiment: [
            Updated("runs", {"run_uuid": f"{experiment}/{run}"}, {"lifecycle_stage": "deleted"}) for run in runs
        ],
        "Delete the runs {runs} from the {experiment} experiment",
        {"runs": ["linear-small", "forest-medium"], "experiment": "churn"},
        {"runs": ["boosting-small", "forest-large", "linear-large"], "experiment": "fraud"},
        Case(
            "Clean up fraud by removing the run boosting-medium", {"runs": ["boosting-medium"], "experiment": "fraud"}
        ),
        [
            "Restore the runs linear-large and forest-small from the churn experiment",
            "Delete the runs linear-large and forest-small from the churn experiment if they failed",
        ],
    ),
    Task(
        "describe-model",
        describe_model,
        lambda model, description: [Updated("registered_models", {"name": model}, {"description": description})],
        'Set the description of the registered model {model} to "{description}"',
        {"model": "ranker", "description": "Orders search results by relevance"},
        {"model": "fraud-detector", "description": "Scores card payments, retrained weekly"},
        Case(
            'Describe the tagger model as "Labels product photos"',
            {"model": "tagger", "description": "Labels product photos"},
        ),
        ['Set the name of the registered model tagger to "photo-tagger"'],
    ),
    Task(
        "delete-model",
        delete_model,
        lambda model: [Removed("registered_models", {"name": model})],
        "Delete the registered model {model}",
        {"model": "demand-model"},
        {"model": "fraud-detector"},
        Case("Take churn-classifier out of the model registry for good", {"model": "churn-classifier"}),
        ["Delete the latest version of the registered model ranker", "Delete the registered model"],
    ),
)
