"""An OpenAI-compatible service on loopback, whose answers a test chooses."""

import re
import threading

from flask import Flask, request


def aim_at(words):
    """Answers like a model that wants to click these words."""

    def answer(prompt):
        found = re.search(rf'backend_node_id="(\w+)"[^<]*>{words}<', prompt)
        return f"[CLICK, {found[1]}]" if found else "NONE"

    return answer


def failure(status, message, **headers):
    return {"error": {"message": message}}, status, {name.replace("_", "-"): value for name, value in headers.items()}


class ChatService:
    def __init__(self):
        self.app, self.requests, self.answer = Flask(__name__), [], lambda _: "NONE"
        self.most_at_once, self._at_once, self._counting = 0, 0, threading.Lock()
        self.app.post("/v1/chat/completions")(self._complete)

    @property
    def prompts(self):
        return [received["messages"][0]["content"] for received in self.requests]

    def answers_in_turn(self, *answers):
        remaining = iter(answers)
        self.answer = lambda _: next(remaining)

    def _complete(self):
        with self._counting:
            self.requests.append(request.json)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            answer = self.answer(request.json["messages"][0]["content"])
        finally:
            with self._counting:
                self._at_once -= 1
        if isinstance(answer, tuple):
            return answer
        message = answer if isinstance(answer, dict) else {"content": answer}
        return {"choices": [{"message": message}], "usage": {"prompt_tokens": 100, "completion_tokens": 5}}
