"""The paper's three experiments. It gives no demonstration or obstacle, so these are ours, of its size."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from drillyard.core.files import make_folder
from drillyard.core.rates import text_table
from drillyard.dmp import pictures
from drillyard.dmp.family import Family
from drillyard.dmp.planner import Plan, new_search, plan
from drillyard.dmp.primitive import DMP
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.scene import Scene
from drillyard.dmp.settings import PlanSettings
from drillyard.dmp.task import prepare
from drillyard.dmp.trajectory import Trajectory, ease
from drillyard.dmp.verify import Motion, check_fixed_points, verified

PRESETS = ("paper", "default")
FIXED_STRENGTHS = np.geomspace(0.001, 10, 400)
VIA_POINT = {"time": 0.2, "position": [0.15, 0.2]}
VIA_MET = 0.001  # m
PAPER_VIA_ROLLOUTS = 100


@dataclasses.dataclass(frozen=True, eq=False)
class Setup:
    shown: Trajectory
    scene: Scene
    points: np.ndarray

    def plan(self, **settings: Any) -> Plan:
        return plan(self.shown, self.scene, PlanSettings.of(settings), points=self.points)


class Fixed(NamedTuple):
    distance: float
    strength: float
    path: Trajectory


def planar() -> Setup:
    """A curve of 1 s, and points round a circle that lies across it."""
    times = np.linspace(0, 1, 200)
    along = ease(times)
    shown = Trajectory(times, np.column_stack([0.6 * along, 0.3 * along + 0.1 * np.sin(np.pi * along)]))
    rim = 0.04 * np.exp(2j * np.pi * np.arange(60) / 60)
    return Setup(shown, Scene(clearance=0.005), np.column_stack([0.4 + rim.real, 0.27 + rim.imag]))


def seven_joints() -> Setup:
    """A Panda's arc of 4 s with its hand held down, and points on a sphere that lies across it."""
    times = np.linspace(0, 4, 200)
    along = ease(times / 4)
    arch = np.sin(np.pi * along)
    shown = Trajectory(times, np.column_stack([0.4 + 0.1 * arch, 0.4 - 0.8 * along, 0.25 + 0.1 * arch]))
    surface = np.random.default_rng(0).normal(size=(500, 3))
    surface *= 0.05 / np.linalg.norm(surface, axis=1, keepdims=True)
    return Setup(shown, Scene(robot="panda"), surface + np.array([0.5, 0, 0.32]))


def best_fixed(setup: Setup, preset: str) -> Fixed:
    """Of the safe λ for the preset's steering term, the one that tracks best with the demonstrated shape."""
    settings = PlanSettings.of({"preset": preset})
    task = prepare(DMP.fit(setup.shown, settings.bases), setup.scene, setup.points)
    family = Family(task, settings)
    search = new_search(task, family, settings, check_fixed_points(task))
    candidates = [search.unchanged(strength) for strength in FIXED_STRENGTHS]
    candidates.sort(key=lambda one: np.linalg.norm(one.path - family.demonstrated, axis=1).sum())
    for candidate in candidates:
        if candidate.dangers.max() < 3 * search.body.margin:
            with contextlib.suppress(NoPlanError):
                motion = verified(search, candidate)
                return Fixed(distance(motion, setup.shown), float(candidate.strength), motion.path)
    raise NoPlanError(Reason.NO_SAFE_PATH, "no fixed λ is safe")


def distance(motion: Motion | Plan, shown: Trajectory) -> float:
    """The paper's sum of distances from the demonstration, as a mean over the samples."""
    wanted = shown.at(motion.shares * shown.duration).positions
    return float(np.linalg.norm(motion.path.positions - wanted, axis=1).mean())


def tracking(setup: Setup, seed: int, picture: Path) -> dict[str, Any]:
    """Learn λ and the shape together. The default must beat a fixed λ with either steering term."""
    fixed = {preset: best_fixed(setup, preset) for preset in PRESETS}
    fixed["default"] = min(fixed.values(), key=lambda one: one.distance)
    plans = {preset: setup.plan(preset=preset, seed=seed) for preset in PRESETS}
    pictures.save(_figure(plans, fixed), picture)
    return {
        preset: {
            "fixed_strength": fixed[preset].strength,
            "fixed_distance": fixed[preset].distance,
            "strength": result.strength,
            "distance": (learned := distance(result, setup.shown)),
            "closer": 1 - learned / fixed[preset].distance,
        }
        for preset, result in plans.items()
    }


def via_point(first: dict[str, Any], seed: int, picture: Path) -> dict[str, Any]:
    """Learn to pass a via point, with λ fixed where the `first` experiment left it."""
    setup = dataclasses.replace(planar(), scene=Scene.of(clearance=0.005, via_points=[VIA_POINT]))
    plans, figures = {}, {}
    for preset in PRESETS:
        given = {"strength": first[preset]["strength"], "strength_noise": 0, "pin_via_points": False}
        given |= {"rollouts": PAPER_VIA_ROLLOUTS} if preset == "paper" else {}
        plans[preset] = result = setup.plan(preset=preset, seed=seed, via_tolerance=1, **given)
        missed = [update.number for update in result.history if update.via_miss > VIA_MET]
        figures[preset] = {
            "miss": result.via_miss,
            "updates": missed[-1] + 1 if result.via_miss <= VIA_MET else None,
        }
    pictures.save(_figure(plans), picture)
    return figures


def run_all(folder: Path, seed: int = 0) -> dict[str, Any]:
    """Each experiment's figures, in metres; their pictures go into `folder`."""
    make_folder(folder)
    first = tracking(planar(), seed, folder / "1-tracking.png")
    return {
        "tracking": first,
        "via_point": via_point(first, seed, folder / "2-via-point.png"),
        "panda": tracking(seven_joints(), seed, folder / "3-panda.png"),
    }


def table(figures: dict[str, Any]) -> str:
    """What `run_all` gives, for people."""
    rows = [("experiment", "preset", "result")]
    for name, key in (("1. Plane", "tracking"), ("2. Via point", "via_point"), ("3. Panda", "panda")):
        rows += [(name, preset, _in_words(figures[key][preset])) for preset in PRESETS]
    return text_table(rows)


def _in_words(figures: dict[str, Any]) -> str:
    if "miss" in figures:
        met = f"; within 1 mm from update {figures['updates']}" if figures["updates"] else ""
        return f"misses by {1000 * figures['miss']:.2f} mm{met}"
    return (
        f"{1000 * figures['distance']:.1f} mm from the demonstration at λ {figures['strength']:.2g}, "
        f"{figures['closer']:.0%} closer than at the best fixed λ, {figures['fixed_strength']:.2g}"
    )


def _figure(plans: dict[str, Plan], fixed: dict[str, Fixed] | None = None) -> Figure:
    figure = Figure((14, 8), layout="constrained")
    for (paths, *curves), (preset, result) in zip(figure.subplots(2, 3), plans.items(), strict=True):
        view = "from the front" if result.task.arm else "from above"
        if fixed:
            shown = fixed[preset].path.positions[:, pictures.VIEWS[view]]
            paths.plot(*shown.T, ":", color="tab:purple", label="best fixed λ")
        pictures.draw_paths(paths, result, view)
        pictures.draw_learning(curves[0], curves[1], result.history)
        paths.set_title(f"{preset} preset")
    paths.legend(frameon=False, fontsize="small")
    return figure
