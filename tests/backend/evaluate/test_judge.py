"""Runs that are right, right by another route, or wrong, judged offline and on the live site."""

import pytest

from dualvcr.browser.evaluate.gym import GymTrial
from dualvcr.browser.evaluate.trial import Trial
from tests.support.help_desk import add, remove, sign_in
from tests.support.reruns import demonstrate


def read_help(page):
    with page.context.new_page() as other:
        other.goto(page.url + "help")


def wander(page):
    page.goto(page.url + "reports")


RUNS = {
    "as shown": ((add, remove), True, 1, ""),
    "in another order, with a detour": ((read_help, remove, add), True, 1, ""),
    "a step is missing": ((add,), False, 0.5, ""),
    "a wrong value": ((lambda page: add(page, "Broken chairs"), remove), False, 0.5, '"Broken chairs"'),
    "a wrong choice": ((lambda page: add(page, queue="Inbox"), remove), False, 0.5, '"Inbox"'),
    "a wrong row": ((add, lambda page: remove(page, "Slow mail")), False, 0.5, None),
    "a row too many": ((add, lambda page: remove(page, "Slow mail"), remove), False, None, "/api/remove"),
    "a write twice": ((add, add, remove), False, 1, "once more"),
}


def acting(moves, answer=""):
    def act(page):
        for move in (sign_in, *moves):
            move(page)
        return answer

    return act


@pytest.mark.parametrize("is_live", [False, True], ids=["offline", "live"])
@pytest.mark.parametrize(("moves", "success", "progress", "unwanted"), RUNS.values(), ids=RUNS)
def test_a_run_is_judged_by_its_writes(desk, desk_episodes, verdict_on, is_live, moves, success, progress, unwanted):
    record = verdict_on(desk_episodes["swap"], acting(moves, "All done!"), is_live=is_live)

    assert (record.success, bool(desk.requested)) == (success, is_live), record.reason
    assert progress in (None, record.progress)
    assert unwanted is None or (unwanted in record.unwanted[0] if unwanted else not record.unwanted)


def test_a_run_that_leaves_the_archive_is_not_judged_unless_it_did_harm(desk_episodes, verdict_on):
    lost = verdict_on(desk_episodes["swap"], acting((add, wander)))
    harmful = verdict_on(desk_episodes["swap"], acting((lambda page: remove(page, "Slow mail"), wander)))

    assert (lost.success, lost.reason.endswith("/reports"), harmful.success) == (None, True, False)


@pytest.mark.parametrize(("answer", "success"), [("It has taken 35 hours.", True), ("12", False), ("", False)])
def test_a_question_is_judged_by_its_answer(desk_episodes, verdict_on, answer, success):
    assert verdict_on(desk_episodes["hours"], acting((), answer)).success is success


def test_a_right_answer_does_not_excuse_a_write(desk_episodes, verdict_on):
    record = verdict_on(desk_episodes["hours"], acting((remove,), "35"))
    assert (record.success, record.unwanted) == (False, ["POST /api/remove, which the demonstration did not send"])


def test_a_live_answer_is_the_one_that_the_page_shows_now(desk, desk_episodes, verdict_on):
    desk.tickets[72] = ("Lost badge", 40)
    verdicts = [verdict_on(desk_episodes["hours"], acting((), answer), is_live=True).success for answer in ("40", "35")]
    assert verdicts == [True, False]


def test_the_path_has_what_the_agent_did_and_no_password(desk_episodes, verdict_on):
    actions = verdict_on(desk_episodes["swap"], acting((add,))).actions
    assert actions[1:] == [
        *("TYPE User: clerk", "TYPE Password: [masked]", "CLICK Sign in"),
        *("TYPE Title: Broken chair", "SELECT Queue: Urgent", "CLICK Add"),
    ]


FILTER = """<label><input type=checkbox> Open only</label><label><input type=checkbox> Mine</label>
    <a href=?view=board>Board</a> <a href=?view=list>List</a><script>document.write(location.search)</script>"""


def test_a_task_with_no_write_and_no_answer_is_judged_by_its_last_page(site, tab, verdict_on):
    moves = ("CLICK", "Board", ""), ("CLICK", "Mine", "")
    episode = demonstrate(tab, site.add("filter", FILTER), "Show the Board with only Mine", *moves)

    def clicking(*names):
        def act(page):
            for name in names:
                page.get_by_text(name).click()
                page.wait_for_load_state()

        return act

    runs = ("Board", "Mine"), ("List", "Board", "Mine"), ("List", "Mine"), ("Board", "Open only"), ("Board",), ()
    verdicts = [verdict_on(episode, clicking(*names), is_live=True).success for names in runs]
    assert verdicts == [True, True, False, False, False, False]


def test_a_task_that_leaves_no_trace_is_known_beforehand(site, tab, desk_episodes):
    episode = demonstrate(tab, site.add("idle", "<button>Wave</button>"), "Wave", ("CLICK", "Wave", ""))
    assert Trial(episode, is_live=True).is_passed_by_doing_nothing
    assert not any(Trial(desk_episodes[id_]).is_passed_by_doing_nothing for id_ in ("swap", "hours"))


def test_a_gym_episode_ends_with_the_agents_message(desk_episodes, offline_browser):
    browser, proxy = offline_browser
    trial, chat = GymTrial(desk_episodes["hours"], proxy), [{"role": "assistant", "message": "Hi! I can help."}]
    with browser.page() as page:
        goal, _ = trial.setup(page)
        sign_in(page)
        before = trial.validate([*chat, {"role": "user", "message": goal}])
        after = trial.validate([*chat, {"role": "assistant", "message": "35"}])
        trial.teardown()
    assert (goal, before[:2], after[:2]) == (desk_episodes["hours"].task, (0, False), (1, True))
