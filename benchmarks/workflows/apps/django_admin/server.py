"""Installing and seeding the shop."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Row, Storage

_PORT = 18701
_SUPPLIERS = ("Acme Trading", "Baltic Goods", "Baltic Goods North", "Corvid & Sons", "Delta Supply", "Elm Works")
_MATERIALS = ("Bamboo", "Copper", "Glass", "Linen", "Oak", "Steel")
_THINGS = ("bowl", "bowl set", "coaster", "lamp", "planter", "tray", "vase")
_FIRST_NAMES = ("Ann", "Bob", "Chen", "Dora", "Emil", "Fay")
_LAST_NAMES = ("Berg", "Bergman", "Novak", "O'Neill", "Okafor", "Ruiz", "van Dijk")
_GROUPS = ("Accounting", "Buyers", "Editors", "Night shift", "Support", "Support leads", "Warehouse")
_ORDERS = 45


def _records() -> Iterator[tuple[str, int, Row]]:
    """Yield the model, the key and the fields of each record."""
    for key, name in enumerate(_SUPPLIERS, start=1):
        yield "shop.supplier", key, {"name": name}
    for key, (material, thing) in enumerate(product(_MATERIALS, _THINGS), start=1):
        about = {"name": f"{material} {thing}", "category": ("Garden", "Kitchen", "Office")[key % 3]}
        numbers = {"price": f"{5 + key}.50", "stock": 100 + key * 37 % 211}
        yield "shop.product", key, {**about, **numbers, "supplier": key % 6 + 1, "featured": key % 10 == 0}
    for key, (first, last) in enumerate(product(_FIRST_NAMES, _LAST_NAMES), start=1):
        yield "shop.customer", key, {"name": f"{first} {last}", "email": f"{first.lower()}{key}@example.org"}
    for key in range(1, _ORDERS + 1):
        yield "shop.order", key, {"number": f"SO-{1000 + key}", "customer": key % 14 + 1, "status": "Open"}
    for key, name in enumerate(_GROUPS, start=1):
        yield "auth.group", key, {"name": name}
    for key, name in enumerate(("agnes", "boris", "carla", "dmitri", "elena", "farid", "greta", "hugo"), start=2):
        yield "auth.user", key, {"username": name, "password": "!"}


def _prepare(site: Site) -> None:
    fixture = [{"model": model, "pk": key, "fields": fields} for model, key, fields in _records()]
    (site.data / "seed.json").write_text(json.dumps(fixture), encoding="utf-8")
    site.run("django-admin", "migrate", "--run-syncdb")
    site.run("django-admin", "createsuperuser", "--no-input", "--username=admin", "--email=admin@example.org")
    site.run("django-admin", "loaddata", "seed.json")


SERVER = Server(
    Packages("pypi", ["django==5.2.20"]),
    _PORT,
    ["django-admin", "runserver", "--noreload", "--insecure", f"{HOST}:{_PORT}"],
    Storage(
        "shop.db",
        ignored=["django_session.*", "django_admin_log.*", "*.id", "auth_user.last_login", "auth_user.date_joined"],
        references={
            "*.supplier_id": "SELECT id, name FROM shop_supplier",
            "*.user_id": "SELECT id, username FROM auth_user",
            "*.group_id": "SELECT id, name FROM auth_group",
        },
    ),
    variables={
        "PYTHONPATH": str(Path(__file__).parent),
        "DJANGO_SETTINGS_MODULE": "shop.settings",
        "DJANGO_SUPERUSER_PASSWORD": PASSWORD,
    },
    prepare=_prepare,
)
