"""An evaluation from start to finish."""

import contextlib
import dataclasses
import math
import numbers
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from drillyard.core.errors import InputError
from drillyard.core.files import make_folder
from drillyard.core.memory import naming_sizes
from drillyard.core.progress import tqdm
from drillyard.core.score import Scores
from drillyard.envs.episode_table import write_episodes
from drillyard.envs.rollouts import OnEnded
from drillyard.envs.task import Outcome
from drillyard.jobs.opening import OpenedPolicy, PolicySource, open_any_policy
from drillyard.settings import as_dict

MAX_EPISODES = 1_000_000
MAX_SEED = 2**63 - 1
PROGRESS_BAR_DELAY = 3  # s; a quicker evaluation shows none

File = str | os.PathLike


def evaluate(
    policy: PolicySource,
    episodes: int | None = None,
    seed: int = 0,
    *,
    skill: str | None = None,
    episodes_csv: File | None = None,
    episode: int | None = None,
    **settings: Any,
) -> Scores:
    """What `drillyard eval RUN_OR_MODEL --json` does, with options and settings as keywords.

    `policy` is a path, a `Policy`, or a function from a batch of observations to their actions. `skill` names the
    task of one that does not say; by default nav. `episodes_csv` gets a row for each episode. With `episode` and
    `render`, the episode of that row is drawn into a GIF file, and its result is returned in place of scores.
    """
    return score(policy, episodes, seed, settings, skill, episodes_csv, episode)


def score(
    source: PolicySource,
    episodes: int | None,
    seed: int,
    given: Mapping[str, Any],
    skill: str | None = None,
    episodes_csv: File | None = None,
    episode: int | None = None,
) -> Scores:
    """As `evaluate`, for settings whose keys may be any text."""
    given = dict(given)
    render = given.pop("render", None)
    opened = open_any_policy(source, skill, given)
    if episodes is None:
        episodes = opened.skill.evaluation_episodes(opened.settings)
    _require_whole("episodes", episodes, 1, MAX_EPISODES)
    _require_whole("seed", seed, 0, MAX_SEED)
    if episode is None:
        return _score_all(_with_own_film(opened, render), episodes, seed, episodes_csv)
    if not render:
        raise InputError("episode: give render too, a GIF file in which to show it")
    if episodes_csv is not None:
        raise InputError("episodes_csv lists all episodes, and episode plays only one; give one of the two")
    _require_whole(f"episode, of {episodes:,} episodes", episode, 0, episodes - 1)
    return _show_one(opened, episodes, seed, int(episode), _new_file("render", render, ".gif"))


def _score_all(opened: OpenedPolicy, episodes: int, seed: int, episodes_csv: File | None) -> Scores:
    policy, skill, settings = opened
    table = None if episodes_csv is None else _new_file("episodes_csv", episodes_csv)
    with _playing(settings, episodes) as on_ended:
        evaluation = skill.evaluate(policy, settings, episodes, seed, on_ended)
    if table:
        write_episodes(evaluation, table)
    return {"skill": skill.name} | evaluation.scores


def _show_one(opened: OpenedPolicy, episodes: int, seed: int, number: int, film: Path) -> Scores:
    from drillyard.envs.replay_film import write_film  # Matplotlib is slow to import

    policy, skill, settings = opened
    with _playing(settings, episodes) as on_ended:
        replay = skill.replay(policy, settings, episodes, seed, number, on_ended)
    write_film(replay, policy, f"Episode {number}", film)
    outcome, steps, earned = (values.item() for values in replay.played)
    return {
        "skill": skill.name,
        "episodes": episodes,
        "seed": seed,
        "episode": number,
        "outcome": Outcome(outcome).label,
        "steps": steps,
        "return": None if math.isnan(earned) else earned,
        "render": str(film),
    }


@contextlib.contextmanager
def _playing(settings: Any, episodes: int) -> Iterator[OnEnded]:
    """On one thread, with a progress bar that is told of the episodes that end."""
    bar = tqdm(
        total=episodes,
        desc="Evaluating",
        unit=" episodes",
        delay=PROGRESS_BAR_DELAY,
        mininterval=1,
        leave=False,
    )
    with naming_sizes(as_dict(settings)), threadpool_limits(1), bar:
        yield bar.update


def _with_own_film(opened: OpenedPolicy, render: File | None) -> OpenedPolicy:
    """With no episode chosen, `render` is a setting of a skill that films its first episodes."""
    if not render:
        return opened
    if not hasattr(opened.settings, "render"):
        raise InputError("render: give episode too, the number of the one to show; the first is 0")
    return opened._replace(settings=dataclasses.replace(opened.settings, render=str(render)))


def _require_whole(name: str, value: Any, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name}: should be a whole number, got {value!r}")
    if not least <= int(value) <= most:
        raise InputError(f"{name}: should be from {least} to {most:,}, got {value}")


def _new_file(name: str, file: Any, suffix: str = "") -> Path:
    """It is checked before the episodes are played, so that no work is lost."""
    if not isinstance(file, str | os.PathLike):
        raise InputError(f"{name}: expected a file's name, got {file!r}")
    path = Path(file).expanduser()
    if suffix and path.suffix.lower() != suffix:
        raise InputError(f"{name}: expected a file that ends in {suffix}, got {path}")
    if path.exists():
        raise InputError(f"{path} already exists; choose another name")
    make_folder(path.parent)
    return path
