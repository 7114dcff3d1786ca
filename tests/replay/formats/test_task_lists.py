import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from dualvcr import UserError
from dualvcr_replay.formats.task_lists.files import MAX_LIST_BYTES
from dualvcr_replay.formats.task_lists.tasks import read_task_list


def read(content, name="tasks.csv", encoding="", sheet="", **headings):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return read_task_list(file, name, headings, encoding=encoding, sheet=sheet)


def workbook(change=lambda _: None, **sheets):
    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book.worksheets[0])
    book.save(file)
    return file.getvalue()


def pairs(tasks):
    return [(task.task, task.url) for task in tasks]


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
    assert [(task.task, task.url, task.details()["website"]) for task in tasks] == [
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
    assert [(task.task, task.people) for task in read(file.getvalue())] == [(task, 2) for task in tasks]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,url\nx,y", 'among "name", "url"; name one with --column'),
        ("", "empty"),
        ("Task,Owner\n1,Ann\nTask 2,Bo", "--column task=HEADING"),
        ("Task,Description\nShopping,Buy a hat", 'task could be in "Task" or "Description"'),
        ("url,task,notes\na.example,Find a flat, with a lift", 'line 2: "with a lift" may be part of the task'),
        ("task,notes\nSell it,easy\nPay 1,000 euros", 'line 3: "000 euros" may be part of the task'),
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
        ("Task,Description\n1,Buy a hat", [("Buy a hat", "")]),
        ("Task #,Description\n1,Buy a hat", [("Buy a hat", "")]),
        ("Task,Description\nBuy a hat,Any hat will do", [("Buy a hat", "")]),
        ("Prompt;URL\n购买2本书;a.example", [("购买2本书", "https://a.example/")]),
        ("task, notes\nBuy a hat, easy", [("Buy a hat", "")]),
        (
            'task,url\n"Emma, abridged" as a paperback, a.example\nFind a 15" laptop,',
            [('"Emma, abridged" as a paperback', "https://a.example/"), ('Find a 15" laptop', "")],
        ),
        (
            'task\n"Dune" is the book to find\nBuy one, then two',
            [('"Dune" is the book to find', ""), ("Buy one, then two", "")],
        ),
        ("task,where\nBuy a hat,https://a.example/hats", [("Buy a hat", "https://a.example/hats")]),
    ],
)
def test_the_right_column_is_taken(content, expected):
    assert [(task.task, task.url) for task in read(content)] == expected


def test_a_doubtful_column_can_be_named():
    assert read("Task,Instruction\nShopping,Buy a hat", task="instruction")[0].task == "Buy a hat"


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-16", "\t"), ("utf-8-sig", ",")])
def test_each_unicode_format_of_excel_is_read(encoding, delimiter):
    tasks = ["Réserver une chambre à Orléans pour cet été", "Acheter un café à moins de 5 €"]
    content = "".join(
        f"{task}{delimiter}{url}\r\n" for task, url in [("task", "url"), *zip(tasks, ["", ""], strict=True)]
    )
    assert [task.task for task in read(content.encode(encoding))] == tasks


@pytest.mark.parametrize(
    ("encoding", "task"), [("cp1252", "Spend £500"), ("mac_roman", "Find a café"), ("cp1251", "Купи шляпу")]
)
def test_an_encoding_that_a_file_does_not_state_is_never_guessed(encoding, task):
    content = f"task\r{task}\r".encode(encoding)
    with pytest.raises(UserError, match=r"does not say its encoding.*--encoding"):
        read(content)
    assert read(content, encoding=encoding)[0].task == task
    with pytest.raises(UserError, match="no encoding rot"):
        read(content, encoding="rot13")


@pytest.mark.parametrize(
    "record",
    [
        '{"web_name": "A", "id": "A--0", "ques": "Buy a hat", "web": "https://a.example/"}',
        '{"task_id": 1, "intent_template": "Buy {{what}}", "intent": "Buy a hat", "start_url": "a.example"}',
    ],
)
def test_a_benchmarks_task_file_is_read(record):
    assert pairs(read(record, "tasks.jsonl")) == [("Buy a hat", "https://a.example/")]


