import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from dualvcr import UserError
from dualvcr_db.task_list import read_task_list
from dualvcr_db.task_sheet import MAX_LIST_BYTES


def read(content, name="tasks.csv", **headings):
    return read_task_list(io.BytesIO(content.encode() if isinstance(content, str) else content), name, headings)


@pytest.mark.parametrize(
    "content",
    [
        'task,url\n"Buy a café table, small",https://a.example/\nSell it,\n',
        '\ufeffTask ,Start URL\r\n"Buy a café table, small", a.example\r\nSell it\r\n,\r\n\r\n',
        "task;url\nBuy a\N{NO-BREAK SPACE}café table, small;a.example\nSell it;-\n---;---\n",
        'task,url\n"Buy a cafe\N{COMBINING ACUTE ACCENT} table, small",a.example\nSell it,N/A',
        "sep=;\ntask;url;notes\nBuy a café table, small;https://a.example/;x\nSell it;;\n",
        "Tasks for May\t\n\nURL\tINSTRUCTION\rhttps://a.example/\tBuy a café table, small\r\t Sell it \r",
        '\ufeff[{"confirmed_task": "Buy a café table, small", "website": "https://a.example"}, "Sell it"]',
        '{"tasks": [{"task": "Buy a café table, small", "url": "a.example"}, {"task": "Sell it", "url": null}]}',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(content):
    tasks = read(content, "tasks.json" if "[" in content else "tasks.csv")
    assert [(each.task, each.url, each.details()["website"]) for each in tasks] == [
        ("Buy a café table, small", "https://a.example/", "a.example"),
        ("Sell it", "", ""),
    ]


@given(
    st.lists(
        st.text("ab ,;|\t\"'\né東🛒=", min_size=1).map(str.strip).filter(lambda task: set(task) & set("abé東🛒")),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_any_task_survives_a_spreadsheet(tasks, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("task", "people"), *((task, 2) for task in tasks)])
    assert [(each.task, each.people) for each in read(file.getvalue())] == [(task, 2) for task in tasks]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,url\nx,y", "no column is headed"),
        ("task\n\n", "lists no task"),
        ("task,url\n,a.example", "line 2: task"),
        ("task,url\nBuy,javascript:alert(1)", "line 2: url"),
        ("task,people\nBuy,3", "line 2: people"),
        ("task,domain\nBuy this, and that,Shopping", "more cells"),
        ('task\n"Buy\nSell', "not valid CSV"),
        ("task,url\nBuy,soon", "line 2: url"),
        ("Task,Instruction\nShopping,Buy a hat", 'task could be in "Task" or "Instruction"'),
        ("task,URL,Link\nBuy,a.example,b.example", 'url could be in "URL" or "Link"'),
        pytest.param(b"task\n" + b"x" * MAX_LIST_BYTES, "at most 10 MB", id="large"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(content, cause):
    with pytest.raises(UserError, match=f"tasks.csv: .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Task #,Instruction,Website URL\n1,Buy a hat,a.example", [("Buy a hat", "https://a.example/")]),
        ("Task,Task description,Starting URL\nT-1,Buy a hat,N/A", [("Buy a hat", "")]),
        ("Tasks\ntask\nBuy a hat", [("Buy a hat", "")]),
        (
            'task\n"Dune" is the book to find\nBuy one, then two',
            [('"Dune" is the book to find', ""), ("Buy one, then two", "")],
        ),
        ("task,where\nBuy a hat,https://a.example/hats", [("Buy a hat", "https://a.example/hats")]),
    ],
)
def test_the_right_column_is_taken(content, expected):
    assert [(each.task, each.url) for each in read(content)] == expected


def test_a_doubtful_column_can_be_named():
    assert read("Task,Instruction\nShopping,Buy a hat", task="instruction")[0].task == "Buy a hat"


@pytest.mark.parametrize(("encoding", "delimiter"), [("cp1252", ";"), ("utf-16", "\t"), ("utf-8-sig", ",")])
def test_each_text_format_of_excel_is_read(encoding, delimiter):
    tasks = ["Réserver une chambre à Orléans pour cet été", "Acheter un café à moins de 5 €"]
    content = "".join(
        f"{task}{delimiter}{url}\r\n" for task, url in [("task", "url"), *zip(tasks, ["", ""], strict=True)]
    )
    assert [each.task for each in read(content.encode(encoding))] == tasks


def test_a_workbook_is_read_from_the_sheet_that_has_the_tasks():
    book, file = Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Campaign for May"], [], ["Task", "URL", "People"], ["Buy 東京", "a.example", 2.0], [], [1984]):
        sheet.append(row)
    book.save(file)
    assert [(each.task, each.people) for each in read(file.getvalue(), "May.XLSX")] == [("Buy 東京", 2), ("1984", None)]
    with pytest.raises(UserError, match="no readable workbook"):
        read(file.getvalue()[:-200], "May.xlsx")


@pytest.mark.parametrize("website", ["example.org", "www.Example.org", "https://www.example.org/shop"])
def test_a_listed_website_has_the_name_that_a_recording_gives_it(website):
    assert read(f"task,website\nBuy,{website}")[0].details()["website"] == "example.org"
