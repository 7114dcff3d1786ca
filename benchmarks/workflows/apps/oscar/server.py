"""Installing and seeding Oscar."""

from __future__ import annotations

import json
from itertools import product

from benchmarks.workflows.hosting import HOST, PASSWORD, Server, Site
from benchmarks.workflows.installing import Packages
from benchmarks.workflows.judging import Storage

_PORT = 18715
_SETTINGS = """
import oscar
from oscar.defaults import *

SECRET_KEY = "benchmark"
ALLOWED_HOSTS = ["127.0.0.1"]
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
SITE_ID = 1
ROOT_URLCONF = "urls"
STATIC_URL = "/static/"
MEDIA_URL = "/media/"
MEDIA_ROOT = "media"
LANGUAGE_CODE = "it"
TIME_ZONE = "Europe/Rome"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "oscar.db", "ATOMIC_REQUESTS": True}}
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "oscar.apps.basket.middleware.BasketMiddleware",
]
PROCESSORS = [
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
    "django.template.context_processors.i18n",
    "django.template.context_processors.request",
    "oscar.apps.search.context_processors.search_form",
    "oscar.core.context_processors.metadata",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": ["templates"],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": PROCESSORS},
    }
]
OSCAR_SHOP_NAME = "Bottega del Borgo"
OSCAR_DEFAULT_CURRENCY = "EUR"
OSCAR_INITIAL_ORDER_STATUS = "In attesa"
OSCAR_ORDER_STATUS_PIPELINE = {
    "In attesa": ("In preparazione", "Spedito", "Annullato"),
    "In preparazione": ("Spedito", "Annullato"),
    "Spedito": (),
    "Annullato": (),
}
"""
_URLS = """
from django.apps import apps
from django.urls import include, path

urlpatterns = [path("", include(apps.get_app_config("oscar").urls[0]))]
"""
_BASE_TEMPLATE = """{% extends "oscar/base.html" %}{% load static %}
{% block cdn_scripts %}<script src="{% static 'oscar/js/jquery/jquery.min.js' %}"></script>{% endblock %}
"""
"""Oscar's own template would fetch jQuery from Google."""
_LOAD_SEED = """
import json
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import django

django.setup()

from django.contrib.auth.models import User
from django.core.management import call_command

call_command("migrate")

from oscar.apps.catalogue.models import Category
from oscar.apps.offer.models import Range
from oscar.apps.voucher.models import Voucher
from oscar.test import factories

seed = json.loads(Path("seed.json").read_text(encoding="utf-8"))
User.objects.create_superuser(**seed["account"])
categories = {name: Category.add_root(name=name) for name in seed["categories"]}
products = []
for title, code, cents, stock, category in seed["products"]:
    product = factories.create_product(
        code, title, "Alimentari", "Magazzino centrale", code, Decimal(cents) / 100, stock
    )
    product.categories.add(categories[category])
    products.append(product)
customers = [
    User.objects.create_user(f"cliente{place}", f"cliente{place}@example.org", first_name=first, last_name=last)
    for place, (first, last) in enumerate(seed["customers"])
]
for place in range(seed["orders"]):
    basket = factories.create_basket(empty=True)
    for line in range(1 + place % 3):
        basket.add_product(products[(5 * place + 7 * line) % len(products)], 1 + (place + line) % 4)
    factories.create_order(str(100201 + place), basket, customers[place % len(customers)])
ranges = [Range.objects.create(name=name) for name in seed["ranges"]]
offer = factories.create_offer("Sconto con buono", "Voucher", product_range=ranges[0])
period = {"start_datetime": datetime(2025, 1, 1, tzinfo=UTC), "end_datetime": datetime(2045, 1, 1, tzinfo=UTC)}
for code, name in seed["vouchers"].items():
    Voucher.objects.create(name=name, code=code, **period).offers.add(offer)
"""
_FOODS = {
    "Miele": ("di acacia", "di castagno", "di tiglio", "millefiori", "di sulla", "di arancio"),
    "Confettura": ("di fichi", "di albicocche", "di more", "di pere", "di pere e zenzero", "di visciole"),
    "Pasta": ("di farro", "di grano arso", "di ceci", "integrale", "al peperoncino", "al nero di seppia"),
    "Olio": ("al limone", "al tartufo", "al basilico", "novello", "ligure", "pugliese"),
    "Biscotti": ("alle mandorle", "al cacao", "di meliga", "al vino", "alle nocciole", "al burro"),
}
_CUSTOMERS = (("Anna", "Davide", "Elisa", "Matteo"), ("Bianchi", "De Luca", "Ferri", "Moretti"))
_RANGES = ("Saldi", "Cesti di Natale", "Colazione", "Idee regalo", "Idee regalo aziendali", "Novità", "Più venduti")
_VOUCHERS = {
    "BENVENUTO": "Primo ordine",
    "ESTATE10": "Promozione estiva",
    "ESTATE20": "Promozione estiva soci",
    "FIERA": "Fiera del gusto",
    "NATALE": "Auguri di Natale",
    "PASQUA": "Auguri di Pasqua",
    "AMICO": "Porta un amico",
    "SCUSE": "Consegna in ritardo",
}
_ORDERS = 26


def _prepare(site: Site) -> None:
    foods = [(food, f"{food} {kind}") for food, kinds in _FOODS.items() for kind in kinds]
    seed = {
        "account": {"username": "giulia", "email": "giulia@example.org", "password": PASSWORD},
        "categories": list(_FOODS),
        "products": [
            (title, f"{food[:3].upper()}-{number}", 300 + number * 170 % 1130, 40 + number * 37 % 151, food)
            for number, (food, title) in enumerate(foods, start=101)
        ],
        "customers": list(product(*_CUSTOMERS)),
        "orders": _ORDERS,
        "ranges": _RANGES,
        "vouchers": _VOUCHERS,
    }
    (site.data / "templates/oscar").mkdir(parents=True)
    files = {"settings.py": _SETTINGS, "urls.py": _URLS, "templates/oscar/base.html": _BASE_TEMPLATE}
    for name, content in {**files, "seed.json": json.dumps(seed)}.items():
        (site.data / name).write_text(content, encoding="utf-8")
    site.run("python", "-c", _LOAD_SEED)


SERVER = Server(
    Packages("pypi", ["django-oscar[sorl-thumbnail]==4.2.1", "django==5.2.20"]),
    _PORT,
    ["django-admin", "runserver", "--noreload", "--insecure", f"{HOST}:{_PORT}"],
    Storage(
        "oscar.db",
        ignored=["django_session.*", "thumbnail_kvstore.*", "*.id", "*.date_created", "*.date_updated", "*.last_login"],
        references={
            "offer_rangeproduct.product_id": "SELECT id, upc FROM catalogue_product",
            "*.product_id": "SELECT id, title FROM catalogue_product",
            "*.product_class_id": "SELECT id, name FROM catalogue_productclass",
            "*.category_id": "SELECT id, name FROM catalogue_category",
            "*.partner_id": "SELECT id, name FROM partner_partner",
            "*.order_id": "SELECT id, number FROM order_order",
            "*.range_id": "SELECT id, name FROM offer_range",
            "*.voucher_id": "SELECT id, code FROM voucher_voucher",
        },
    ),
    start_path="/dashboard/login/",
    variables={"PYTHONPATH": "{data}", "DJANGO_SETTINGS_MODULE": "settings"},
    prepare=_prepare,
)
