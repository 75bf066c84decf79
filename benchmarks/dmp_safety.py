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
from xml.etree import ElementTree

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.dmp_limits import LIMIT_NAMES, shares_of_limits
from drillyard.arm import Obstacles, load_arm
from drillyard.arm.model import POINTING_DOWN, REACHED
from drillyard.dmp import NoPlanError, Plan, PlanSettings, Scene, Trajectory, plan
from drillyard.dmp.geometry import matrices_of, progress

CLEARANCE = 0.02
DURATION = 6.0
# A scene's detour keeps this much more than the clearance.
SPARE = 0.01


def panda_folder() -> Path:
    """The folder of the Panda's description in example-robot-data."""
    files = importlib.metadata.files("example-robot-data") or []
    return Path(str(next(file for file in files if file.name == "panda.urdf").locate())).parents[1]


class Meshes:
    """MuJoCo's collision detection on the maker's URDF, with open fingers. It uses nothing of the planner."""

    def __init__(self, obstacles: list[dict], points: np.ndarray) -> None:
        folder = panda_folder()
        text = (folder / "urdf/panda.urdf").read_text()
        text = text.replace("package://example-robot-data/robots", str(folder.parent))
        options = '<mujoco><compiler fusestatic="false" strippath="false"/></mujoco></robot>'
        spec = mujoco.MjSpec.from_string(text.replace("</robot>", options))
        for pair in ElementTree.parse(folder / "srdf/panda.srdf").findall("disable_collisions"):
            spec.add_exclude(bodyname1=pair.get("link1"), bodyname2=pair.get("link2"))
        kinds, world = mujoco.mjtGeom, spec.worldbody
        world.add_geom(type=kinds.mjGEOM_PLANE, size=[1, 1, 1])
        for obstacle in obstacles:
            if sphere := obstacle.get("sphere"):
                world.add_geom(type=kinds.mjGEOM_SPHERE, pos=sphere["center"], size=[sphere["radius"]] * 3)
            if box := obstacle.get("box"):
                world.add_geom(type=kinds.mjGEOM_BOX, pos=box["center"], size=np.divide(box["size"], 2))
        for point in points:
            world.add_geom(type=kinds.mjGEOM_SPHERE, pos=point, size=[1e-6] * 3)
        for geom in spec.geoms:
            geom.margin = 0.02 if geom.parent.name == "world" else 0.04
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
            self.data.qpos = [*posture, 0.04, 0.04]
            mujoco.mj_kinematics(self.model, self.data)
            mujoco.mj_collision(self.model, self.data)
            for pair in [*self.data.contact.geom[self.data.contact.dist < least], *self._box_pairs]:
                least = min(least, mujoco.mj_geomDistance(self.model, self.data, *pair, 0.04, None))
        return float(least)

    def violations(self, result: Plan, between: int = 4) -> list[str]:
        """What is wrong with a plan, checked at `between` points in each step."""
        assert result.joints is not None
        joints, times, wrong = result.joints, result.path.times, []
        dense = np.linspace(joints[:-1], joints[1:], between, endpoint=False).reshape(-1, 7)
        if self.clearance(dense) < CLEARANCE:
            wrong.append("clearance")
        shares = shares_of_limits(times, joints)
        wrong += [f"{name} limits" for name, share in zip(LIMIT_NAMES, shares, strict=True) if share > 1]
        for posture, position in zip(joints, result.path.positions, strict=True):
            self.data.qpos[:7] = posture
            mujoco.mj_kinematics(self.model, self.data)
            if np.linalg.norm(self.data.body("panda_hand_tcp").xpos - position) > 1e-4:
                return [*wrong, "path"]
        return wrong


