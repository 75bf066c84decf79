import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.envs.episodes import Purpose
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.scenario import load_scenario

BOX = [{"center": [0, side], "size": [2.1, 0.1]} for side in (-1, 1)]
BOX += [{"center": [side, 0], "size": [0.1, 2.1]} for side in (-1, 1)]
ORIGIN = {"position": [0, 0]}


@pytest.mark.parametrize("stage", [1, 2, 3, 4])
def test_evaluation_episodes_follow_the_definition(stage, episodes_of):
    world = load_scenario(NavSettings(stage=stage))
    episodes = episodes_of(world, 2000)
    goals, movers = episodes["goal"], world.worlds[0].mover_centers(episodes["clock"])
    assert not episodes["start"].any() and (np.linalg.norm(movers, axis=2) >= 0.6).all()
    assert 2.05 < np.abs(goals).max() <= 2.1 and np.hypot(*goals.T).min() >= 0.5
    nearest_post = np.hypot(*(np.abs(goals) - 1).T).min()
    assert (0.4 <= nearest_post < 0.42) == (stage == 2)
    assert len(np.unique(goals, axis=0)) == (12 if stage == 4 else 2000)


def test_episodes_depend_on_seed_and_purpose(episodes_of):
    scenario = load_scenario(NavSettings(stage=1))
    whole = episodes_of(scenario, 1500, 1, Purpose.TRAINING)
    assert (episodes_of(scenario, 1500, 1, Purpose.TRAINING) == whole).all()
    for seed, purpose in ((2, Purpose.TRAINING), (1, Purpose.VALIDATION), (1, Purpose.EVALUATION)):
        assert not np.isin(episodes_of(scenario, 1500, seed, purpose)["goal"], whole["goal"]).any()


def test_goals_are_only_where_the_robot_can_get(world_of, episodes_of):
    world = world_of({"walls": BOX, "start": ORIGIN, "goals": {"area": [[-3, -3], [3, 3]]}})
    assert np.abs(episodes_of(world, 500)["goal"]).max() <= 0.7


def test_random_rooms_differ_by_purpose_and_vary_the_robot(episodes_of):
    scenario = load_scenario(NavSettings(world="random"))
    others = scenario.for_seed(0, Purpose.VALIDATION).worlds
    assert len(scenario.worlds) == 20 and not np.array_equal(scenario.worlds[0].bounds, others[0].bounds)
    episodes = episodes_of(scenario, 200, purpose=Purpose.VALIDATION)
    assert all(
        episodes[name].std() > 0 for name in ("wheel_gain", "delay", "period", "lidar_noise", "dropout")
    )


def test_halls_replace_that_share_of_the_training_rooms_and_no_others():
    def rooms(halls, purpose):
        return load_scenario(NavSettings(world="random", halls=halls)).for_seed(0, purpose).worlds

    for hall in list(rooms(0.25, Purpose.TRAINING))[:128]:
        assert len(hall.shapes.boxes) == 4 and (hall.shapes.discs["speed"] >= 0.08).all()
    for room, same in zip(rooms(0.25, Purpose.EVALUATION), rooms(0, Purpose.EVALUATION), strict=True):
        assert np.array_equal(room.shapes.boxes, same.shapes.boxes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({}, "the world is empty"),
        ({"wals": BOX}, "did you mean 'walls'"),
        ({"posts": [{"center": [0, 0], "radius": -1}]}, r"posts\[0\].radius: should be greater than 0"),
        ({"walls": BOX, "start": {"position": [0.9, 0]}}, "no free start"),
        ({"walls": BOX, "posts": [{"center": [0, 0], "radius": 1.2}]}, "no free start"),
        (
            {"walls": BOX, "start": ORIGIN, "movers": [{"radius": 0.1, "start": [0.3, 0]}]},
            "a mover is always",
        ),
        ({"walls": BOX, "start": ORIGIN, "goals": {"points": [[2, 2]]}}, "cannot be reached"),
        ({"walls": BOX, "start": ORIGIN, "goals": {"points": [[0, 0.9]]}}, "too near an obstacle"),
        ({"walls": BOX * 251}, "at most 1000"),
    ],
)
def test_an_impossible_world_is_refused_by_cause(world_of, content, message):
    with pytest.raises(InputError, match=message):
        world_of(content)
