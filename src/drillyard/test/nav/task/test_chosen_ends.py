"""`reset` with a start or a goal."""

import gymnasium
import numpy as np
import pytest

from drillyard.core.errors import InputError

# A wall at x = 1 parts two rooms.
ROOMS = """
walls:
  - {center: [0, 2], size: [6, 0.2]}
  - {center: [0, -2], size: [6, 0.2]}
  - {center: [-3, 0], size: [0.2, 4]}
  - {center: [3, 0], size: [0.2, 4]}
  - {center: [1, 0], size: [0.4, 4]}
"""


@pytest.fixture(scope="module", params=["Nav", "Pilot"])
def envs(request, tmp_path_factory):
    world = tmp_path_factory.mktemp("world") / "rooms.yaml"
    world.write_text(ROOMS)
    return gymnasium.make_vec(f"drillyard/{request.param}-v0", num_envs=3, world=world)


def reset(envs, **options):
    """An evaluation has this world alone, where a pilot's training would generate hundreds more."""
    return envs.reset(seed=0, options={"evaluation": True, **options})[1]


def test_one_value_serves_all_robots_or_each_has_its_own(envs):
    goals = [[-1, 0], [-2, 1], [0, -1]]
    info = reset(envs, start=[0, 1, 0.5 + 2 * np.pi], goal=goals)
    assert info["pose"] == pytest.approx(np.array([[0, 1, 0.5]] * 3)) and info["goal"].tolist() == goals


def test_the_other_end_is_drawn_in_the_same_room(envs):
    goals = reset(envs, start=[2, 0, 0])["goal"]
    assert (goals[:, 0] > 1.2).all() and (np.hypot(*(goals - [2, 0]).T) >= 0.5).all()
    assert np.array_equal(reset(envs, start=[2, 0, 0])["goal"], goals)
    assert (reset(envs, goal=[2, 0])["pose"][:, 0] > 1.2).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": [1, 0, 0]}, r"start: \(1, 0\) is 0.00 m from an obstacle"),
        ({"goal": [0.75, 0]}, r"goal: \(0.75, 0\) is 0.05 m from an obstacle"),
        ({"goal": [9, 0]}, r"goal: \(9, 0\) is outside"),
        ({"start": [0, 0, 0], "goal": [2, 0]}, "no way leads"),
        ({"start": [0, 0]}, r"x, y, yaw, once or for each of 3 robots; got shape \(2,\)"),
        ({"goal": "door"}, "got 'door'"),
        ({"goal": [0, np.nan]}, "not finite"),
    ],
)
def test_an_impossible_place_is_refused(envs, options, message):
    with pytest.raises(InputError, match=message):
        reset(envs, **options)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(envs.action_space.sample())


def test_a_pilots_start_needs_room_for_its_footprint(tmp_path):
    (tmp_path / "rooms.yaml").write_text(ROOMS)
    (tmp_path / "long.yaml").write_text(
        "{footprint: [[0.5, 0.1], [0.5, -0.1], [-0.1, -0.1], [-0.1, 0.1]], max_speed: 0.5}"
    )
    env = gymnasium.make("drillyard/Pilot-v0", world=tmp_path / "rooms.yaml", robot=tmp_path / "long.yaml")
    assert reset(env, start=[0.5, 0, 3])["pose"].tolist() == [0.5, 0, 3]
    with pytest.raises(InputError, match="footprint touches"):
        reset(env, start=[0.5, 0, 0])


def test_no_mover_is_near_a_chosen_start():
    envs = gymnasium.make_vec("drillyard/Nav-v0", num_envs=200, stage=3)
    envs.reset(seed=0, options={"start": [1, 1, 0]})
    movers = envs.task.scenario.worlds[0].mover_centers(envs.task.simulator.episodes["clock"])
    assert np.linalg.norm(movers - [1, 1], axis=2).min() >= 0.6
