"""Finding an element again. The one that is meant has `data-it`, which no snapshot keeps."""

import pytest

from dualvcr.browser.driver import ask_for_element
from dualvcr.browser.observing import look
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import describe


def listed(row, names, it, around="{}"):
    rows = (row.format(name=name, n=n, it=" data-it" * (name == it)) for n, name in enumerate(names.split(","), 1))
    return around.format("".join(rows))


TABLE = "<table>{}</table>"
LAYOUTS = {
    "table": (
        "<tr><td>{n}<td>{name}<td>{n} min ago<td><button>Edit</button><button id=d{n}{it}>Delete</button>",
        TABLE,
    ),
    "cards": (
        "<div class=card><h3>{name}</h3><div><p>Member<p><a href=#{it}>Delete</a></div></div>",
        "<main>{}</main>",
    ),
    "grid": (
        "<span>{name}</span><div><button>Edit</button><button{it}>Delete</button></div>",
        "<div style='display:grid;grid-template-columns:1fr 1fr'>{}</div>",
    ),
    "headings": ("<h3>{name}</h3><button{it}>Delete</button>", "{}"),
    "two lines": ("<tr><td>{name}<tr><td><button{it}>Delete</button>", TABLE),
    "icons": (
        "<li>{name} <i class=star></i><i class=bin{it}></i>",
        "<style>i {{ cursor: pointer; padding: 9px }}</style><ul>{}</ul>",
    ),
    "labels": ("<li><button aria-label='Delete {name}'{it}>x</button> {name}", "<ul>{}</ul>"),
    "boxes": ("<div><input type=checkbox{it}><span>{name}</span></div>", "{}"),
    "fields": ("<tr><td><input value='{name}'><td><button{it}>Delete</button>", TABLE),
    "links": ("<li><a href=/user/{n}{it}>{name}</a>", "<ul>{}</ul>"),
    "pressed rows": ("<tr style='cursor:pointer'{it}><td>{n} min ago<td>{name}<td>Member", TABLE),
}
FORM = "<form><label>Name <input name=who></label>{}</form>"


@pytest.fixture(scope="module")
def found(plain_browser):
    def is_it(seen, index):
        live = seen.elements[index]
        return ask_for_element(live.frame, "elementOf", live.handle).get_attribute("data-it") is not None

    def found(before, after, task=""):
        """Whether the right element was found, and its changes."""
        page.set_content(before)
        recorded, box = look(page), page.locator("[data-it]").bounding_box()
        here = (i for i, node in enumerate(recorded.snapshot.nodes) if node.box and node.tag != "#text")
        index = next(i for i in here if abs(recorded.snapshot.nodes[i].box[1] - box["y"]) < 1 and is_it(recorded, i))
        page.set_content(after)
        live = look(page)
        match = locate(describe(recorded.index, index, task), live.index)
        return is_it(live, match.element), match.changes

    with plain_browser.page() as page:
        yield found


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("task", ["Delete Ann", "Tidy up"])
def test_a_row_is_found_wherever_it_has_gone_and_no_other_takes_its_place(found, layout, task):
    row, around = LAYOUTS[layout]
    before = listed(row, "Bob,Ann,Cy", "Ann", around)
    assert found(before, before, task) == (True, ())
    for names in ("Ann,Cy,Bob", "Zoe,Cy,Bob,Ann Lee,Ann", "Ann"):
        is_right, changes = found(before, listed(row, names, "Ann", around), task)
        assert is_right, names
        assert "it has moved" in changes
    for names in ("Bob,Cy", "Bob,Anne,Cy", "Bob,Ann Lee,Cy", "Bob", "Zoe"):
        with pytest.raises(NoMatchError, match="is not on the page"):
            found(before, "<p>Ann was deleted</p><p>Try again</p>" + listed(row, names, "", around), task)
    with pytest.raises(NoMatchError, match="2 elements fit"):
        found(before, listed(row, "Ann,Bob,Cy,Ann", "Ann", around), task)


@pytest.mark.parametrize("layout", ["table", "cards", "labels", "links", "fields"])
def test_the_only_row_of_a_list_is_known_by_its_words_too(found, layout):
    row, around = LAYOUTS[layout]
    before = listed(row, "Ann", "Ann", around)
    assert found(before, listed(row, "Bob,Ann", "Ann", around), "Delete Ann")[0]
    with pytest.raises(NoMatchError):
        found(before, listed(row, "Bob", "", around), "Delete Ann")


