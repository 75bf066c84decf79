"""The TurtleBot3 manual's 26 values and five actions. Upstream's models and nodes rely on exactly these."""

import gymnasium
import numpy as np
import pytest

from drillyard.nav.settings import NavSettings
from drillyard.nav.task.interface import nav_interface, observations
from drillyard.nav.task.senses import NavSenses, goal_seen_from
from drillyard.policy.encoder import encoder_layer
from drillyard.policy.layers import forward

MANUAL = nav_interface(NavSettings())


def test_the_terms_and_their_order():
    assert MANUAL.observations.names == [
        "goal_distance",
        "goal_angle",
        *(f"front_ranges.{i}" for i in range(24)),
    ]
    assert MANUAL.observations.low == pytest.approx([0, -np.pi] + [0] * 24, abs=1e-5)
    assert MANUAL.observations.high[1:] == pytest.approx([np.pi] + [3.5] * 24, abs=1e-5)
    assert (MANUAL.period, MANUAL.robot["name"]) == (0.2, "burger")


def test_the_state_is_the_goal_then_the_front_half_of_the_beams():
    goal = goal_seen_from(np.array([[1, 1, 3.0]]), np.array([[1, -1.0]]))
    senses = NavSenses(*goal, np.arange(48.0)[None], *[None] * 4)
    (state,) = MANUAL.observations.measure(senses)
    assert state.dtype == np.float32
    assert state == pytest.approx([2, 2 * np.pi - np.pi / 2 - 3, *range(12), *range(36, 48)], abs=1e-6)


def test_the_five_actions():
    commands = MANUAL.actions.commands(np.arange(5))
    assert commands.tolist() == [[0.15, 1.5], [0.15, 0.75], [0.15, 0], [0.15, -0.75], [0.15, -1.5]]
    assert MANUAL.actions.labels == ["left 1.5", "left 0.75", "straight", "right 0.75", "right 1.5"]


def test_the_golden_state_in_a_corner(tmp_path):
    # The lidar is at (-0.032, 0): 1 m behind a wall that lies ahead, and 0.5 m from one to the left.
    walls = "[{center: [1.068, 0], size: [0.2, 20]}, {center: [0, 0.6], size: [20, 0.2]}]"
    file = tmp_path / "corner.yaml"
    file.write_text(f"{{walls: {walls}, start: {{position: [0, 0]}}, goals: {{points: [[-3, -4]]}}}}")
    state, _ = gymnasium.make("drillyard/Nav-v0", world=file, lidar_noise=0).reset(seed=0)

    left = np.arange(12) * 6.28 / 47
    right = np.arange(36, 48) * 6.28 / 47
    to_left = np.minimum(1 / np.cos(left), 0.5 / np.maximum(np.sin(left), 1e-9))
    to_right = np.minimum(1 / np.cos(right), 3.5)
    assert state == pytest.approx([5, np.arctan2(-4, -3), *to_left, *to_right], abs=1e-4)


def test_the_encoder_gives_each_term_its_own_features():
    layer = encoder_layer(observations(NavSettings(), beam_features=2))
    (features,) = forward([layer], np.float32([[0.8, 0.4] + [0.6] * 24]))
    assert layer.frozen and len(features) == 3 + 5 + 2 * 24
    assert features[[0, 3]] == pytest.approx(np.tanh([1, 1]))
    assert features[8:] == pytest.approx(np.tanh([1] * 24 + [-0.6] * 24), abs=1e-6)
