import numpy as np
import pytest

from drillyard.core.errors import InputError
from drillyard.nav.settings import NavSettings
from drillyard.nav.world import shapes
from drillyard.nav.world.world import EpisodeStream, Purpose, load_world

BOX = [{"center": [0, side], "size": [2.1, 0.1]} for side in (-1, 1)]
BOX += [{"center": [side, 0], "size": [0.1, 2.1]} for side in (-1, 1)]
ORIGIN = {"position": [0, 0]}


@pytest.mark.parametrize("stage", [1, 2, 3, 4])
def test_evaluation_episodes_follow_the_definition(stage, episodes_of):
    world = load_world(NavSettings(stage=stage))
    episodes, room = episodes_of(world, 2000), world.rooms[0]
    goals, movers = episodes["goal"], shapes.disc_centers(room.shapes, episodes["clock"])[:, room.moves]
    assert not episodes["start"].any() and (np.linalg.norm(movers, axis=2) >= 0.6).all()
    assert 2.05 < np.abs(goals).max() <= 2.1 and np.hypot(*goals.T).min() >= 0.5
    nearest_post = np.hypot(*(np.abs(goals) - 1).T).min()
    assert (0.4 <= nearest_post < 0.42) == (stage == 2)
    assert len(np.unique(goals, axis=0)) == (12 if stage == 4 else 2000)


def test_episodes_depend_on_seed_and_purpose_but_not_on_how_they_are_taken():
    world = load_world(NavSettings(stage=1))
    whole, stream = (
        EpisodeStream(world, 1, Purpose.TRAINING).take(1500),
        EpisodeStream(world, 1, Purpose.TRAINING),
    )
    assert (np.r_[stream.take(7), stream.take(1493)] == whole).all()
    for seed, purpose in ((2, Purpose.TRAINING), (1, Purpose.VALIDATION), (1, Purpose.EVALUATION)):
        assert not np.isin(EpisodeStream(world, seed, purpose).take(1500)["goal"], whole["goal"]).any()


def test_goals_are_only_where_the_robot_can_get(world_of, episodes_of):
    world = world_of({"walls": BOX, "start": ORIGIN, "goals": {"area": [[-3, -3], [3, 3]]}})
    assert np.abs(episodes_of(world, 500)["goal"]).max() <= 0.7


def test_random_rooms_differ_by_purpose_and_vary_the_robot():
    world = load_world(NavSettings(world="random"))
    stream = EpisodeStream(world, 0, Purpose.VALIDATION)
    assert len(world.rooms) == 20 and not np.array_equal(world.rooms[0].bounds, stream.world.rooms[0].bounds)
    episodes = stream.take(200)
    assert all(
        episodes[name].std() > 0 for name in ("wheel_gain", "delay", "period", "lidar_noise", "dropout")
    )


def test_halls_replace_that_share_of_the_training_rooms_and_no_others():
    def rooms(halls, purpose):
        return load_world(NavSettings(world="random", halls=halls)).variant(0, purpose).rooms

    for hall in rooms(0.25, Purpose.TRAINING)[:128]:
        assert len(hall.shapes.boxes) == 4 and (hall.shapes.discs[:, 1] >= 0.08).all()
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
