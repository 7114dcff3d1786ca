"""Binding a task to a workflow: every word is placed, or the task is refused."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr.models.entailment import EntailmentModel
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.binding import UnboundTaskError, bind, bind_any, bind_inputs
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.corrections import Corrections
from dualvcr_replay.workflow.paraphrases import bind_by_meaning
from dualvcr_replay.workflow.plan import make_plan
from tests.support.reruns import demonstrate


def table(*names):
    rows = "".join(f"<tr><td><a href=#{name}>{name}</a><td><button>Delete</button>" for name in names)
    return f"<table>{rows}</table>"


def form(*labels, extra=""):
    return "".join(f"<input aria-label='{label}'>" for label in labels) + extra + "<button>OK</button>"


OK = ("CLICK", "OK", "")
DEMONSTRATIONS = {
    "delete": ("Delete the account of the user Ann", table("Ann", "Bob"), ("CLICK", "Delete", "")),
    "pay": ("Send 20 to Ann", form("Amount", "Payee"), ("TYPE", "Amount", "20"), ("TYPE", "Payee", "Ann"), OK),
    "price": ("Set the price to 3.5", "<input type=number aria-label=Price>", ("TYPE", "Price", "3.5")),
    "report": ('Report a fault "Leak"', form("Summary"), ("TYPE", "Summary", "Leak"), OK),
    "french": (
        "Note « Loyer » le 04/05/2026",
        form("Quoi", extra="<input type=date aria-label=Quand>"),
        *(("TYPE", "Quoi", "Loyer"), ("TYPE", "Quand", "2026-05-04"), OK),
    ),
    "rename": ("Set the name to Lee", form("Name", "Title"), ("TYPE", "Name", "Lee"), OK),
    "foreign": ("Maksa 20 saajalle Ann", form("Summa", "Saaja"), ("TYPE", "Summa", "20"), ("TYPE", "Saaja", "Ann"), OK),
    "trip": (
        "Book a flight from Oslo to Rome on 14 April 2027",
        form("From", "To", "Date"),
        *(("TYPE", "From", "Oslo"), ("TYPE", "To", "Rome"), ("TYPE", "Date", "2027-04-14"), OK),
    ),
    "ticket": (
        'Create a ticket "Refund is late" with priority high',
        form("Summary", extra="<select aria-label=Priority><option>low<option>high<option>urgent</select>"),
        *(("TYPE", "Summary", "Refund is late"), ("SELECT", "Priority", "high"), OK),
    ),
    "labels": (
        "Add the labels bug and docs",
        "".join(f"<label><input type=checkbox>{name}</label>" for name in ("bug", "design", "docs")) + form(),
        *(("CLICK", "bug", ""), ("CLICK", "docs", ""), OK),
    ),
    "label": ("Create the label Wifi", "<h1>Labels</h1><h2>Tags</h2>" + form("Name"), ("TYPE", "Name", "Wifi"), OK),
    "seats": ("Put 5 in the 1st row of the 2nd hall", form("Seats"), ("TYPE", "Seats", "5"), OK),
    "close": ("Mark the order Ann as shipped", table("Ann", "Bob") + form(), ("CLICK", "Ann", ""), OK),
    "venue": ('Which hall is the event "Ann" in?', table("Ann", "Bob"), ("CLICK", "Ann", "")),
    "stock": ("How many of the product Ann are in stock?", table("Ann", "Bob"), ("CLICK", "Ann", "")),
}


@pytest.fixture(scope="module")
def workflows(plain_browser, site):
    with plain_browser.page() as tab:
        return {
            name: compile_workflow(demonstrate(tab, site.add("page", html), task, *actions))
            for name, (task, html, *actions) in DEMONSTRATIONS.items()
        }


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("delete", "Delete the account of the user {user}"),
        ("pay", "Send {amount} to {payee}"),
        ("trip", "Book a flight from {from} to {to} on {date}"),
        ("ticket", 'Create a ticket "{summary}" with priority {priority}'),
        ("labels", "Add the labels {labels}"),
    ],
)
def test_the_values_of_a_task_become_named_inputs(workflows, name, template):
    assert str(workflows[name].template) == template


@pytest.mark.parametrize(
    ("task", "name", "values"),
    [
        ("Delete the account of the user Mary Jo O'Neil", "delete", ["Mary Jo O'Neil"]),
        ("Please remove the account of the user Bob.", "delete", ["Bob"]),
        ("Get rid of Bob's user account", "delete", ["Bob"]),
        ("Remove Bob from our users", "delete", ["Bob"]),
        ("Send 300.50 to Bob", "pay", ["300.50", "Bob"]),
        ("Maksa 5 saajalle Aino Virta", "foreign", ["5", "Aino Virta"]),
        ("Send 5 to Bob.", "pay", ["5", "Bob"]),
        ("Send 5 to Acme Inc.", "pay", ["5", "Acme Inc."]),
        ("Could you send 5 to Bob?", "pay", ["5", "Bob"]),
        ("Transfer 7 to Bob, please", "pay", ["7", "Bob"]),
        ("Book a flight from San Jose to New York on 2 May 2028", "trip", ["San Jose", "New York", "2 May 2028"]),
        ("On 2 May 2028, reserve a flight to Bern from Graz", "trip", ["Graz", "Bern", "2 May 2028"]),
        ('Create a ticket "Salt, pepper and "oil"" with priority low', "ticket", ['Salt, pepper and "oil"', "low"]),
        ('Create an urgent ticket "Do not delete"', "ticket", ["Do not delete", "urgent"]),
        ('I need a new ticket called "Disk full", priority low', "ticket", ["Disk full", "low"]),
        ("Add the label design", "labels", [("design",)]),
        ("Add the labels design, docs, and bug", "labels", [("design", "docs", "bug")]),
        ("Please set the order Bob to shipped", "close", ["Bob"]),
        ("What's the stock level for Bob?", "stock", ["Bob"]),
    ],
)
def test_a_task_of_the_same_meaning_is_bound(workflows, task, name, values):
    binding = bind_any(list(workflows.values()), task)
    assert (binding.workflow is workflows[name], list(binding.inputs.values()), binding.doubts) == (True, values, ())


@pytest.mark.parametrize(
    "task",
    [
        "Unlock the account of the user Ann",
        "Open the account of the user Ann",
        "Do not delete the account of the user Ann",
        "Never delete the account of the user Ann",
        "Don't delete the account of the user Ann",
        "Did you delete the account of the user Ann?",
        "Delete the account of the user",
        "Delete the account of every user but Ann",
        "Delete the account of the user Ann if she agrees",
        "Delete the account of the user Ann and tell Bob",
        "Delete the account of the user Ann tomorrow",
        "Delete the picture of the user Ann",
        "Delete the account of the user Ann's manager",
        "Delete the accounts of the users Ann and Bob",
        "Remove the user Ann from the group",
        "Remove the user Ann from Sales",
        "Delete the group Ann",
        "Delete Ann",
        "Send 300 to Bob on Friday",
        "Send 300 to Bob every month",
        "Maksa 5 saajalle Aino huomenna",
        "Älä maksa 5 saajalle Aino",
        "Pay back Bob by sending 300",
        "Send 300 to Yahoo!",
        'Find a fault "Draught"',
        "Set the title to Doctor",
        "Send 300 from Bob",
        "Request 300 from Bob",
        "Send money to Bob",
        "Send 300 to Bob and 20 to Ann",
        "Cancel a flight from Oslo to Rome on 14 April 2027",
        "Book a hotel from Oslo to Rome on 14 April 2027",
        "Book a flight from Oslo to Rome after 14 April 2027",
        "Book a flight from Oslo to Rome via Bern on 14 April 2027",
        'Create a ticket "Disk full"',
        'Create a ticket "Disk full" with priority low and assign it to Tom',
        'Change the ticket "Disk full" to priority low',
        "Remove the labels bug and docs",
        "Add the labels bug or docs",
        "Add all labels except bug",
        "Mark the order Bob as not shipped",
        "Mark the order Bob as cancelled",
        "Is the order Bob shipped?",
        "How many of the product Bob are on order?",
        "How many of the product Bob were in stock last year?",
        "Set the stock of the product Bob",
        "What's the stock level for Bob lately?",
        "What's the stock level for kit-7 lately?",
        'Which events are in the hall "Bob"?',
    ],
)
def test_a_task_of_another_meaning_never_runs_unasked(workflows, task):
    try:
        doubts = bind_any(list(workflows.values()), task).doubts
    except UnboundTaskError as error:
        doubts = str(error).partition("Known tasks:")[2]
    assert doubts


@given(st.text(st.sampled_from("ab Zé東,.&-9!?"), min_size=1).map(str.strip).filter(lambda text: text[:1].isalnum()))
def test_a_quoted_value_is_taken_whole(workflows, value):
    binding = bind(workflows["ticket"], f'Create a ticket "{value}" with priority low')
    assert (binding.inputs["summary"], binding.doubts) == (value, ())


@given(st.lists(st.sampled_from(["Send", "to", "Ann", "20", '"', "'", ",", "and", "not", "\xad", "東京", "("])))
def test_any_task_is_bound_by_its_own_words_or_refused(workflows, pieces):
    task = " ".join(pieces)
    try:
        values = bind(workflows["pay"], task).inputs.values()
    except UnboundTaskError:
        values = ()
    assert all(value in task for value in values)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("sum", "3")], "the inputs are: amount, payee"),
        ([("amount", "many")], "it is no number"),
        ([("payee", " ")], "it is empty"),
        ([("payee", "Bob"), ("payee", "Cy")], "given twice"),
    ],
)
def test_a_wrong_input_is_refused(workflows, pairs, message):
    with pytest.raises(UserError, match=message):
        bind_inputs(workflows["pay"], pairs)


def test_a_step_that_is_made_optional_keeps_the_input_that_picks_its_row(workflows):
    episode = workflows["delete"].episode
    workflow = compile_workflow(episode, Corrections(optional={episode.steps[0].id: True}))
    assert (workflow.steps[0].is_optional, workflow.examples) == (True, {"user": "Ann"})


def test_an_ordinal_in_a_fields_name_is_no_position(tab, site):
    html = "<table><tr><td><a href=#groups>Groups</a><tr><td><a href=#people>People</a></table>" + form("Last name")
    moves = ("CLICK", "People", ""), ("TYPE", "Last name", "Berg"), OK
    workflow = compile_workflow(demonstrate(tab, site.add("page", html), "Set the last name to Berg", *moves))
    assert str(workflow.template) == "Set the last name to {last_name}"


def test_a_number_with_a_comma_is_typed_whole_or_refused(workflows):
    def typed(value):
        return make_plan(bind_inputs(workflows["price"], [("price", value)])).moves[0].value

    assert (typed("4,25"), typed("1,250.5"), typed("-7")) == ("4.25", "1250.5", "-7")
    with pytest.raises(UserError, match=r"may mean 1\.250 or 1250"):
        typed("1,250")


def test_a_date_in_figures_is_read_in_the_order_of_the_demonstrations(workflows):
    binding = bind(workflows["french"], "Note « Billets de train » le 03/06/2026")
    assert ([move.value for move in make_plan(binding).moves[:2]], binding.doubts) == (
        ["Billets de train", "2026-06-03"],
        (),
    )


FREE_TICKET = 'Somebody ought to lodge a ticket about "Disk full", at low priority'


def always(probability):
    return lambda pairs: [probability] * len(pairs)


@pytest.mark.parametrize(("probability", "outcome"), [(0.95, "sure"), (0.7, "doubted"), (0.2, "refused")])
def test_a_free_rewording_is_as_sure_as_the_entailment_model(workflows, probability, outcome):
    binding = bind_by_meaning([workflows["ticket"]], FREE_TICKET, always(probability))
    assert ("refused" if not binding else "doubted" if binding.doubts else "sure") == outcome
    assert not binding or binding.inputs == {"summary": "Disk full", "priority": "low"}


@pytest.mark.parametrize(
    "task",
    [
        'Nobody ought to lodge a ticket about "Disk full", at low priority',
        f"{FREE_TICKET}, unless it is fixed",
        f"{FREE_TICKET}, for Tom",
        f"{FREE_TICKET}, in 3 queues",
        'Did somebody lodge a ticket about "Disk full", at low priority?',
        'Somebody ought to get rid of that ticket about "Disk full", at low priority',
        'Forward a ticket "Disk full" with priority low',
    ],
)
def test_rules_overrule_an_entailment_model_that_agrees_to_anything(workflows, task):
    binding = bind_by_meaning([workflows["ticket"]], task, always(1))
    assert not binding or binding.doubts


def test_ordinals_that_are_no_inputs_cannot_change_places_unasked(workflows):
    assert bind(workflows["seats"], "Put 7 in the 2nd row of the 1st hall").doubts


def test_a_synonym_is_doubted_only_where_the_site_has_both_words(workflows):
    assert bind(workflows["label"], "Create the tag Pool").doubts == ('the site has "tag" as well as "label"',)
    assert bind_by_meaning([workflows["label"]], "Somebody ought to create a new tag called Pool", always(1)).doubts
    assert not bind(workflows["labels"], "Add the tags bug and design").doubts


@pytest.mark.parametrize(
    ("opening", "is_background"),
    [
        ("Nobody could save today, so", True),
        ("The server isn't saving any more. Please", True),
        ("Delete the logs, so", False),
        ("Don't wake the admins, so", False),
        ("Ping the admins, please", False),
        ("The server is down, ping the admins, and please", False),
        ("The admins must hear of it, please", False),
        ("Once the server is back, please", False),
    ],
)
def test_a_workflow_need_not_entail_a_tasks_background(workflows, opening, is_background):
    request = 'lodge a ticket about "Disk full", at low priority'

    def entailment(pairs):
        return [float(opening not in hypothesis) for _, hypothesis in pairs]

    binding = bind_by_meaning([workflows["ticket"]], f"{opening} {request}", entailment)
    assert bool(binding and not binding.doubts) == is_background


def test_the_default_entailment_model_tells_a_rewording_from_another_task(workflows):
    try:
        model = EntailmentModel()
    except UserError as error:
        pytest.skip(str(error))
    trip = [workflows["trip"]]
    same = bind_by_meaning(trip, "Reserve me a plane ticket for 2 May 2028, flying from Graz to Bern", model)
    other = bind_by_meaning(trip, "Reserve me a rail ticket for 2 May 2028, travelling from Graz to Bern", model)
    assert (list(same.inputs.values()), same.doubts) == (["Graz", "Bern", "2 May 2028"], ())
    assert other is None
