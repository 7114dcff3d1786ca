"""The tasks in Gitea."""

from __future__ import annotations

from datetime import UTC, datetime

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User

# These are Gitea's types of entries in an issue's timeline.
_CLOSED, _LABELLED, _ASSIGNED = 2, 7, 9
_WRITE_ACCESS = 2


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_label("Username or Email Address"), "maria")
    user.fill(user.page.get_by_label("Password", exact=True), PASSWORD)
    user.click(user.page.get_by_role("button", name="Sign In", exact=True))


def _open(user: User, repository: str, tab: str) -> None:
    user.click(user.page.locator(".repo-owner-name-list").get_by_role("link", name=f"maria/{repository}"))
    user.click(user.page.locator(".secondary-nav").get_by_role("link", name=tab))
    user.page.wait_for_load_state()


def _open_issue(user: User, title: str) -> None:
    _open(user, "storefront", "Issues")
    link = user.page.locator("#issue-list").get_by_role("link", name=title, exact=True)
    if not link.count():
        user.click(user.page.locator(".pagination").get_by_text("Next"))
    user.click(link)
    user.page.wait_for_load_state()


def open_issue(user: User, repository: str, title: str, labels: list[str]) -> None:
    page = user.page
    _open(user, repository, "Issues")
    user.click(page.get_by_role("link", name="New Issue"))
    page.wait_for_load_state()
    picker = page.locator(".issue-sidebar-combo:has([name=label_ids]) .dropdown")
    user.click(picker)
    for label in labels:
        user.click(picker.locator(".menu").get_by_text(label, exact=True))
    user.click(page.get_by_placeholder("Title"))
    user.fill(page.get_by_placeholder("Title"), title)
    user.click(page.get_by_role("button", name="Create Issue"))
    page.locator("#issue-title-display").wait_for()


def _issue_opened(repository: str, title: str, labels: list[str]) -> Changes:
    entry = {"type": _LABELLED, "poster_id": "maria", "issue_id": title, "content": "1"}
    return [
        Added("issue", {"repo_id": repository, "index": 1, "poster_id": "maria", "name": title}),
        *(Added("issue_label", {"issue_id": title, "label_id": label}) for label in labels),
        *(Added("comment", {**entry, "label_id": label}) for label in labels),
    ]


def close_issue(user: User, title: str, comment: str) -> None:
    _open_issue(user, title)
    user.fill(user.page.locator("#comment-form").get_by_placeholder("Leave a comment"), comment)
    user.click(user.page.locator("#status-button"))
    user.page.locator("#status-button", has_text="Reopen").wait_for()


def _issue_closed(title: str, comment: str) -> Changes:
    entry = {"poster_id": "maria", "issue_id": title}
    return [
        Updated("issue", {"name": title}, {"is_closed": 1}),
        Added("comment", {**entry, "content": comment}),
        Added("comment", {**entry, "type": _CLOSED}),
    ]


def assign_issue(user: User, title: str, assignee: str) -> None:
    _open_issue(user, title)
    picker = user.page.locator(".issue-sidebar-combo:has([name=assignee_ids]) .dropdown")
    user.click(picker)
    user.click(picker.locator(".menu").get_by_text(assignee, exact=True))
    user.click(user.page.locator("#issue-title-display h1"))  # The choice is sent when the list closes.
    user.page.locator(".timeline-item.event", has_text="was assigned by").wait_for()


def _issue_assigned(title: str, assignee: str) -> Changes:
    assignment = {"issue_id": title, "assignee_id": assignee}
    return [
        Added("issue_assignees", assignment),
        Added("comment", {**assignment, "type": _ASSIGNED, "poster_id": "maria"}),
    ]


def read_milestone(user: User, title: str) -> str:
    _open_issue(user, title)
    return user.page.locator(".issue-sidebar-combo:has([name=milestone_id]) .list a").inner_text().strip()


def add_milestone(user: User, repository: str, title: str, date: str) -> None:
    page = user.page
    _open(user, repository, "Issues")
    user.click(page.get_by_role("link", name="Milestones", exact=True).last)
    user.click(page.get_by_role("link", name="New Milestone"))
    user.fill(page.get_by_placeholder("Title"), title)
    user.type(page.locator("[name=deadline]"), f"{datetime.fromisoformat(date):%m%d%Y}")
    user.click(page.get_by_role("button", name="Create Milestone"))
    page.locator(".flash-success").wait_for()


def _milestone_added(repository: str, title: str, date: str) -> Changes:
    deadline = datetime.fromisoformat(f"{date} 23:59:59").replace(tzinfo=UTC).timestamp()
    return [Added("milestone", {"repo_id": repository, "name": title, "deadline_unix": deadline})]


