"""Plans real demonstrations through random solvable scenes, and checks each on the Panda's own meshes.

    python -m benchmarks.dmp_safety FOLDER [--scenes 100] [--seed 0]

FOLDER holds pouring.npy and openbox.npy, the RoboTasks demonstrations of Sayantan Auddy's clfd repository.
The meshes come from the example-robot-data package. A scene is solvable by construction: a random detour is
drawn first, and obstacles are kept only if the detour clears them on the meshes. The first blocks the
demonstration. The planner never sees the detour.
"""

import argparse
import importlib.metadata
import itertools
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.dmp_limits import LIMIT_NAMES, POSITION, QUATERNION, read_recordings, shares_of_limits
from drillyard.arm import Obstacles, load_arm
from drillyard.arm.model import POINTING_DOWN, REACHED
from drillyard.dmp import NoPlanError, Plan, PlanningScene, PlanSettings, Trajectory, plan
from drillyard.dmp.primitive.quaternions import matrices_of
from drillyard.dmp.primitive.shapes import progress

CLEARANCE = 0.02  # m
DURATION = 6.0  # s
# A scene's detour keeps this much more than the clearance.
SPARE = 0.01  # m
MAX_PATH_ERROR = 1e-4  # m, between the plan's path and where its joints put the tool
OPEN_FINGERS = (0.04, 0.04)  # m
# MuJoCo reports a pair of shapes only within these margins.
WORLD_MARGIN = 0.02  # m
LINK_MARGIN = 0.04  # m
# The capsules stand out from the meshes by less than this, so they can rule out most obstacles quickly.
CAPSULE_EXCESS = 0.02  # m
CAPSULE_HORIZON = 0.05  # m

ORIENTED_SHARE = 0.75  # Of the scenes; in the rest the tool points down.
ROUTE_SAMPLES = 120
DETOUR_SPREAD = 0.11  # m, along each axis
MAX_OBSTACLES = 3
OBSTACLE_TRIES = 30
# An obstacle lies near one of these frames, from the elbow to the tool, and most often near the tool.
NEAR_FRAMES = (4, 5, 7, 8, 8, 8)
OBSTACLE_SPREAD = 0.04  # m
CLOUD_POINTS = 300
NO_POINTS = np.empty((0, 3))


class JointRoutes(NamedTuple):
    """Joints (samples, 7) from one start."""

    direct: np.ndarray  # Along the demonstration.
    detour: np.ndarray


def panda_folder() -> Path:
    """The folder of the Panda's description in example-robot-data."""
    files = importlib.metadata.files("example-robot-data") or []
    return Path(str(next(file for file in files if file.name == "panda.urdf").locate())).parents[1]


