from datetime import datetime

import pytest
from openpyxl import Workbook

from dualvcr import Episode, UserError
from dualvcr.rows.reading import read_rows
from dualvcr_replay.workflow.model import Input, Template, Workflow

INPUTS = {
    input_.name: input_
    for input_ in (
        Input("part", "text", "Felt pad"),
        Input("unit_price", "number", "4.25"),
        Input("quantity", "number", "3"),
        Input("due", "date", "2027-03-15"),
        Input("tags", "list", ("red", "blue")),
        Input("password", "secret", "[masked]"),
    )
}


def values_in(path, *names, constants=()):
    workflow = Workflow(Episode("id", "", {}, []), Template("", ()), tuple(map(INPUTS.get, names)), (), ())
    return [tuple(row.binding.inputs.values()) for row in read_rows(path, workflow, constants).rows]


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="rows.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return saved


def test_a_european_export_with_a_title_and_a_column_of_notes(saved):
    top = "\ufeffOrders for May;;;\n\nNotes;Unit price;PART;Due\n"
    text = top + "urgent;1.250;Kite, large;13/04/2027\n;;;\n;4,5;Peg;03/04/2027\n"
    assert values_in(saved(text), "part", "unit_price", "due") == [
        ("Kite, large", "1250", "2027-04-13"),
        ("Peg", "4.5", "2027-04-03"),
    ]


def test_a_workbook_is_read_as_it_looks(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Orders")
    sheet.append(["part", "unit_price", "due"])
    sheet.append([123, 1.125, datetime(2027, 4, 3)])
    sheet["A2"].number_format = "00000"
    workbook.save(tmp_path / "rows.xlsx")
    assert values_in(tmp_path / "rows.xlsx", "part", "unit_price", "due") == [("00123", "1.125", "2027-04-03")]
    sheet.append(["Hinges"])
    sheet.merge_cells("A3:C3")
    workbook.save(tmp_path / "rows.xlsx")
    with pytest.raises(UserError, match='"Hinges" is merged across columns'):
        values_in(tmp_path / "rows.xlsx", "part")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('{"part": "Peg", "tags": ["R and D", "a, b"]}', "rows.jsonl"),
        ('part,tags\nPeg,"R and D; a, b"', "rows.csv"),
        ('tags,part,tags,tags\nR and D,Peg,"""a, b""",', "rows.csv"),
    ],
)
def test_a_list_is_an_array_a_divided_cell_or_several_columns(saved, text, name):
    assert values_in(saved(text, name), "part", "tags") == [("Peg", ("R and D", "a, b"))]


def test_a_whole_number_loses_the_decimal_that_pandas_gave_it(saved):
    assert values_in(saved("quantity,unit_price\n3.0,3.0"), "quantity", "unit_price") == [("3", "3.0")]


def test_an_input_stands_in_for_a_missing_column(saved):
    assert values_in(saved("part\nPeg"), "part", "unit_price", constants=[("unit_price", "2")]) == [("Peg", "2")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("part,unit_price,due\nPeg,,2027-01-02\n,2,2027-01-02", "line 2: unit_price is empty. line 3: part is empty"),
        ("part,price,due\nPeg,2,2027-01-02", "no column is headed unit_price.*--input unit_price=VALUE"),
        ("part,unit_price,due\nPeg,cheap,2027-01-02", "line 2: .* no number"),
        ('part,unit_price,due\nPeg,"1,250",2027-01-02', "may be 1250 or 1.250"),
        ("part,unit_price,due\nPeg,2,03/04/2027", "not clearly one day"),
        ("part,unit_price,due\n#N/A,2,2027-01-02", "the error of a formula"),
        ("part,unit_price,due,password\nPeg,2,2027-01-02,x", "password is a secret"),
        ("part,part,unit_price,due\nPeg,Pin,2,2027-01-02", "2 columns are headed part"),
        ("part,unit_price,due\n", "no row below"),
    ],
)
def test_what_is_missing_or_in_doubt_is_refused_with_its_line(saved, text, cause):
    with pytest.raises(UserError, match=cause):
        values_in(saved(text), "part", "unit_price", "due", "password")
