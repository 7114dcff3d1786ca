# mypy: disable-error-code="misc"
"""The shop's records."""

from django.db import models


class Named(models.Model):
    name = models.CharField(max_length=80)

    class Meta:
        abstract = True
        ordering = ("name",)

    def __str__(self) -> str:
        return str(self.name)


class Supplier(Named):
    pass


class Product(Named):
    category = models.CharField(max_length=20, choices={name: name for name in ("Garden", "Kitchen", "Office", "Toys")})
    supplier = models.ForeignKey(Supplier, models.PROTECT)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    stock = models.PositiveIntegerField(default=0)
    featured = models.BooleanField(default=False)


class Customer(Named):
    email = models.EmailField()


class Order(models.Model):
    number = models.CharField(max_length=20, unique=True)
    customer = models.ForeignKey(Customer, models.CASCADE)
    status = models.CharField(max_length=20, choices={name: name for name in ("Open", "Shipped", "Cancelled")})
    delivery_date = models.DateField(null=True, blank=True)

    class Meta:
        ordering = ("number",)

    def __str__(self) -> str:
        return str(self.number)