class PandaMeshes:
    """MuJoCo's collision detection on the maker's URDF, with open fingers. It uses nothing of the planner."""

    def __init__(self, obstacles: list[dict], points: np.ndarray) -> None:
        folder = panda_folder()
        text = (folder / "urdf/panda.urdf").read_text()
        text = text.replace("package://example-robot-data/robots", str(folder.parent))
        options = '<mujoco><compiler fusestatic="false" strippath="false"/></mujoco></robot>'
        spec = mujoco.MjSpec.from_string(text.replace("</robot>", options))
        for pair in ElementTree.parse(folder / "srdf/panda.srdf").findall("disable_collisions"):
            spec.add_exclude(bodyname1=pair.get("link1"), bodyname2=pair.get("link2"))
        kinds = mujoco.mjtGeom
        world = spec.worldbody
        world.add_geom(type=kinds.mjGEOM_PLANE, size=[1, 1, 1])
        for obstacle in obstacles:
            if "sphere" in obstacle:
                sphere = obstacle["sphere"]
                world.add_geom(type=kinds.mjGEOM_SPHERE, pos=sphere["center"], size=[sphere["radius"]] * 3)
            if "box" in obstacle:
                box = obstacle["box"]
                world.add_geom(type=kinds.mjGEOM_BOX, pos=box["center"], size=np.divide(box["size"], 2))
        for point in points:
            world.add_geom(type=kinds.mjGEOM_SPHERE, pos=point, size=[1e-6] * 3)
        for geom in spec.geoms:
            geom.margin = WORLD_MARGIN if geom.parent.name == "world" else LINK_MARGIN
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        # Contacts misjudge or miss two boxes that are apart, so fingers and boxes are always measured.
        boxes = np.flatnonzero(self.model.geom_type == kinds.mjGEOM_BOX.value)
        fixed = self.model.geom_bodyid[boxes] == 0
        self._box_pairs = list(itertools.product(boxes[fixed].tolist(), boxes[~fixed].tolist()))

    def clearance(self, joints: np.ndarray) -> float:
        """The least distance from the obstacles, the table and itself over `joints` (samples, 7)."""
        least = np.inf
        for posture in joints:
            self.data.qpos = [*posture, *OPEN_FINGERS]
            mujoco.mj_kinematics(self.model, self.data)
            mujoco.mj_collision(self.model, self.data)
            for pair in [*self.data.contact.geom[self.data.contact.dist < least], *self._box_pairs]:
                least = min(least, mujoco.mj_geomDistance(self.model, self.data, *pair, LINK_MARGIN, None))
        return float(least)

    def violations(self, result: Plan, between: int = 4) -> list[str]:
        """What is wrong with a plan, checked at `between` points in each step."""
        assert result.joints is not None
        joints = result.joints
        times = result.path.times
        wrong = []
        dense = np.linspace(joints[:-1], joints[1:], between, endpoint=False).reshape(-1, 7)
        if self.clearance(dense) < CLEARANCE:
            wrong.append("clearance")
        shares = shares_of_limits(times, joints)
        wrong += [f"{name} limits" for name, share in zip(LIMIT_NAMES, shares, strict=True) if share > 1]
        for posture, position in zip(joints, result.path.positions, strict=True):
            self.data.qpos[:7] = posture
            mujoco.mj_kinematics(self.model, self.data)
            if np.linalg.norm(self.data.body("panda_hand_tcp").xpos - position) > MAX_PATH_ERROR:
                return [*wrong, "path"]
        return wrong


def solvable_scenes(
    folder: Path, rng: np.random.Generator
) -> Iterator[tuple[Trajectory, list[dict], np.ndarray]]:
    """Demonstrations, each with up to three spheres, boxes or clouds."""
    recordings = read_recordings(folder)
    bare = PandaMeshes([], NO_POINTS)
    while True:
        recording = recordings[rng.integers(len(recordings))]
        quaternions = recording[:, QUATERNION] if rng.random() < ORIENTED_SHARE else None
        shown = Trajectory(np.linspace(0, DURATION, len(recording)), recording[:, POSITION], quaternions)
        routes = _routes(shown.checked().at(np.linspace(0, DURATION, ROUTE_SAMPLES)), rng)
        if routes is None or bare.clearance(routes.detour) <= CLEARANCE + SPARE:
            continue
        obstacles: list[dict] = []
        points = NO_POINTS
        wanted = rng.integers(1, MAX_OBSTACLES + 1)
        for _ in range(OBSTACLE_TRIES):
            posture = rng.permutation(routes.direct)[0]
            origins = load_arm("panda").frames(posture)[..., -1]
            centre = origins[rng.choice(NEAR_FRAMES)] + rng.normal(0, OBSTACLE_SPREAD, 3)
            solid, cloud = _obstacle(centre, rng)
            to_block = None if obstacles else routes.direct
            if len(obstacles) < wanted and _fits(solid, cloud, to_block, routes.detour):
                obstacles.append(solid)
                points = np.vstack([points, cloud])
        if obstacles:
            yield shown, [solid for solid in obstacles if solid], points


