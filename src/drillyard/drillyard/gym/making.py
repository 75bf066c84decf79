"""Makes other people's environments, and turns whatever goes wrong in them into one message."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium

from drillyard.core.errors import DrillyardError, InputError
from drillyard.gym.translation import ActionTranslator, ObservationTranslator
from drillyard.policy.interface import Interface
from drillyard.settings.user_code import load_names

MAX_PROBED_STEPS = 10_000


@contextlib.contextmanager
def naming_failures(name: str) -> Iterator[None]:
    try:
        yield
    except (DrillyardError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"env: {name} failed: {type(error).__name__}: {error}") from error


def make_env(name: str, keywords: Mapping[str, Any], **options: Any) -> gymnasium.Env:
    """`name` is an ID, with perhaps the module or file that registers it before a colon. That code is run."""
    if not name:
        raise InputError("env: name a Gymnasium environment, such as --env CartPole-v1")
    place, _, env_id = name.rpartition(":")
    if place:
        _run_once(place)
    with naming_failures(name):
        return gymnasium.make(env_id, disable_env_checker=True, **{**keywords, **options})


def bare_id(name: str) -> str:
    return name.rpartition(":")[2]


def interface_of(name: str, env: gymnasium.Env) -> Interface:
    observations = ObservationTranslator(env.observation_space).terms
    return Interface(observations, ActionTranslator(env.action_space).terms, robot={"name": bare_id(name)})


def reports_success(name: str, env: gymnasium.Env) -> bool:
    """Some environments give `is_success` only at an episode's end, so this plays one at random."""
    with naming_failures(name):
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(MAX_PROBED_STEPS):
            _, _, terminated, truncated, info = env.step(env.action_space.sample())
            if terminated or truncated or "is_success" in info:
                break
        return "is_success" in info


@functools.cache
def _run_once(place: str) -> None:
    """Gymnasium warns of an ID that is registered twice."""
    load_names("env", place)
