"""The tasks in I Hate Money, in French."""

from __future__ import annotations

from datetime import datetime

from playwright.sync_api import Locator

from benchmarks.workflows.apps.ihatemoney.server import PROJECT
from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def sign_in(user: User) -> None:
    form = user.page.locator("#authentication-form")
    user.fill(form.locator("[name=id]"), PROJECT)
    user.fill(form.locator("[name=password]"), PASSWORD)
    user.click(form.get_by_role("button", name="Se connecter"))
    user.page.wait_for_url(f"**/{PROJECT}/")


def _bill(user: User, what: str) -> Locator:
    return user.page.locator("#bill_table tr").filter(has=user.page.get_by_role("cell", name=what, exact=True))


def _member_button(user: User, name: str, action: str) -> Locator:
    """Point at a member's row, which reveals its buttons, and return one of them."""
    row = user.page.locator(".balance tr", has_text=f"{name} (x")
    user.hover(row)
    return row.locator(f".{action} button")


def _submit(user: User, button: Locator) -> None:
    with user.page.expect_navigation():
        user.click(button)


def _number(amount: str) -> float:
    return float(amount.replace(",", "."))


def add_bill(user: User, what: str, amount: str, payer: str, date: str, owers: list[str]) -> None:
    form = user.page.locator("#bill-form")
    user.click(user.page.get_by_role("link", name="Nouvelle facture"))
    form.locator("#what:focus").wait_for()
    user.type(form.locator("#date"), f"{datetime.strptime(date, '%d/%m/%Y'):%m%d%Y}")
    user.fill(form.locator("#what"), what)
    user.select(form.locator("#payer"), payer)
    user.fill(form.locator("#amount"), amount)
    user.click(form.get_by_role("link", name="Personne"))
    for name in owers:
        user.click(form.get_by_role("checkbox", name=name, exact=True))
    _submit(user, form.get_by_role("button", name="Valider", exact=True))


def _bill_added(what: str, amount: str, payer: str, date: str, owers: list[str]) -> Changes:
    day = datetime.strptime(date, "%d/%m/%Y").date().isoformat()
    bill = {"what": what, "amount": _number(amount), "payer_id": payer, "date": day}
    return [
        Added("bill", {**bill, "bill_type": "EXPENSE", "original_currency": "XXX"}),
        *(Added("billowers", {"bill_id": what, "person_id": name}) for name in owers),
    ]


def correct_amount(user: User, what: str, amount: str) -> None:
    user.click(_bill(user, what).locator("a.edit"))
    user.fill(user.page.locator("#amount"), amount)
    _submit(user, user.page.get_by_role("button", name="Valider", exact=True))


def exclude_from_bill(user: User, name: str, what: str) -> None:
    user.click(_bill(user, what).locator("a.edit"))
    user.click(user.page.get_by_role("checkbox", name=name, exact=True))
    _submit(user, user.page.get_by_role("button", name="Valider", exact=True))


def read_payer(user: User, what: str) -> str:
    user.click(user.page.locator("#toggle-filters"))
    user.fill(user.page.locator("#search"), what)
    _submit(user, user.page.locator("#filterCollapse button[type=submit]"))
    return _bill(user, what).get_by_role("cell").nth(1).inner_text()


def add_members(user: User, names: list[str]) -> None:
    form = user.page.locator("#add-member-form")
    for name in names:
        user.fill(form.locator("[name=name]"), name)
        _submit(user, form.get_by_role("button", name="Ajouter"))


def set_weight(user: User, name: str, weight: str) -> None:
    user.click(_member_button(user, name, "edit"))
    user.fill(user.page.locator("#weight"), weight)
    _submit(user, user.page.get_by_role("button", name="Enregistrer"))


def delete_bill(user: User, what: str) -> None:
    button = _bill(user, what).locator(".delete-bill button")
    user.click(button)
    _submit(user, button)  # The first press turns the button into a question.


