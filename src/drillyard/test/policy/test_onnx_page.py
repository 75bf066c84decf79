"""The formulas of docs/onnx.md, given only an exported file's metadata, yield our observations and commands."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

from drillyard import jobs
from drillyard.core.archive import write_arrays
from drillyard.nav.drive.steering import ranges_of
from drillyard.nav.robot.drive import limit_command
from drillyard.nav.robot.lidar import RawScan
from drillyard.nav.robot.model import Robot, find_robot
from drillyard.nav.robot.scans import Scan
from drillyard.nav.settings import NavSettings
from drillyard.nav.task.helm import Helm, PilotSenses
from drillyard.nav.task.interface import nav_interface
from drillyard.nav.task.senses import NavSenses, goal_seen_from
from drillyard.nav.world.moving import MOVER
from drillyard.policy.files import policy_arrays
from drillyard.policy.history import History
from drillyard.policy.layers import initial_layers
from drillyard.policy.policy import Policy
from drillyard.reach.settings import ReachSettings
from drillyard.reach.task.arm_files import arm_of
from drillyard.reach.task.interface import Viewer

PAGE = Path(__file__).parents[4] / "docs/onnx.md"
ARM_FILE = Path(__file__).parents[1] / "released/data/arm.urdf"
TRIALS = 20
ROUNDING = 1e-4  # we compute in float32
LOPSIDED = Robot(footprint=((0.9, 0.2), (0.9, -0.4), (-0.2, -0.4), (-0.2, 0.3)), max_speed=0.4)


@pytest.fixture(scope="module")
def page():
    """The page's functions."""
    code = "\n".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL))
    assert "drillyard" not in code
    names = {}
    exec(code, names)
    return SimpleNamespace(**names)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def metadata_for(tmp_path, rng):
    """Exports an untrained policy, and parses the file's metadata as strictly as a C++ library would."""

    def parse(text):
        return json.loads(text, object_hook=lambda keys: SimpleNamespace(**keys), parse_constant=pytest.fail)

    def export(skill, interface, **settings):
        layers = initial_layers(rng, [interface.observations.size, interface.actions.output_size])
        policy = Policy(layers, interface.policy_kind, {"skill": skill, "settings": settings}, interface)
        write_arrays(tmp_path / "own.npz", policy_arrays(policy))
        jobs.export(tmp_path / "own.npz", tmp_path / "own.onnx")
        entries = onnx.load(tmp_path / "own.onnx").metadata_props
        return SimpleNamespace(**{entry.key: parse(entry.value) for entry in entries if entry.key != "skill"})

    return export


def random_points(rng, count, scale):
    return scale * (rng.uniform(-1, 1, count) + 1j * rng.uniform(-1, 1, count))


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"robot": "waffle", "beams": 30, "speed": 0.2},
        {
            "observations": ["speeds", "scan", "goal_angle", "last_action"],
            "history": 3,
            "actions": [[0, 0], [-0.2, 1]],
        },
    ],
)
def test_the_manuals_task(page, metadata_for, rng, given):
    settings = NavSettings(**given)
    interface = nav_interface(settings)
    meta = metadata_for("nav", interface, **given)
    angles = -3.1 + np.radians(np.arange(360))
    history = History(interface.observations, count=1)
    built = []
    for trial in range(TRIALS):
        position, goal = random_points(rng, 2, 3)
        yaw = rng.uniform(-7, 7)
        ranges = 2.1 + 2 * np.sin(angles + yaw)  # a smooth wall, from too near to too far
        scan = Scan(RawScan(ranges, angles[0], np.radians(1), 0.05, 10), settings.robot_model.lidar)
        poses = np.array([[position.real, position.imag, yaw]])
        speeds, last = rng.uniform(-1, 1, (2, 1, 2))
        seen = goal_seen_from(poses, np.array([[goal.real, goal.imag]]))
        senses = NavSenses(*seen, scan.resample(settings.beams)[None], None, poses, speeds, last)
        stack = history.add if trial else history.begin
        (ours,) = stack(np.zeros(1, int), interface.observations.measure(senses))
        readings = list(zip(angles, ranges, strict=True))
        built = page.nav_observations(meta, position, yaw, goal, readings, speeds[0], last[0], built)
        np.testing.assert_allclose(built, ours, atol=ROUNDING)
    for action, command in enumerate(interface.actions.choices):
        assert page.nav_command(meta, action) == pytest.approx(
            limit_command(*command, settings.robot_model.drive)
        )


