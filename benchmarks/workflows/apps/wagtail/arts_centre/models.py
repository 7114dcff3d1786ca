# mypy: disable-error-code="import-not-found, misc"
"""The arts centre's kinds of page, and its venues."""

from django.db import models
from wagtail.models import Page
from wagtail.snippets.models import register_snippet
from wagtail.snippets.views.snippets import SnippetViewSet


class Venue(models.Model):
    name = models.CharField(max_length=80)
    seats = models.PositiveIntegerField()
    step_free_access = models.BooleanField(default=False)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return str(self.name)


class VenueViewSet(SnippetViewSet):
    model = Venue
    icon = "home"
    add_to_admin_menu = True
    list_display = ("name", "seats")
    panels = ("name", "seats", "step_free_access")


register_snippet(VenueViewSet)


class ProgrammePage(Page):
    subpage_types = ("arts_centre.EventPage",)
    preview_modes = ()  # The site has no templates, since only its admin pages are used.


class EventPage(Page):
    date = models.DateField()
    venue = models.ForeignKey(Venue, models.PROTECT)

    content_panels = (*Page.content_panels, "date", "venue")
    subpage_types = ()
    preview_modes = ()
