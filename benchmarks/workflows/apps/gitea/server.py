"""Installing and seeding Gitea."""

from __future__ import annotations

import os
from functools import partial
from itertools import product

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18702
_GITEA = ("gitea", "--config", "app.ini")
_CONFIGURATION = f"""
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = {os.geteuid() == 0}
[server]
HTTP_ADDR = {HOST}
HTTP_PORT = {_PORT}
ROOT_URL = http://{HOST}:{_PORT}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = gitea.db
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[session]
PROVIDER = memory
[cache]
ITEM_TTL = -1
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
"""
_LABELS = ("bug", "design", "docs", "duplicate", "good first issue", "performance", "question", "security", "wontfix")
_MILESTONES = ("Autumn cleanup", "Public beta", "Spring launch")
_PARTS = ("Checkout", "Search", "Cart", "Newsletter", "Profile page", "Invoice export")
_FAULTS = ("is slow", "breaks on mobile", "shows the wrong currency", "times out")
_COLLEAGUES = ("noor", "oskar", "priya")


def _prepare(site: Site) -> None:
    (site.data / "app.ini").write_text(_CONFIGURATION, encoding="utf-8")
    site.run(*_GITEA, "migrate")
    account = ("--username=maria", f"--password={PASSWORD}", "--email=maria@example.org")
    site.run(*_GITEA, "admin", "user", "create", "--admin", "--must-change-password=false", *account)


def _populate(site: Site) -> None:
    token = site.run(*_GITEA, "admin", "user", "generate-access-token", "--username=maria", "--raw").split()[-1]
    call = partial(site.call, authorization=f"token {token}")
    for name in (*_COLLEAGUES, "quentin", "rosa", "rosalind", "sven"):
        call("/api/v1/admin/users", {"username": name, "email": f"{name}@example.org", "password": PASSWORD})
    for repository in ("handbook", "mobile-app", "storefront"):
        call("/api/v1/user/repos", {"name": repository, "auto_init": True})
        path = f"/api/v1/repos/maria/{repository}"
        for name in _COLLEAGUES:
            call(f"{path}/collaborators/{name}", {"permission": "write"}, method="PUT")
        for place, name in enumerate(_LABELS):
            call(f"{path}/labels", {"name": name, "color": f"#{place}0a0c0"})
    path = "/api/v1/repos/maria/storefront"
    milestones = [call(f"{path}/milestones", {"title": title})["id"] for title in _MILESTONES]
    for place, (part, fault) in enumerate(product(_PARTS, _FAULTS)):
        call(f"{path}/issues", {"title": f"{part} {fault}", "milestone": milestones[place % len(milestones)]})


SERVER = Server(
    Packages("conda-forge", ["gitea==1.25.5"]),
    _PORT,
    [*_GITEA, "web"],
    Storage(
        "gitea.db",
        ignored=[
            *("action.*", "notification.*", "issue_user.*", "issue_content_history.*", "issue_index.*", "access.*"),
            *("auth_token.*", "app_state.*", "system_setting.*", "language_stat.*", "repo_indexer_status.*"),
            *("*.id", "*.created_unix", "*.updated_unix", "*.last_login_unix", "*.closed*_unix", "*.num_*"),
            *("milestone.completeness", "repository.*size", "user.language", "repo_license.*"),
        ],
        references={
            "*.repo_id": "SELECT id, name FROM repository",
            "*.issue_id": "SELECT id, name FROM issue",
            "*.label_id": "SELECT id, name FROM label",
            **dict.fromkeys(["*.user_id", "*.poster_id", "*.assignee_id"], "SELECT id, name FROM user"),
        },
    ),
    start_path="/user/login",
    variables={"GITEA_WORK_DIR": "{data}", "USER": "gitea"},
    prepare=_prepare,
    populate=_populate,
)
