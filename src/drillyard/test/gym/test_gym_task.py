"""Environments as users write them."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import drillyard
from drillyard import jobs
from drillyard.core.errors import InputError
from drillyard.envs.episodes import Purpose
from drillyard.envs.vector_env import TaskVectorEnv
from drillyard.gym.skill import SKILL

OWN_FILE = """
import pathlib, gymnasium
pathlib.Path(__file__).with_name("ran").touch()
gymnasium.register("Own-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps=9)
"""


class Echo(gymnasium.Env):
    """It pays 1 in each step and notes its actions. Only its last step tells of success."""

    def __init__(self, actions=None, observations=None, reward=1.0, is_seeded=True):
        self.action_space = actions or spaces.Discrete(2, start=5)
        self.observation_space = observations or spaces.Dict(
            arm=spaces.Dict(angle=spaces.Box(-1, 1)), gear=spaces.Discrete(2, start=1)
        )
        self.reward = reward
        self.is_seeded = is_seeded
        self.taken = []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        self.angle = self.np_random.uniform(-1, 1) if self.is_seeded else np.random.default_rng().random()
        return self.observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.taken.append(action)
        self.time += 1
        info = {"is_success": self.angle > 0} if self.time == 3 else {}
        return self.observe(), self.reward, False, self.time == 3, info

    def observe(self):
        return {"arm": {"angle": np.float32([self.angle])}, "gear": 2}


@pytest.fixture
def echo():
    """Registers it with these keywords, and gives the settings of a training in it."""

    def settings(**keywords):
        gymnasium.register("Echo-v0", lambda: copies.append(Echo(**keywords)) or copies[-1])
        return SKILL.configure({"env": "Echo-v0", "robots": 2})

    copies = settings.copies = []
    yield settings
    gymnasium.registry.pop("Echo-v0")


def test_a_dict_becomes_named_values_and_success_at_the_time_limit_is_no_terminal_state(echo):
    config = echo()
    assert config.task.score == "success"
    envs = TaskVectorEnv(SKILL.training_task(config.task))
    assert envs.interface.observations.names == ["arm.angle", "gear.0", "gear.1"]
    observations, _ = envs.reset(seed=2)
    assert observations[:, 1:].tolist() == [[0, 1], [0, 1]]
    for _ in range(3):
        _, _, terminated, truncated, info = envs.step([0, 1])
    assert truncated.all() and not terminated.any()
    assert info["is_success"].tolist() == (observations[:, 0] > 0).tolist()
    assert [copy.taken for copy in echo.copies[-2:]] == [[5, 5, 5], [6, 6, 6]]

    scores = drillyard.evaluate(lambda rows: np.zeros(len(rows), int), 400, skill="gym", env="Echo-v0")
    assert scores["success_rate"] == pytest.approx(0.5, abs=0.08) and scores["mean_return"] == 3


@pytest.mark.parametrize(
    ("space", "ours", "theirs"),
    [
        (spaces.MultiDiscrete([2, 3], start=[0, -1]), 5, [1, 1]),
        (spaces.MultiBinary(3), 6, [1, 1, 0]),
        (spaces.Box(-1, 1, (2, 2)), [0, 0.5, -7, 1], [[0, 0.5], [-1, 1]]),
    ],
)
def test_an_environment_gets_actions_of_its_own_space(echo, space, ours, theirs):
    envs = TaskVectorEnv(SKILL.training_task(echo(actions=space).task))
    envs.reset(seed=0)
    envs.step([ours, ours])
    assert echo.copies[-1].taken[0].tolist() == theirs


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"actions": spaces.Box(-np.inf, np.inf)}, "bounded Box"),
        ({"actions": spaces.MultiBinary(40)}, "limit of 4,096 actions"),
        ({"observations": spaces.Box(0, 255, (96, 96, 3), np.uint8)}, "not images"),
        ({"observations": spaces.Sequence(spaces.Discrete(2))}, "no fixed number"),
        ({"observations": spaces.Box(-1, 1, (2,))}, "Echo-v0 failed"),
        ({"reward": np.nan}, "a reward that is not finite"),
    ],
)
def test_what_cannot_be_learned_from_is_named(echo, keywords, message):
    with pytest.raises(InputError, match=message):
        envs = TaskVectorEnv(SKILL.training_task(echo(**keywords).task))
        envs.reset(seed=0)
        envs.step([0, 0])


@pytest.mark.parametrize("is_seeded", [True, False])
def test_episodes_are_taken_up_only_if_they_repeat(echo, is_seeded):
    settings = echo(is_seeded=is_seeded).task
    first, second = (TaskVectorEnv(SKILL.training_task(settings)) for _ in range(2))
    first.reset(seed=0)
    first.step([0, 1])
    assert second.restore(first.snapshot()) == is_seeded


def test_no_seed_of_an_evaluation_is_trained_on(echo):
    task = SKILL.training_task(echo().task)
    seeds = [task.episodes(0, purpose, 1000)["seed"] for purpose in Purpose]
    assert seeds[0].max() < seeds[1].min() and seeds[1].max() < seeds[2].min() and seeds[2].max() < 2**32


def test_only_the_user_can_name_the_file_of_an_environment(tmp_path, command):
    (tmp_path / "own.py").write_text(OWN_FILE)
    name = f"{tmp_path / 'own.py'}:Own-v0"
    run = tmp_path / "run"
    assert drillyard.train("gym", run, env=name, steps=16)["mean_steps"] <= 9
    (tmp_path / "ran").unlink()
    (tmp_path / "settings.yaml").write_text(f"env: '{name}'")

    with pytest.raises(InputError, match="names code to run"):
        jobs.Job.resumed(SKILL, {}, run)
    for words in (["eval", run], ["report", run], ["train", "gym", "--config", "settings.yaml"]):
        process = command(*words)
        assert "names code to run" in process.communicate()[1] and process.returncode == 2
    assert not (tmp_path / "ran").exists()
    assert "mean return" in command("eval", run, "--env", name, "--episodes", 2).communicate()[0]
