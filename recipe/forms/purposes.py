"""What forms are for, and how tasks ask for that."""

from __future__ import annotations

from typing import NamedTuple

THINGS = ("ticket", "project", "product", "post", "group", "invoice", "note", "category", "task", "report", "team")
_NAMED = (
    "with {name} {value}",
    "{name} {value}",
    '{name} "{value}"',
    "{name}: {value}",
    "with the {name} '{value}'",
    "set {name} to {value}",
    "the {name} is {value}",
    "using {value} as the {name}",
)


class Purpose(NamedTuple):
    """What a form is for: how tasks ask for it, its kinds of field, and its buttons."""

    requests: tuple[str, ...]
    """`{}` stands for one of `THINGS`."""
    kinds: str
    buttons: tuple[str, ...]
    always_given: str | None = None
    """The kinds that every task has a value for. With None, the first."""
    wordings: tuple[str, ...] = _NAMED
    """How a task gives a value by its field's name."""
    endings: tuple[str, ...] = ("", "", ".", ", please", " and submit the form.")
    is_edit: bool = False
    """Whether the form holds a record already, of which the task changes a part."""


_SAVE = ("Save", "Create", "Add", "Submit", "OK")
_SEARCH = Purpose(
    ("Search for", "Look up", "Find", "Search the site for", "Show me results for"), "query", ("Search", "Go", "")
)
CREATING = (
    Purpose(
        ("Sign up", "Register", "Create an account"),
        "first last user mail password birth",
        ("Sign up", "Register", "Continue"),
    ),
    Purpose(("Log in", "Sign in", "Access my account"), "user password", ("Log in", "Sign in", "Continue")),
    Purpose(("Log in", "Sign in", "Open my account"), "mail password", ("Log in", "Sign in", "Next")),
    Purpose(
        ("Add a user", "Add user", "Invite a member", "Create a customer"), "user first last mail password job", _SAVE
    ),
    Purpose(
        ("Add a contact", "Save a new client", "Enter an employee"), "first last company phone mail city birth", _SAVE
    ),
    Purpose(
        ("Apply", "Send an application", "Fill in the form"),
        "first last mail phone site country",
        ("Apply", "Submit", "Next"),
    ),
    Purpose(
        ("Ship the order", "Check out", "Enter the delivery details"),
        "person street city postcode country phone",
        ("Continue", "Place order"),
    ),
    Purpose(
        ("Find flights", "Book a trip", "Search trains", "I need a bus"),
        "origin destination start end people class",
        ("Search", "Find tickets"),
    ),
    Purpose(
        ("Find a hotel", "Book a room", "Rent a flat"), "city start end people price", ("Search", "Check availability")
    ),
    Purpose(
        ("Reserve a table", "Make an appointment", "Book a visit"),
        "start time people person phone",
        ("Reserve", "Book now", "Confirm"),
    ),
    Purpose(("Contact support", "Send a message", "Write to them"), "person mail title body", ("Send", "Submit")),
    Purpose(
        ("Create a {}", "Add a new {}", "Add the {}", "New {}"),
        "title body due priority status price quantity site",
        _SAVE,
    ),
    Purpose(
        ("Track the order", "Find my booking", "Check the status"),
        "code last mail postcode",
        ("Track", "Find", "Continue"),
    ),
    Purpose(("Subscribe to the newsletter", "Join the mailing list"), "mail first", ("Subscribe", "Join", "")),
    *[_SEARCH] * 3,
)

_CHANGE = (
    "the {name} to {value}",
    '{name} to "{value}"',
    "my {name} to {value}",
    "{name} to {value}",
    "the {name} field to '{value}'",
)
_ASIDES = (
    "",
    ".",
    " for the course",
    " for next week's event",
    " to the team",
    " and save it",
    " as soon as possible",
    " in the admin area",
)
_EDITED = (
    "first last mail phone job",
    "user first last mail",
    "street city postcode country",
    "title body due priority status",
    "title price quantity code site",
)

MORE = (
    *(
        Purpose(
            ("Set", "Change", "Update", "Open the {} and set"),
            kinds,
            ("Save", "Save changes", "Update", "Apply"),
            "",
            _CHANGE,
            _ASIDES[:2],
            True,
        )
        for kinds in _EDITED
    ),
    *(Purpose(("Set", "Fill in the form and set"), kinds, _SAVE, "", _CHANGE, _ASIDES[:2]) for kinds in _EDITED[:2]),
    Purpose(
        ("Register", "Sign up", "Enrol", "Add", "Invite"),
        "last first mail phone",
        ("Register", "Sign up", "Add"),
        "first last",
        endings=_ASIDES,
    ),
    Purpose(
        ("Create an account", "Register", "Add the customer"),
        "first last mail password",
        ("Create account", "Register", "Save"),
        "first last mail",
        endings=_ASIDES,
    ),
    Purpose(("Log in", "Login", "Log in to the site"), "account word", ("Log in", "Login"), "account word"),
    Purpose(("Sign in", "Sign in to the dashboard"), "account word", ("Sign in",), "account word"),
    Purpose(
        ("Find hotels", "Book a room", "Rent a car", "Search"),
        "city since till people",
        ("Search", "Find hotels", "Book"),
        "city since till",
    ),
    Purpose(
        ("Show the orders", "Filter the list", "Run the report", "Request leave"),
        "since till status",
        ("Filter", "Show report", "Submit"),
        "since till",
    ),
)
"""What `CREATING` lacks: fields to leave alone, a button that repeats the task's verb, and values of the same type."""
