"""A site's navigation, with menus that drop down."""

from tests.support.data import element

MUSEUM = {
    "Home": [],
    "Visit": ["Getting here", "Opening hours", "Accessibility"],
    "Collection": ["Paintings", "Sculpture", "Prints"],
    "Support": ["Donate", "Volunteer", "Membership"],
    "About": ["Our history", "Trustees", "Annual reports"],
}


def menu(column, head, entries, is_open=False):
    def box(row):
        return (150 * column, 30 * row, 140, 28) if is_open or not row else None

    items = [element("li", box(row), element("a", box(row), entry)) for row, entry in enumerate(entries, start=1)]
    return element("li", box(0), element("a", box(0), head), element("ul", box(1), *items))


def navigation(opened=None):
    menus = (menu(column, head, entries, head == opened) for column, (head, entries) in enumerate(MUSEUM.items()))
    return element("ul", (0, 0, 800, 28), *menus)
