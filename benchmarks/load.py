"""Twenty clients record real pages on one server, and keep its model busy all the while."""

from __future__ import annotations

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.bench import Bench, click, connected, percentiles, receive, scratch, serving, start
from dualvcr.cli.output import say
from dualvcr_db.sessions.listing import Selection
from dualvcr_db.store import Store

BROWSERS = 20
SECONDS = 60
SECONDS_BETWEEN_STEPS = (2, 6)


@dataclass
class Tally:
    acknowledgements_ms: list[float] = field(default_factory=list)
    waits_ms: list[float] = field(default_factory=list)
    """For each step whose suggestions came before the next step."""


def twenty_browsers(bench: Bench) -> None:
    # Encoded ahead, since the clients share the server's cores.
    steps = [
        click("SESSION", capture, 0).model_copy(update={"id": "ID"}).model_dump_json(exclude_defaults=True)
        for capture in bench.captures
    ]
    with scratch() as folder, serving(folder / "store.db", "lite", bench.device) as (server, address):
        with ThreadPoolExecutor(BROWSERS) as pool:
            tallies = list(pool.map(partial(_browse, address, steps), range(BROWSERS)))
        peak = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        with Store(folder / "store.db") as store:
            stored = store.count_steps(Selection(unfinished=True))
    acknowledgements = [milliseconds for tally in tallies for milliseconds in tally.acknowledgements_ms]
    waits = [milliseconds for tally in tallies for milliseconds in tally.waits_ms]
    shares = [len(tally.waits_ms) / len(tally.acknowledgements_ms) for tally in tallies]
    say(f"{len(acknowledgements)} steps sent, {stored} stored. Acknowledgement: {percentiles(acknowledgements)}.")
    say(f"{len(waits)} got suggestions before the next, and {min(shares):.0%} for the worst-served client.")
    say(f"The wait from a step to its suggestions: {percentiles(waits)}.")
    say(f"The server's peak memory: {int(peak) * 1024 / 1e9:.2f} GB.")


def _browse(address: str, steps: list[str], number: int) -> Tally:
    """Like the extension, it asks for suggestions after each step."""
    socket, rng, tally = connected(address), Random(number), Tally()

    def send(kind: str, message: str) -> str:
        id_ = f"{kind}-{number}-{time.monotonic_ns()}"
        stamp = f'{{"type":"{kind}","tab":1,"id":"{id_}","session":"{number}"'
        socket.send(message.replace('{"id":"ID","session":"SESSION"', stamp, 1))
        return id_

    socket.send(start(str(number)).model_dump_json())
    while receive(socket)["type"] != "ack":
        pass
    time.sleep(rng.uniform(0, SECONDS_BETWEEN_STEPS[1]))
    deadline = time.monotonic() + SECONDS
    while (started := time.monotonic()) < deadline:
        step, due = rng.choice(steps), started + rng.uniform(*SECONDS_BETWEEN_STEPS)
        send("step", step)
        while (answer := receive(socket))["type"] != "ack":
            assert answer["type"] == "suggestions", answer
        tally.acknowledgements_ms.append((time.monotonic() - started) * 1000)
        asked = send("suggest", step)
        while message := socket.receive(timeout=max(due - time.monotonic(), 0)):
            if (answer := json.loads(message))["type"] == "suggestions" and answer["id"] == asked:
                tally.waits_ms.append((time.monotonic() - started) * 1000)
    socket.close()
    return tally
