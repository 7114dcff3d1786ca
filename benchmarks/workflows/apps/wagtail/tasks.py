"""The tasks in Wagtail."""

from __future__ import annotations

from playwright.sync_api import Locator

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_label("Username"), "admin")
    user.fill(user.page.locator("#id_password"), PASSWORD)
    _follow(user, user.page.get_by_role("button", name="Sign in"))


def _follow(user: User, control: Locator) -> None:
    with user.page.expect_navigation():
        user.click(control)


def _link(user: User, name: str) -> Locator:
    return user.page.get_by_role("link", name=name, exact=True)


def _open_setting(user: User, name: str) -> None:
    user.click(user.page.get_by_role("button", name="Settings"))
    _follow(user, _link(user, name))


def _open_programme(user: User) -> None:
    user.click(user.page.get_by_role("button", name="Pages"))
    _follow(user, user.page.get_by_role("dialog").get_by_role("link", name="Programme", exact=True))


def _submit(user: User, button: str) -> None:
    _follow(user, user.page.get_by_role("button", name=button, exact=True))
    user.page.locator(".messages .success").wait_for()


def publish_event(user: User, title: str, venue: str, date: str) -> None:
    page = user.page
    _open_programme(user)
    _follow(user, page.locator("header").get_by_role("link", name="Add child page"))
    user.fill(page.locator("#id_title"), title)
    user.fill(page.locator("#id_date"), date)
    user.click(page.get_by_role("button", name="Choose venue"))
    user.click(page.get_by_role("dialog").get_by_role("link", name=venue, exact=True))
    page.get_by_role("dialog").wait_for(state="hidden")
    user.click(page.locator("footer").get_by_role("button", name="More actions"))
    _submit(user, "Publish")


def _event_published(title: str, venue: str, date: str) -> Changes:
    names = {"title": title, "draft_title": title, "slug": title.lower().replace(" ", "-")}
    return [
        Added("wagtailcore_page", {**names, "live": 1, "owner_id": "admin"}),
        Added("arts_centre_eventpage", {"page_ptr_id": title, "venue_id": venue, "date": date}),
    ]


def unpublish_page(user: User, title: str) -> None:
    row = user.page.get_by_role("row").filter(has=_link(user, title))
    _open_programme(user)
    user.click(row.get_by_role("button", name="More options"))
    _follow(user, row.get_by_text("Unpublish", exact=True))
    _submit(user, "Yes, unpublish it")


def add_redirect(user: User, path: str, address: str) -> None:
    _open_setting(user, "Redirects")
    _follow(user, _link(user, "Add redirect"))
    user.fill(user.page.locator("#id_old_path"), path)
    user.click(user.page.locator("#id_is_permanent"))
    user.fill(user.page.locator("#id_redirect_link"), address)
    _submit(user, "Create")


def delete_redirect(user: User, path: str) -> None:
    _open_setting(user, "Redirects")
    _follow(user, _link(user, path))
    user.click(user.page.locator("header").get_by_role("button", name="Actions"))
    _follow(user, _link(user, "Delete"))
    _submit(user, "Yes, delete")


def add_to_groups(user: User, name: str, groups: list[str]) -> None:
    _open_setting(user, "Users")
    _follow(user, _link(user, name))
    user.click(user.page.get_by_role("tab", name="Roles"))
    for group in groups:
        user.click(user.page.get_by_role("checkbox", name=group, exact=True))
    _submit(user, "Save")


def set_seats(user: User, venue: str, seats: str) -> None:
    _follow(user, _link(user, "Venues"))
    _follow(user, _link(user, venue))
    user.fill(user.page.locator("#id_seats"), seats)
    _submit(user, "Save")


def read_venue(user: User, title: str) -> str:
    _open_programme(user)
    _follow(user, _link(user, title))
    return user.page.locator("#id_venue-title").inner_text()


_VENUE_OF_EVENT = """
SELECT venue.name FROM arts_centre_eventpage
JOIN wagtailcore_page AS page ON page.id = page_ptr_id
JOIN arts_centre_venue AS venue ON venue.id = venue_id
WHERE page.title = ?
"""

