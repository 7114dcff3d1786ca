"""Installing and seeding Superset."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18708
_PINS = (
    "apache-superset==6.1.0",
    *("cachetools==6.2.6", "rich==13.9.4"),  # Superset imports these without requiring them.
    "flask-caching==2.3.1",  # Superset does not start with the latest.
    "gunicorn==23.0.0",  # The latest leaves a socket among the data, which cannot be copied.
)
_SETTINGS = """
from superset.config import TALISMAN_CONFIG

SECRET_KEY = "a benchmark's key, which guards nothing"
SQLALCHEMY_DATABASE_URI = {database!r}
PREVENT_UNSAFE_DB_CONNECTIONS = False  # The charts' data is in SQLite too.
WTF_CSRF_ENABLED = False
FAB_PASSWORD_HASH_METHOD = "pbkdf2:sha256:1000"
COMPRESS_REGISTER = False
# Every page has a tracking pixel, which no setting removes. This keeps the browser from fetching it.
TALISMAN_CONFIG["content_security_policy"]["img-src"] = ["'self'", "blob:", "data:"]
"""
_PEOPLE = (
    *("Aisha Khan", "Ben Carter", "Carla Diaz", "Erik Lund", "Erika Lund", "Grace Obi", "Hiro Tanaka", "Ingrid Holm"),
    *("Marco Rossi", "Nadia Petrov"),
)
_DATASET_OF_MEASURE = {
    "Revenue": "invoices",
    "Orders": "shop_orders",
    "Refunds": "credit_notes",
    "Signups": "accounts",
    "Support tickets": "helpdesk_cases",
    "Late deliveries": "shipments",
}
_BREAKDOWNS = ("by channel", "by country", "by country (old)", "by month", "by product")
_DASHBOARDS = (
    *("Customer health", "Executive summary", "Finance", "Finance forecast", "Logistics", "Marketing funnel"),
    *("Sales pipeline", "Support overview"),
)
_LAYERS = ("Holidays", "Outages")


def _write_warehouse(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        for table in _DATASET_OF_MEASURE.values():
            database.execute(f"CREATE TABLE {table} (channel TEXT, country TEXT, month TEXT, product TEXT)")
            database.execute(f"INSERT INTO {table} VALUES ('web', 'Norway', '2026-04', 'Tent')")


def _prepare(site: Site) -> None:
    settings = _SETTINGS.format(database=f"sqlite:///{site.data / 'superset.db'}?check_same_thread=false")
    (site.data / "settings.py").write_text(settings, encoding="utf-8")
    _write_warehouse(site.data / "warehouse.db")
    site.run("superset", "db", "upgrade")
    account = ("--username=admin", "--firstname=Olivia", "--lastname=Grant", "--email=olivia@example.org")
    site.run("superset", "fab", "create-admin", *account, f"--password={PASSWORD}")
    site.run("superset", "init")


def _add_people(call: Callable[..., Any]) -> None:
    roles = [role["id"] for role in call("/api/v1/security/roles/")["result"] if role["name"] == "Alpha"]
    for name in _PEOPLE:
        first, last = name.split()
        login = f"{first[:5]}.{last}".lower()
        account = {"username": login, "email": f"{login}@example.org", "password": PASSWORD, "active": True}
        call("/api/v1/security/users/", {**account, "first_name": first, "last_name": last, "roles": roles})


def _add_charts(call: Callable[..., Any], warehouse: Path) -> None:
    database = call("/api/v1/database/", {"database_name": "Warehouse", "sqlalchemy_uri": f"sqlite:///{warehouse}"})
    datasets = {
        measure: call("/api/v1/dataset/", {"database": database["id"], "schema": "main", "table_name": table})["id"]
        for measure, table in _DATASET_OF_MEASURE.items()
    }
    for breakdown, (measure, dataset) in product(_BREAKDOWNS, datasets.items()):
        query = {"viz_type": "table", "groupby": [breakdown.split()[1]], "metrics": ["count"]}
        chart = {"slice_name": f"{measure} {breakdown}", "viz_type": "table", "params": json.dumps(query)}
        call("/api/v1/chart/", {**chart, "datasource_id": dataset, "datasource_type": "table"})


def _populate(site: Site) -> None:
    login = site.call("/api/v1/security/login", {"username": "admin", "password": PASSWORD, "provider": "db"})
    call = partial(site.call, authorization=f"Bearer {login['access_token']}")
    _add_people(call)
    _add_charts(call, site.data / "warehouse.db")
    for title in _DASHBOARDS:
        call("/api/v1/dashboard/", {"dashboard_title": title})
    for name in _LAYERS:
        call("/api/v1/annotation_layer/", {"name": name, "descr": ""})


SERVER = Server(
    Packages("pypi", _PINS),
    _PORT,
    ["gunicorn", f"--bind={HOST}:{_PORT}", "--threads=4", "--timeout=120", "superset.app:create_app()"],
    Storage(
        "superset.db",
        ignored=[
            *("logs.*", "key_value.*", "*.id", "*.uuid", "*.created_*", "*.changed_*", "*.last_saved_*"),
            *("ab_user.last_login", "ab_user.*login_count"),
            "dashboards.json_metadata",  # Saving any property writes the defaults there.
        ],
        references={
            "*.user_id": "SELECT id, first_name || ' ' || last_name FROM ab_user",
            "*.slice_id": "SELECT id, slice_name FROM slices",
            "*.dashboard_id": "SELECT id, dashboard_title FROM dashboards",
        },
    ),
    start_path="/login/",
    variables={"SUPERSET_CONFIG_PATH": "{data}/settings.py", "SUPERSET_HOME": "{data}"},
    prepare=_prepare,
    populate=_populate,
)
