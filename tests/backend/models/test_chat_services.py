"""The replies and errors of real chat services, in the forms that their documentation gives."""

from types import SimpleNamespace

import pytest

from dualvcr import UserError, load_model
from dualvcr.models.alltogether import remote
from dualvcr.models.presets import VARIANTS
from tests.support import data
from tests.support.chat_service import aim_at
from tests.support.data import element

SMALL = data.sample("Buy it", element("button", (0, 0, 90, 20), "Buy"), element("a", (0, 30, 90, 20), "Help"))
LARGE = data.sample("Open it", *(element("a", (0, 20 * row, 90, 15), f"Product {row}") for row in range(200)))


def model(**changes):
    settings = {name.replace("__", "."): value for name, value in changes.items()}
    return load_model("alltogether", settings=VARIANTS["lexical-rank"] | {"chat.chunk_tokens": 20_000} | settings)


def completion(content, finish_reason="stop", **usage):
    return {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}], "usage": usage}, 200


def error(status, message, **fields):
    return {"error": {"message": message, **fields}}, status


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "add credit"),
        (error(402, "Insufficient Balance"), "add credit"),
        (error(400, "Your credit balance is too low to access the API"), "add credit"),
        (([error(400, "API key not valid. Please pass a valid API key.")[0]], 400), r"\(API key not.*OPENAI_API_KEY"),
        (({"code": "invalid-argument", "error": "Incorrect API key provided"}, 400), "OPENAI_API_KEY"),
        (error(429, "You exceeded your current quota. Requests, limit: 0. Please retry in 31.5s."), "raise its quota"),
        (error(400, "You have reached your specified API usage limits."), "raise its quota"),
        (error(429, "Rate limit reached for tokens per day. Please try again in 1h5m3.5s."), "in 65 minutes"),
    ],
    ids=["OpenAI", "DeepSeek", "Anthropic", "Gemini", "xAI", "Gemini, no quota", "Anthropic, a cap", "Groq, a day"],
)
def test_what_would_fail_every_step_stops_at_once_even_in_mid_run(service, answer, remedy):
    service.answers_in_turn("NONE", answer)
    chat = model(chat__cache=False)
    chat.predict(SMALL)
    with pytest.raises(UserError, match=remedy):
        chat.predict(SMALL)
    assert len(service.requests) == 2


@pytest.mark.parametrize("words", ["a/b is not a valid model ID", "Something that no service has said yet"])
def test_a_refusal_stops_the_run_only_if_a_trivial_request_meets_it_too(service, words):
    chat = model()
    service.answer = lambda prompt: error(400, words) if "Buy it" in prompt else "OK"
    assert words in chat.predict(SMALL).failure
    service.answer = lambda _: error(400, words)
    with pytest.raises(UserError, match=f"{words}.*check OPENAI_MODEL"):
        chat.predict(SMALL)


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (error(429, "You exceeded your current quota. Please retry in 37.5s."), 37.5),
        (([error(429, "Resource exhausted", details=[{"retryDelay": "21s"}])[0]], 429), 21),
        (error(429, "Rate limit reached. Please try again in 250ms."), 0.25),
        ((*error(503, "Busy"), {"Retry-After": "7"}), 7),
    ],
)
def test_the_wait_that_a_service_asks_for_is_heeded(service, monkeypatch, answer, seconds):
    waits = []
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=waits.append))
    service.answers_in_turn(answer, "[CLICK, 1]")
    assert (model().predict(SMALL).action.element, waits) == ("1", [seconds])


def test_a_whole_prompt_whose_length_is_a_power_of_two_is_not_taken_for_a_cut_one(service):
    page = data.sample("Open it", *(element("a", (0, 20 * row, 90, 15), f"Product {row}") for row in range(25)))
    service.answer = lambda _: completion("[CLICK, 1]", prompt_tokens=512)
    assert (model().predict(page).action.element, len(service.requests)) == ("1", 1)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Your input is over the limit", code="context_length_exceeded"),
        error(400, "The request exceeds what is available", type="exceed_context_size_error"),
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "Please reduce the length of the messages or completion."),
        error(400, "Range of input length should be [1, 30720]"),
        error(400, "This model's maximum prompt length is 131072"),
        error(422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096."),
        error(429, "Request too large for the model on tokens per min"),
        completion("NONE", prompt_tokens=1024),
        completion("NONE", prompt_tokens=700),
    ],
    ids=["OpenAI", "llama.cpp", "Anthropic", "Groq", "DashScope", "xAI", "TGI", "per minute", "Ollama", "Ollama, 700"],
)
def test_a_prompt_that_does_not_fit_is_read_in_halves(service, refusal):
    service.answer = lambda prompt: refusal if prompt.count("<a ") > 100 else aim_at("Product 150")(prompt)
    assert LARGE.page.words(model().predict(LARGE).action.element) == "Product 150"


@pytest.mark.parametrize(
    "answer", [completion("<think>Perhaps [CLICK, 3], or"), completion("It may be [CLICK, 3], unless", "length")]
)
def test_a_reply_that_was_cut_off_is_no_answer(service, answer):
    service.answer = lambda _: answer
    prediction = model().predict(SMALL)
    assert (prediction.action, "cut" in prediction.failure) == (None, True)


@pytest.mark.parametrize(
    "content",
    [
        "<think>Not [CLICK, 3].</think>\n[CLICK, 1]",
        "<thought>Not [CLICK, 3].</thought>[CLICK, 1]",
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "[CLICK, 3]"}]},
            {"type": "text", "text": "[CLICK, 1]"},
        ],
    ],
    ids=["a block", "Gemma", "parts"],
)
def test_thinking_is_neither_the_answer_nor_the_plan(service, content):
    service.answer = lambda _: completion(content)
    assert model(predictor__instructor=True).predict(SMALL).action.element == "1"
    assert "Steps to follow: [CLICK, 1]" in service.prompts[1]
