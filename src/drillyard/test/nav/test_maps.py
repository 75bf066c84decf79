import numpy as np
import pytest
import yaml
from PIL import Image

import drillyard
from drillyard.core.errors import InputError
from drillyard.nav.drive.pilot import GENERAL_POLICY
from drillyard.nav.routes.free_space import GoalRule, Room
from drillyard.nav.settings import NavSettings
from drillyard.nav.world.shapes import room_shapes
from drillyard.nav.world.world import World, load_world, world_files

AROUND = np.radians([0, 90, 180, 270])
# From (1, 1) in `two_rooms`: the middle wall, the top, the left and the bottom.
EXPECTED = [1.95, 1.9, 0.9, 0.9]


def ranges_at(world, x, y, yaw=0.0):
    pose = np.array([x + 0.032 * np.cos(yaw), y + 0.032 * np.sin(yaw), yaw])
    return world.scan_from(pose, 0, 0, AROUND)[0]


def test_every_way_of_saving_a_map_gives_the_same_ranges(map_of, two_rooms):
    unknown_walls = np.where(two_rooms == 0, 205, two_rooms).astype(np.uint8)
    for pixels, about in [
        (two_rooms, {}),
        (two_rooms, {"image": "map.png", "mode": "Trinary"}),
        (np.dstack([two_rooms] * 3), {"image": "colour.png"}),
        (two_rooms.astype(np.uint16) * 257, {"image": "deep.png"}),
        (unknown_walls, {"image": "map.jpg"}),
        (two_rooms, {"image": "map.tif"}),
        (255 - two_rooms, {"negate": 1}),
        (unknown_walls, {"free_thresh": 0.25}),
        (np.where(two_rooms == 0, 100, 0).astype(np.uint8), {"mode": "raw"}),
    ]:
        assert ranges_at(map_of(pixels, **about), 1, 1) == pytest.approx(EXPECTED, abs=1e-4), about


@pytest.mark.parametrize(
    "saved_as", ["/home/ubuntu/map.pgm", "maps/map.pgm", "C:\\maps\\map.pgm", "~pi/map.pgm"]
)
def test_an_image_that_moved_with_its_yaml_is_found(map_of, world_of, two_rooms, saved_as):
    map_of(two_rooms)
    world = world_of({"image": saved_as, "resolution": 0.05, "origin": [0, 0, 0]})
    assert ranges_at(world, 1, 1) == pytest.approx(EXPECTED, abs=1e-4)
    assert list(world_files(world.config)) == ["world.yaml", "world_image.pgm"]


def test_what_nav2_ignores_is_named_and_a_slip_is_refused(map_of, two_rooms, tmp_path, command):
    map_of(two_rooms)
    odd = "image: /nowhere/map.pgm\nresolution: 0.05\norigin: [0.0, 0.0, -nan]\nframe_id: map\n"
    (tmp_path / "odd.yaml").write_text(odd)
    process = command("eval", GENERAL_POLICY, "--world", "odd.yaml", "--episodes", 5)
    notices = process.communicate()[1]
    assert process.returncode == 0
    assert [
        notices.count(text) for text in ("'frame_id' is ignored", "taken as 0", "there is no /nowhere")
    ] == [1] * 3
    with pytest.raises(InputError, match="did you mean 'negate'"):
        map_of(two_rooms, negat=1)
    with pytest.raises(InputError, match=r"origin\[0\]"):
        map_of(two_rooms, origin=[float("nan"), 0, 0])


@pytest.mark.parametrize("name", ["office/map", "lab/map", "nav2_depot/depot"])
def test_a_real_map_as_a_jpeg_keeps_its_walls_and_its_unknown(other_peoples_data, world_of, tmp_path, name):
    original = other_peoples_data / f"maps/{name}.yaml"
    Image.open(original.with_suffix(".pgm")).save(tmp_path / "map.jpg", quality=90)
    jpeg = world_of(yaml.safe_load(original.read_text()) | {"image": "map.jpg"}).grid.blocked
    exact = load_world(NavSettings(world=str(original))).grid.blocked
    assert np.count_nonzero(jpeg != exact) < 0.002 * np.count_nonzero(~exact)


def test_the_origin_moves_and_turns_the_map(map_of, two_rooms):
    world = map_of(two_rooms, origin=[10, -5, np.pi / 2])
    assert ranges_at(world, 9, -4, np.pi / 2) == pytest.approx(EXPECTED, abs=1e-4)


def test_the_grid_agrees_with_its_boxes_which_gazebo_gets(map_of, two_rooms, episodes_of):
    two_rooms[np.random.default_rng(0).random(two_rooms.shape) < 0.003] = 0
    grid = map_of(two_rooms, origin=[1, 2, 0.7])
    room = Room("boxes", room_shapes(grid.grid.boxes(), []), grid.robot, None, GoalRule())
    boxes, angles = World([room], NavSettings()), np.linspace(0, 6, 50)
    for pose in episodes_of(grid, 100)["start"]:
        (ours, our_gap), (exact, gap) = (world.scan_from(pose, 0, 0, angles) for world in (grid, boxes))
        assert np.minimum(ours, 3.5) == pytest.approx(np.minimum(exact, 3.5), abs=1e-3)
        assert our_gap == pytest.approx(gap, abs=0.005)


def test_a_route_leads_through_the_door(map_of, two_rooms):
    guide, one = map_of(two_rooms).guide(1), np.zeros(1, int)
    start, goal = np.array([[2.5, 0.5]]), np.array([[3.5, 0.5]])
    assert 3.5 < guide.set_goals(one, start, goal)[0] < 6
    ((x, y),) = guide.aims(one, start, goal)
    assert x < 3 and y > 1.3


def test_goals_behind_a_wall_are_reached_thanks_to_routes(map_of, two_rooms, tmp_path):
    map_of(two_rooms)
    scores = drillyard.evaluate(GENERAL_POLICY, 200, world=str(tmp_path / "world.yaml"))
    assert scores["success_rate"] >= 0.98 and 0.9 < scores["path_ratio"] < 1.5


def test_a_bad_map_is_refused_by_cause(map_of, world_of, two_rooms, tmp_path):
    with pytest.raises(InputError, match="check negate"):
        map_of(two_rooms * 0)
    with pytest.raises(InputError, match="250 m a side"):
        map_of(np.zeros((1, 5001), np.uint8))
    about = {"image": "map.pgm", "resolution": 0.01, "origin": [0, 0, 0]}
    for content, message in [
        (b"P5 9000 9000 255 ", "25,000,000 pixels"),
        (b"P5 90 90 255 abc", "cannot read the image"),
        (b"hello", "not PGM"),
    ]:
        (tmp_path / "map.pgm").write_bytes(content)
        with pytest.raises(InputError, match=message):
            world_of(about)