@pytest.mark.parametrize("robot", [find_robot("burger"), find_robot("jackal"), find_robot("round"), LOPSIDED])
def test_the_pilots_observations(page, metadata_for, rng, robot):
    helm = Helm(robot)
    meta = metadata_for("pilot", helm.interface, robot="a file that is gone.yaml")
    for trial in range(TRIALS):
        points = random_points(rng, 100, helm.horizon)
        movers = np.zeros(trial % 4, MOVER).view(np.recarray)
        movers.center = random_points(rng, len(movers), 2)
        movers.velocity = random_points(rng, len(movers), 1)
        movers.radius = rng.uniform(0.1, 0.4, len(movers))
        movers.usual_speed = rng.uniform(0.1, 1.5, len(movers))
        start, heading = random_points(rng, 2, helm.size)
        remaining = rng.uniform(0, 2 * helm.horizon)
        velocity = rng.uniform(-2.5, 2.5, 2) * helm.limits
        last = rng.uniform(-1, 1, 2) * helm.limits
        may_reverse = trial % 2

        def route_at(distance, start=start, heading=heading):
            return start + distance * heading / abs(heading)

        ranges = ranges_of(points - robot.shape.center)
        known = (ranges, movers, route_at(helm.lookaheads), remaining, velocity, last, may_reverse)
        ours = helm.interface.observations.measure(PilotSenses(*(np.array(part)[None] for part in known)))
        built = page.pilot_observations(
            meta, points, movers, route_at, remaining, velocity, last, may_reverse
        )
        np.testing.assert_allclose(built, ours[0], atol=ROUNDING)


@pytest.mark.parametrize("is_discrete", [False, True])
@pytest.mark.parametrize("robot", [find_robot("burger"), find_robot("jackal"), LOPSIDED])
def test_the_pilots_commands(page, metadata_for, rng, robot, is_discrete):
    helm = Helm(robot, is_discrete)
    meta = metadata_for("pilot", helm.interface)
    count = 10 * TRIALS
    actions = rng.integers(35, size=count) if is_discrete else rng.uniform(-1, 1, (count, 2))
    last = rng.uniform(-1, 1, (count, 2)) * helm.limits
    remaining = rng.uniform(0, 1, count) ** 4
    may_reverse = rng.integers(2, size=count)
    built = [
        page.pilot_command(meta, *known) for known in zip(actions, last, remaining, may_reverse, strict=True)
    ]
    ours = helm.commands(helm.wishes(actions, last), last, remaining, may_reverse)
    np.testing.assert_allclose(built, ours, atol=ROUNDING)


def assert_same_reaching(page, metadata_for, rng, postures, **given):
    """`postures` gives joint positions for an arm."""
    settings = ReachSettings(**given)
    arm = arm_of(settings)
    viewer = Viewer(arm, settings)
    meta = metadata_for("reach", viewer.interface, joint_limits="", **given)
    joints = postures(arm)
    targets = (
        arm.tool_pose(joints)[0]
        + rng.normal(size=(len(joints), 3)) * np.geomspace(0.01, 0.5, len(joints))[:, None]
    )
    built = [page.reach_observations(meta, *known) for known in zip(joints, targets, strict=True)]
    np.testing.assert_allclose(built, viewer.look(joints, targets).observations, atol=ROUNDING)


@pytest.mark.parametrize(
    "given", [{"robot": "zu7"}, {"robot": "youbot"}, {"robot": "panda", "observation": "plain"}]
)
def test_reaching(page, metadata_for, rng, given):
    def postures(arm):
        """Some in the open, and some so near the table or the arm itself that `escape` has a value."""
        joints = arm.random_joints(rng, 1000)
        clearance = arm.clearance(joints, horizon=0.1)
        is_clear = clearance.least > 0
        kinds = (clearance.least > 0.03, clearance.table < 0.03, clearance.itself < 0.03)
        return np.concatenate([joints[is_clear & kind][:2] for kind in kinds])

    assert_same_reaching(page, metadata_for, rng, postures, **given)


def test_reaching_with_a_sliding_joint_from_a_file(page, metadata_for, rng, tmp_path):
    def postures(arm):
        joints = arm.random_joints(rng, TRIALS)
        return joints[arm.clearance(joints).itself > 0.02]  # nearer, the page says that it differs

    file = tmp_path / "arm.urdf"
    file.write_text(ARM_FILE.read_text().replace('"joint_3" type="revolute"', '"joint_3" type="prismatic"'))
    assert_same_reaching(page, metadata_for, rng, postures, robot=str(file))
