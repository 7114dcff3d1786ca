"""The tasks in Django's admin."""

from __future__ import annotations

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User


def sign_in(user: User) -> None:
    user.fill(user.page.get_by_label("Username"), "admin")
    user.fill(user.page.get_by_label("Password"), PASSWORD)
    user.click(user.page.get_by_role("button", name="Log in"))


def _follow(user: User, link: str) -> None:
    user.click(user.page.locator("#content").get_by_role("link", name=link, exact=True))
    user.page.wait_for_load_state()


def _submit(user: User, button: str) -> None:
    user.click(user.page.get_by_role("button", name=button, exact=True))
    user.page.locator(".messagelist .success").wait_for()


def _search_products(user: User, product: str) -> None:
    _follow(user, "Products")
    user.fill(user.page.locator("#searchbar"), product)
    user.press("Enter")
    user.page.wait_for_url("**/?q=*")


def add_product(user: User, name: str, category: str, supplier: str, price: str) -> None:
    page = user.page
    _follow(user, "Products")
    user.click(page.locator(".object-tools .addlink"))
    user.fill(page.get_by_label("Name:"), name)
    user.select(page.get_by_label("Category:"), category)
    user.click(page.locator(".select2-selection"))
    user.fill(page.locator(".select2-search__field"), supplier)
    page.locator(".loading-results").wait_for(state="detached")
    user.click(page.locator(".select2-results").get_by_role("option", name=supplier, exact=True))
    user.fill(page.get_by_label("Price:"), price)
    _submit(user, "Save")


def feature_product(user: User, product: str) -> None:
    _search_products(user, product)
    _follow(user, product)
    user.click(user.page.get_by_role("checkbox", name="Featured"))
    _submit(user, "Save")


def read_stock(user: User, product: str) -> str:
    _search_products(user, product)
    row = user.page.get_by_role("row").filter(has=user.page.get_by_role("link", name=product, exact=True))
    return row.locator(".field-stock").inner_text()


def add_to_groups(user: User, username: str, groups: list[str]) -> None:
    _follow(user, "Users")
    _follow(user, username)
    for group in groups:
        user.click(user.page.locator("#id_groups_from").get_by_role("option", name=group, exact=True))
        user.click(user.page.locator("#id_groups_add"))
    _submit(user, "Save")


def ship_orders(user: User, orders: list[str]) -> None:
    _follow(user, "Orders")
    for order in orders:
        user.click(user.page.get_by_role("row", name=order).get_by_role("checkbox"))
    user.select(user.page.locator("select[name=action]"), "Mark")
    _submit(user, "Go")


def set_delivery_date(user: User, order: str, date: str) -> None:
    _follow(user, "Orders")
    if not user.page.get_by_role("link", name=order, exact=True).count():
        _follow(user, "2")
    _follow(user, order)
    user.fill(user.page.get_by_label("Delivery date:"), date)
    _submit(user, "Save")


def delete_customer(user: User, customer: str) -> None:
    _follow(user, "Customers")
    _follow(user, customer)
    _follow(user, "Delete")
    _submit(user, "Yes, I\N{RIGHT SINGLE QUOTATION MARK}m sure")


TASKS = (
    Task(
        "add-product",
        add_product,
        lambda name, category, supplier, price: [
            Added("shop_product", {"name": name, "category": category, "supplier_id": supplier, "price": float(price)})
        ],
        'Add the product "{name}" in the {category} category, supplied by {supplier}, at a price of {price}',
        {"name": "Felt pad", "category": "Office", "supplier": "Delta Supply", "price": "4.25"},
        {"name": "Kite, large", "category": "Toys", "supplier": "Baltic Goods", "price": "19.90"},
        Case(
            "We now sell a Herb knife from Elm Works for 12.75. Please list it under Kitchen.",
            {"name": "Herb knife", "category": "Kitchen", "supplier": "Elm Works", "price": "12.75"},
        ),
        [
            'Add the product "Felt mat" in the Office category, supplied by Delta Supply',
            'Add the product "Mat" in the Office category, supplied by Elm Works, at a price of 4, with 30 in stock',
        ],
    ),
    Task(
        "feature-product",
        feature_product,
        lambda product: [Updated("shop_product", {"name": product}, {"featured": 1})],
        "Mark the product {product} as featured",
        {"product": "Copper lamp"},
        {"product": "Oak bowl"},
        Case("Turn on the featured flag for Steel tray", {"product": "Steel tray"}),
        ["Mark the product Glass vase as not featured", "Mark the product Oak lamp as featured if it is out of stock"],
    ),
    Task(
        "read-stock",
        read_stock,
        lambda product: Answer("SELECT stock FROM shop_product WHERE name = ?", [product]),
        "How many of the product {product} are in stock?",
        {"product": "Glass planter"},
        {"product": "Linen bowl"},
        Case("What's the stock level for Bamboo vase?", {"product": "Bamboo vase"}),
        ["How many of the product Glass tray are on order?"],
    ),
    Task(
        "add-to-groups",
        add_to_groups,
        lambda username, groups: [
            Added("auth_user_groups", {"user_id": username, "group_id": group}) for group in groups
        ],
        "Add the user {username} to the groups {groups}",
        {"username": "carla", "groups": ["Buyers", "Warehouse"]},
        {"username": "farid", "groups": ["Accounting", "Night shift", "Support"]},
        Case(
            "greta should be a member of Editors and Support leads",
            {"username": "greta", "groups": ["Editors", "Support leads"]},
        ),
        ["Remove the user hugo from the groups Buyers and Warehouse"],
    ),
    Task(
        "ship-orders",
        ship_orders,
        lambda orders: [Updated("shop_order", {"number": order}, {"status": "Shipped"}) for order in orders],
        "Mark the orders {orders} as shipped",
        {"orders": ["SO-1003", "SO-1007", "SO-1012"]},
        {"orders": ["SO-1005", "SO-1021"]},
        Case(
            "SO-1002, SO-1009 and SO-1010 went out today, set them to shipped",
            {"orders": ["SO-1002", "SO-1009", "SO-1010"]},
        ),
        ["Mark the orders SO-1004 and SO-1006 as cancelled", "Mark the orders except SO-1004 and SO-1006 as shipped"],
    ),
    Task(
        "set-delivery-date",
        set_delivery_date,
        lambda order, date: [Updated("shop_order", {"number": order}, {"delivery_date": date})],
        "Set the delivery date of order {order} to {date}",
        {"order": "SO-1008", "date": "2027-03-15"},
        {"order": "SO-1039", "date": "2027-04-02"},
        Case(
            "Order SO-1016 will be delivered on 9 May 2027, please enter that",
            {"order": "SO-1016", "date": "2027-05-09"},
        ),
        ["Set the invoice date of order SO-1011 to 2027-03-20"],
    ),
    Task(
        "delete-customer",
        delete_customer,
        lambda customer: [Removed("shop_customer", {"name": customer})],
        "Delete the customer {customer}",
        {"customer": "Chen Novak"},
        {"customer": "Fay Berg"},
        Case("Remove Emil O'Neill from our customers", {"customer": "Emil O'Neill"}),
        ["Do not delete the customer Dora Ruiz", "Email the customer Dora Ruiz"],
    ),
)
