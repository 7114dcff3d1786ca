"""Any of our models as a BrowserGym agent. It needs the `browsergym` extra."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from dualvcr.browser.agent.gym import GymPolicy, without_sampling
from dualvcr.models.loading import DEFAULT_MODEL, load_model
from dualvcr_replay.errors import UserError
from dualvcr_replay.sample.model import Model

try:
    from browsergym import experiments
    from browsergym.core.action.highlevel import HighLevelActionSet
except ImportError as error:
    raise UserError("BrowserGym is not installed; run `pip install 'dualvcr[browsergym]'`") from error

__all__ = ["Agent", "AgentArgs"]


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