TASKS = (
    Task(
        "publish-event",
        publish_event,
        _event_published,
        'Publish a new event "{title}" in the {venue} on {date}',
        {"title": "Winter Ceilidh", "venue": "Main Hall", "date": "2027-02-13"},
        {"title": "Printmaking for Beginners", "venue": "Studio", "date": "2027-06-05"},
        Case(
            'We have booked the Courtyard for "Lantern Parade" on 30 October 2027. Please put the event live.',
            {"title": "Lantern Parade", "venue": "Courtyard", "date": "2027-10-30"},
        ),
        [
            'Draft a new event "Quiz Night" in the Boathouse on 2027-04-09',
            'Don\'t publish the new event "Quiz Night" in the Boathouse on 2027-04-09 yet',
            'Publish a new event "Quiz Night" in the Boathouse',
            'Publish a new event "Quiz Night" in the Boathouse on 2027-04-09 and take down "Film Club"',
            'Publish a new programme page "Summer Season" on 2027-04-09',
        ],
    ),
    Task(
        "unpublish-page",
        unpublish_page,
        lambda title: [Updated("wagtailcore_page", {"title": title}, {"live": 0, "has_unpublished_changes": 1})],
        'Unpublish the page "{title}"',
        {"title": "Jazz Brunch"},
        {"title": "Open Mic"},
        Case("Silent Disco has been called off, so take its page offline", {"title": "Silent Disco"}),
        [
            'Delete the page "Craft Fair"',
            'Do not unpublish the page "Craft Fair"',
            "Unpublish the page",
            'Unpublish the page "Craft Fair" on Friday evening',
            'Unpublish the venue "Gallery"',
        ],
    ),
    Task(
        "add-redirect",
        add_redirect,
        lambda path, address: [Added("wagtailredirects_redirect", {"old_path": path, "redirect_link": address})],
        "Add a temporary redirect from {path} to {address}",
        {"path": "/gift-cards", "address": "https://shop.example.org/vouchers"},
        {"path": "/visit/parking", "address": "https://council.example.com/car-parks?area=harbour"},
        Case(
            "Send people to https://video.example.org/stream when they open /live, just as a temporary redirect",
            {"path": "/live", "address": "https://video.example.org/stream"},
        ),
        [
            "Add a permanent redirect from /members to https://friends.example.org/join",
            "Remove the temporary redirect from /jobs to https://careers.example.org/arts",
            "Add a temporary redirect from /members",
            "Add a temporary redirect from /members to https://friends.example.org/join that expires in May",
            "Don't add a temporary redirect from /members to https://friends.example.org/join",
        ],
    ),
    Task(
        "delete-redirect",
        delete_redirect,
        lambda path: [Removed("wagtailredirects_redirect", {"old_path": path})],
        "Delete the redirect from {path}",
        {"path": "/old-cafe"},
        {"path": "/festival"},
        Case("The /survey redirect isn't needed any more, can you get rid of it?", {"path": "/survey"}),
        [
            "Test the redirect from /donate",
            "Never delete the redirect from /donate",
            "Delete the redirect",
            "Delete the redirect from /jobs if its target no longer loads",
            "Delete the page at /film-club",
        ],
    ),
    Task(
        "add-to-groups",
        add_to_groups,
        lambda name, groups: [Added("auth_user_groups", {"user_id": name, "group_id": group}) for group in groups],
        "Add {name} to the groups {groups}",
        {"name": "Beth Nolan", "groups": ["Editors", "Marketing"]},
        {"name": "Jo Harper", "groups": ["Box office", "Education", "Volunteers"]},
        Case(
            "Ravi Menon should be in the Moderators group from now on", {"name": "Ravi Menon", "groups": ["Moderators"]}
        ),
        [
            "Remove Mei Wong from the groups Editors and Marketing",
            "Add Mei Wong to all groups except Editors and Moderators",
            "Add Mei Wong to the groups",
            "Add Mei Wong to the groups Editors and Marketing and reset her password",
            "Add the publish permission to the groups Editors and Marketing",
        ],
    ),
    Task(
        "set-seats",
        set_seats,
        lambda venue, seats: [Updated("arts_centre_venue", {"name": venue}, {"seats": int(seats)})],
        "Change the number of seats of the venue {venue} to {seats}",
        {"venue": "Boathouse", "seats": "95"},
        {"venue": "Studio", "seats": "110"},
        Case(
            "After the refit the Main Hall seats 452. Please update the venue.", {"venue": "Main Hall", "seats": "452"}
        ),
        [
            "Reduce the number of seats of the venue Gallery by 10",
            "Do not change the number of seats of the venue Gallery to 70",
            "Change the number of seats of the venue Gallery",
            "Change the number of seats of the venue Gallery to 70 and mark it as step-free",
            "Change the number of seats of the event Film Club to 70",
        ],
    ),
    Task(
        "read-venue",
        read_venue,
        lambda title: Answer(_VENUE_OF_EVENT, [title]),
        'Which venue is the event "{title}" in?',
        {"title": "Comedy Night"},
        {"title": "Open Mic"},
        Case("A caller wants to know where the Poetry Slam takes place", {"title": "Poetry Slam"}),
        [
            'Which day is the event "Film Club" on?',
            'Change the venue that the event "Film Club" is in',
            "Which venue is the event in?",
            'Which venue is the event "Film Club" in, and how many seats does it have?',
            'Which events are in the venue "Gallery"?',
        ],
    ),
)
