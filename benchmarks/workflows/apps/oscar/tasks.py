"""The tasks in Oscar, in Italian."""

from __future__ import annotations

from playwright.sync_api import Locator

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User

_SUPPLIER = "Magazzino centrale"
_TOTAL_OF_ORDER = "SELECT replace(printf('%.2f', total_incl_tax), '.', ',') FROM order_order WHERE number = ?"
_EMAIL_OF_CUSTOMER = "SELECT email FROM auth_user WHERE first_name || ' ' || last_name = ?"


def _follow(user: User, link: Locator) -> None:
    with user.page.expect_navigation():
        user.click(link)


def _link(user: User, name: str) -> Locator:
    return user.page.get_by_role("link", name=name, exact=True)


def _button(user: User, name: str) -> Locator:
    return user.page.get_by_role("button", name=name, exact=True)


def _row(user: User, cell: str) -> Locator:
    return user.page.get_by_role("row").filter(has=user.page.get_by_role("cell", name=cell, exact=True))


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_label("Nome utente"), "giulia@example.org")
    user.fill(user.page.get_by_label("Password"), PASSWORD)
    _follow(user, _button(user, "Accedi"))


def _open(user: User, menu: str, entry: str) -> None:
    user.click(user.page.get_by_role("navigation").get_by_role("button", name=menu))
    _follow(user, _link(user, entry))


def _search(user: User, field: str, text: str) -> None:
    user.fill(user.page.get_by_role("textbox", name=field), text)
    _follow(user, _button(user, "Cerca"))


def _open_order(user: User, number: str) -> None:
    _open(user, "Adempimenti", "Ordini")
    _search(user, "Numero ordine", number)


def _act_on_row(user: User, cell: str, action: str) -> None:
    user.click(_row(user, cell).get_by_role("button", name="Azioni"))
    _follow(user, _link(user, action))


def _choose(user: User, field: str, option: str) -> None:
    user.click(user.page.locator(f"select[name={field}] + .select2").last)
    user.click(user.page.get_by_role("option", name=option, exact=True))


def _stock_field(user: User, name: str) -> Locator:
    return user.page.locator(f"[name=stockrecords-0-{name}]")


def create_product(user: User, title: str, category: str, code: str, stock: str, price: str) -> None:
    _open(user, "Catalogo", "Prodotti")
    _follow(user, _button(user, "Nuovo prodotto"))
    user.fill(user.page.get_by_role("textbox", name="Titolo"), title)
    user.click(_link(user, "Categorie"))
    _choose(user, "productcategory_set-0-category", category)
    user.click(_link(user, "Disponibilità e prezzo"))
    _choose(user, "stockrecords-0-partner", _SUPPLIER)
    user.fill(_stock_field(user, "partner_sku"), code)
    user.fill(_stock_field(user, "num_in_stock"), stock)
    user.fill(_stock_field(user, "price"), price)
    _follow(user, _button(user, "Salva"))


def _product_created(title: str, category: str, code: str, stock: str, price: str) -> Changes:
    product = {"title": title, "slug": title.lower().replace(" ", "-"), "product_class_id": "Alimentari"}
    record = {"product_id": title, "partner_id": _SUPPLIER, "partner_sku": code, "num_in_stock": int(stock)}
    return [
        Added("catalogue_product", {**product, "structure": "standalone", "is_public": 1, "is_discountable": 1}),
        Added("catalogue_productcategory", {"product_id": title, "category_id": category}),
        Added("partner_stockrecord", {**record, "price": float(price), "price_currency": "EUR"}),
    ]


def set_price(user: User, title: str, price: str) -> None:
    _open(user, "Catalogo", "Prodotti")
    _search(user, "Nome prodotto", title)
    _follow(user, _link(user, title))
    user.click(_link(user, "Disponibilità e prezzo"))
    user.fill(_stock_field(user, "price"), price)
    _follow(user, _button(user, "Salva"))


def delete_voucher(user: User, code: str) -> None:
    _open(user, "Offerte", "Voucher")
    _act_on_row(user, code, "Cancella")
    _follow(user, _button(user, "Cancella"))


