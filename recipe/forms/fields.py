"""The kinds of field, what forms and tasks call each, and made-up values for them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from random import Random

from faker import Faker

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DATES_IN_TASKS = ("{day} {:%B %Y}", "{:%B} {day}, {:%Y}", "{:%b} {day} {:%Y}", "{:%Y-%m-%d}", "{:%B} {day}th, {:%Y}")
_DATES_IN_FIELDS = {
    "MM/DD/YYYY": "%m/%d/%Y",
    "dd.mm.yyyy": "%d.%m.%Y",
    "YYYY-MM-DD": "%Y-%m-%d",
    "DD/MM/YYYY": "%d/%m/%Y",
}


@dataclass(frozen=True)
class Filling:
    """A value as the task says it, and as the field takes it."""

    said: str
    typed: str
    input_type: str = "text"
    hint: str = ""
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Kind:
    """A kind of field: its captions, and how to make up a value for it."""

    captions: tuple[str, ...]
    """Forms and tasks use these alike, though not always the same one."""
    fill: Callable[[Faker], Filling]
    phrases: tuple[str, ...] = ()
    """Wordings that give the value without naming the field."""


def _text(make: Callable[[Faker], str], *input_types: str) -> Callable[[Faker], Filling]:
    def fill(fake: Faker) -> Filling:
        value = " ".join(make(fake).split())
        return Filling(value, value, fake.random.choice((*input_types, "text")))

    return fill


def _choice(*options: str) -> Callable[[Faker], Filling]:
    def fill(fake: Faker) -> Filling:
        value = fake.random.choice(options[1:])
        return Filling(fake.random.choice((value, value.lower())), value, options=options)

    return fill


def _date(fake: Faker) -> Filling:
    rng: Random = fake.random
    day = date(1970, 1, 1) + timedelta(rng.randrange(22_000))
    wording = rng.choice(_DATES_IN_TASKS if 3 < day.day < 21 else _DATES_IN_TASKS[:-1])
    said = wording.format(day, day, day=day.day)
    if rng.random() < 0.4:
        return Filling(said, day.isoformat(), "date")
    hint = rng.choice(("", *_DATES_IN_FIELDS))
    return Filling(said, day.strftime(_DATES_IN_FIELDS[hint]) if hint else said, hint=hint)


def _time(fake: Faker) -> Filling:
    moment = datetime(2000, 1, 1, fake.random.randrange(6, 23), fake.random.choice((0, 15, 30, 45)))
    said = fake.random.choice((f"{moment:%H:%M}", f"{moment:%I:%M %p}".lstrip("0").lower()))
    return Filling(said, f"{moment:%H:%M}", "time")


def _count(fake: Faker) -> Filling:
    number = fake.random.randint(2, 9)
    options = tuple(map(str, range(1, 10))) if fake.random.random() < 0.3 else ()
    return Filling(fake.random.choice((str(number), _NUMBERS[number - 1])), str(number), "number", options=options)


def _amount(fake: Faker) -> Filling:
    number = fake.random.randrange(5, 400) * fake.random.choice((1, 1, 10, 100))
    return Filling(fake.random.choice((f"${number:,}", str(number), f"{number} euros")), str(number), "number")


def _password(fake: Faker) -> Filling:
    words = fake.password(fake.random.randint(5, 12)), fake.word() + fake.numerify("%#"), "-".join(fake.words(3))
    value = fake.random.choice((*words, fake.password(6, special_chars=False), fake.word()))
    return Filling(value, value, "password")


def _plain_password(fake: Faker) -> Filling:
    value = fake.word() + fake.random.choice(("", "", "1", "123"))
    return Filling(value, value, "password")


def _phrase(fake: Faker) -> str:
    return str(fake.random.choice((fake.bs(), fake.catch_phrase(), fake.job().split(",")[0].lower(), fake.word())))


def _user_name(fake: Faker) -> str:
    return str(fake.random.choice((fake.user_name(), fake.first_name().lower())))


_MAIL = ("Email", "E-mail address", "Mail", "Email address", "Your email")
_SECRET = ("Password", "Password", "New password", "Passphrase")

KINDS = {
    "first": Kind(("First name", "Given name", "Forename"), _text(lambda fake: fake.first_name())),
    "last": Kind(("Last name", "Surname", "Family name"), _text(lambda fake: fake.last_name())),
    "person": Kind(
        ("Name", "Full name", "Your name", "Contact"),
        _text(lambda fake: f"{fake.first_name()} {fake.last_name()}"),
        ("for {}", "as {}", "called {}"),
    ),
    "user": Kind(("Username", "User", "Login", "Account name"), _text(_user_name), ("as {}", "for {}", "called {}")),
    "mail": Kind(_MAIL, _text(lambda fake: fake.email(), "email"), ("({})", "using {}", "with {}", "reachable at {}")),
    "password": Kind(_SECRET, _password),
    "account": Kind(
        ("Username", "User name", "Login"),
        _text(lambda fake: fake.random.choice(("admin", "guest", fake.word(), _user_name(fake)))),
        ("as {}",) * 3,
    ),
    "word": Kind(("Password",), _plain_password),
    "phone": Kind(
        ("Phone", "Telephone", "Mobile number", "Phone number"),
        _text(lambda fake: fake.numerify(fake.random.choice(("555-01##", "+1 202 555 01##", "020 7946 0###"))), "tel"),
        ("on {}",),
    ),
    "company": Kind(
        ("Company", "Organisation", "Employer"), _text(lambda fake: fake.company()), ("of {}", "who works at {}")
    ),
    "job": Kind(("Job title", "Position", "Role"), _text(lambda fake: fake.job().split(",")[0])),
    "street": Kind(
        ("Address", "Street", "Street address"), _text(lambda fake: fake.street_address()), ("at {}", "to {}")
    ),
    "city": Kind(("City", "Town", "Location"), _text(lambda fake: fake.city()), ("in {}", "near {}")),
    "postcode": Kind(("ZIP code", "Postcode", "Postal code", "Zip"), _text(lambda fake: fake.postcode())),
    "country": Kind(
        ("Country", "Region"),
        _choice("Choose", "Canada", "France", "India", "Japan", "Kenya", "New Zealand", "United States"),
        ("in {}", "from {}"),
    ),
    "origin": Kind(
        ("From", "Origin", "Leaving from", "Pick-up location"), _text(lambda fake: fake.city()), ("from {}",) * 4
    ),
    "destination": Kind(
        ("To", "Destination", "Going to", "Where to?"), _text(lambda fake: fake.city()), ("to {}",) * 4
    ),
    "start": Kind(("Depart", "Start date", "Check-in", "Date"), _date, ("on {}", "starting {}", "leaving on {}")),
    "end": Kind(("Return", "End date", "Check-out"), _date, ("until {}", "returning on {}", "back on {}")),
    "since": Kind(("From", "Check-in", "Start date", "Pick-up date", "Arrival"), _date, ("from {}",) * 9),
    "till": Kind(
        ("To", "Check-out", "End date", "Drop-off date", "Departure"), _date, ("to {}", "to {}", "until {}") * 3
    ),
    "birth": Kind(("Date of birth", "Birthday", "Birth date"), _date, ("born on {}", "born {}")),
    "due": Kind(("Due date", "Deadline", "Date"), _date, ("due {}", "by {}", "on {}")),
    "time": Kind(("Time", "Start time"), _time, ("at {}",) * 2),
    "people": Kind(
        ("Guests", "Adults", "Passengers", "Party size"), _count, ("for {} people", "for {} adults", "for {}")
    ),
    "quantity": Kind(("Quantity", "Qty", "Stock"), _count, ("{} pieces", "{} of them")),
    "price": Kind(("Price", "Amount", "Budget", "Total"), _amount, ("for {}", "of {}", "costing {}")),
    "title": Kind(
        ("Title", "Name", "Subject", "Summary"), _text(_phrase), ('"{}"', "called {}", "named {}", "titled '{}'")
    ),
    "body": Kind(
        ("Description", "Message", "Comment", "Notes"),
        _text(lambda fake: fake.sentence()),
        ('saying "{}"', "that reads '{}'"),
    ),
    "code": Kind(
        ("Reference", "Order number", "Code", "ID"),
        _text(lambda fake: fake.bothify("??-####").upper()),
        ("number {}", "{}"),
    ),
    "site": Kind(
        ("Website", "URL", "Link"), _text(lambda fake: f"https://{fake.word()}.example.org", "url"), ("pointing to {}",)
    ),
    "priority": Kind(("Priority", "Urgency"), _choice("---", "Low", "Medium", "High", "Urgent"), ("with {} priority",)),
    "status": Kind(("Status", "State"), _choice("Any", "Draft", "Active", "On hold", "Archived"), ("marked as {}",)),
    "class": Kind(
        ("Class", "Cabin"), _choice("Economy", "Premium Economy", "Business", "First"), ("in {}", "in {} class")
    ),
    "query": Kind(
        ("Search", "Keywords", "Search this site", "What are you looking for?"),
        _text(_phrase, "search"),
        ("{}", '"{}"') * 9,
    ),
}
