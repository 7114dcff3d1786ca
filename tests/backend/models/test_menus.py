import pytest

from dualvcr.models.dual_vcr.ranker_input import candidate_texts
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.presets import LITE
from tests.support.data import sample
from tests.support.menus import menu, navigation


def entries_by_head(parsed):
    return {head.label: (list(found.entries.values()), found.is_closed) for head, found in parsed.menus.by_head.items()}


def test_a_menu_has_its_entries_whether_it_is_open_or_closed():
    page = sample("", menu(0, "Fruit", ["Figs", "Plums"]), menu(1, "Nuts", ["Pecans", "Cashews"], is_open=True))
    parsed = ParsedSample(page)
    assert entries_by_head(parsed) == {"Fruit": (["Figs", "Plums"], True), "Nuts": (["Pecans", "Cashews"], False)}
    pecans = next(
        candidate for candidate in parsed.elements if candidate.label == "Pecans" and candidate.role == "link"
    )
    assert [head.label for head in parsed.menus.heads_over(pecans)] == ["Nuts"]
    assert not ParsedSample(page, isolated=True).menus.by_head


def test_a_link_does_not_head_the_menu_beside_it():
    assert list(
        entries_by_head(ParsedSample(sample("", menu(0, "Home", []), menu(1, "Fruit", ["Figs", "Plums"]))))
    ) == ["Fruit"]


def test_the_ranker_reads_the_entry_that_is_still_wanted():
    settings = LITE.ranker.model_copy(update={"listwise": False})

    def text(task, *history):
        parsed = ParsedSample(sample(task, menu(0, "Fruit", ["Dried figs", "Figs", "The plums"]), history=history))
        return candidate_texts(parsed, list(parsed.menus.by_head), settings)[0].own

    assert text("Buy figs") == "link Fruit > Figs"
    assert text("Buy figs and plums", "[link]  Figs -> CLICK") == "link Fruit > The plums"
    assert text("Buy the bread") == "link Fruit"


@pytest.mark.parametrize(
    ("task", "head", "entry"),
    [
        ("When are the opening hours?", "Visit", "Opening hours"),
        ("I'd like to volunteer here", "Support", "Volunteer"),
        ("Download the latest annual report", "About", "Annual reports"),
    ],
)
def test_lite_opens_the_menu_that_hides_what_is_wanted_and_then_chooses_in_it(lite, task, head, entry):
    closed = sample(task, navigation())
    assert closed.page.words(lite.predict(closed).action.element).startswith(head)
    opened = sample(task, navigation(opened=head), history=[f"[link]  {head} -> CLICK"])
    assert opened.page.words(lite.predict(opened).action.element) == entry
