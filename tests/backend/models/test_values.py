"""What goes into a field: its format, whose name it is, and what is never offered as a password."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.passwords import passwords_in
from dualvcr.models.page.personal_names import name_part_for
from dualvcr_replay.text.stems import segments, stems
from dualvcr_replay.text.values import written_as
from tests.support.data import element, sample


def typed(model, task, caption, **attributes):
    page = sample(task, element("label", (0, 0, 90, 20), caption), element("input", (100, 0, 200, 20), **attributes))
    parsed = ParsedSample(page)
    action = model.predictor.action_on(parsed, parsed.elements[-1])
    assert action.op == "TYPE" or not action.value
    return action.value


@pytest.mark.parametrize(
    ("attributes", "words", "value"),
    [
        ({"type": "date"}, "5 March 2027", "2027-03-05"),
        ({"placeholder": "MM/DD/YYYY"}, "March 5th, 2027", "03/05/2027"),
        ({"placeholder": "TT.MM.JJJJ"}, "2027-03-05", "05.03.2027"),
        ({"placeholder": "dd/mm/yy"}, "05/03/2027", "05/03/27"),
        ({"placeholder": "MM / YY"}, "July 2029", "07 / 29"),
        ({"type": "time"}, "4:30 pm", "16:30"),
        ({"type": "number"}, "twenty one", "21"),
        ({"type": "number"}, "$1,200.50", "1200.50"),
        ({"type": "date"}, "Oslo", None),
        ({"type": "number"}, "Oslo", None),
        ({"placeholder": "City"}, "5 March", "5 March"),
    ],
)
def test_a_value_is_written_as_its_field_wants_it(attributes, words, value):
    field = ParsedSample(sample("", element("input", (0, 0, 90, 20), **attributes))).elements[-1]
    assert written_as(field.value_format(""), words) == value


@given(
    st.sampled_from(["number", "%Y-%m-%d", "%H:%M"]), st.text() | st.from_regex(r"[0-9:./ apm+-]{1,30}", fullmatch=True)
)
def test_any_words_give_a_value_or_none(format_, words):
    assert written_as(format_, words) != ""


@given(st.text())
def test_the_segments_of_a_text_are_in_order_and_leave_out_only_spaces(text):
    assert "".join("".join(text[start:end] for start, end in segments(text)).split()) == "".join(text.split())


def test_forms_of_a_word_have_one_stem():
    assert stems("Shipping_addresses, CATEGORIES") == stems("ship address category")


@pytest.mark.parametrize(
    ("task", "password"),
    [
        ("Log in with the password hunter2.", "hunter2"),
        ('Enter the username "kim" and the password "open sesame" and press login', "open sesame"),
        ("Use Zx!9-q as the new password for kim", "Zx!9-q"),
        ("Sign in as kim with password tulip and open the inbox", "tulip"),
        ("Change the password of kim to N3w-secret", "N3w-secret"),
        ("Sign up with kim@example.org and any password, and subscribe", None),
        ("Log in with password kim@example.org", None),
        ("Reset my password and log in", None),
        ("Open the password manager", None),
        ("Create an account for user42", None),
    ],
)
def test_a_password_is_only_what_the_task_gives_as_one(task, password, lite):
    assert next((task[span] for span in passwords_in(task)), None) == password
    assert typed(lite, task, "Password", type="password") == (password or "")


@pytest.mark.parametrize(
    ("task", "words", "caption", "value"),
    [
        ("Register Olu Adeyemi today", "Olu Adeyemi", "First name", "Olu"),
        ("Register Olu Adeyemi today", "Olu Adeyemi", "Surname *", "Adeyemi"),
        ("Register Olu Adeyemi today", "Olu Adeyemi", "family_name", "Adeyemi"),
        ("Register Olu Adeyemi today", "Olu Adeyemi", "Full name", "Olu Adeyemi"),
        ("Register Olu Adeyemi today", "Olu Adeyemi", "First and last name", "Olu Adeyemi"),
        ("Add Anna van Dijk", "Anna van Dijk", "Last name", "van Dijk"),
        ("Add Mary Ann Lopez", "Mary Ann Lopez", "Given name", "Mary Ann"),
        ("Add Mary Ann Lopez", "Mary Ann", "Given name", "Mary Ann"),
        ("Add a row for Gabriel García Márquez", "García Márquez", "Last name", "García Márquez"),
        ("Set the first name to Mary Ann", "Mary Ann", "First name", "Mary Ann"),
    ],
)
def test_a_whole_name_is_split_for_a_field_that_takes_a_part(task, words, caption, value):
    start = task.index(words)
    assert task[name_part_for(caption, task, slice(start, start + len(words)))] == value


@pytest.mark.parametrize(
    ("task", "caption", "attributes", "value"),
    [
        ("Register Maria Lopez for the course", "First name", {}, "Maria"),
        ("Register Maria Lopez for the course", "Last name", {}, "Lopez"),
        ("Add a customer named Tobias Wren with the email tw@example.org", "Surname", {}, "Wren"),
        ("Find a room for 12 June 2027 in Porto", "Arrival", {"type": "date"}, "2027-06-12"),
        ("Schedule the review for March 3, 2028", "Date", {"placeholder": "DD/MM/YYYY"}, "03/03/2028"),
        ("Get tickets for three adults", "Adults", {"type": "number"}, "3"),
    ],
)
def test_lite_gives_a_field_its_own_value(lite, task, caption, attributes, value):
    assert typed(lite, task, caption, **attributes) == value
