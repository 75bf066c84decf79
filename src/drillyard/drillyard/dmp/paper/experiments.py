"""Runs the paper's three experiments, each with its own settings and with the defaults."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from drillyard.core.files import make_folder
from drillyard.core.rates import text_table
from drillyard.dmp.output import pictures
from drillyard.dmp.paper import setups
from drillyard.dmp.paper.setups import ExperimentSetup
from drillyard.dmp.planning.finishing import VerifiedMotion, finish
from drillyard.dmp.planning.fixed_points import check_fixed_points
from drillyard.dmp.planning.preparation import prepare
from drillyard.dmp.planning.results import Plan
from drillyard.dmp.primitive.model import DMP
from drillyard.dmp.primitive.trajectory import Trajectory
from drillyard.dmp.refusals import NoPlanError, Reason
from drillyard.dmp.search.family import PathFamily
from drillyard.dmp.search.optimiser import PathSearch
from drillyard.dmp.settings import PlanSettings

PRESETS = ("paper", "default")
TITLES = {"tracking": "1. Plane", "via_point": "2. Via point", "panda": "3. Panda"}
FIXED_STRENGTHS = np.geomspace(0.001, 10, 400)
# A rollout whose danger is more than this many of the search's margins is not worth verifying.
HOPELESS_MARGINS = 3
VIA_MET = 0.001  # m
ANY_VIA_MISS = 1.0  # m; the second experiment measures the miss, so it must not be refused for one.
PAPER_VIA_ROLLOUTS = 100
MILLIMETRES_PER_METRE = 1000


class FixedStrength(NamedTuple):
    """The baseline: a path whose λ is tuned by trying many, and whose shape is not learned."""

    distance: float  # As `mean_distance` gives it.
    strength: float
    path: Trajectory


def run_all(folder: Path, seed: int = 0) -> dict[str, Any]:
    """Each experiment's figures for each preset, in metres; their pictures go into `folder`."""
    make_folder(folder)
    in_plane = tracking(setups.planar(), seed, folder / "1-tracking.png")
    strengths = {preset: figures["strength"] for preset, figures in in_plane.items()}
    return {
        "tracking": in_plane,
        "via_point": via_point(strengths, seed, folder / "2-via-point.png"),
        "panda": tracking(setups.seven_joints(), seed, folder / "3-panda.png"),
    }


def tracking(setup: ExperimentSetup, seed: int, picture: Path) -> dict[str, Any]:
    """Learn λ and the shape together. The default must beat a fixed λ with either steering term."""
    baselines = {preset: best_fixed_strength(setup, preset) for preset in PRESETS}
    baselines["default"] = min(baselines.values(), key=lambda baseline: baseline.distance)
    plans = {preset: setup.plan(preset=preset, seed=seed) for preset in PRESETS}
    pictures.save(_figure(plans, baselines), picture)

    figures = {}
    for preset, plan in plans.items():
        baseline = baselines[preset]
        distance = mean_distance(plan, setup.shown)
        figures[preset] = {
            "fixed_strength": baseline.strength,
            "fixed_distance": baseline.distance,
            "strength": plan.strength,
            "distance": distance,
            "closer": 1 - distance / baseline.distance,
        }
    return figures


def via_point(strengths: dict[str, float], seed: int, picture: Path) -> dict[str, Any]:
    """Learn to pass a via point, with each preset's λ fixed at its value in `strengths`."""
    setup = setups.planar_with_via_point()
    plans = {}
    for preset in PRESETS:
        rollouts = {"rollouts": PAPER_VIA_ROLLOUTS} if preset == "paper" else {}
        plans[preset] = setup.plan(
            preset=preset,
            seed=seed,
            strength=strengths[preset],
            strength_noise=0,
            pin_via_points=False,
            via_tolerance=ANY_VIA_MISS,
            **rollouts,
        )
    pictures.save(_figure(plans), picture)
    return {
        preset: {"miss": plan.via_miss, "updates": _updates_to_meet_via_point(plan)}
        for preset, plan in plans.items()
    }


def best_fixed_strength(setup: ExperimentSetup, preset: str) -> FixedStrength:
    """Of the safe λ for the preset's steering term, the one that tracks best with the demonstrated shape."""
    settings = PlanSettings.of({"preset": preset})
    problem = prepare(DMP.fit(setup.shown, settings.bases), setup.scene, setup.points)
    family = PathFamily(problem, settings)
    search = PathSearch(problem, family, settings, postures=check_fixed_points(problem))
    candidates = [search.unchanged(strength) for strength in FIXED_STRENGTHS]
    candidates.sort(key=lambda candidate: np.linalg.norm(candidate.path - family.demonstrated, axis=1).sum())
    for candidate in candidates:
        if candidate.dangers.max() < HOPELESS_MARGINS * search.body.margin:
            with contextlib.suppress(NoPlanError):
                motion = finish(search, candidate)
                distance = mean_distance(motion, setup.shown)
                return FixedStrength(distance, float(candidate.strength), motion.path)
    raise NoPlanError(Reason.NO_SAFE_PATH, "no fixed λ is safe")


def mean_distance(motion: VerifiedMotion | Plan, shown: Trajectory) -> float:
    """The paper's sum of distances from the demonstration, as a mean over the samples, in metres."""
    wanted = shown.at(motion.shares * shown.duration).positions
    return float(np.linalg.norm(motion.path.positions - wanted, axis=1).mean())


def table(figures: dict[str, Any]) -> str:
    """What `run_all` gives, for people."""
    rows = [("experiment", "preset", "result")]
    for experiment, title in TITLES.items():
        in_words = _via_point_in_words if experiment == "via_point" else _tracking_in_words
        for preset in PRESETS:
            rows.append((title, preset, in_words(figures[experiment][preset])))
    return text_table(rows)


def _updates_to_meet_via_point(plan: Plan) -> int | None:
    """The update from which the via point was always met, or None if it is missed in the end."""
    if plan.via_miss > VIA_MET:
        return None
    last_missed = max(update.number for update in plan.history if update.via_miss > VIA_MET)
    return last_missed + 1


def _via_point_in_words(figures: dict[str, Any]) -> str:
    words = f"misses by {MILLIMETRES_PER_METRE * figures['miss']:.2f} mm"
    if figures["updates"]:
        words += f"; within {MILLIMETRES_PER_METRE * VIA_MET:g} mm from update {figures['updates']}"
    return words


def _tracking_in_words(figures: dict[str, Any]) -> str:
    millimetres = MILLIMETRES_PER_METRE * figures["distance"]
    return (
        f"{millimetres:.1f} mm from the demonstration at λ {figures['strength']:.2g}, "
        f"{figures['closer']:.0%} closer than at the best fixed λ, {figures['fixed_strength']:.2g}"
    )


def _figure(plans: dict[str, Plan], baselines: dict[str, FixedStrength] | None = None) -> Figure:
    """A row for each preset: its paths, its cost and its λ."""
    figure = Figure(figsize=(14, 8), layout="constrained")
    for row, (preset, plan) in zip(figure.subplots(len(plans), 3), plans.items(), strict=True):
        path_axes, cost_axes, strength_axes = row
        view = "from the front" if plan.problem.arm else "from above"
        if baselines:
            baseline_path = baselines[preset].path.positions[:, pictures.VIEWS[view]]
            path_axes.plot(*baseline_path.T, ":", color="tab:purple", label="best fixed λ")
        pictures.draw_paths(path_axes, plan, view)
        pictures.draw_learning(cost_axes, strength_axes, plan.history)
        path_axes.set_title(f"{preset} preset")
    path_axes.legend(frameon=False, fontsize="small")
    return figure
