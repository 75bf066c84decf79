import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

import drillyard
from drillyard.core.errors import InputError
from drillyard.jobs import Job
from drillyard.nav.routes import guide as guide_module
from drillyard.nav.skill import SKILL
from drillyard.nav.world.files import read_world, world_copies
from drillyard.nav.world.shapes import make_shapes
from drillyard.nav.world.world import World, WorldSet

MANUAL_POLICY = Path(__file__).parents[2] / "manual_policy.npz"

AROUND = np.radians([0, 90, 180, 270])
# From (1, 1) in `two_rooms`: the middle wall, the top, the left and the bottom.
EXPECTED = [1.95, 1.9, 0.9, 0.9]


def ranges_at(scenario, x, y, yaw=0.0, clock=0.0):
    return scenario.worlds.cast_from(np.array([x, y, yaw]), AROUND, 3.5, clock)[0]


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
    assert list(world_copies(Path(world.settings.world))) == ["world.yaml", "world_image.pgm"]


def test_what_nav2_ignores_is_named_and_a_slip_is_refused(map_of, two_rooms, tmp_path, command):
    map_of(two_rooms)
    odd = "image: /nowhere/map.pgm\nresolution: 0.05\norigin: [0.0, 0.0, -nan]\nframe_id: map\n"
    (tmp_path / "odd.yaml").write_text(odd)
    process = command("eval", MANUAL_POLICY, "--world", "odd.yaml", "--episodes", 5)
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
    jpeg = world_of(yaml.safe_load(original.read_text()) | {"image": "map.jpg"}).worlds[0].grid.blocked
    exact = read_world(original).grid.blocked
    assert np.count_nonzero(jpeg != exact) < 0.002 * np.count_nonzero(~exact)


def test_the_origin_moves_and_turns_the_map(map_of, two_rooms):
    world = map_of(two_rooms, origin=[10, -5, np.pi / 2])
    assert ranges_at(world, 9, -4, np.pi / 2) == pytest.approx(EXPECTED, abs=1e-4)


def test_the_grid_agrees_with_its_boxes_which_gazebo_gets(map_of, two_rooms, episodes_of):
    two_rooms[np.random.default_rng(0).random(two_rooms.shape) < 0.003] = 0
    grid = map_of(two_rooms, origin=[1, 2, 0.7])
    boxes = WorldSet([World("boxes", make_shapes(grid.worlds[0].grid.boxes()))])
    angles = np.linspace(0, 6, 50)
    for pose in episodes_of(grid, 100)["start"]:
        (ours, our_gap), (exact, gap) = (
            worlds.cast_from(pose, angles, 3.5) for worlds in (grid.worlds, boxes)
        )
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
    scores = drillyard.evaluate(MANUAL_POLICY, 200, world=str(tmp_path / "world.yaml"))
    assert scores["success_rate"] >= 0.98 and 0.9 < scores["path_ratio"] < 1.5


def test_a_guide_that_must_forget_trees_gives_the_same_routes(map_of, two_rooms, episodes_of, monkeypatch):
    scenario = map_of(two_rooms)
    episodes = episodes_of(scenario, 60)
    starts, goals = episodes["start"][:, :2].copy(), episodes["goal"].copy()
    roomy, everyone = scenario.guide(60), np.arange(60)
    expected = roomy.set_goals(everyone, starts, goals), roomy.aims(everyone, starts, goals)

    monkeypatch.setattr(guide_module, "MAX_TREE_ENTRIES", 1)
    small, both = scenario.guide(2), np.arange(2)
    small.set_goals(both[:1], starts[:1], goals[:1])
    for index in range(1, 60):  # the first robot keeps its goal, and the second gets one after another
        assert small.set_goals(both[1:], starts[[index]], goals[[index]]) == expected[0][index]
        assert np.array_equal(
            small.aims(both, starts[[0, index]], goals[[0, index]]), expected[1][[0, index]]
        )
    assert len(small._trees) <= 12


@pytest.fixture
def furnished(map_of, world_of, two_rooms, tmp_path):
    """A world file that puts a post and a mover on the map, from another folder than the map's."""
    (tmp_path / "maps").mkdir()
    Image.fromarray(two_rooms).save(tmp_path / "maps/flat.pgm")
    (tmp_path / "maps/flat.yaml").write_text("{image: flat.pgm, resolution: 0.05, origin: [0, 0, 0]}")
    post = {"center": [2, 1], "radius": 0.25}
    mover = {"radius": 0.1, "speed": 0.1, "path": [[1, 2], [2, 2]]}
    return world_of({"map": "maps/flat.yaml", "posts": [post], "movers": [mover]})


def test_shapes_stand_on_a_map(furnished, episodes_of):
    assert ranges_at(furnished, 1, 1) == pytest.approx([0.75, 0.9, 0.9, 0.9], abs=1e-4)
    assert ranges_at(furnished, 1, 1, clock=5) == pytest.approx([0.75, 1.9, 0.9, 0.9], abs=1e-4)
    assert furnished.worlds[0].clearance(np.array([[1.6, 1], [0.3, 1]])) == pytest.approx([0.15, 0.2])
    assert furnished.roadmap
    assert np.hypot(*(episodes_of(furnished, 500)["goal"] - [2, 1]).T).min() >= 0.5


def test_a_run_keeps_the_map_under_its_shapes(furnished, tmp_path):
    brief = {"steps": 1, "validation_episodes": 1}
    run = Job.new(SKILL, brief | {"world": furnished.settings.world}, tmp_path / "run").create_run()
    shutil.rmtree(tmp_path / "maps")
    kept = WorldSet([read_world(Path(run.settings["world"]))])
    assert kept.cast_from(np.array([1, 1, 0]), AROUND, 3.5)[0] == pytest.approx(
        [0.75, 0.9, 0.9, 0.9], abs=1e-4
    )


@pytest.mark.parametrize(
    ("name", "message"), [("absent.yaml", "cannot read"), ("world.yaml", "is not a map")]
)
def test_a_world_that_names_no_map_is_refused(world_of, name, message):
    with pytest.raises(InputError, match=message):
        world_of({"map": name})


def test_shapes_far_from_their_map_are_refused(furnished, tmp_path):
    (tmp_path / "maps/flat.yaml").write_text("{image: flat.pgm, resolution: 0.05, origin: [1000, 1000, 0]}")
    with pytest.raises(InputError, match=r"far outside its map.*1004 m"):
        read_world(Path(furnished.settings.world))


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
