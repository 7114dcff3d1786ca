"""Installing and seeding Airflow. Only its web server runs, so no Dag ever does."""

from __future__ import annotations

import json
from functools import partial
from itertools import cycle, product

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18710
_CONFIGURATION = """
[core]
load_examples = False
dags_are_paused_at_creation = False
simple_auth_manager_users = admin:admin
fernet_key =
[api]
secret_key = a benchmark's key, which guards nothing
[api_auth]
jwt_secret = a benchmark's key, which guards nothing, but is as long as the signature requires
"""
"""With no Fernet key, the judge can read the values of variables."""
_DAG = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

with DAG({name!r}, schedule="@daily", default_args={{"owner": {owner!r}}}):
    EmptyOperator(task_id="extract") >> EmptyOperator(task_id="load")
"""
_DAGS = (
    *("backup_warehouse", "clean_sessions", "export_invoices", "import_orders", "import_orders_eu", "refresh_prices"),
    *("score_leads", "send_reminders", "sync_inventory", "train_forecast"),
)
_OWNERS = ("amara", "bruno", "chen", "dagny", "emeka", "farah", "goran")
_POOLS = {"api_calls": 12, "exports": 4, "gpu": 2, "gpu_large": 1, "reporting": 6, "scrapers": 9, "warehouse": 16}
_CONNECTIONS = {
    "billing_db": "ledger.example.org",
    "billing_db_old": "ledger-2019.example.org",
    "crm_api": "customers.example.org",
    "legacy_ftp": "files.example.org",
    "partner_feed": "feeds.example.net",
    "search_index": "find.example.org",
    "shop_replica": "replica-2.example.org",
    "weather_api": "forecast.example.net",
}
_SOURCES = ("crm", "ledger", "orders", "stock")
_SETTINGS = ("batch_size", "max_retries", "timeout", "window_days")


def _prepare(site: Site) -> None:
    (site.data / "airflow.cfg").write_text(_CONFIGURATION, encoding="utf-8")
    (site.data / "passwords.json").write_text(json.dumps({"admin": PASSWORD}), encoding="utf-8")
    (site.data / "dags").mkdir()
    for name, owner in zip(_DAGS, cycle(_OWNERS)):
        (site.data / f"dags/{name}.py").write_text(_DAG.format(name=name, owner=owner), encoding="utf-8")
    site.run("airflow", "db", "migrate")
    site.run("airflow", "dags", "reserialize")


def _populate(site: Site) -> None:
    login = site.call("/auth/token", {"username": "admin", "password": PASSWORD})
    call = partial(site.call, authorization=f"Bearer {login['access_token']}")
    for name, slots in _POOLS.items():
        call("/api/v2/pools", {"name": name, "slots": slots})
    for name, host in _CONNECTIONS.items():
        call("/api/v2/connections", {"connection_id": name, "conn_type": "generic", "host": host})
    for place, (source, setting) in enumerate(product(_SOURCES, _SETTINGS)):
        call("/api/v2/variables", {"key": f"{source}_{setting}", "value": str(15 + 5 * place)})


SERVER = Server(
    Packages("pypi", ["apache-airflow==3.3.2"]),
    _PORT,
    ["airflow", "api-server", f"--host={HOST}", f"--port={_PORT}", "--workers=1", "--apps=core"],
    Storage("airflow.db", ignored=["log.*", "revoked_token.*", "*.id"]),
    start_path="/auth/login",
    variables={
        "AIRFLOW_HOME": "{data}",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": "{data}/passwords.json",
    },
    prepare=_prepare,
    populate=_populate,
)
