"""The manuals' `drillyard` commands, Python and YAML all run, each in a folder of its own."""

import functools
import itertools
import json
import re
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml
from PIL import Image

import drillyard
from drillyard.arm import load_arm
from drillyard.cli.plan import plan_paper
from drillyard.nav.bags.simulated import simulated_messages, write_bag
from drillyard.policy.files import SHIPPED

# What a reader would type for the manuals' placeholders.
PLACEHOLDERS = {
    "SKILL": "valve",
    "RUN": "runs/stage4",
    "RUN...": "runs/stage4",
    "RUN_OR_MODEL": "runs/stage4",
    "FILE": "policy.keras",
    "N": "1",
    "NAME": "burger",
    "src/drillyard/drillyard/nav/policies/general.npz": "burger",  # the changelog's upgrade step
}
# The released runs that stand in for those that an earlier example would have trained.
STAND_INS = {"runs/stage2": "nav", "runs/stage4": "nav", "runs/any": "reach", "runs/valve": "valve"}
# The makers' files that the manuals name, each with its argument. A made-up arm stands in for them.
MAKERS_FILES = {
    "Universal_Robots_ROS2_Description/urdf/ur.urdf.xacro": "ur_type",
    "ros2_kortex/kortex_description/robots/gen3.xacro": "dof",
}
FEW_EPISODES = ("--episodes", "2")
SHORT_EPISODES = ("--set", "max_steps=2")


def write_map():
    """An empty room of 3 m by 3 m, as a map saver leaves it."""
    shades = np.pad(np.full((60, 60), 254, np.uint8), 2)
    Image.fromarray(shades).save("map.pgm")
    description = {"image": "map.pgm", "resolution": 0.05, "origin": [-1.6, -1.6, 0], "negate": 0}
    Path("map.yaml").write_text(yaml.safe_dump(description | {"free_thresh": 0.25, "occupied_thresh": 0.65}))


def write_cloud():
    """A patch of a wall, out of the arm's way."""
    steps = np.arange(10) * 0.005
    points = [f"0.8 {y:.3f} {0.3 + z:.3f}" for y, z in itertools.product(steps, steps)]
    header = ["VERSION 0.7", "FIELDS x y z", "SIZE 4 4 4", "TYPE F F F", "COUNT 1 1 1"]
    header += [f"WIDTH {len(points)}", "HEIGHT 1", f"POINTS {len(points)}", "DATA ascii"]
    Path("scan.pcd").write_text("\n".join([*header, *points, ""]))


def write_arms(urdf):
    Path("my_arm.urdf").write_text(urdf)
    for name, argument in MAKERS_FILES.items():
        opening = f'<robot name="arm" xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arg name="{argument}" default=""/>'
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(urdf.replace('<robot name="arm">', opening))


@pytest.fixture(autouse=True)
def readers_folder(cli, repository, data, monkeypatch):
    """The working folder as the manuals assume it: a clone, with the reader's own map, cloud and arms."""
    for name in ("config", "src"):
        Path(name).symlink_to(repository / name)
    # A pilot that has trained for one step would wander through hundreds of worlds.
    monkeypatch.setattr("drillyard.nav.pilot.scenario.WORLDS", {})
    monkeypatch.setattr("drillyard.nav.pilot.skill.EPISODES", 1)
    monkeypatch.setattr("drillyard.nav.pilot.drawing.SHOWN_PATHS", 1)
    monkeypatch.setattr("drillyard.nav.pilot.courses.TIME_LIMIT", 1.0)
    monkeypatch.setattr("drillyard.nav.pilot.courses.TIME_FACTOR", 0.0)
    monkeypatch.setattr("drillyard.nav.people.strolls.SECONDS", 40.0)
    write_map()
    write_cloud()
    write_arms((data / "arm.urdf").read_text())


@pytest.fixture
def provide_runs(data):
    """Puts in place each run that this text reads."""

    def provide(text):
        for path, name in STAND_INS.items():
            if path in text and f"--out {path}" not in text:
                shutil.copytree(data / "0.1.0" / name, path)

    return provide


def value_of(option, words):
    return words[words.index(option) + 1] if option in words else None


def pictures_in(folder):
    return set(Path(folder).rglob("*.png"))