def test_a_table_may_become_cards(found):
    before, after = (listed(LAYOUTS[name][0], "Bob,Ann,Cy", "Ann", LAYOUTS[name][1]) for name in ("table", "cards"))
    assert found(before, after) == (True, ("it is a link now", "its id has changed", "it has moved"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<button data-it>Save</button>", "<button>Cancel</button><div><button data-it>Save changes</button></div>"),
        (
            "<a href=/in data-it>Sign in</a><a href=/up>Sign up</a>",
            "<a href=/a>Sign up</a><a href=/b data-it>Log in</a>",
        ),
        (FORM.format("<button data-it>Find flights</button>"), FORM.format("<button data-it>Let's fly</button>")),
        ("<button id=go data-it>Absenden</button>", "<p>Neu<p><button id=go data-it>Abschicken</button>"),
        ("<a href=/cart data-it>Cart (2)</a>", "<a href=/cart data-it>Cart (3)</a>"),
        (
            "<label>Town <input name=c data-it></label>",
            "<label>Zip <input></label><label>City <input name=c data-it></label>",
        ),
        ("<label>E-mail <input id=a1 data-it></label>", "<label>Your email * <input id=b2 data-it></label>"),
        (
            "<nav><a href=/s>Search</a></nav>" + FORM.format("<button data-it>Search</button>"),
            "<nav><a href=/s>Search</a></nav>" + FORM.format("<button data-it>Go</button>"),
        ),
        (
            listed(LAYOUTS["table"][0], "Bob,Ann", "Ann", TABLE),
            listed(LAYOUTS["table"][0], "Ann,Bob", "Ann", TABLE).replace("Delete", "Remove"),
        ),
    ],
)
def test_a_reworded_element_is_found_and_said_to_be(found, before, after):
    is_right, changes = found(before, after)
    assert is_right
    assert any(change.startswith("it is called") for change in changes)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Save", "Delete"),
        ("Delete", "Delete all"),
        ("Subscribe", "Unsubscribe"),
        ("Start", "Stop"),
        ("Save", "Don't save"),
        ("Open invoice 1041", "Open invoice 1042"),
        ("Delete", "Edit"),
        ("Save", "Export"),
        ("Archive", "Sparkle"),
    ],
)
def test_a_button_that_now_does_something_else_is_not_pressed_though_all_else_is_the_same(found, old, new):
    with pytest.raises(NoMatchError):
        found(*(FORM.format(f"<button id=main data-it>{name}</button>") for name in (old, new)))


def test_a_neighbour_does_not_stand_in_for_what_is_gone(found):
    fields = "<label>First name <input data-it></label>", "<label>Last name <input></label>"
    with pytest.raises(NoMatchError):
        found("".join(fields), fields[1])
    with pytest.raises(NoMatchError):
        found(
            FORM.format("<button data-it>Save</button><button>Save and add</button>"),
            FORM.format("<button>Save and add</button>"),
        )


def test_like_forms_are_told_apart_by_their_headings(found):
    def form(title, it=""):
        return f"<h2>{title}</h2>" + FORM.format(f"<button {it}>Save</button>")

    before = form("Billing") + form("Shipping", "data-it")
    assert found(before, form("Shipping", "data-it") + form("Billing"))[0]
    with pytest.raises(NoMatchError):
        found(before, form("Billing"))


def test_a_state_that_only_one_row_had_does_not_name_the_row(found):
    def rows(*each):
        return TABLE.format(
            "".join(f"<tr><td>{state}<td>{name}<td><button {it}>Delete</button>" for state, name, it in each)
        )

    with pytest.raises(NoMatchError):
        found(rows(("Paid", "Ann", "data-it"), ("Open", "Bob", "")), rows(("Paid", "Zoe", ""), ("Open", "Bob", "")))
    assert found(
        rows(("Paid", "Ann", "data-it"), ("Open", "Bob", "")),
        rows(("Paid", "Bob", ""), ("Open", "Ann", "data-it")),
        "Drop Ann",
    )[0]


def test_elements_that_look_alike_go_by_their_order_only_while_there_are_as_many(found):
    before = "<input><input data-it><input>"
    assert found(before, before + "<p>Footer")[0]
    with pytest.raises(NoMatchError):
        found(before, "<input><input>")


def test_a_copy_of_the_element_is_a_reason_to_stop(found):
    with pytest.raises(NoMatchError, match='2 elements fit the button "Save" equally'):
        found(FORM.format("<button data-it>Save</button>"), FORM.format("<button>Save</button><button>Save</button>"))