def test_unknown_keys_are_named_and_can_be_chosen():
    with pytest.raises(UserError, match='among "wish", "n"; name one with --column'):
        read('[{"wish": "Buy a hat", "n": 1}]', "tasks.json")
    assert read("Wish;N\nBuy a hat;1", task="wish")[0].task == "Buy a hat"


def test_sheets_with_the_same_headings_are_all_read_and_others_are_a_question():
    hats, caps = [["Task", "URL"], ["Buy a hat", "a.example"]], [["url", "task"], ["b.example", "Buy a cap"]]
    both = [("Buy a hat", "https://a.example/"), ("Buy a cap", "https://b.example/")]
    assert pairs(read(workbook(Hats=hats, Caps=caps), "t.xlsx")) == both
    with_notes = workbook(Notes=[["Instructions"], ["Work alone."]], Hats=hats)
    with pytest.raises(UserError, match='"Notes" or "Hats"; say which with --sheet'):
        read(with_notes, "t.xlsx")
    assert pairs(read(with_notes, "t.xlsx", sheet="Hats")) == both[:1]


@pytest.mark.parametrize("headings", [["Task", "URL"], ["Task"]])
def test_a_merged_section_title_is_never_read_as_a_task(headings):
    rows = [headings, ["Buy a hat"], ["Caps and bonnets"], ["Buy a cap"]]
    with pytest.raises(UserError, match='row 3 of "May": "Caps and bonnets" is merged across columns'):
        read(workbook(lambda sheet: sheet.merge_cells("A3:B3"), May=rows), "t.xlsx")


def test_cells_that_are_as_wide_as_their_heading_or_outside_the_used_columns_are_no_titles():
    def dress(sheet):
        for cells in ("B1:C1", "B2:C2", "A3:C3", "B4:C4"):
            sheet.merge_cells(cells)

    rows = [["No.", "Task"], [None, "Buy a hat"], ["Caps"], [None, "Buy a cap"]]
    assert pairs(read(workbook(dress, May=rows), "t.xlsx")) == [("Buy a hat", ""), ("Buy a cap", "")]


def test_a_sheet_is_read_as_it_looks():
    def dress(sheet):
        sheet.merge_cells("A1:C1")
        sheet["C3"].hyperlink = "https://a.example/hats"
        sheet.merge_cells("C3:C4")
        sheet.row_dimensions[5].hidden = sheet.column_dimensions["B"].hidden = True
        sheet.cell(1_000_000, 150).number_format = "0.0"

    rows = [
        ["Tasks"],
        ["Task", "Instruction", "Where"],
        ["Buy a hat", "Old words", "The hat shop"],
        ["Buy a cap"],
        ["Buy nothing"],
        ["Buy a fez", None, '=HYPERLINK("https://b.example/fez", "Fezzes")'],
    ]
    assert pairs(read(workbook(dress, May=rows), "t.xlsx")) == [
        ("Buy a hat", "https://a.example/hats"),
        ("Buy a cap", "https://a.example/hats"),
        ("Buy a fez", "https://b.example/fez"),
    ]


def test_a_cell_that_shows_one_address_and_links_to_another_is_refused():
    def link(sheet):
        sheet["B2"].hyperlink = "https://old.example/"

    with pytest.raises(UserError, match=r"shows https://new\.example/ but links to https://old"):
        read(workbook(link, May=[["Task", "URL"], ["Buy a hat", "https://new.example/"]]), "t.xlsx")


def test_a_workbook_is_read_from_the_sheet_that_has_the_tasks():
    book, file = Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Campaign for May"], [], ["Task", "URL", "People"], ["Buy 東京", "a.example", 2.0], [], [1984]):
        sheet.append(row)
    book.save(file)
    assert [(task.task, task.people) for task in read(file.getvalue(), "May.XLSX")] == [("Buy 東京", 2), ("1984", None)]
    with pytest.raises(UserError, match="no readable workbook"):
        read(file.getvalue()[:-200], "May.xlsx")


@pytest.mark.parametrize("website", ["example.org", "www.Example.org", "https://www.example.org/shop"])
def test_a_listed_website_has_the_name_that_a_recording_gives_it(website):
    assert read(f"task,website\nBuy,{website}")[0].details()["website"] == "example.org"
