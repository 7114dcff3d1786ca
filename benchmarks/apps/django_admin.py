"""Django's admin, which the server renders page by page. It needs the `benchmarks` extra."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from playwright.sync_api import Page

from benchmarks.apps.person import Person, Script

urlpatterns: list[object] = []

_PASSWORD = "a-long-test-password"
_GROUPS = ("Editors", "Night shift", "Support", "Readers of drafts", "QA", "Finance 2")
_PEOPLE = (("Ann", "Berg"), ("Bob", "Okafor"), ("Chen", "Li"), ("Dora", "van Dijk"), ("Emil", "Novak"), ("Fay", "Ruiz"))
_CONTRIB = ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")


def application(folder: Path) -> Any:
    """A new site with sixty users."""
    processors = [f"django.contrib.{name}.context_processors.{name}" for name in ("auth", "messages")]
    settings.configure(
        SECRET_KEY="benchmark",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        INSTALLED_APPS=[f"django.contrib.{name}" for name in _CONTRIB],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "django.db"}},
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": ["django.template.context_processors.request", *processors]},
            }
        ],
    )
    django.setup()
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.urls import path

    urlpatterns.append(path("", admin.site.urls))
    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin", password=_PASSWORD)
    User.objects.bulk_create(User(username=f"user{number:02}") for number in range(60))
    return StaticFilesHandler(get_wsgi_application())


def reset() -> None:
    """Undo what the scripts have done. Sessions stay."""
    from django.contrib.admin.models import LogEntry
    from django.contrib.auth.models import Group, User

    for rows in (
        LogEntry.objects,
        Group.objects,
        User.objects.filter(username__in=[person.lower() for person, _ in _PEOPLE]),
    ):
        rows.all().delete()
    User.objects.update(last_name="")


def prepare(page: Page) -> None:
    page.fill("#id_username", "admin")
    page.fill("#id_password", _PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_selector("#user-tools")


def password(round_: int) -> str:
    return f"{_PEOPLE[round_ % len(_PEOPLE)][1][::-1].replace(' ', '')}-{round_}-tulips"


def scripts(round_: int) -> Iterator[Script]:
    group, (first, last) = _GROUPS[round_ % len(_GROUPS)], _PEOPLE[round_ % len(_PEOPLE)]
    user, newcomer = f"user{40 + round_}", first.lower()
    mail = f"{newcomer}@example.org"
    yield Script(f'Add a group named "{group}"', partial(_add_group, name=group))
    yield Script(f"Find {user} and set the last name to {last}", partial(_rename_user, user=user, name=last))
    yield Script(f"Does {user} have staff status? Look, then go back", partial(_look_up, user=user), "No")
    yield Script(f'Delete the group "{group}" from the list of groups', partial(_delete_group, name=group))
    yield Script(
        f"Add user {newcomer} with password {password(round_)}, name {first} {last} and mail {mail}",
        partial(_add_user, user=newcomer, password=password(round_), details=(first, last, mail)),
    )


def _open(person: Person, model: str) -> None:
    person.click(person.page.get_by_role("link", name=model, exact=True).first)


def _add_group(person: Person, name: str) -> None:
    page = person.page
    _open(person, "Groups")
    person.click(page.locator(".object-tools .addlink"))
    person.type(page.locator("#id_name"), name)
    person.click(page.locator("[name=_save]"))


def _rename_user(person: Person, user: str, name: str) -> None:
    page = person.page
    _open(person, "Users")
    person.type(page.locator("#searchbar"), user)
    person.press("Enter")
    page.wait_for_url("**/?q=*")
    person.click(page.get_by_role("link", name=user, exact=True))
    person.type(page.locator("#id_last_name"), name)
    person.click(page.locator("[name=_save]"))


def _add_user(person: Person, user: str, password: str, details: tuple[str, str, str]) -> None:
    page = person.page
    _open(person, "Users")
    person.click(page.locator(".object-tools .addlink"))
    for field, value in (("username", user), ("password1", password), ("password2", password)):
        person.type(page.locator(f"#id_{field}"), value)
    person.click(page.locator("[name=_save]"))
    for field, value in zip(("first_name", "last_name", "email"), details, strict=True):
        person.type(page.locator(f"#id_{field}"), value)
    person.click(page.locator("[name=_save]"))


def _look_up(person: Person, user: str) -> None:
    _open(person, "Users")
    person.click(person.page.get_by_role("link", name=user, exact=True))
    person.scroll(300)
    person.back()


def _delete_group(person: Person, name: str) -> None:
    page = person.page
    _open(person, "Groups")
    person.click(page.get_by_role("row", name=name).get_by_role("checkbox"))
    person.select(page.locator("select[name=action]"), "Delete")
    person.click(page.locator("button[name=index]"))
    person.click(page.locator("#content input[type=submit]"))
