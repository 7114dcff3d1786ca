"""The tasks in Roundup."""

from __future__ import annotations

from playwright.sync_api import Locator

from benchmarks.workflows.apps.roundup.server import ISSUES
from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import FILES, Added, Answer, Changes, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def sign_in(user: User) -> None:
    user.fill(user.page.locator("[name=__login_name]"), "admin")
    user.fill(user.page.locator("[name=__login_password]"), PASSWORD)
    user.click(user.page.get_by_role("button", name="Login"))
    user.page.get_by_role("link", name="Logout").wait_for()


def _field(user: User, name: str) -> Locator:
    return user.page.locator(f'form[name=itemSynopsis] [name="{name}"]')


def _follow(user: User, link: str) -> None:
    user.click(user.page.get_by_role("link", name=link, exact=True).first)


def _submit(user: User) -> None:
    user.click(_field(user, "submit_button"))
    user.page.locator(".ok-message").wait_for()


def _row_of_user(user: User, cell: str) -> Locator:
    return user.page.locator("table.list > tbody > tr").filter(has=user.page.get_by_text(cell, exact=True))


def report_issue(user: User, title: str, priority: str, assignee: str) -> None:
    _follow(user, "Create New")
    user.fill(_field(user, "title"), title)
    user.select(_field(user, "priority"), priority)
    user.select(_field(user, "assignedto"), assignee)
    _submit(user)


def _issue_reported(title: str, priority: str, assignee: str) -> Changes:
    issue = {"_title": title, "_priority": priority, "_assignedto": assignee}
    return [
        Added("_issue", {**issue, "id": ISSUES + 1, "_status": "unread"}),
        Added("issue_nosy", {"nodeid": title, "linkid": assignee}),
    ]


def resolve_issue(user: User, title: str, note: str) -> None:
    _follow(user, title)
    user.select(_field(user, "status"), "resolved")
    user.fill(_field(user, "@note"), note)
    _submit(user)


def _issue_resolved(title: str, note: str) -> Changes:
    return [
        Updated("_issue", {"_title": title}, {"_status": "resolved"}),
        Added("_msg", {"_author": "admin", "_summary": note}),
        Added("issue_messages", {"nodeid": title, "linkid": 1}),
        Added(FILES, {"path": "tracker/db/files/msg/0/msg1", "content": note}),
    ]


def set_priority(user: User, number: str, priority: str) -> None:
    user.fill(user.page.locator('[name="@number"]'), number)
    user.press("Enter")
    user.select(_field(user, "priority"), priority)
    _submit(user)


def set_keywords(user: User, title: str, keywords: list[str]) -> None:
    _follow(user, title)
    user.fill(_field(user, "keyword"), ",".join(keywords))
    _submit(user)


def add_user(user: User, name: str, company: str, login: str, email: str) -> None:
    _follow(user, "Add User")
    for field, value in (("realname", name), ("username", login), ("organisation", company), ("address", email)):
        user.click(_field(user, field))  # Leaving a field makes the form guess others, which are then overwritten.
        user.fill(_field(user, field), value)
    _submit(user)


def read_phone(user: User, name: str) -> str:
    _follow(user, "User List")
    return _row_of_user(user, name).get_by_role("cell").nth(4).inner_text()


def retire_user(user: User, login: str) -> None:
    _follow(user, "User List")
    user.click(_row_of_user(user, login).get_by_role("button", name="retire"))
    user.page.locator(".ok-message").wait_for()


