"""The tasks in Trac, in German."""

from __future__ import annotations

from itertools import cycle

from playwright.sync_api import Locator

from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User

_AUTHOR = "anonymous"


def _follow(user: User, link: Locator) -> None:
    with user.page.expect_navigation():
        user.click(link)


def _open(user: User, section: str) -> None:
    _follow(user, user.page.locator("#mainnav").get_by_role("link", name=section, exact=True))


def _administer(user: User, panel: str) -> None:
    _open(user, "Admin")
    _follow(user, user.page.locator("#tabs").get_by_role("link", name=panel, exact=True))


def _search(user: User, query: str) -> None:
    user.fill(user.page.locator("#proj-search"), query)
    _follow(user, user.page.locator("#search [type=submit]"))


def create_ticket(user: User, summary: str, component: str, priority: str) -> None:
    page = user.page
    _open(user, "Neues Ticket")
    user.fill(page.locator("#field-summary"), summary)
    user.select(page.locator("#field-component"), component)
    user.select(page.locator("#field-priority"), priority)
    _follow(user, page.locator("#propertyform [name=submit]"))


def _ticket_created(summary: str, component: str, priority: str) -> Changes:
    ticket = {"summary": summary, "component": component, "priority": priority}
    return [Added("ticket", {**ticket, "type": "Fehler", "status": "new", "reporter": _AUTHOR})]


def close_ticket(user: User, number: str, resolution: str, comment: str) -> None:
    page = user.page
    _search(user, f"#{number}")
    user.fill(page.locator("#comment"), comment)
    user.click(page.get_by_role("link", name="Ticket ändern"))
    user.click(page.locator("#action_resolve"))
    user.select(page.locator("#action_resolve_resolve_resolution"), resolution)
    _follow(user, page.locator("#propertyform [name=submit]"))


def _ticket_closed(number: str, resolution: str, comment: str) -> Changes:
    change = {"ticket": int(number), "author": _AUTHOR}
    return [
        Updated("ticket", {"id": int(number)}, {"status": "closed", "resolution": resolution}),
        Added("ticket_change", {**change, "field": "status", "oldvalue": "assigned", "newvalue": "closed"}),
        Added("ticket_change", {**change, "field": "resolution", "newvalue": resolution}),
        Added("ticket_change", {**change, "field": "comment", "oldvalue": "1", "newvalue": comment}),
    ]


def add_milestone(user: User, name: str, date: str) -> None:
    page = user.page
    _open(user, "Projektplan")
    _follow(user, page.get_by_role("button", name="Neuen Meilenstein"))
    user.fill(page.locator("#name"), name)
    user.click(page.locator("#due"))
    user.click(page.locator("#duedate"))
    user.press("ControlOrMeta+a")
    user.type(page.locator("#duedate"), date)  # The date picker undoes a value that came without keys.
    _follow(user, page.locator("#edit [name=add]"))


def add_versions(user: User, versions: list[str]) -> None:
    form = user.page.locator("#addversion")
    _administer(user, "Versionen")
    for version in versions:
        user.fill(form.locator("[name=name]"), version)
        _follow(user, form.locator("[name=add]"))


def remove_component(user: User, name: str) -> None:
    row = user.page.get_by_role("row").filter(has=user.page.get_by_role("link", name=name, exact=True))
    _administer(user, "Komponenten")
    user.click(row.get_by_role("checkbox"))
    _follow(user, user.page.locator("[name=remove]"))


def read_owner(user: User, summary: str) -> str:
    _search(user, summary)
    _follow(user, user.page.locator("#results").get_by_role("link", name=summary))
    return user.page.locator("td[headers=h_owner]").inner_text()


def count_open_tickets(user: User, milestone: str) -> str:
    _open(user, "Projektplan")
    return user.page.locator("div.milestone", has_text=milestone).locator(".legend a").last.inner_text()


def make_rows(number: int) -> list[dict[str, str]]:
    """Make up the values of `create_ticket` for the benchmark of rows."""
    components = cycle(("Buchhaltung", "Kasse", "Lager", "Onlineshop", "Versand"))
    priorities = cycle(("kritisch", "hoch", "normal", "niedrig"))
    return [
        {"summary": f"Scanner in Filiale {row} prüfen", "component": component, "priority": priority}
        for row, component, priority in zip(range(1, number + 1), components, priorities, strict=False)
    ]


TASK_OF_ROWS = Task(
    "ticket-anlegen",
    create_ticket,
    _ticket_created,
    "Lege ein Ticket „{summary}“ für die Komponente {component} mit der Priorität {priority} an",
    {"summary": "Bondrucker zieht kein Papier ein", "component": "Kasse", "priority": "hoch"},
    {"summary": "Größentabelle fehlt bei Jacken", "component": "Onlineshop", "priority": "niedrig"},
    Case(
        "Bitte als neues Ticket aufnehmen: „Paketscheine ohne Barcode“. Betrifft den Versand und ist kritisch.",
        {"summary": "Paketscheine ohne Barcode", "component": "Versand", "priority": "kritisch"},
    ),
    [
        "Suche ein Ticket „Waage zeigt nichts an“ für die Komponente Lager mit der Priorität hoch",
        "Lege kein Ticket „Waage zeigt nichts an“ für die Komponente Lager mit der Priorität hoch an",
        "Lege ein Ticket für die Komponente Lager mit der Priorität hoch an",
        "Lege ein Ticket „Waage defekt“ für die Komponente Lager mit der Priorität hoch an und weise es dirk zu",
        "Lege einen Bericht „Offene Fehler“ für die Komponente Lager mit der Priorität hoch an",
    ],
)

