"""Installing and seeding Prefect."""

from __future__ import annotations

from base64 import b64encode
from functools import partial

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18704
_ANALYTICS_KEY = b"c97dd2acbf306ab7bf54aca0aeb7ffa1"
_VARIABLES = {
    "alert_channel": "ops-alerts",
    "batch_size": 250,
    "batch_size_eu": 120,
    "bucket": "acme-exports",
    "max_retries": 4,
    "old_endpoint": "v1/orders",
    "region": "eu-west",
    "report_day": "Monday",
}
_LIMITS = {"crm-api": 12, "email": 35, "geocoder": 48, "warehouse": 16, "warehouse-replica": 27, "webhooks": 64}
_POOLS = ("batch", "gpu", "realtime")
_DEPLOYMENTS = {
    "backup": "nightly-backup",
    "billing": "monthly-invoices",
    "cleanup": "purge-temp-files",
    "etl": "hourly-orders",
    "reports": "weekly-digest",
}
_UNUSED_FLOWS = ("hello-world", "legacy-import", "playground", "smoke-test", "tutorial")


def _remove_analytics_key(site: Site) -> None:
    """Blank the key with which the pages start their analytics client, even when analytics are turned off."""
    for bundle in site.environment.glob("lib/*/site-packages/prefect/server/ui*/assets/*.js"):
        if _ANALYTICS_KEY in (source := bundle.read_bytes()):
            bundle.unlink()  # It may be a hard link into the installer's cache.
            bundle.write_bytes(source.replace(_ANALYTICS_KEY, b""))


def _populate(site: Site) -> None:
    call = partial(site.call, authorization=f"Basic {b64encode(PASSWORD.encode()).decode()}")
    for name, value in _VARIABLES.items():
        call("/api/variables/", {"name": name, "value": value})
    for name, limit in _LIMITS.items():
        call("/api/v2/concurrency_limits/", {"name": name, "limit": limit})
    for name in _POOLS:
        call("/api/work_pools/", {"name": name, "type": "process"})
    for flow_name, name in _DEPLOYMENTS.items():
        flow = call("/api/flows/", {"name": flow_name})
        call("/api/deployments/", {"name": name, "flow_id": flow["id"], "work_pool_name": _POOLS[0]})
    for name in _UNUSED_FLOWS:
        call("/api/flows/", {"name": name})


SERVER = Server(
    Packages("pypi", ["prefect==3.9.1"]),
    _PORT,
    ["prefect", "server", "start", f"--host={HOST}", f"--port={_PORT}", "--no-services"],
    Storage(
        "prefect.db",
        ignored=["events.*", "event_resources.*", "log.*", "*.id", "*.created", "*.updated"],
        references={"*.work_pool_id": "SELECT id, name FROM work_pool"},
    ),
    variables={
        "PREFECT_HOME": "{data}",
        "PREFECT_API_URL": f"http://{HOST}:{_PORT}/api",
        "PREFECT_SERVER_API_AUTH_STRING": PASSWORD,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    },
    prepare=_remove_analytics_key,
    populate=_populate,
)
