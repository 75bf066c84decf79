import numpy as np
import pytest

from drillyard.nav.settings import NavSettings
from drillyard.nav.task.goals import GoalSequence, goal_from_start


@pytest.mark.parametrize("settings", [NavSettings(stage=4), NavSettings(world="random")])
def test_a_robot_that_arrives_gets_a_goal_well_away_in_the_same_world(settings):
    sequence = GoalSequence(settings, seed=3)
    episode = sequence.from_start()
    for _ in range(20):
        following = sequence.after_arrival(episode)
        assert np.linalg.norm(following["goal"] - episode["goal"]) >= 0.5 + 0.2
        assert following["world"] == episode["world"] and (following["start"] == episode["start"]).all()
        episode = following


def test_with_one_goal_the_robot_goes_to_and_fro(world_of):
    world = {"start": {"position": [1, 1], "yaw": np.pi / 2}, "goals": {"points": [[1, 3]]}}
    sequence = GoalSequence(world_of(world).settings, seed=0)
    there = sequence.from_start()
    back = sequence.after_arrival(there)
    goals = [goal_from_start(episode) for episode in (there, back, sequence.after_arrival(back))]
    assert np.array(goals) == pytest.approx(np.array([[2, 0], [0, 0], [2, 0]]))
