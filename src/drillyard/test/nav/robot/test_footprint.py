import numpy as np
import pytest

from drillyard.nav.robot.footprint import Footprint
from drillyard.nav.robot.frames import as_pairs, placed
from drillyard.nav.world.contacts import SWEEP
from drillyard.nav.world.grid import Grid
from drillyard.nav.world.shapes import Disc, box, make_posts, make_shapes
from drillyard.nav.world.world import World, WorldSet

CART = Footprint(np.array([0.6 + 0.2j, 0.6 - 0.2j, -0.2 - 0.2j, -0.2 + 0.2j]), 0.0)
FORKLIFT = Footprint(
    np.array([0.5 + 0.3j, 0.5 + 0.2j, 0.2j, -0.2j, 0.5 - 0.2j, 0.5 - 0.3j, -0.3 - 0.3j, -0.3 + 0.3j]), 0.0
)
ROUND = Footprint(np.zeros(1, complex), 0.3)


def clearance(world, footprint, after, before=None):
    sweeps = np.array([(after if before is None else before, after, 0.0, 0)], SWEEP)
    return WorldSet([world]).swept_clearance(footprint, sweeps)[0]


def post_at(x, y, radius=0.01):
    return World("post", make_posts(np.array([[x, y]], float), radius))


def test_its_sizes():
    assert (CART.half_width, CART.rear, CART.center) == pytest.approx((0.2, -0.2, 0.2))
    assert CART.reach == pytest.approx(np.hypot(0.6, 0.2))
    assert CART.extents(0.1j, 4) == pytest.approx([0.6, 0.1, 0.2, 0.3], abs=0.005)


def test_distances_that_can_be_checked_by_hand():
    assert clearance(post_at(0.9, 0.6, 0.1), CART, (0, 0, 0)) == pytest.approx(0.4)
    assert clearance(post_at(0.25, 0), FORKLIFT, (0, 0, 0)) == pytest.approx(0.19)  # between its forks
    assert clearance(post_at(0.1, 0), CART, (0, 0, 0)) == 0  # under it
    wall = World("wall", make_shapes([box((1.05, 0), (0.1, 4), yaw=0)]))
    assert clearance(wall, CART, (0, 0, np.pi / 4)) == pytest.approx(1 - 0.8 / np.sqrt(2))
    assert clearance(wall, ROUND, (0.5, 0, 1)) == pytest.approx(0.2)


def test_a_thin_wall_across_the_body_is_a_collision_though_no_corner_is_inside_anything():
    assert clearance(World("wall", make_shapes([box((0.2, 0), (0.01, 4), yaw=0)])), CART, (0, 0, 0)) == 0


def test_what_is_touched_between_two_poses_counts():
    swept_by_the_nose = post_at(0.4, 0.4)
    assert clearance(swept_by_the_nose, CART, (0, 0, np.pi / 2)) == pytest.approx(0.19)
    assert clearance(swept_by_the_nose, CART, (0, 0, np.pi / 2), before=(0, 0, 0)) == 0
    # A quarter circle round (0, 2) passes (1.41, 0.59), and its chord (1, 1).
    quarter = {"before": (0, 0, 0), "after": (2, 2, np.pi / 2)}
    assert clearance(post_at(1.41, 0.59), ROUND, **quarter) == 0
    assert clearance(post_at(1, 1), ROUND, **quarter) > 0


@pytest.mark.parametrize("footprint", [CART, FORKLIFT, ROUND])
def test_shapes_and_maps_agree_with_points_on_the_outline(footprint):
    rng = np.random.default_rng(0)
    boxes = [box(rng.uniform(0, 6, 2), rng.uniform(0.7, 1.2, 2), rng.uniform(0, 3)) for _ in range(5)]
    blocked = np.kron(rng.random((8, 8)) < 0.12, np.ones((16, 16), bool))
    corners = footprint.outline(400)
    outline = (corners + np.linspace(0, 1, 200)[:, None] * (np.roll(corners, -1) - corners)).ravel()
    shapes = make_shapes(boxes, [Disc(0.5, 0.0, np.array([[3.0, 3.0]]))])
    for world in (
        World("shapes", shapes),
        World("map", grid=Grid(blocked, 0.05, np.array([0.2, -0.3, 0.1]))),
    ):
        for pose in rng.uniform([1, 1, -3], [5, 5, 3], (40, 3)):
            sampled = min(world.clearance(as_pairs(placed(outline, pose))).min(), footprint.reach)
            assert clearance(world, footprint, pose) == pytest.approx(sampled, abs=0.004)


@pytest.mark.parametrize("footprint", [CART, FORKLIFT, ROUND])
def test_the_table_is_within_a_hundredth_of_the_reach(footprint):
    points = np.random.default_rng(0).uniform(-1.5, 1.5, 4000).view(complex)
    exact = np.minimum(footprint.distance(points), footprint.reach)
    assert footprint.quick_distance(points) == pytest.approx(exact, abs=0.01 * footprint.reach)
