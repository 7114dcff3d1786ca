"""Installing and seeding MLflow."""

from __future__ import annotations

from itertools import product

from benchmarks.workflows.hosting import HOST, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18703
_API = "/api/2.0/mlflow"
_EXPERIMENTS = ("churn", "churn-legacy", "demand-forecast", "fraud", "image-tagging", "scratch", "search-ranking")
_EXPERIMENTS_WITH_RUNS = ("churn", "fraud")
_RUNS = tuple(
    f"{family}-{size}" for family, size in product(("boosting", "forest", "linear"), ("small", "medium", "large"))
)
_MODELS = ("churn-classifier", "demand-model", "fraud-detector", "fraud-detector-v2", "ranker", "tagger")
_FIRST_START_MS = 1_790_000_000_000


def _populate(site: Site) -> None:
    for place, name in enumerate(_EXPERIMENTS):
        tags = [{"key": "mlflow.experimentKind", "value": "custom_model_development"}]
        experiment = site.call(f"{_API}/experiments/create", {"name": name, "tags": tags})
        for order, run_name in enumerate(_RUNS if name in _EXPERIMENTS_WITH_RUNS else ()):
            started = _FIRST_START_MS + order * 3_600_000
            run = site.call(f"{_API}/runs/create", {**experiment, "run_name": run_name, "start_time": started})
            key = {"run_id": run["run"]["info"]["run_id"]}
            metrics = [{"key": "accuracy", "value": (701 + 20 * order + 2 * place) / 1000, "timestamp": started}]
            parameters = [{"key": "seed", "value": str(4100 + 37 * order + 501 * place)}]
            site.call(f"{_API}/runs/log-batch", {**key, "metrics": metrics, "params": parameters})
            site.call(f"{_API}/runs/update", {**key, "status": "FINISHED", "end_time": started + 90_000})
    for name in _MODELS:
        site.call(f"{_API}/registered-models/create", {"name": name})


SERVER = Server(
    Packages("pypi", ["mlflow==3.18.0"]),
    _PORT,
    ["mlflow", "server", f"--host={HOST}", f"--port={_PORT}", "--workers=1", "--backend-store-uri=sqlite:///mlflow.db"],
    Storage(
        "mlflow.db",
        ignored=["experiments.experiment_id", "experiments.artifact_location", "*.*_time", "*.workspace"],
        references={
            "*.experiment_id": "SELECT experiment_id, name FROM experiments",
            "*.run_uuid": """SELECT run_uuid, experiments.name || '/' || runs.name
                FROM runs JOIN experiments USING (experiment_id)""",
        },
    ),
    variables={
        "PATH": "{environment}/bin",  # Its assistant would otherwise offer to run the user's coding agents.
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    },
    populate=_populate,
)