TASKS = (
    Task(
        "ajouter-facture",
        add_bill,
        _bill_added,
        "Ajoute une facture « {what} » de {amount} €, payée par {payer} le {date}, pour {owers}",
        {"what": "Raclette", "amount": "42,50", "payer": "Chloé", "date": "14/05/2026", "owers": ["Amélie", "Benoît"]},
        {
            "what": "Billets de train",
            "amount": "87",
            "payer": "Jean-Luc",
            "date": "03/06/2026",
            "owers": ["Chloé", "Jean", "Noémie"],
        },
        Case(
            "Le 21 mai 2026, Noémie a avancé 15,80 € pour Jean et Théo. Note-le sous « Boulangerie ».",
            {
                "what": "Boulangerie",
                "amount": "15,80",
                "payer": "Noémie",
                "date": "21/05/2026",
                "owers": ["Jean", "Théo"],
            },
        ),
        [
            "Ajoute un remboursement « Raclette » de 20 €, payé par Chloé le 14/05/2026, pour Amélie et Benoît",
            "Ajoute une facture « Fondue », payée par Chloé le 14/05/2026, pour Amélie et Benoît",
            "Ajoute une facture « Fondue » de 30 €, payée par Chloé le 14/05/2026, pour tous sauf Amélie et Benoît",
            "N'ajoute pas de facture « Fondue » de 30 €, payée par Jean le 14/05/2026, pour Amélie et Benoît",
            "Ajoute une facture « Eau » de 30 €, payée par Jean le 14/05/2026, pour Amélie et Zoé, puis préviens-les",
        ],
        conjunction="et",
    ),
    Task(
        "corriger-montant",
        correct_amount,
        lambda what, amount: [Updated("bill", {"what": what}, {"amount": _number(amount)})],
        "Change le montant de la facture « {what} » en {amount} €",
        {"what": "Internet", "amount": "39,99"},
        {"what": "Courses", "amount": "64,20"},
        Case("Le Plombier a en fait coûté 140 €, corrige sa facture", {"what": "Plombier", "amount": "140"}),
        [
            "Augmente le montant de la facture « Gaz » de 10 €",
            "Change le titre de la facture « Gaz » en Chauffage",
            "Change le montant de la facture « Gaz »",
            "Change le montant de la facture « Gaz » en 55 € si Zoé l'a payée",
            "Ne change pas le montant de la facture « Café » en 12 €",
        ],
    ),
    Task(
        "exclure-de-facture",
        exclude_from_bill,
        lambda name, what: [Removed("billowers", {"bill_id": what, "person_id": name})],
        "Retire {name} des bénéficiaires de la facture « {what} »",
        {"name": "Benoît", "what": "Pizzas"},
        {"name": "Jean", "what": "Loyer d'avril"},
        Case("Chloé n'était pas au Cinéma, décoche-la sur cette facture", {"name": "Chloé", "what": "Cinéma"}),
        [
            "Ajoute Zoé aux bénéficiaires de la facture « Pizzas »",
            "Retire tout le monde sauf Benoît des bénéficiaires de la facture « Pizzas »",
            "Retire Noémie des bénéficiaires de toutes les factures",
            "Ne retire pas Amélie des bénéficiaires de la facture « Café »",
            "Retire Amélie des bénéficiaires de la facture « Café » et mets Théo à sa place",
        ],
    ),
    Task(
        "lire-payeur",
        read_payer,
        lambda what: Answer("SELECT name FROM bill JOIN person ON person.id = payer_id WHERE what = ?", [what]),
        "Qui a payé la facture « {what} » ?",
        {"what": "Électricité"},
        {"what": "Pot de crémaillère"},
        Case("Dis-moi qui a réglé les Ampoules", {"what": "Ampoules"}),
        [
            "Qui n'a pas payé la facture « Lessive » ?",
            "Quand a été payée la facture « Lessive » ?",
            "Qui a modifié la facture « Gaz » ?",
            "Qui a payé la facture la plus chère ?",
            "Qui a payé la facture « Gaz », et combien ?",
        ],
    ),
    Task(
        "ajouter-participants",
        add_members,
        lambda names: [
            Added("person", {"project_id": PROJECT, "name": name, "weight": 1, "activated": 1}) for name in names
        ],
        "Ajoute les participants {names} au projet",
        {"names": ["Inès", "Mathis"]},
        {"names": ["Léa", "Marie-Ève", "Yanis"]},
        Case("Océane emménage avec nous, inscris-la comme participante", {"names": ["Océane"]}),
        [
            "Retire les participants Gaëlle et Théo du projet",
            "Ajoute les participants au projet",
            "Ajoute les participants Hugo et Lina au projet, avec deux parts chacun",
            "Ajoute les participants Hugo et Lina à un nouveau projet",
            "Ajoute les participants Hugo et Lina au projet quand Jean sera parti",
        ],
        conjunction="et",
    ),
    Task(
        "changer-parts",
        set_weight,
        lambda name, weight: [Updated("person", {"name": name}, {"weight": _number(weight)})],
        "Mets le nombre de parts de {name} à {weight}",
        {"name": "Noémie", "weight": "2"},
        {"name": "Jean", "weight": "3"},
        Case("Benoît doit désormais compter pour 4 parts", {"name": "Benoît", "weight": "4"}),
        [
            "Mets le solde de Chloé à 2",
            "Augmente le nombre de parts de Chloé de 2",
            "Mets le nombre de parts de tout le monde à 2",
            "Mets le nombre de parts de Théo à 2 s'il a déjà payé une facture",
            "Ne mets pas le nombre de parts de Chloé à 3",
        ],
    ),
    Task(
        "supprimer-facture",
        delete_bill,
        lambda what: [Removed("bill", {"what": what}), Removed("billowers", {"bill_id": what})],
        "Supprime la facture « {what} »",
        {"what": "Lessive"},
        {"what": "Courses"},
        Case("La facture Aspirateur est une erreur, efface-la", {"what": "Aspirateur"}),
        [
            "Duplique la facture « Café »",
            "Ne supprime pas la facture « Café »",
            "Supprime toutes les factures sauf « Café »",
            "Supprime la facture « Gaz » si elle dépasse 500 €",
            "Supprime la participante « Zoé »",
        ],
    ),
)
