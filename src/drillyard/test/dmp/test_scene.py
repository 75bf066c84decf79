import pytest

from drillyard.dmp import Scene, read_scene
from drillyard.errors import InputError


def test_files_are_found_from_the_scenes_folder_and_keys_are_optional(tmp_path):
    (tmp_path / "scene.yaml").write_text("Robot: arm.urdf\nvia_points:\nobstacles:\n  - cloud: scan.pcd\n")
    expected = Scene.of(robot=str(tmp_path / "arm.urdf"), obstacles=[{"cloud": str(tmp_path / "scan.pcd")}])
    assert read_scene(tmp_path / "scene.yaml") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("obstacle: []", "did you mean 'obstacles'"),
        ("obstacles: [sphere: {center: [0, 0, 0], radius: -1}]", r"obstacles\[0\].sphere.radius"),
        ("obstacles: [box: {center: [0, 0, 0], size: [1, 1]}]", "as many numbers as center"),
        ("clearance: -0.01", "clearance: should be greater"),
        ("obstacles: [{}]", "exactly one of"),
        ("goal: [0, .nan, 0]", r"goal\[1\]"),
        ("start_joints: [0, 0]", "needs a robot"),
        ("1: 2\n3:", "unknown key"),
    ],
)
def test_mistakes_name_their_place(tmp_path, text, message):
    (tmp_path / "scene.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_scene(tmp_path / "scene.yaml")