def _voucher_deleted(code: str) -> Changes:
    return [Removed("voucher_voucher", {"code": code}), Removed("voucher_voucher_offers", {"voucher_id": code})]


def extend_range(user: User, codes: list[str], name: str) -> None:
    _open(user, "Catalogo", "Gamme")
    _act_on_row(user, name, "Modifica prodotti")
    user.fill(user.page.get_by_role("textbox", name="Codici a barre"), ", ".join(codes))
    _follow(user, _button(user, "Vai!"))


def _range_extended(codes: list[str], name: str) -> Changes:
    return [Added("offer_rangeproduct", {"range_id": name, "product_id": code}) for code in codes]


def set_status(user: User, number: str, status: str) -> None:
    _open_order(user, number)
    _choose(user, "new_status", status)
    _follow(user, _button(user, "Cambia stato"))


def _status_set(number: str, status: str) -> Changes:
    note = {"message": f"Stato dell'ordine cambiato da 'In attesa' a '{status}'", "note_type": "System", "user_id": 1}
    return [
        Updated("order_order", {"number": number}, {"status": status}),
        Added("order_orderstatuschange", {"order_id": number, "old_status": "In attesa", "new_status": status}),
        Added("order_ordernote", {**note, "order_id": number}),
    ]


def read_total(user: User, number: str) -> str:
    _open_order(user, number)
    return user.page.get_by_role("table", name="Informazioni ordine").get_by_role("cell").first.inner_text()


def read_email(user: User, customer: str) -> str:
    _open(user, "Clienti", "Clienti")
    _search(user, "Nome", customer)
    return _row(user, customer).get_by_role("link", name="@").inner_text()


