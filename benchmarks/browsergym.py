"""`python -m benchmarks.browsergym`: a model on BrowserGym's own MiniWoB++ tasks, in BrowserGym's own loop.

It needs an environment with `pip install '.[browsergym,recipe]' browsergym-miniwob`.
"""

from __future__ import annotations

import logging
import os
from argparse import ArgumentParser
from functools import partialmethod
from pathlib import Path

from browsergym.core import _get_global_playwright
from browsergym.experiments import EnvArgs, ExpArgs, get_exp_result, loop
from playwright.sync_api import BrowserType

from benchmarks.bench import scratch
from benchmarks.live import MOST_STEPS, TASK_GROUPS, share_won
from dualvcr.browser.chromium import find_chromium
from dualvcr.browsergym import AgentArgs
from dualvcr.cli.output import say
from recipe.miniwob.episodes import page_of


def is_won(model: str, task: str, seed: int, folder: Path) -> bool:
    experiment = ExpArgs(
        agent_args=AgentArgs(model=model),
        env_args=EnvArgs(task_name=f"miniwob.{task}", task_seed=seed, max_steps=MOST_STEPS),
        logging_level_stdout=logging.ERROR,
    )
    experiment.prepare(folder)
    experiment.run()
    summary = get_exp_result(experiment.exp_dir).summary_info
    if summary["err_msg"]:
        raise SystemExit(summary["stack_trace"])
    return bool(summary["cum_reward"] > 0)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="lite")
    parser.add_argument("--episodes", type=int, default=1, help="of each task")
    options = parser.parse_args()
    os.environ.setdefault("MINIWOB_URL", f"{page_of('any').parent.as_uri()}/")
    # BrowserGym opens its chat window with Playwright's own Chromium, and has no setting for another.
    chromium = find_chromium(_get_global_playwright())
    BrowserType.launch = partialmethod(BrowserType.launch, executable_path=chromium)  # type: ignore[assignment, method-assign]
    loop.count_tokens = lambda *_, **__: 0  # This statistic would download a tokenizer.
    with scratch() as folder:
        for title, tasks in TASK_GROUPS.items():
            wins = [is_won(options.model, task, seed, folder) for task in tasks for seed in range(options.episodes)]
            say(f"{title}: {share_won(wins)}")


if __name__ == "__main__":
    main()
