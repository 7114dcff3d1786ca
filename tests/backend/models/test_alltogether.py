import json
import re
import threading

import pytest
from rich.progress import Progress

from dualvcr import UserError, load_model, replay
from dualvcr.models.loading import find_checkpoint
from dualvcr.models.presets import VARIANTS
from dualvcr.training.run import TrainingPlan, train
from tests.support import command, data
from tests.support.backbones import as_flags, tiny_paper
from tests.support.chat_service import aim_at, failure
from tests.support.data import element

LABELS = [f"Product {number}" for number in range(60)]
LINKS = [element("a", (0, 20 * row, 90, 15), label) for row, label in enumerate(LABELS)]
SMALL = data.sample("Buy it", element("button", (0, 0, 90, 20), "Buy"), element("a", (0, 30, 90, 20), "Help"))
QUICK = VARIANTS["lexical-rank"] | {"chat.chunk_tokens": 100}


def model(**changes):
    return load_model(
        "alltogether", settings=QUICK | {name.replace("__", "."): value for name, value in changes.items()}
    )


def chosen(prediction, sample):
    return prediction.action and sample.page.words(prediction.action.element)


def long_tasks(count):
    return [
        data.task(f"t{n}", 1, f"Open Product {n}") | {"actions": [data.action(f"a{n}", LABELS, n)]}
        for n in range(count)
    ]


def test_the_rankers_chunk_comes_first_and_every_other_can_be_reached(service):
    sample = data.sample("Open Product 47", *LINKS)
    service.answer = aim_at("Product 47")
    assert (chosen(model().predict(sample), sample), len(service.prompts)) == ("Product 47", 1)
    service.answer = aim_at("Product 59")
    assert chosen(model(chat__cache=False).predict(sample), sample) == "Product 59"
    assert all(f">{label}<" in "".join(service.prompts) for label in LABELS)
    spent = model(chat__cache=False, chat__budget_tokens=150).predict(sample)
    assert (spent.action, spent.usage["calls"], spent.usage["steps_out_of_budget"]) == (None, 2, 1)


@pytest.mark.parametrize(("length", "shown"), [(0, 0), (3, 3), (7, 7), ("all", 9)])
def test_the_prompt_has_the_task_and_the_latest_actions(service, length, shown):
    history = [f"[link]  Step {number} -> CLICK" for number in range(9)]
    model(predictor__history=length).predict(data.sample("Buy {it}", LINKS[0], history=history))
    assert re.findall(r"\[link.*", service.prompts[0]) == [" ".join(line.split()) for line in history[9 - shown :]]
    assert "Buy {it}" in service.prompts[0]


def test_an_id_that_is_not_on_the_page_is_an_abstention(service):
    service.answer = lambda _: "[CLICK, 999]"
    prediction = model().predict(SMALL)
    assert (prediction.action, prediction.failure, prediction.usage["unusable_replies"]) == (None, "", 1)


def test_one_call_shows_the_top_k_with_their_neighbours(service):
    service.answer, sample = aim_at("Product 47"), data.sample("Open Product 47", *LINKS)
    prediction = load_model("alltogether", top_k=3, settings=QUICK | VARIANTS["one-call"]).predict(sample)
    (prompt,) = service.prompts
    assert (chosen(prediction, sample), prompt.count('backend_node_id="')) == ("Product 47", 3)
    assert "next to: Product 46 | Product 48" in prompt


def test_behind_a_shortlist_the_predictor_still_sees_all_of_the_top_k(service):
    load_model("alltogether", top_k=50, settings=VARIANTS["one-call"]).predict(data.sample("Open Product 47", *LINKS))
    assert service.prompts[0].count('backend_node_id="') == 50


def test_multiple_choice_runs_the_tournament(service):
    def answer(prompt):
        found = re.search(r"^([B-F])\. .*Product 7\b", prompt, re.MULTILINE)
        return f'**Answer:** {found[1]}\n**Action:** TYPE\n**Value:** "Oslo"' if found else "Answer: A"

    service.answer, sample = answer, data.sample("Open something", *LINKS[:12])
    prediction = model(predictor__kind="chat_choice").predict(sample)
    assert (chosen(prediction, sample), prediction.action.op, prediction.action.value) == ("Product 7", "TYPE", "Oslo")


def test_prior_instructions_are_made_once_and_reach_flan_t5_too(service, tiny, monkeypatch):
    service.answer = lambda prompt: "NONE" if "<page>" in prompt else "1. Press checkout"
    instructed = model(predictor__instructor=True, chat__cache=False)
    assert [instructed.predict(SMALL).usage["calls"] for _ in range(2)] == [2, 1]
    assert "1. Press checkout" in service.prompts[1]
    changes = tiny_paper(tiny) | VARIANTS["lexical-rank"] | {"predictor.instructor": True}
    t5, read = load_model("mindact", device="cpu", settings=changes | {"predictor.tokenizer": tiny["t5"]}), []
    network = t5.predictor._predictor.network
    monkeypatch.setattr(network, "answer", lambda rows: [read.append(row.tokens) or "A." for row in rows])
    t5.predict(SMALL)
    assert "Press checkout" in network.tokenizer.decode(read[0])


