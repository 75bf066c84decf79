import pytest

from drillyard.core.errors import InputError
from drillyard.dmp import PlanningScene, plan, read_scene
from drillyard.settings import describe


def test_files_are_found_from_the_scenes_folder_and_keys_are_optional(tmp_path):
    (tmp_path / "scene.yaml").write_text("Robot: arm.urdf\nvia_points: []\nobstacles:\n  - cloud: scan.pcd\n")
    expected = PlanningScene.of(
        robot=str(tmp_path / "arm.urdf"), obstacles=[{"cloud": str(tmp_path / "scan.pcd")}]
    )
    assert read_scene(tmp_path / "scene.yaml") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("obstacle: []", "did you mean 'obstacles'"),
        ("obstacles: [sphere: {center: [0, 0, 0], radius: -1}]", r"obstacles\[0\].sphere.radius"),
        ("obstacles: [box: {center: [0, 0, 0], size: [1, 1]}]", "as many numbers as center"),
        ("clearance: -0.01", "clearance: should be greater"),
        ("", "is empty"),
        ("# robot: panda\n", "is empty"),
        ("{}", "is empty"),
        ("robot: ~", "robot is null"),
        ("robot: ' '", "blank after 'robot'"),
        ("robot: panda\nobstacles:\n  - cloud:\n", "line 3: there is a blank after 'cloud'"),
        ("obstacles: [{}]", "exactly one of"),
        ("goal: [0, .nan, 0]", r"goal\[1\]"),
        ("start_joints: [0, 0]", "needs a robot"),
        ("1: 2\n3: 4", "unknown key"),
    ],
)
def test_mistakes_name_their_place(tmp_path, text, message):
    (tmp_path / "scene.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_scene(tmp_path / "scene.yaml")


@pytest.mark.parametrize("key", describe(PlanningScene))
def test_a_blank_value_is_refused(tmp_path, key):
    (tmp_path / "scene.yaml").write_text(f"{key}:  # to do\n")
    with pytest.raises(InputError, match=f"line 1: there is a blank after '{key}'"):
        read_scene(tmp_path / "scene.yaml")


def test_a_table_can_be_removed_on_purpose(tmp_path):
    (tmp_path / "scene.yaml").write_text("robot: panda\ntable: null\n")
    assert read_scene(tmp_path / "scene.yaml").table is None


def test_python_cannot_give_a_blank_robot_or_a_tool_with_none(sweep):
    with pytest.raises(InputError, match="robot: it is blank"):
        PlanningScene.of(robot="")
    with pytest.raises(InputError, match="a tool, but no robot"):
        plan(sweep, PlanningScene.of(tool="flange"))