TASKS = (
    Task(
        "report-issue",
        report_issue,
        _issue_reported,
        'Report an issue "{title}" with priority {priority} and assign it to {assignee}',
        {"title": "Lift stuck on floor 3", "priority": "critical", "assignee": "bruno"},
        {"title": "Bike racks, covered if possible", "priority": "wish", "assignee": "dana"},
        Case(
            'New urgent ticket for gwen: "Water leak under the sink"',
            {"title": "Water leak under the sink", "priority": "urgent", "assignee": "gwen"},
        ),
        [
            'Report an issue "Broken window" with priority urgent',
            'Report an issue "Broken window" with priority urgent and do not assign it to bruno',
            'Find an issue "Heating in the lobby" with priority wish and assign it to iris',
            'Report an issue "Broken window" with priority urgent and assign it to cora, with kira on the nosy list',
            'Report an issue "Broken window" with status deferred and assign it to cora',
        ],
    ),
    Task(
        "resolve-issue",
        resolve_issue,
        _issue_resolved,
        'Resolve the issue "{title}" with the note "{note}"',
        {"title": "Projector in the lobby", "note": "Replaced the bulb"},
        {"title": "Heating in room 12", "note": "Bled the radiator, it's warm now"},
        Case(
            '"Door lock in the canteen" is fixed. Mark it resolved and write "New cylinder fitted".',
            {"title": "Door lock in the canteen", "note": "New cylinder fitted"},
        ),
        [
            'Defer the issue "Air vent in room 12" with the note "Waiting for parts"',
            'Do not resolve the issue "Air vent in room 12" with the note "Cleaned it"',
            'Resolve the issue "Air vent in room 12" with the note',
            'Resolve the issue "Air vent in room 12" with the note "Cleaned it" once kira has confirmed',
            'Resolve every issue except "Air vent in room 12" with the note "Cleaned it"',
        ],
    ),
    Task(
        "set-priority",
        set_priority,
        lambda number, priority: [Updated("_issue", {"id": int(number)}, {"_priority": priority})],
        "Change the priority of issue {number} to {priority}",
        {"number": "14", "priority": "urgent"},
        {"number": "7", "priority": "critical"},
        Case("Issue 19 is only a wish, so lower it to that priority", {"number": "19", "priority": "wish"}),
        [
            "Change the status of issue 9 to testing",
            "Change the title of issue 9 to urgent",
            "Change the priority of issue 9",
            "Change the priority of issue 9 to urgent unless it is assigned to someone",
            "Change the priority of issue 9 to that of issue 4",
        ],
    ),
    Task(
        "set-keywords",
        set_keywords,
        lambda title, keywords: [Added("issue_keyword", {"nodeid": title, "linkid": name}) for name in keywords],
        'Give the issue "{title}" the keywords {keywords}',
        {"title": "Ceiling light in the lobby", "keywords": ["electrical", "safety"]},
        {"title": "Air vent in room 12", "keywords": ["contractor", "noise", "recurring"]},
        Case(
            'Put the warranty keyword on "Projector in room 120"',
            {"title": "Projector in room 120", "keywords": ["warranty"]},
        ),
        [
            'Clear the issue "Heating in the lobby" of the keywords noise and safety',
            'Give the issue "Heating in the lobby" the keywords',
            'Give the issue "Heating in the lobby" the watchers cora and felix',
            'Give the issue "Heating in the lobby" all the keywords but noise and safety',
            'Give the issue "Heating in the lobby" the keywords noise and safety, then close it',
        ],
    ),
    Task(
        "add-user",
        add_user,
        lambda name, company, login, email: [
            Added(
                "_user",
                {"_realname": name, "_username": login, "_address": email, "_organisation": company, "_roles": "User"},
            )
        ],
        "Add a user named {name} from {company} with the login {login} and the email {email}",
        {"name": "Lena Fischer", "company": "Nordwind", "login": "lfischer", "email": "lena.f@example.org"},
        {"name": "Tomás de la Cruz", "company": "Cruz & Hijos", "login": "tomas", "email": "tdlc@example.com"},
        Case(
            "Set up an account for Omar Haddad of Brightworks (omar.h@example.org), username ohaddad",
            {"name": "Omar Haddad", "company": "Brightworks", "login": "ohaddad", "email": "omar.h@example.org"},
        ),
        [
            "Add an admin named Nils Berg from Aker with the login nberg and the email nils@example.org",
            "Add a user named Nils Berg from Aker with the login nberg",
            "Find a user named Nils Berg from Aker with the login nberg and the email nils@example.org",
            "Add a user named Nils Berg from Aker with the login nberg and the email nils@example.org, as an admin",
            "Never add a user named Nils Berg from Aker with the login nberg and the email nils@example.org",
        ],
    ),
    Task(
        "read-phone",
        read_phone,
        lambda name: Answer("SELECT _phone FROM _user WHERE _realname = ?", [name]),
        "What is the phone number of {name}?",
        {"name": "Edith Park"},
        {"name": "Dan Moss"},
        Case("I need to ring Jonas Weber. Which number do we have on file?", {"name": "Jonas Weber"}),
        [
            "What is the email address of Iris Cole?",
            "What is the issue number of Heating in the lobby?",
            "What is the phone number of?",
            "Erase the phone number of Iris Cole",
            "What is the phone number of Iris Cole's manager?",
        ],
    ),
    Task(
        "retire-user",
        retire_user,
        lambda login: [Updated("_user", {"_username": login}, {"__retired__": "yes"})],
        "Retire the user {login}",
        {"login": "henrik"},
        {"login": "dan"},
        Case("kira has left the company, so please retire that account", {"login": "kira"}),
        [
            "Restore the user felix",
            "Don't retire the user felix",
            "Retire the keyword noise",
            "Retire the user alma if no issue is assigned to her",
            "Retire the user cora and hand her issues to gwen",
        ],
    ),
)