def test_a_command(cli, provide_runs, request, shown_command):
    words = [str(Path(word).expanduser()) if word[0] == "~" else word for word in shown_command]
    words = [PLACEHOLDERS.get(word, word) for word in words]
    provide_runs(" ".join(words))
    if words[0] == "sweep":  # The system tests train sweeps on Ray, on one machine and on a cluster.
        if "--address" in words:
            position = words.index("--address")
            del words[position : position + 2]
        assert len(cli.check_sweep(*words[1:])) >= 12
        return

    if words[0] == "plan-paper":  # It takes long, and the test of the paper's experiments runs it.
        assert plan_paper.make_context("plan-paper", words[1:]).params["out"]
        return

    if words[0] == "replay":
        write_bag(Path(words[1]), simulated_messages("burger", seconds=3))

    if words[:2] == ["eval", "runs/mine"]:
        Path(words[1]).mkdir(parents=True)
        shutil.copy(SHIPPED["burger"], Path(words[1], "policy.npz"))

    words += {"train": cli.BRIEF, "eval": FEW_EPISODES}.get(words[0], ())
    if value_of("--sim", words) == "gazebo":
        request.getfixturevalue("gazebo")
        words += SHORT_EPISODES
    runs_before = set(Path().glob("runs/*/policy.npz"))
    output = cli.run(*words).stdout

    if words[0] == "train":
        assert len(set(Path().glob("runs/*/policy.npz")) - runs_before) == 1
    if words[0] == "export":
        source, exported = map(drillyard.load_policy, words[1:])
        observations = np.ones((1, source.input_size))
        assert exported.outputs(observations) == pytest.approx(source.outputs(observations), abs=1e-3)
    if words[0] == "report" or "--report" in words:
        assert pictures_in(value_of("--out", words) or "runs")
    if words[0] == "plan":
        assert pictures_in(value_of("--out", words))
    if "--json" in words:
        expected = {"lidar", "holds"} if words[0] == "replay" else {"success_rate", "episodes"}
        assert expected <= set(json.loads(output))
    for option in ("--out", "--render", "--write-robot"):
        assert option not in words or Path(value_of(option, words)).exists()


def test_a_python_snippet(cli, provide_runs, shown_python):
    path, code = shown_python
    provide_runs(code)
    exec(compile(code, path, "exec"), {})

    if reward_file := re.match(r"# (\S+); train with (--reward \S+)", code):
        Path(reward_file[1]).write_text(code)
        cli.run("train", "nav", *reward_file[2].split(), *cli.BRIEF)


def test_the_calls_in_running_text(pages, provide_runs, monkeypatch):
    spans = {span for page in pages for span in page.spans()}
    calls = sorted(
        span for span in spans if re.fullmatch(r"(drillyard|gymnasium|policy)\.[\w.]+\(.*\)", span)
    )
    assert len(calls) >= 7

    provide_runs("runs/stage2 runs/stage4")
    monkeypatch.setattr(
        drillyard, "train", functools.partial(drillyard.train, steps=1, validation_episodes=5)
    )
    names = {
        "drillyard": drillyard,
        "gymnasium": gymnasium,
        "path": "runs/stage4",
        "policy": drillyard.load_policy("runs/stage4"),
        "observations": np.ones((3, 26)),
        "ranges": np.ones(360),
        "angle_min": 0.0,
        "angle_increment": np.radians(1),
        "range_min": 0.12,
        "range_max": 3.5,
    }
    for call in calls:
        assert eval(call, names) is not None, call


def test_a_yaml_file(cli, provide_runs, shown_yaml):
    """Its keys tell what kind of file it is."""
    path, text = shown_yaml
    content = yaml.safe_load(text)
    Path("shown.yaml").write_text(text)
    if "skill" in content:
        assert cli.check_sweep("shown.yaml")
    elif "walls" in content or "people" in content:
        provide_runs("runs/stage4")
        assert (
            cli.json("eval", "runs/stage4", "--world", "shown.yaml", *FEW_EPISODES)["world"] == "shown.yaml"
        )
    elif "footprint" in content:
        assert drillyard.load_pilot("jackal", robot="shown.yaml").robot.max_speed == content["max_speed"]
    elif "obstacles" in content:
        plan = cli.json(
            "plan", "config/dmp_demo.csv", "--scene", "shown.yaml", "--out", "out", "--no-pictures"
        )
        assert plan["clearance"] >= content["clearance"]
    elif "joint_limits" in content:
        Path("shown.yaml").rename("joint_limits.yaml")
        limits = [joint["max_acceleration"] for joint in content["joint_limits"].values()]
        assert list(load_arm("my_arm.urdf").acceleration_limits[: len(limits)]) == limits
    elif "robot" in content:
        cli.run("train", "reach", "--task", "workspace", "--config", "shown.yaml", *cli.BRIEF)
    else:
        pytest.fail(f"{path} shows a kind of YAML file that this test does not know:\n{text}")
