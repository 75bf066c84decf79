import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.colors import TABLEAU_COLORS
from PIL import Image

from drillyard.cli.main import main

EXAMPLE = Path(__file__).parents[4] / "config"
DEMO = EXAMPLE / "dmp_demo.csv"
SCENE = EXAMPLE / "dmp_scene.yaml"


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, ["plan", *map(str, words)], catch_exceptions=False)


def test_the_example_gives_a_path_joints_and_pictures(plan, pixels_of):
    figures = json.loads(plan(DEMO, "--scene", SCENE, "--out", "out", "--json").stdout)
    path, joints = (
        np.genfromtxt(f"out/{name}.csv", delimiter=",", names=True) for name in ("path", "joints")
    )
    assert figures["success"] and figures["clearance"] >= 0.02
    assert path.dtype.names == ("t", "x", "y", "z")
    assert joints.dtype.names == ("t", *(f"panda_joint{number}" for number in range(1, 8)))
    assert (path["t"] == joints["t"]).all()
    assert list(path[-1])[1:] == pytest.approx([0.4, -0.4, 0.3])
    for name in ("paths", "arm", "learning"):
        # Each picture's first curve has this colour, and empty axes have none of it.
        assert pixels_of(Image.open(f"out/{name}.png").convert("RGB"), TABLEAU_COLORS["tab:blue"]) > 200


def test_velocities_and_accelerations_are_written_beside_the_joints(plan):
    plan(DEMO, "--scene", SCENE, "--out", "out", "--no-pictures")
    joints, velocities, accelerations = (
        np.loadtxt(f"out/{name}.csv", delimiter=",", skiprows=1)
        for name in ("joints", "velocities", "accelerations")
    )
    assert (joints[:, 0] == accelerations[:, 0]).all()
    assert velocities[:, 1:] == pytest.approx(np.gradient(joints[:, 1:], 0.01, axis=0), abs=0.01)
    assert accelerations[1:-1, 1:] == pytest.approx(np.diff(joints[:, 1:], 2, axis=0) / 0.01**2, abs=0.3)


def test_the_command_names_the_tool_and_the_columns_that_it_does_not_use(tmp_path):
    header, *rows = DEMO.read_text().splitlines()
    (tmp_path / "demo.csv").write_text("\n".join([f"{header},gripper", *(f"{row},0.04" for row in rows)]))
    (tmp_path / "scene.yaml").write_text("robot: panda\ntool: panda_hand")
    command = [Path(sys.executable).with_name("drillyard"), "plan", "demo.csv", "--scene", "scene.yaml"]
    ended = subprocess.run(
        [*command, "--out", "out", "--no-pictures"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "the column 'gripper' is not used" in ended.stderr
    assert "The tool's frame is 'panda_hand'" in ended.stdout


def test_a_spreadsheets_copy_and_a_saved_dmp_give_the_same_plan(plan):
    rows = [line.split(",")[::-1] for line in DEMO.read_text().upper().splitlines()]
    Path("sheet.csv").write_text("Take 3\n\n" + "\n\n".join(map(";".join, rows)).replace(".", ","))
    for demo, out in ((DEMO, "a"), ("sheet.csv", "b"), ("a/dmp.json", "c")):
        plan(demo, "--scene", SCENE, "--out", out, "--no-pictures")
    assert (
        Path("a/joints.csv").read_text()
        == Path("b/joints.csv").read_text()
        == Path("c/joints.csv").read_text()
    )


def test_no_safe_plan_exits_1_and_leaves_no_trajectory_to_run(plan):
    plan(DEMO, "--scene", SCENE, "--out", "out", "--no-pictures")
    Path("far.yaml").write_text("robot: panda\ngoal: [2, 0, 0.3]")
    result = plan(DEMO, "--scene", "far.yaml", "--out", "out", "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["reason"] == "out_of_reach"
    assert "out of the panda's reach" in result.stderr
    assert [path.name for path in Path("out").iterdir()] == ["previous"]
    assert Path("out/previous/joints.csv").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv", "--out", "out"], "cannot read absent.csv"),
        ([DEMO, "--out", "path.csv/inside"], "path.csv is a file"),
        (["path.csv", "--out", "."], "would replace path.csv"),
        ([DEMO, "--out", "out", "--set", "rolouts=3"], "did you mean 'rollouts'"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(plan, words, message):
    Path("path.csv").write_text(DEMO.read_text())
    result = plan(*words)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["path.csv"]
