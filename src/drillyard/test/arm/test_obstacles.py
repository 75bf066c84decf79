import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from drillyard.arm import Obstacles
from drillyard.arm.geometry.ball_tree import BALL_RADIUS
from drillyard.arm.surfaces import Mesh
from drillyard.core.errors import InputError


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
    points = rng.normal(0, 0.02, (50_000, 3))
    probes = rng.normal(0, 0.1, (500, 3))
    obstacles = Obstacles(points=np.vstack([points, points]), grain=0.005)
    exact, _ = KDTree(points).query(probes)
    lost = exact - obstacles.distance(probes)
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
    obstacles = Obstacles(points=rng.uniform(0, 1, (3000, 3)), grain=0.1)
    probes = rng.uniform(-0.3, 0, (500, 3))
    assert obstacles.distance(probes, horizon=0.2) == pytest.approx(obstacles.distance(probes).clip(max=0.2))


def test_a_meshs_balls_cover_its_faces_closely():
    rng = np.random.default_rng(0)
    triangles = rng.normal(size=(60, 3, 3)) * 10 ** rng.uniform(-3, -0.7, (60, 1, 3))
    triangles[0] = 0.01  # A point,
    triangles[1, 2] = triangles[1, 1]  # and a line.
    for triangle in triangles:
        mesh = Mesh.covered([triangle], grain=0.004, centre=[0, 0, 0], reach=10)
        on_face = rng.dirichlet([0.3] * 3, 300) @ triangle
        assert Obstacles(meshes=[mesh], grain=0).distance(on_face).max() <= 1e-12
        centres = mesh.balls[:, :BALL_RADIUS]
        nearest = trimesh.triangles.closest_point(np.tile(triangle, (len(centres), 1, 1)), centres)
        assert np.nan_to_num(np.linalg.norm(nearest - centres, axis=1)).max() <= 0.004
        assert mesh.balls[:, BALL_RADIUS].max() <= 0.004


def test_only_the_part_of_a_vast_floor_that_is_in_reach_is_covered():
    floor = Mesh.covered(
        [[[-900, -900, 0], [900, -900, 0], [0, 900, 0]]], grain=0.004, centre=[3, 2, 0.1], reach=0.5
    )
    assert len(floor.balls) < 40_000
    assert Obstacles(meshes=[floor]).distance([3.4, 2, 0.1]) == pytest.approx(0.098, abs=0.003)


def test_the_inside_of_a_mesh_does_not_depend_on_how_its_faces_are_turned():
    ring = trimesh.creation.torus(1, 0.3).triangles.copy()
    ring[::3] = ring[::3, ::-1]
    cube = trimesh.creation.box().triangles
    for triangles, inside, outside in (
        (ring, [1, 0, 0], [0, 0, 0]),
        ([*cube, *cube + 0.2], [0, 0, 0], [1, 0, 0]),
    ):
        obstacles = Obstacles(meshes=[Mesh.covered(triangles, grain=0.1, centre=[0, 0, 0], reach=2)])
        assert obstacles.meshes_enclose(inside)
        assert not obstacles.meshes_enclose(outside)
