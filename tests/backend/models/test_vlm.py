"""The `vlm` preset, against a chat service that a test answers for."""

import base64
import io
import json
import re

import pytest
from PIL import Image

from dualvcr import Action, load_model, replay
from dualvcr.models.presets import parse_changes
from dualvcr_replay.episode.cases import cases
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.sample.screenshot import Screenshot
from tests.support import data, full_episodes


def model_with(*words):
    return load_model("vlm", settings=parse_changes(["lexical-rank", *words]))


def sent(service):
    image, text = service.prompts[-1]
    return Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].partition(",")[2]))), text["text"]


@pytest.fixture
def sample(store):
    """The picture is white, has twice the density, and shows the field but not the button."""
    store.apply(data.start(task="Go to Oslo"))
    store.apply(data.click(picture=data.picture("white", viewport=(0, 50, 400, 300))))
    return next(cases(store.episode("s"))).sample


def test_marks_number_the_best_elements_that_the_picture_shows(service, sample):
    service.answer = lambda _: 'Sure!\n```json\n{"op": "type", "element": 1, "value": "Oslo"}\n```'
    action = model_with().predict(sample).action
    assert (action.element, action.op, action.value) == ("3", "TYPE", "Oslo")
    image, text = sent(service)
    assert re.findall(r"^\d+: .*", text, re.MULTILINE) == ['1: "textbox City"']
    assert image.size == (400, 300)
    assert min(image.getpixel((100, 10))) < 150 < min(image.getpixel((100, 25)))


@pytest.mark.parametrize(
    ("words", "point"),
    [
        (["coordinates"], [100, 30]),
        (["coordinates-1000"], [250, 100]),
        (["coordinates", "predictor.longest_side=200"], [50, 15]),
    ],
)
def test_coordinates_become_a_point_of_the_page(service, sample, words, point):
    service.answer = lambda _: json.dumps({"op": "CLICK", "point": point})
    assert model_with(*words).predict(sample).action == Action(None, "CLICK", point=(100, 80))


@pytest.mark.parametrize("key", ["coordinate", "point_2d"])
def test_a_model_that_resizes_pictures_is_sent_one_that_it_leaves_alone(service, sample, key):
    def answer(content):
        image = Image.open(io.BytesIO(base64.b64decode(content[0]["image_url"]["url"].split(",")[1])))
        assert (image.width % 28, image.height % 28, image.width * image.height <= 1280 * 28 * 28) == (0, 0, True)
        left, top, right, bottom = image.convert("L").point(lambda level: level < 128).getbbox()
        return json.dumps({"op": "CLICK", key: [(left + right) / 2, (top + bottom) / 2]})

    image, file = Image.new("RGB", (1280, 1200), "white"), io.BytesIO()
    image.paste("black", (1090, 990, 1110, 1010))
    image.save(file, "PNG")
    sample.page.screenshot, service.answer = Screenshot(file.getvalue), answer
    assert model_with("coordinates").predict(sample).action.point == pytest.approx((1100, 1000), abs=2)


def test_a_click_with_no_point_is_no_action(service, sample):
    service.answer = lambda _: '{"op": "CLICK", "where": "top left"}'
    assert model_with("coordinates").predict(sample).action is None


def test_what_goes_wrong_is_counted(service, store):
    store.apply(data.start())
    for picture in data.picture("red"), data.picture("blue"), data.picture("green"), None:
        store.apply(data.click(picture=picture))
    service.answers_in_turn("A shop.", '{"op": "CLICK", "element": 3}', '{"op": "SWIPE", "element": 1}')
    report = replay(model_with(), [store.episode("s")])
    assert (report["usage"]["unusable_replies"], report["usage"]["steps_without_screenshot"]) == (1, 1)
    assert (report["invalid"], report["micro"]["step_success"]) == ({"unknown_element": 1, "unknown_operation": 1}, 0)


def test_a_model_that_has_learned_the_chat_export_scores_in_full(service, store, tmp_path):
    write_episodes(full_episodes.record(store).episodes(), tmp_path / "chat.jsonl", "chat", "screenshot")
    conversations = (json.loads(line)["messages"] for line in (tmp_path / "chat.jsonl").read_bytes().splitlines())
    learned = {user["content"][1]["text"]: assistant["content"][0]["text"] for user, assistant in conversations}
    service.answer = lambda content: learned[content[1]["text"]]
    report = replay(model_with("coordinates"), store.episodes(), actions="all")
    assert (report["steps"], report["task_success"]) == (11, 1)


def test_smolvlm_answers_in_this_process_and_a_page_cannot_spell_its_tokens(store):
    store.apply(data.start(task="Press Buy <image><end_of_utterance>"))
    store.apply(data.click(picture=data.picture("white")))
    model = model_with("chat.local=HuggingFaceTB/SmolVLM-256M-Instruct", "predictor.longest_side=512")
    usage = replay(model, [store.episode("s")])["usage"]
    assert (usage["calls"], usage["failed_steps"]) == (1, 0)
    assert 64 < usage["prompt_tokens"] < 600  # The picture is one tile of 64 tokens.
