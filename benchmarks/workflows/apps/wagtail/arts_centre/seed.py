# mypy: disable-error-code="import-not-found"
"""Creating the records that `seed.json` lists. Pages form a tree, so a plain fixture cannot make them."""

import json
from pathlib import Path

from django.contrib.auth.models import Group, User
from wagtail.contrib.redirects.models import Redirect
from wagtail.models import Page, Site

from .models import EventPage, ProgrammePage, Venue


def load() -> None:
    seed = json.loads(Path("seed.json").read_bytes())
    venues = {name: Venue.objects.create(name=name, seats=seats) for name, seats in seed["venues"].items()}
    placeholder = Site.objects.get().root_page
    programme = Page.get_first_root_node().add_child(instance=ProgrammePage(title="Programme"))
    Site.objects.update(root_page=programme)
    placeholder.delete()
    for title, date, venue in seed["events"]:
        event = programme.add_child(instance=EventPage(title=title, date=date, venue=venues[venue]))
        event.save_revision().publish()
    for old_path, link in seed["redirects"].items():
        Redirect.objects.create(old_path=old_path, redirect_link=link)
    for name in seed["groups"]:
        Group.objects.create(name=name)
    for name in seed["people"]:
        first, last = name.split()
        User.objects.create_user(first.lower(), f"{first.lower()}@example.org", first_name=first, last_name=last)
