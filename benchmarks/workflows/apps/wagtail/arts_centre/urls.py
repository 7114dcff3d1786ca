# mypy: disable-error-code="import-not-found"
"""Wagtail's admin pages, and the site that they edit."""

from django.urls import include, path
from wagtail import urls as site_urls
from wagtail.admin import urls as admin_urls

urlpatterns = [path("admin/", include(admin_urls)), path("", include(site_urls))]
