import dataclasses

import numpy as np
import pytest

import drillyard
from drillyard.nav.evaluation.scoring import shortest_paths
from drillyard.nav.robot.model import built_in_robots


@pytest.mark.parametrize(("stage", "reference"), [(1, 0.99), (2, 0.70), (3, 0.70), (4, 0.67)])
def test_upstreams_model_scores_as_in_an_independent_simulator(upstream_model, stage, reference, monkeypatch):
    ideal = dataclasses.replace(built_in_robots()["burger"], max_wheel_speed=1.0)  # as the reference's wheels
    monkeypatch.setitem(built_in_robots(), "burger", ideal)
    scores = drillyard.evaluate(upstream_model, 6000, stage=stage)  # 1,000 would be 3 points unsure
    assert scores["success_rate"] == pytest.approx(reference, abs=0.05)
    for part in (scores, scores["baseline"]):
        assert part["success_rate"] + part["collision_rate"] + part["time_limit_rate"] == pytest.approx(1)
        assert part["success_interval"][0] <= part["success_rate"] <= part["success_interval"][1]


def test_the_shortest_path_rounds_a_post(world_of, episodes_of):
    posts = [{"center": [2, 0], "radius": 0.85}]
    world = world_of({"posts": posts, "start": {"position": [0, 0]}, "goals": {"points": [[4, 0]]}})
    # With the robot's 0.15 m: two tangents of √3 and a 60° arc of radius 1, less the goal's radius.
    expected = 2 * np.sqrt(3) + np.pi / 3 - 0.2
    assert shortest_paths(world.placements, episodes_of(world), 0.2) == pytest.approx([expected], rel=0.03)