def solvable_scenes(
    folder: Path, rng: np.random.Generator
) -> Iterator[tuple[Trajectory, list[dict], np.ndarray]]:
    """Demonstrations, each with up to three spheres, boxes or clouds."""
    recordings = np.concatenate([np.load(folder / f"{name}.npy") for name in ("pouring", "openbox")])
    bare = Meshes([], np.empty((0, 3)))
    while True:
        recording = recordings[rng.integers(len(recordings))]
        turns = recording[:, 3:] if rng.random() < 0.75 else None
        shown = Trajectory(np.linspace(0, DURATION, len(recording)), recording[:, :3] / 100, turns)
        routes = _routes(shown.checked().at(np.linspace(0, DURATION, 120)), rng)
        if routes is None or bare.clearance(routes[1]) <= CLEARANCE + SPARE:
            continue
        direct, detour = routes
        obstacles: list[dict] = []
        points, wanted = np.empty((0, 3)), rng.integers(1, 4)
        for _ in range(30):
            # Near any link of the arm, from the elbow to the tool.
            centre = load_arm("panda").frames(rng.permutation(direct)[0])[
                rng.choice([4, 5, 7, 8, 8, 8]), :, 3
            ]
            solid, cloud = _obstacle(centre + rng.normal(0, 0.04, 3), rng)
            if len(obstacles) < wanted and _fits(solid, cloud, None if obstacles else direct, detour):
                obstacles.append(solid)
                points = np.vstack([points, cloud])
        if obstacles:
            yield shown, [solid for solid in obstacles if solid], points


def _fits(solid: dict, cloud: np.ndarray, blocked: np.ndarray | None, detour: np.ndarray) -> bool:
    """Whether an obstacle blocks the joints `blocked`, if given, and leaves `detour` clear, on the meshes."""
    arm = load_arm("panda")
    rows = {kind: [np.hstack(list(shape.values()))] for kind, shape in solid.items()}
    rough = Obstacles(rows.get("sphere", ()), rows.get("box", ()), cloud, grain=0)
    # The capsules stand out from the meshes by under 2 cm, so they can rule out most candidates quickly.
    if arm.clearance(detour, rough, horizon=0.05).obstacles.min() < CLEARANCE + SPARE - 0.02:
        return False
    if blocked is not None and arm.clearance(blocked, rough, horizon=0.05).obstacles.min() > 0:
        return False
    meshes = Meshes([solid], cloud)
    return meshes.clearance(detour) > CLEARANCE + SPARE and (blocked is None or meshes.clearance(blocked) < 0)


def _routes(shown: Trajectory, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
    """Joints along the demonstration and along a detour of up to about 25 cm, if the arm can follow both."""
    arm = load_arm("panda")
    rotations = POINTING_DOWN if shown.orientations is None else matrices_of(shown.orientations)
    postures = arm.postures(shown.positions[0], np.reshape(rotations, (-1, 3, 3))[0])
    if not len(postures):
        return None
    bump = np.sin(np.pi * progress(shown.positions, clock=0.1))[:, None] ** 2 * rng.normal(0, 0.11, 3)
    start = rng.permutation(postures)[0]
    joints, misses = arm.follow([shown.positions, shown.positions + bump], start, rotations, relax=0.05)
    speeds = np.abs(np.diff(joints, axis=1)) / shown.times[1] / arm.max_speed
    return (joints[0], joints[1]) if misses.max() < REACHED and speeds.max() < 1 else None


def _obstacle(centre: np.ndarray, rng: np.random.Generator) -> tuple[dict, np.ndarray]:
    kind = rng.choice(["sphere", "box", "cloud"])
    if kind == "sphere":
        return {"sphere": {"center": centre.tolist(), "radius": rng.uniform(0.02, 0.08)}}, np.empty((0, 3))
    if kind == "box":
        return {"box": {"center": centre.tolist(), "size": rng.uniform(0.02, 0.2, 3).tolist()}}, np.empty(
            (0, 3)
        )
    surface = rng.normal(size=(300, 3))
    surface *= rng.uniform(0.02, 0.09, 3) / np.linalg.norm(surface, axis=1, keepdims=True)
    return {}, centre + Rotation.from_rotvec(rng.normal(size=3)).apply(surface)


def measure(folder: Path, count: int, seed: int) -> dict:
    """Plan and check `count` scenes."""
    seconds, deviations, refusals, violations = [], [], [], []
    scenes = solvable_scenes(folder, np.random.default_rng(seed))
    for number, (shown, obstacles, points) in zip(range(count), scenes, strict=False):
        scene = Scene.of(robot="panda", clearance=CLEARANCE, obstacles=obstacles)
        began = time.perf_counter()
        try:
            result = plan(shown, scene, PlanSettings(seed=number), points=points)
        except NoPlanError as error:
            refusals.append(f"scene {number}: {error}")
            continue
        seconds.append(time.perf_counter() - began)
        deviations.append(result.deviation)
        violations += [f"scene {number}: {wrong}" for wrong in Meshes(obstacles, points).violations(result)]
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
