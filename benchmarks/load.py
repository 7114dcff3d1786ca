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
from dualvcr_db.listing import EVERY_SESSION
from dualvcr_db.store import Store

BROWSERS = 20
SECONDS = 60
SECONDS_BETWEEN_STEPS = (2, 6)


@dataclass
class Tally:
    acknowledgements_ms: list[float] = field(default_factory=list)
    suggestions: int = 0


def twenty_browsers(bench: Bench) -> None:
    # Encoded ahead, since the clients share the server's cores.
    steps = [
        click("SESSION", each, 0).model_copy(update={"id": "ID"}).model_dump_json(exclude_defaults=True)
        for each in bench.captures
    ]
    with scratch() as folder, serving(folder / "store.db", "lite", bench.device) as (server, address):
        with ThreadPoolExecutor(BROWSERS) as pool:
            tallies = list(pool.map(partial(_browse, address, steps), range(BROWSERS)))
        peak = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        with Store(folder / "store.db") as store:
            stored = store.count_steps(EVERY_SESSION)
    waits, served = (
        [each for tally in tallies for each in tally.acknowledgements_ms],
        [each.suggestions for each in tallies],
    )
    say(f"{len(waits)} steps sent, {stored} stored. Acknowledgement: {percentiles(waits)}.")
    say(f"Each client got {min(served)} to {max(served)} suggestions.")
    say(f"The server's peak memory: {int(peak) * 1024 / 1e9:.2f} GB.")


def _browse(address: str, steps: list[str], number: int) -> Tally:
    """Like the extension, it asks for suggestions after each step."""
    socket, chance, tally = connected(address), Random(number), Tally()

    def send(kind: str, message: str) -> None:
        stamp = f'{{"type":"{kind}","tab":1,"id":"{kind}-{number}-{time.monotonic_ns()}","session":"{number}"'
        socket.send(message.replace('{"id":"ID","session":"SESSION"', stamp, 1))

    socket.send(start(str(number)).model_dump_json())
    while receive(socket)["type"] != "ack":
        pass
    deadline = time.monotonic() + SECONDS
    while (now := time.monotonic()) < deadline:
        due = now + chance.uniform(*SECONDS_BETWEEN_STEPS)
        while message := socket.receive(timeout=max(due - time.monotonic(), 0)):
            tally.suggestions += json.loads(message)["type"] == "suggestions"
        step, started = chance.choice(steps), time.perf_counter()
        send("step", step)
        while (answer := receive(socket))["type"] != "ack":
            assert answer["type"] == "suggestions", answer
            tally.suggestions += 1
        tally.acknowledgements_ms.append((time.perf_counter() - started) * 1000)
        send("suggest", step)
    socket.close()
    return tally