def _fits(solid: dict, cloud: np.ndarray, blocked: np.ndarray | None, detour: np.ndarray) -> bool:
    """Whether an obstacle blocks the joints `blocked`, if given, and leaves `detour` clear, on the meshes."""
    arm = load_arm("panda")
    rows = {kind: [np.hstack(list(shape.values()))] for kind, shape in solid.items()}
    rough = Obstacles(rows.get("sphere", ()), rows.get("box", ()), cloud, grain=0)
    if (
        arm.clearance(detour, rough, horizon=CAPSULE_HORIZON).obstacles.min()
        < CLEARANCE + SPARE - CAPSULE_EXCESS
    ):
        return False
    if blocked is not None and arm.clearance(blocked, rough, horizon=CAPSULE_HORIZON).obstacles.min() > 0:
        return False
    meshes = PandaMeshes([solid], cloud)
    return meshes.clearance(detour) > CLEARANCE + SPARE and (blocked is None or meshes.clearance(blocked) < 0)


def _routes(shown: Trajectory, rng: np.random.Generator) -> JointRoutes | None:
    """Joints along the demonstration and along a detour of up to about 25 cm, if the arm can follow both."""
    arm = load_arm("panda")
    rotations = POINTING_DOWN if shown.orientations is None else matrices_of(shown.orientations)
    postures = arm.postures(shown.positions[0], np.reshape(rotations, (-1, 3, 3))[0])
    if not len(postures):
        return None
    along = progress(shown.positions, time_weight=0.1)
    bump = np.sin(np.pi * along)[:, None] ** 2 * rng.normal(0, DETOUR_SPREAD, 3)
    start = rng.permutation(postures)[0]
    joints, misses = arm.follow([shown.positions, shown.positions + bump], start, rotations, relax=0.05)
    speeds = np.abs(np.diff(joints, axis=1)) / shown.times[1] / arm.max_speed
    if misses.max() < REACHED and speeds.max() < 1:
        return JointRoutes(*joints)
    return None


def _obstacle(centre: np.ndarray, rng: np.random.Generator) -> tuple[dict, np.ndarray]:
    """A sphere or a box as a scene would give it, or else points (count, 3) on an ellipsoid."""
    kind = rng.choice(["sphere", "box", "cloud"])
    if kind == "sphere":
        return {"sphere": {"center": centre.tolist(), "radius": rng.uniform(0.02, 0.08)}}, NO_POINTS
    if kind == "box":
        return {"box": {"center": centre.tolist(), "size": rng.uniform(0.02, 0.2, 3).tolist()}}, NO_POINTS
    surface = rng.normal(size=(CLOUD_POINTS, 3))
    surface *= rng.uniform(0.02, 0.09, 3) / np.linalg.norm(surface, axis=1, keepdims=True)
    return {}, centre + Rotation.from_rotvec(rng.normal(size=3)).apply(surface)


def measure(folder: Path, count: int, seed: int) -> dict:
    """Plan and check `count` scenes."""
    seconds = []
    deviations = []
    refusals = []
    violations = []
    scenes = solvable_scenes(folder, np.random.default_rng(seed))
    for number, (shown, obstacles, points) in zip(range(count), scenes, strict=False):
        scene = PlanningScene.of(robot="panda", clearance=CLEARANCE, obstacles=obstacles)
        began = time.perf_counter()
        try:
            result = plan(shown, scene, PlanSettings(seed=number), points=points)
        except NoPlanError as error:
            refusals.append(f"scene {number}: {error}")
            continue
        seconds.append(time.perf_counter() - began)
        deviations.append(result.deviation)
        violations += [
            f"scene {number}: {wrong}" for wrong in PandaMeshes(obstacles, points).violations(result)
        ]
    return {
        "scenes": count,
        "planned": len(seconds),
        "violations": violations,
        "refusals": refusals,
        "seconds_median_and_max": np.quantile(seconds, [0.5, 1]).round(3).tolist(),
        "deviation_median_and_max": np.quantile(deviations, [0.5, 1]).round(4).tolist(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.folder, arguments.scenes, arguments.seed), indent=2))
