import numpy as np
import pytest
from scipy.spatial import KDTree

from drillyard.arm import Obstacles
from drillyard.errors import InputError


def test_distances_by_hand():
    box = Obstacles(boxes=[[0, 0, 0, 2, 2, 2]])
    assert box.distance([[4, 5, 0], [0, 0, 0.75]]) == pytest.approx([5, -0.25])
    assert box.distance([4, 0, 0], [0, 4, 0]) == pytest.approx(2**0.5)
    assert box.distance([-5, 0, 0], [9, 0, 0]) == pytest.approx(-1, abs=1e-5)
    assert Obstacles(spheres=[[0, 3, 0, 1]]).distance([-5, 0, 0], [5, 0, 0]) == 2
    assert Obstacles().distance([0, 0, 0]) == np.inf


def test_segments_agree_with_dense_points():
    rng = np.random.default_rng(0)
    obstacles = Obstacles(spheres=rng.uniform(0, 0.5, (5, 4)), boxes=rng.uniform(0, 1, (3, 6)))
    starts, ends = rng.uniform(-1, 1.5, (2, 200, 3))
    dense = obstacles.distance(np.linspace(starts, ends, 2000)).min(axis=0)
    assert obstacles.distance(starts, ends) == pytest.approx(dense, abs=1e-3)


def test_thinning_never_overstates_a_distance():
    rng = np.random.default_rng(1)
    points, probes = rng.normal(0, 0.02, (50_000, 3)), rng.normal(0, 0.1, (500, 3))
    obstacles = Obstacles(points=np.vstack([points, points]), grain=0.005)
    lost = KDTree(points).query(probes)[0] - obstacles.distance(probes)
    assert len(obstacles.balls) < len(points) / 4
    assert lost.min() > -1e-12
    assert lost.max() <= 0.01


@pytest.mark.parametrize(
    "bad", [{"points": [[0, np.nan, 0]]}, {"boxes": [[1, 2]]}, {"spheres": [[0, 0, 0, -1]]}]
)
def test_bad_obstacles_are_refused(bad):
    with pytest.raises(InputError):
        Obstacles(**bad)


def test_distance_from_a_thinned_cloud_does_not_vary_with_the_horizon():
    rng = np.random.default_rng(0)
    obstacles, probes = (
        Obstacles(points=rng.uniform(0, 1, (3000, 3)), grain=0.1),
        rng.uniform(-0.3, 0, (500, 3)),
    )
    assert obstacles.distance(probes, horizon=0.2) == pytest.approx(obstacles.distance(probes).clip(max=0.2))