TASKS = (
    TASK_OF_ROWS,
    Task(
        "ticket-schliessen",
        close_ticket,
        _ticket_closed,
        "Schließe Ticket {number} als {resolution} mit dem Kommentar „{comment}“",
        {"number": "14", "resolution": "abgelehnt", "comment": "Lohnt sich vor dem Umbau nicht mehr"},
        {"number": "7", "resolution": "nicht reproduzierbar", "comment": "Läuft bei uns, auch mit großen Dateien"},
        Case(
            "Ticket 21 ist behoben und kann zu. Schreib bitte „Index ergänzt“ dazu.",
            {"number": "21", "resolution": "behoben", "comment": "Index ergänzt"},
        ),
        [
            "Öffne Ticket 9 wieder mit dem Kommentar „Tritt erneut auf“",
            "Schließe Ticket 9 noch nicht als behoben mit dem Kommentar „Erledigt“",
            "Schließe das Ticket als behoben mit dem Kommentar „Erledigt“",
            "Schließe Ticket 9 als behoben mit dem Kommentar „Erledigt“, sobald anke es getestet hat",
            "Schließe Meilenstein Inventur als erledigt mit dem Kommentar „Alles gezählt“",
        ],
    ),
    Task(
        "meilenstein-anlegen",
        add_milestone,
        lambda name, date: [Added("milestone", {"name": name, "due": date})],
        "Erstelle den Meilenstein „{name}“, fällig am {date}",
        {"name": "Kassenumstellung", "date": "15.03.2027"},
        {"name": "Umzug ins neue Lager", "date": "02.11.2027"},
        Case(
            "Wir brauchen einen neuen Meilenstein „Herbstmesse“ mit Termin 24. September 2027",
            {"name": "Herbstmesse", "date": "24.09.2027"},
        ),
        [
            "Verschiebe den Meilenstein „Inventur“ auf den 10.01.2028",
            "Erstelle den Meilenstein „Relaunch“, abgeschlossen am 10.06.2026",
            "Erstelle einen Meilenstein, fällig am 10.06.2027",
            "Erstelle den Meilenstein „Relaunch“, fällig am 10.06.2027, und ordne ihm Ticket 4 zu",
            "Erstelle die Wiki-Seite „Relaunch“, fällig am 10.06.2027",
        ],
    ),
    Task(
        "versionen-anlegen",
        add_versions,
        lambda versions: [Added("version", {"name": version}) for version in versions],
        "Füge die Versionen {versions} hinzu",
        {"versions": ["3.2", "3.3"]},
        {"versions": ["4.0-beta", "4.0", "4.1"]},
        Case("In der Versionsliste fehlt noch die 3.1.1, trag sie bitte ein", {"versions": ["3.1.1"]}),
        [
            "Entferne die Versionen 3.0 und 3.1",
            "Füge die Versionen 5.0 und 5.1 nicht hinzu",
            "Füge die Versionen hinzu",
            "Füge die Versionen 5.0 und 5.1 hinzu und mache 5.0 zum Standard",
            "Füge die Komponenten Einkauf und Retouren hinzu",
        ],
        conjunction="und",
    ),
    Task(
        "komponente-loeschen",
        remove_component,
        lambda name: [Removed("component", {"name": name})],
        "Lösche die Komponente {name}",
        {"name": "Altsystem"},
        {"name": "Fax"},
        Case("Die Komponente Gästebuch brauchen wir nicht mehr, nimm sie bitte raus", {"name": "Gästebuch"}),
        [
            "Benenne die Komponente Faxarchiv um",
            "Lösche die Komponente Kasse auf keinen Fall",
            "Lösche die Komponente",
            "Lösche die Komponente Lager, falls sie keine Tickets mehr hat",
            "Lösche den Meilenstein Inventur",
        ],
    ),
    Task(
        "verantwortlichen-lesen",
        read_owner,
        lambda summary: Answer("SELECT owner FROM ticket WHERE summary = ?", [summary]),
        "Wer ist für das Ticket „{summary}“ verantwortlich?",
        {"summary": "Kundenimport bricht ab"},
        {"summary": "Etikettendruck ignoriert den Filter"},
        Case("Bei wem liegt gerade „Artikelsuche ist zu langsam“?", {"summary": "Artikelsuche ist zu langsam"}),
        [
            "Wer hat das Ticket „Tagesabschluss bricht ab“ erstellt?",
            "Wer ist für das Ticket „Tagesabschluss bricht ab“ nicht mehr verantwortlich?",
            "Wer ist für das Ticket verantwortlich?",
            "Wer ist für das Ticket „Tagesabschluss bricht ab“ verantwortlich, und seit wann?",
            "Wer ist für die Komponente „Kasse“ verantwortlich?",
        ],
    ),
    Task(
        "offene-tickets-zaehlen",
        count_open_tickets,
        lambda milestone: Answer("SELECT count(*) FROM ticket WHERE milestone = ? AND status != 'closed'", [milestone]),
        "Wie viele offene Tickets hat der Meilenstein {milestone}?",
        {"milestone": "Sommerrelease"},
        {"milestone": "Frühjahrsupdate"},
        Case("Schau mal nach, wie viele Tickets für die Inventur noch offen sind", {"milestone": "Inventur"}),
        [
            "Wie viele geschlossene Tickets hat der Meilenstein Inventur?",
            "Schließe die offenen Tickets des Meilensteins Inventur",
            "Wie viele offene Tickets hat der Meilenstein?",
            "Wie viele offene Tickets hat der Meilenstein Sommerrelease mit der Priorität hoch?",
            "Wie viele offene Tickets hat die Komponente Kasse?",
        ],
    ),
)
