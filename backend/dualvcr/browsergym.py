"""Our models as BrowserGym agents, and our episodes as BrowserGym tasks. It needs the `browsergym` extra."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from dualvcr.browser.agent.gym import GymPolicy, without_sampling
from dualvcr.browser.archive.proxy import ArchiveProxy, serving_proxy
from dualvcr.browser.evaluate.gym import GymTrial
from dualvcr.browser.evaluate.trial import Trial
from dualvcr.models.loading import DEFAULT_MODEL, load_model
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.sample.model import Model

try:
    import gymnasium
    from browsergym import experiments
    from browsergym.core.action.highlevel import HighLevelActionSet
    from browsergym.core.env import BrowserEnv
    from browsergym.core.task import AbstractBrowserTask
except ImportError as error:
    raise UserError("BrowserGym is not installed; run `pip install 'dualvcr[browsergym]'`") from error

__all__ = ["Agent", "AgentArgs", "EnvArgs", "register_tasks"]


class Agent(experiments.Agent):  # type: ignore[misc]
    """For a loop of your own: `env.step(agent.get_action(obs)[0])`."""

    def __init__(self, model: Model) -> None:
        self.action_set = HighLevelActionSet(["chat", "infeas", "bid", "coord", "nav", "tab"], multiaction=False)
        self._policy = GymPolicy(model)

    def obs_preprocessor(self, obs: dict[str, Any]) -> dict[str, Any]:
        """Return the observation unchanged.

        The model reads the DOM itself, which BrowserGym's default turns into text.
        """
        return obs

    def get_action(self, obs: Mapping[str, Any]) -> tuple[str, dict[str, object]]:
        """Return the next action as BrowserGym's code, with empty extra information."""
        return self._policy.action_for(obs), {}


@dataclass
class AgentArgs(experiments.AbstractAgentArgs):  # type: ignore[misc]
    """For BrowserGym's experiments and for AgentLab. The fields are `load_model`'s arguments."""

    model: str = DEFAULT_MODEL
    device: str | None = None
    settings: dict[str, object] = field(default_factory=dict)
    memory: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.agent_name: str = self.agent_name or "dualvcr"

    def set_benchmark(self, benchmark: object, demo_mode: bool) -> None:
        """Do nothing, as the agent is the same on every benchmark. AgentLab calls this."""

    def set_reproducibility_mode(self) -> None:
        """Make the agent deterministic, as AgentLab asks. Only a chat model draws at random with no seed."""
        self.settings = without_sampling(self.model, self.settings)

    def make_agent(self) -> Agent:
        """Build an agent on the model that the fields name."""
        return Agent(_model(self.model, self.device, json.dumps(self.settings), tuple(self.memory)))


@lru_cache(1)
def _model(name: str, device: str | None, settings: str, memory: tuple[str, ...]) -> Model:
    """Load a model once, as BrowserGym makes a new agent for every episode."""
    return load_model(name, device=device, settings=json.loads(settings), memory=memory)


def register_tasks(file: str | Path) -> list[str]:
    """Register each episode of a file that can be judged offline, and return the tasks' names.

    `gymnasium.make(f"browsergym/{name}")` then gives a task's environment.
    """
    names = []
    for episode in read_episodes([file]):
        if episode.read_archive and not Trial(episode).is_passed_by_doing_nothing:
            names.append(name := _task_name(episode))
            _register(name, str(file))
    return names


@dataclass
class EnvArgs(experiments.EnvArgs):  # type: ignore[misc]
    """For BrowserGym's experiments and for AgentLab, whose worker processes have not registered our tasks."""

    file: str = ""

    def make_env(self, *arguments: Any, **options: Any) -> Any:
        """Register the task of this name from `file`, and make its environment."""
        _register(self.task_name, self.file)
        return super().make_env(*arguments, **options)


class _Task(AbstractBrowserTask):  # type: ignore[misc]
    def __init__(self, seed: int, episode: Episode, proxy: ArchiveProxy, signed_in: bool = False) -> None:
        super().__init__(seed)
        self.slow_mo, self._trial = 0, GymTrial(episode, proxy, is_signed_in=signed_in)

    def setup(self, page: Page) -> tuple[str, dict[str, Any]]:
        return self._trial.setup(page)

    def validate(
        self, page: Page, chat_messages: Sequence[Mapping[str, Any]]
    ) -> tuple[float, bool, str, dict[str, Any]]:
        return self._trial.validate(chat_messages)

    def teardown(self) -> None:
        self._trial.teardown()


class _OfflineEnv(BrowserEnv):  # type: ignore[misc]
    """An environment whose browser reaches nothing but one episode's archive."""

    def __init__(self, name: str, file: str, **options: Any) -> None:
        if not (episode := next((one for one in read_episodes([file]) if _task_name(one) == name), None)):
            raise UserError(f"{file} has no task {name}; `register_tasks` lists those that it has")
        self._cleanup = ExitStack()
        proxy = self._cleanup.enter_context(serving_proxy())
        # BrowserGym passes flags of its own, so ours can only go in through Playwright's settings.
        for key, setting in (
            ("pw_chromium_kwargs", {"proxy": proxy.playwright_settings}),
            ("pw_context_kwargs", {"ignore_https_errors": True}),
        ):
            options[key] = {**options.get(key, {}), **setting}
        task_options = {**options.pop("task_kwargs", {}), "episode": episode, "proxy": proxy}
        super().__init__(_Task, task_options, **options)

    def close(self) -> None:
        with self._cleanup:
            super().close()


def _task_name(episode: Episode) -> str:
    return "dualvcr." + re.sub(r"[^\w.-]", "_", episode.id)


@cache
def _register(name: str, file: str) -> None:
    gymnasium.register(
        f"browsergym/{name}", partial(_OfflineEnv, name, str(Path(file).resolve())), nondeterministic=True
    )
