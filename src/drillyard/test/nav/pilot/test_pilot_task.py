import threading

import gymnasium
import numpy as np
import pytest
import yaml
from gymnasium.utils.env_checker import check_env

import drillyard
from drillyard.core.errors import InputError
from drillyard.envs.episodes import Purpose
from drillyard.jobs import Job
from drillyard.learn.loop import Observer
from drillyard.nav.pilot import scenario as scenarios
from drillyard.nav.pilot.reward import pilot_reward
from drillyard.nav.pilot.settings import PilotSettings
from drillyard.nav.places.barn import random_barn
from drillyard.nav.rewards import Step
from drillyard.nav.robot.model import find_robot
from drillyard.nav.task.helm import Helm
from drillyard.nav.task.threats import WAYS, Threats
from drillyard.nav.world.moving import MOVER
from drillyard.skills import find_skill

JACKAL = find_robot("jackal")
BRIEF = {
    "robots": 16,
    "min_replay_memory_size": 200,
    "round_steps": 128,
    "round_updates": 2,
    "batch_size": 16,
}
BRIEF |= {"validation_episodes": 4, "hidden_layers": [16], "max_steps": 20}


@pytest.fixture(autouse=True)
def few_worlds(monkeypatch):
    monkeypatch.setattr(scenarios, "WORLDS", dict.fromkeys(Purpose, 4))


def test_gymnasium_accepts_it_and_draws_it():
    env = gymnasium.make("drillyard/Pilot-v0", robot="jackal", render_mode="rgb_array").unwrapped
    check_env(env)
    assert env.action_space.shape == (2,) and env.render().shape == (400, 400, 3)


def test_the_shipped_pilot_masters_the_environment_and_its_observations_keep_their_bounds():
    envs = gymnasium.make_vec("drillyard/Pilot-v0", 64, robot="burger")
    policy = drillyard.load_policy("burger")
    observations, _ = envs.reset(seed=5)
    successes = []
    for _ in range(150):
        observations, _, terminated, truncated, info = envs.step(policy.act(observations))
        assert envs.observation_space.contains(observations)
        successes += info["is_success"][terminated | truncated].tolist()
    assert len(successes) > 100 and np.mean(successes) > 0.9


def test_commands_keep_the_robots_limits():
    helm = Helm(JACKAL)

    def command(action, last=(0, 0), remaining=9.0, may_reverse=True):
        last = np.array([last], float)
        wishes = helm.wishes(np.array([action], float), last)
        return helm.commands(wishes, last, np.array([remaining]), np.array([may_reverse]))[0]

    assert command((1, 1)) == pytest.approx((0.4, 1.0), abs=0.01)  # a period of each acceleration
    assert command((-1, 0), last=(-0.4, 0)) == pytest.approx((-0.5, 0))
    assert command((-1, 0), may_reverse=False) == pytest.approx((0, 0))
    assert command((1, 0), last=(1, 0), remaining=0.2) == pytest.approx((0.8, 0))  # to stop at 1.6 m/s²
    speed, turn_rate = command((1, 1), last=(1.6, 3.1))
    assert speed + 0.19 * turn_rate <= 2.2


def test_a_way_is_threatened_by_a_mover_that_it_would_meet():
    """The mover crosses 2 m ahead just as a robot that drives on at 1 m/s gets there."""
    threats = Threats(find_robot("round"))
    ahead, standing = np.abs(WAYS - 1).argmin(), np.abs(WAYS).argmin()

    def at_all_soon_and_if_turning(usual_speed):
        movers = np.array([[(2 + 2j, -1j, 0.3, usual_speed), (1e3, 0, 0, 0)]], MOVER)
        return threats(movers, np.ones(1)).reshape(3, len(WAYS))

    steady = at_all_soon_and_if_turning(1.0)
    assert (
        steady[:, ahead] == pytest.approx([1 - 2 / 3.5 / 2, 0, 0], abs=1e-3) and not steady[:, standing].any()
    )
    assert at_all_soon_and_if_turning(1.6)[2, standing] > 0.05


