import numpy as np
import pytest

from drillyard.nav.robot.model import find_robot
from drillyard.nav.routes.atlas import Atlas
from drillyard.nav.routes.courses import Courses
from drillyard.nav.routes.search import CostGrid, SearchTooLong, stamp_clearance
from drillyard.nav.world.shapes import box, make_shapes
from drillyard.nav.world.world import World

ONE = np.zeros(1, int)
JACKAL = find_robot("jackal").shape


def length(route):
    return np.abs(np.diff(route)).sum()


def test_in_the_open_a_route_is_nearly_straight_in_every_direction():
    grid = CostGrid(np.ones((101, 101), np.float32), -5 - 5j, cell=0.1)
    for goal in 4 * np.exp(1j * np.linspace(0, 6, 25)):
        route = grid.route(grid.search(goal, 0j), 0j, spacing=0.1)
        assert (route[0], route[-1]) == pytest.approx((0, goal))
        assert length(route) < 1.03 * 4


def test_a_search_keeps_to_its_limit():
    with pytest.raises(SearchTooLong):
        CostGrid(np.ones((50, 50), np.float32), 0j, cell=1.0).search(0j, 40 + 40j, limit=10)


@pytest.mark.parametrize(("door", "takes_it"), [(0.7, True), (0.38, False)])
def test_a_route_takes_the_middle_of_a_door_that_is_wide_enough_and_else_goes_round(door, takes_it):
    walls = [box((0, side * (1 + door / 2)), (0.1, 2), yaw=0) for side in (-1, 1)]
    route = Atlas(World("door", make_shapes(walls)), JACKAL).route(-1 + 0.4j, 1 + 0.4j)
    crossing = route[np.abs(route.real).argmin()].imag
    assert abs(crossing) < 0.06 if takes_it else crossing > 2.4


def test_stamped_clearances_are_exact():
    clearance = np.full((10, 10), np.inf, np.float32)
    stamp_clearance(clearance, 1 + 1j, 0.1, np.array([1.33 + 1.44j, 0.95 + 1j]), radius=0.2)
    assert (clearance[3, 4], clearance[0, 0], clearance[9, 9]) == pytest.approx((0.05, 0.05, np.inf))


def test_a_robots_place_on_its_route():
    courses = Courses(1, spacing=0.5, longest_step=1.0)
    courses.set_route(0, np.array([0.3, 0.5, 1, 1 + 0.5j, 1 + 1j]))
    assert courses.remaining(ONE) == pytest.approx([1.7])
    assert courses.advance(ONE, np.array([0.7 - 0.1j])) == pytest.approx([0.1])
    assert courses.look_ahead(ONE, np.array([0.1, 0.5, 9]))[0] == pytest.approx([0.8, 1 + 0.2j, 1 + 1j])


def test_a_route_that_comes_back_is_not_cut_short():
    courses = Courses(1, spacing=0.1, longest_step=0.1)
    there = np.linspace(0, 5, 51)
    courses.set_route(0, np.r_[there, there[::-1] + 0.1j])
    courses.advance(ONE, np.array([0.1 + 0.09j]))
    assert courses.remaining(ONE) == pytest.approx([10])
