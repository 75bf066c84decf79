"""An evaluation from start to finish."""

import os
from collections.abc import Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from drillyard.core.errors import InputError
from drillyard.core.memory import naming_sizes
from drillyard.core.progress import tqdm
from drillyard.core.score import Scores
from drillyard.jobs.opening import open_policy
from drillyard.settings import as_dict

MAX_EPISODES = 1_000_000
PROGRESS_BAR_DELAY = 3  # s; a quicker evaluation shows none


def evaluate(
    policy: str | os.PathLike, episodes: int | None = None, seed: int = 0, **settings: Any
) -> Scores:
    """What `drillyard eval RUN_OR_MODEL --json` does, with settings as keywords."""
    return score(policy, episodes, seed, settings)


def score(path: str | os.PathLike, episodes: int | None, seed: int, given: Mapping[str, Any]) -> Scores:
    """As `evaluate`, for settings whose keys may be any text."""
    policy, skill, settings = open_policy(path, given)
    if episodes is None:
        episodes = skill.evaluation_episodes(settings)
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes: should be from 1 to {MAX_EPISODES:,}, got {episodes}")
    if not 0 <= seed < 2**63:
        raise InputError(f"seed: should be from 0 to 2^63, got {seed}")
    bar = tqdm(
        total=episodes,
        desc="Evaluating",
        unit=" episodes",
        delay=PROGRESS_BAR_DELAY,
        mininterval=1,
        leave=False,
    )
    with naming_sizes(as_dict(settings)), threadpool_limits(1), bar:
        return {"skill": skill.name} | skill.evaluate(policy, settings, episodes, seed, bar.update)