def test_a_step_at_top_speed_earns_the_same_on_any_robot():
    for robot in (JACKAL, find_robot("burger")):
        step = Step(*[np.zeros(1, bool)] * 15)._replace(
            progress=np.array([robot.top_speed * robot.period]),
            margin=np.ones(1),
            movers=np.array([[(1e3, 0, 0, 0)]], MOVER),
            stopped=np.zeros(1, bool),
            command=np.array([[1.0, 0]]),
            command_change=np.zeros((1, 2)),
        )
        assert pilot_reward(robot)(step) == pytest.approx([0.15])


def test_each_purpose_has_worlds_of_its_own_that_are_scaled_to_the_robot():
    def sides(robot, purpose):
        scenario = scenarios.load_pilot_scenario(PilotSettings(robot=robot), 0, purpose)
        return np.ptp(scenario.worlds[0].goals.area, axis=0) / find_robot(robot).shape.reach

    assert sides("burger", Purpose.TRAINING) == pytest.approx(sides("jackal", Purpose.TRAINING))
    assert len({sides("burger", purpose)[0] for purpose in Purpose}) == 3


def test_a_barn_world_has_the_challenges_lane():
    world = random_barn(np.random.default_rng(0))
    assert world.bounds == pytest.approx(np.array([[-4.5, 0], [0, 13]]))
    assert {post.radius for post in world.posts} == {0.075} and 150 < len(world.posts) < 400


@pytest.mark.parametrize("algo", ["sac", "dqn"])
def test_a_resumed_run_equals_one_that_never_stopped(tmp_path, algo, monkeypatch):
    monkeypatch.setattr(scenarios, "WORLDS", dict.fromkeys(Purpose, len(scenarios.WEIGHTS)))
    stop = threading.Event()

    class Interrupter(Observer):
        def stepped(self, training, step, ended):
            if training.progress.steps >= 500:
                stop.set()

    skill = find_skill("pilot")
    given = BRIEF | {"algo": algo, "steps": 1000, "robot": "jackal"}
    whole = Job.new(skill, given, tmp_path / "whole").train()
    Job.new(skill, given, tmp_path / "parts").train(stop, [Interrupter()])
    parts = Job.resumed(skill, {}, tmp_path / "parts").train()
    assert whole.learner.updates and (whole.best.layers[0].kernel == parts.best.layers[0].kernel).all()


def test_a_run_keeps_its_robot_and_its_map(tmp_path, map_of, two_rooms, monkeypatch):
    monkeypatch.setattr("drillyard.nav.pilot.skill.EPISODES", 1)
    monkeypatch.setattr("drillyard.nav.pilot.courses.TIME_LIMIT", 0.0)
    monkeypatch.setattr("drillyard.nav.pilot.courses.TIME_FACTOR", 0.1)
    robot = tmp_path / "mine.yaml"
    robot.write_text(yaml.safe_dump({"radius": 0.15, "max_speed": 0.5}))
    world = map_of(two_rooms).settings.world
    scores = drillyard.train("pilot", tmp_path / "run", robot=str(robot), world=world, steps=300, **BRIEF)
    assert (scores["robot"], scores["map"]) == ("mine", True)

    robot.unlink()
    alone = (tmp_path / "run/policy.npz").rename(tmp_path / "alone.npz")
    assert drillyard.evaluate(alone, 1)["robot"] == "mine"
    assert drillyard.load_pilot(alone).robot.radius == 0.15


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"robot": "nowhere.yaml"}, "nowhere.yaml"),
        ({"robot": "jakal"}, "did you mean 'jackal'"),
        ({"sim": "gazebo"}, "sim: a pilot trains in the embedded simulator"),
        ({"algo": "sac", "discrete": True}, "algo: sac takes .* the choices are dqn"),
        ({"world": "swap"}, "world: swap is for an evaluation"),
        ({"reward": "wary"}, "unknown reward 'wary'"),
    ],
)
def test_bad_settings_are_refused_before_a_run_is_made(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        drillyard.train("pilot", tmp_path / "run", **given)
    assert not (tmp_path / "run").exists()