def test_the_client_waits_out_a_rate_limit_and_a_server_error(service):
    service.answers_in_turn(failure(429, "Slow down", Retry_After="0.01"), failure(503, "Busy"), "[CLICK, 1]")
    assert (chosen(model().predict(SMALL), SMALL), len(service.requests)) == ("Buy", 3)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda _: failure(500, "Broken for sk-private-key"), r"500 \(Broken for \[key\]\)"),
        (lambda _: " ", "empty reply"),
        (lambda _: {"content": None, "refusal": "No."}, "refused"),
        (lambda _: ("<html>A proxy's page</html>", 200), "no chat completion"),
        (lambda _: failure(400, "This model's maximum context length is 8 tokens"), "context length"),
    ],
)
def test_a_failed_call_is_no_wrong_answer_and_is_not_cached(service, answer, cause):
    service.answer, chat = answer, model(chat__retries=0)
    assert re.search(cause, chat.predict(SMALL).failure)
    service.answer = aim_at("Buy")
    assert chosen(chat.predict(SMALL), SMALL) == "Buy"


def test_a_call_that_hangs_has_failed(service):
    has_failed = threading.Event()
    service.answer = lambda _: has_failed.wait(60) and "NONE"
    failure = model(chat__retries=0, chat__timeout=0.2).predict(SMALL).failure
    has_failed.set()
    assert "did not answer within 0.2 s" in failure


def test_a_chunk_that_is_too_long_is_read_in_halves(service):
    service.answer = lambda prompt: (
        failure(400, "context_length_exceeded") if prompt.count("<a ") > 20 else aim_at("Product 50")(prompt)
    )
    sample = data.sample("Open it", *LINKS)
    assert chosen(model(chat__chunk_tokens=9000).predict(sample), sample) == "Product 50"


def test_a_model_that_rejects_temperature_is_asked_without(service):
    service.answers_in_turn(failure(400, "Unsupported parameter: 'temperature'"), "NONE", "NONE")
    chat = model(chat__cache=False)
    assert [chat.predict(SMALL).failure for _ in range(2)] == ["", ""]
    assert ["temperature" in request for request in service.requests] == [True, False, False]


def test_concurrency_is_bounded_and_a_second_run_pays_nothing(service):
    def answer(prompt):
        in_pairs.wait(timeout=60)
        return aim_at(re.search(r"Open (Product \d+)", prompt)[1])(prompt)

    service.answer, in_pairs = answer, threading.Barrier(2)
    tasks = list(map(data.episode, long_tasks(8)))
    first, again = (replay(model(chat__concurrency=2), tasks) for _ in range(2))
    assert (first["task_success"], again["task_success"], service.most_at_once) == (1, 1, 2)
    assert first["usage"] == {"calls": 8, "prompt_tokens": 800, "completion_tokens": 40, "failed_steps": 0}
    assert again["usage"] == {"cached_calls": 8, "failed_steps": 0}


def test_a_mistake_in_the_set_up_stops_at_once(service, monkeypatch):
    service.answer = lambda _: failure(401, "Wrong key: sk-private-key")
    with pytest.raises(UserError, match=r"Wrong key: \[key\].*check OPENAI_API_KEY"):
        model().predict(SMALL)
    monkeypatch.delenv("OPENAI_MODEL")
    with pytest.raises(UserError, match="set OPENAI_MODEL"):
        model()


def test_a_run_reports_failed_calls_apart_and_holds_no_key(service, tmp_path):
    service.answer = lambda prompt: failure(400, "No, sk-other-secret") if "Open Product 0" in prompt else "[CLICK, 1]"
    arguments = (
        "replay",
        data.write(tmp_path / "in.json", long_tasks(3)),
        "--model=alltogether",
        "--out",
        tmp_path / "run",
    )
    result = command.run(*arguments, *as_flags(QUICK), "--api-key=sk-other-secret", "--chat-model=flagged")
    assert json.loads((tmp_path / "run" / "run.json").read_text())["errors"] == {"failed call": 1, "element choice": 1}
    assert "Calls failed on 1 step" in result.stderr
    assert service.requests[0]["model"] == "flagged"
    written = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "sk-other" not in written + result.stdout + result.stderr


def test_the_papers_metrics_stand_beside_always_none_and_its_oracle_is_labelled(service, tmp_path):
    arguments = "replay-chunks", data.write(tmp_path / "in.json", long_tasks(6)), *as_flags(QUICK)
    report = command.json_of(*arguments)
    assert (report["chunks"], report["output_types"]) == (20, {"NONE": 20})
    assert [report[key] for key in ("accuracy", "always_none", "positive_recall", "non_matching_recall")] == [
        0.7,
        0.7,
        0,
        1,
    ]
    service.answer = lambda prompt: aim_at(re.search(r"Open (Product \d+)", prompt)[1])(prompt)
    output = command.output_of(*arguments, "--oracle-window=0")
    assert output.startswith("ORACLE")
    assert re.search(r"Pos. Recall +100.0%", output)
    assert max(prompt.count("<a ") for prompt in service.prompts[20:]) == 1


def test_a_small_real_model_learns_an_answer_and_its_adapters_load(tmp_path):
    tasks = [data.episode(data.task(steps=1))]
    local = QUICK | {"chat.local": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    start = find_checkpoint("alltogether").changed(
        local | {"predictor.training.epochs": 8, "predictor.training.learning_rate": 1e-3}
    )
    before = replay(load_model("alltogether", device="cpu", settings=local), tasks)
    train(TrainingPlan(start, lambda: tasks, tmp_path, "cpu"), Progress(disable=True), print)
    after = replay(load_model(str(tmp_path), device="cpu"), tasks)
    assert (before["task_success"], after["task_success"]) == (0, 1)
    assert after["usage"]["prompt_tokens"] > 100
