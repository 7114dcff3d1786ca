"""The shop's admin pages."""

from typing import Any

from django.contrib import admin, messages
from django.urls import path

from .models import Customer, Order, Product, Supplier


def mark_as_shipped(_: object, request: object, orders: Any) -> None:
    messages.success(request, f"{orders.update(status='Shipped')} orders were marked as shipped.")


admin.site.register(Supplier, search_fields=["name"])
admin.site.register(Customer, list_display=["name", "email"])
admin.site.register(
    Product,
    list_display=["name", "category", "price", "stock", "featured"],
    list_per_page=20,
    search_fields=["name"],
    autocomplete_fields=["supplier"],
)
admin.site.register(
    Order, list_display=["number", "customer", "status", "delivery_date"], list_per_page=25, actions=[mark_as_shipped]
)
urlpatterns = [path("", admin.site.urls)]