TASKS = (
    Task(
        "crea-prodotto",
        create_product,
        _product_created,
        "Crea il prodotto «{title}» nella categoria {category}, con SKU {code}, {stock} pezzi nel Magazzino centrale "
        "e prezzo {price} euro",
        {"title": "Miele di eucalipto", "category": "Miele", "code": "MIE-140", "stock": "48", "price": "8.90"},
        {"title": "Cantucci toscani", "category": "Biscotti", "code": "BIS-152", "stock": "120", "price": "5.40"},
        Case(
            "Sono arrivati 60 pezzi di «Trofie fresche» al Magazzino centrale: mettili a catalogo sotto Pasta "
            "a 3.20 euro, lo SKU è PAS-161",
            {"title": "Trofie fresche", "category": "Pasta", "code": "PAS-161", "stock": "60", "price": "3.20"},
        ),
        [
            f"{opening} nella categoria Olio, con SKU OLI-170, 30 pezzi nel Magazzino centrale e prezzo 14.50 euro{end}"
            for opening, end in (
                ("Cerca il prodotto «Olio umbro»", ""),
                ("Non creare il prodotto «Olio umbro»", ""),
                ("Crea un prodotto", ""),
                ("Crea il prodotto «Olio umbro»", ", ma lascialo nascosto"),
                ("Crea una variante del prodotto «Olio novello»", ""),
            )
        ],
    ),
    Task(
        "cambia-prezzo",
        set_price,
        lambda title, price: [Updated("partner_stockrecord", {"product_id": title}, {"price": float(price)})],
        "Cambia il prezzo del prodotto «{title}» in {price} euro",
        {"title": "Miele di castagno", "price": "9.50"},
        {"title": "Confettura di pere", "price": "6.25"},
        Case(
            "Da oggi «Olio al tartufo» lo vendiamo a 18.90 euro, puoi aggiornarlo?",
            {"title": "Olio al tartufo", "price": "18.90"},
        ),
        [
            "Aumenta il prezzo del prodotto «Pasta di farro» di 1.50 euro",
            "Non cambiare il prezzo del prodotto «Pasta di farro» in 4.50 euro",
            "Cambia il prezzo del prodotto «Pasta di farro»",
            "Cambia il prezzo del prodotto «Pasta di farro» in 4.50 euro solo fino a domenica",
            "Cambia il prezzo del prodotto «Pasta di farro» in 4.50 sterline",
        ],
    ),
    Task(
        "elimina-voucher",
        delete_voucher,
        _voucher_deleted,
        "Elimina il voucher con codice {code}",
        {"code": "PASQUA"},
        {"code": "ESTATE10"},
        Case("Il buono FIERA non ci serve più, cancellalo pure", {"code": "FIERA"}),
        [
            "Proroga il voucher con codice NATALE",
            "Elimina tutti i voucher tranne quello con codice NATALE",
            "Elimina il voucher",
            "Elimina il voucher con codice NATALE se nessuno lo ha usato",
            "Elimina il prodotto con codice MIE-103",
        ],
    ),
    Task(
        "amplia-gamma",
        extend_range,
        _range_extended,
        "Aggiungi i prodotti {codes} alla gamma «{name}»",
        {"codes": ["MIE-101", "CON-107"], "name": "Colazione"},
        {"codes": ["OLI-120", "PAS-118", "BIS-125"], "name": "Idee regalo"},
        Case(
            "Nella gamma Cesti di Natale vanno messi anche MIE-104 e BIS-128",
            {"codes": ["MIE-104", "BIS-128"], "name": "Cesti di Natale"},
        ),
        [
            "Escludi i prodotti PAS-113 e OLI-122 dalla gamma «Saldi»",
            "Non aggiungere i prodotti PAS-113 e OLI-122 alla gamma «Saldi»",
            "Aggiungi i prodotti PAS-113 e OLI-122 alla gamma",
            "Aggiungi i prodotti PAS-113 e OLI-122 alla gamma «Saldi» e rendila pubblica",
            "Aggiungi i prodotti PAS-113 e OLI-122 alla categoria «Biscotti»",
        ],
        conjunction="e",
    ),
    Task(
        "cambia-stato",
        set_status,
        _status_set,
        "Imposta lo stato dell'ordine {number} su «{status}»",
        {"number": "100214", "status": "Spedito"},
        {"number": "100203", "status": "Annullato"},
        Case(
            "Stiamo imballando l'ordine 100221, segnalo come in preparazione",
            {"number": "100221", "status": "In preparazione"},
        ),
        [
            "Controlla se lo stato dell'ordine 100209 è su «Spedito»",
            "Non impostare lo stato dell'ordine 100209 su «Spedito»",
            "Imposta lo stato dell'ordine 100209",
            "Imposta lo stato dell'ordine 100209 su «Annullato» e rimborsa il cliente",
            "Imposta lo stato del primo rigo dell'ordine 100209 su «Spedito»",
        ],
    ),
    Task(
        "leggi-totale",
        read_total,
        lambda number: Answer(_TOTAL_OF_ORDER, [number]),
        "Qual è il totale dell'ordine {number}?",
        {"number": "100208"},
        {"number": "100218"},
        Case("Mi dici a quanto ammonta l'ordine 100205?", {"number": "100205"}),
        [
            "Qual è lo stato dell'ordine 100212?",
            "Qual è il totale dell'ordine 100212 in dollari?",
            "Qual è il totale dell'ordine?",
            "Qual è il totale degli ordini 100212 e 100213 insieme?",
            "Rimborsa il totale dell'ordine 100212",
        ],
    ),
    Task(
        "leggi-email",
        read_email,
        lambda customer: Answer(_EMAIL_OF_CUSTOMER, [customer]),
        "Qual è l'indirizzo email del cliente {customer}?",
        {"customer": "Davide Ferri"},
        {"customer": "Matteo De Luca"},
        Case("Devo scrivere a Elisa Moretti, mi trovi la sua mail?", {"customer": "Elisa Moretti"}),
        [
            "Qual è l'indirizzo di spedizione del cliente Anna Bianchi?",
            "Qual era il vecchio indirizzo email del cliente Anna Bianchi?",
            "Qual è l'indirizzo email del cliente?",
            "Qual è l'indirizzo email del cliente Anna Bianchi, e quanti ordini ha fatto?",
            "Cambia l'indirizzo email del cliente Anna Bianchi",
        ],
    ),
)