def add_collaborator(user: User, username: str, repository: str) -> None:
    page = user.page
    _open(user, repository, "Settings")
    user.click(page.get_by_role("link", name="Collaborators"))
    page.wait_for_load_state()
    user.fill(page.locator("[name=collaborator]"), username)
    user.click(page.locator("#search-user-box .results").get_by_text(username, exact=True))
    user.click(page.get_by_role("button", name="Add Collaborator"))
    page.locator(".flash-success").wait_for()


def delete_label(user: User, label: str, repository: str) -> None:
    page = user.page
    _open(user, repository, "Issues")
    user.click(page.get_by_role("link", name="Labels", exact=True))
    page.wait_for_load_state()
    row = page.locator(".issue-label-list > li").filter(has=page.get_by_text(label, exact=True))
    user.click(row.get_by_text("Delete"))
    user.click(page.locator(".modal.active .ok.button"))
    page.locator(".flash-success").wait_for()


TASKS = (
    Task(
        "open-issue",
        open_issue,
        _issue_opened,
        'Open an issue in {repository} titled "{title}" with the labels {labels}',
        {"repository": "handbook", "title": "Holiday rules are out of date", "labels": ["docs", "question"]},
        {
            "repository": "mobile-app",
            "title": "Crash on start, only on tablets",
            "labels": ["bug", "performance", "security"],
        },
        Case(
            'File "Icons look blurry" against mobile-app and tag it design',
            {"repository": "mobile-app", "title": "Icons look blurry", "labels": ["design"]},
        ),
        [
            'Open a pull request in handbook titled "Fix the holiday rules" with the labels docs and question',
            'Open an issue in handbook titled "Typos" with the labels docs and bug, and assign it to noor',
        ],
    ),
    Task(
        "close-issue",
        close_issue,
        _issue_closed,
        'Close the storefront issue "{title}" with the comment "{comment}"',
        {"title": "Newsletter times out", "comment": "Fixed by the new mail queue"},
        {"title": "Checkout is slow", "comment": "Can't reproduce, sorry"},
        Case(
            'In storefront, reply "Done in the last release" to "Cart breaks on mobile" and close it',
            {"title": "Cart breaks on mobile", "comment": "Done in the last release"},
        ),
        [
            'Reopen the storefront issue "Cart times out" with the comment "It is back"',
            'Close the storefront issue "Cart times out" with the comment',
        ],
    ),
    Task(
        "assign-issue",
        assign_issue,
        _issue_assigned,
        'Assign the storefront issue "{title}" to {assignee}',
        {"title": "Profile page is slow", "assignee": "oskar"},
        {"title": "Search times out", "assignee": "priya"},
        Case('Have noor take "Cart is slow" in storefront', {"title": "Cart is slow", "assignee": "noor"}),
        ['Assign the storefront issue "Cart is slow" to anyone but oskar'],
    ),
    Task(
        "read-milestone",
        read_milestone,
        lambda title: Answer(
            "SELECT milestone.name FROM issue JOIN milestone ON milestone.id = milestone_id WHERE issue.name = ?",
            [title],
        ),
        'Which milestone is the storefront issue "{title}" in?',
        {"title": "Invoice export is slow"},
        {"title": "Newsletter breaks on mobile"},
        Case('Look up the milestone of "Newsletter is slow" in storefront', {"title": "Newsletter is slow"}),
        ['Which project is the storefront issue "Cart times out" in?'],
    ),
    Task(
        "add-milestone",
        add_milestone,
        _milestone_added,
        'Create a milestone "{title}" in {repository}, due on {date}',
        {"title": "Winter sale", "repository": "storefront", "date": "2027-11-20"},
        {"title": "Second edition", "repository": "handbook", "date": "2028-02-03"},
        Case(
            'mobile-app needs a new milestone called "Offline mode" with a deadline of June 30, 2027',
            {"title": "Offline mode", "repository": "mobile-app", "date": "2027-06-30"},
        ),
        ['Close the milestone "Public beta" in storefront, due on 2027-11-20'],
    ),
    Task(
        "add-collaborator",
        add_collaborator,
        lambda username, repository: [
            Added("collaboration", {"repo_id": repository, "user_id": username, "mode": _WRITE_ACCESS})
        ],
        "Add {username} as a collaborator on {repository}",
        {"username": "quentin", "repository": "handbook"},
        {"username": "rosa", "repository": "mobile-app"},
        Case("Make sven a collaborator of the storefront repo", {"username": "sven", "repository": "storefront"}),
        ["Add sven as a read-only collaborator on handbook"],
    ),
    Task(
        "delete-label",
        delete_label,
        lambda label, repository: [Removed("label", {"name": label, "repo_id": repository})],
        'Delete the label "{label}" from {repository}',
        {"label": "wontfix", "repository": "handbook"},
        {"label": "good first issue", "repository": "storefront"},
        Case("Get rid of the duplicate label in mobile-app", {"label": "duplicate", "repository": "mobile-app"}),
        ['Delete the branch "design" from handbook', 'Delete every label but "bug" from handbook'],
    ),
)
