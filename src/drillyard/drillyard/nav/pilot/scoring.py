"""Scores a pilot, and DWA in its policy's place on the same episodes."""

import itertools
from collections.abc import Sequence

import numpy as np

from drillyard.core.rates import rate_text, text_table
from drillyard.core.score import Scores
from drillyard.envs.episode_table import Evaluation
from drillyard.envs.rollouts import EndCounter, OnEnded, Rollouts
from drillyard.envs.task import COLLISION
from drillyard.nav.drive.steering import PolicySteering, fitted_helm
from drillyard.nav.evaluation.scores import RATES, outcome_scores
from drillyard.nav.evaluation.scoring import trip_columns
from drillyard.nav.pilot.courses import evaluation_course
from drillyard.nav.pilot.dwa import DwaSteering
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.pilot.trial import Log, run_trial, steered_by, without_returns
from drillyard.nav.robot.frames import as_points
from drillyard.policy.policy import Policy

TOUCHING = 0.05  # m; an episode's last step may carry a mover this far past a graze
MOVING = 0.01  # m/s
PERSONAL_SPACE = 0.5  # m


def evaluate(policy: Policy, settings: PilotTraining, count: int, seed: int, on_ended: OnEnded) -> Evaluation:
    robot = settings.robot_model
    helm = fitted_helm(policy, robot)
    course = evaluation_course(settings, count, seed)
    shortest = course.shortest_paths()
    half_way = EndCounter(_scaled(on_ended, count / (2 * len(course.episodes))))
    own_trial = run_trial(
        steered_by(PolicySteering(policy, helm)), settings, course, settings.sim, [half_way]
    )
    dwa_trial = run_trial(steered_by(DwaSteering(robot)), settings, course, "embedded", [half_way])
    about = {
        "world": settings.world_name,
        "robot": robot.name,
        "sim": settings.sim,
        "map": bool(course.atlases),
        "fleet": course.fleet,
    }
    own, baseline = (trial_scores(*trial, settings, shortest) for trial in (own_trial, dwa_trial))
    if any(world.has_people or world.movers for world in course.worlds):
        own |= manners(*own_trial, settings.step_period)
        baseline |= manners(*dwa_trial, settings.step_period)
    played, logs = own_trial
    ends = np.array([log.poses[-1] for log in logs])
    details = trip_columns(course.episodes, ends, _path_lengths(logs), shortest)
    details["nearest_approach"] = np.array([log.margins.min() for log in logs])
    return Evaluation(own | about | {"baseline": baseline}, without_returns(played), details)


def _path_lengths(logs: Sequence[Log]) -> np.ndarray:
    return np.array([np.abs(np.diff(as_points(log.poses))).sum() for log in logs])


def _scaled(on_ended: OnEnded, share: float) -> OnEnded:
    """Each episode is played twice, and a fleet's rounds are whole, so each end counts for that share of one."""
    steps = (round((played + 1) * share) - round(played * share) for played in itertools.count())
    return lambda ended: on_ended(sum(itertools.islice(steps, ended)))


def manners(played: Rollouts, logs: Sequence[Log], period: float) -> Scores:
    """How the robot treated people, and movers, which count as people."""
    last_gaps = np.array([log.mover_gaps[-1] for log in logs])
    is_contact = (played.outcomes == COLLISION) & (last_gaps < TOUCHING)
    is_towards = is_contact & np.array([log.approach_speeds[-1] > MOVING for log in logs])
    near_steps = [np.count_nonzero(log.mover_gaps[1:] < PERSONAL_SPACE) for log in logs]
    return {
        "contact_rate": float(is_contact.mean()),
        "drove_into_rate": float(is_towards.mean()),
        "moving_towards_share": float(is_towards[is_contact].mean()) if is_contact.any() else None,
        "seconds_near_people": period * float(np.mean(near_steps)),
    }


def trial_scores(
    played: Rollouts, logs: Sequence[Log], settings: PilotTraining, shortest: np.ndarray
) -> Scores:
    """`shortest` is in metres, for each episode. All but the rates are means over the arrivals."""
    period = settings.step_period
    scores = outcome_scores(played, _path_lengths(logs) / shortest)
    arrivals = [log for log, has_arrived in zip(logs, played.successes, strict=True) if has_arrived]
    if not arrivals:
        return scores | dict.fromkeys(
            ["mean_seconds", "nearest_approach", "acceleration", "turn_acceleration"]
        )
    accelerations = np.concatenate([np.diff(log.velocities, axis=0) for log in arrivals]) / period
    acceleration, turn_acceleration = np.sqrt(np.mean(accelerations**2, axis=0)).tolist()
    return scores | {
        "mean_seconds": scores["mean_steps"] * period,
        "nearest_approach": float(np.mean([log.margins.min() for log in arrivals])),
        "acceleration": acceleration,
        "turn_acceleration": turn_acceleration,
    }


def describe_scores(scores: Scores) -> str:
    headings = ["success", "collision", "time limit", "time", "path/shortest", "nearest", "RMS accelerations"]
    dwa = "DWA" if scores["sim"] == "embedded" else "DWA, embedded"
    rows = [["", *headings], _row("pilot", scores), _row(dwa, scores["baseline"])]
    knowledge = "with its map" if scores["map"] else "with no map"
    place = f"{scores['world']} ({scores['sim']})"
    title = (
        f"{scores['episodes']:,} episodes of the {scores['robot']} in {place}, {knowledge} and 95% intervals"
    )
    if scores["fleet"] > 1:
        title += f"; {scores['fleet']} robots share the world"
    text = f"{title}\n{text_table(rows)}"
    if "contact_rate" not in scores:
        return text
    headings = [
        "contact with a person",
        "of those, moving towards them",
        f"within {PERSONAL_SPACE} m of people",
    ]
    rows = [["", *headings], _manners_row("pilot", scores), _manners_row(dwa, scores["baseline"])]
    return f"{text}\n\n{text_table(rows)}"


def _manners_row(name: str, scores: Scores) -> list[str]:
    towards = scores["moving_towards_share"]
    near = f"{scores['seconds_near_people']:.1f} s an episode"
    return [name, f"{scores['contact_rate']:.1%}", "-" if towards is None else f"{towards:.0%}", near]


def _row(name: str, scores: Scores) -> list[str]:
    rates = [rate_text(scores, rate) for rate in RATES]
    if scores["mean_seconds"] is None:
        return [name, *rates, "-", "-", "-", "-"]
    return [
        name,
        *rates,
        f"{scores['mean_seconds']:.1f} s",
        f"{scores['path_ratio']:.2f}" if scores["path_ratio"] else "-",
        f"{scores['nearest_approach']:.3f} m",
        f"{scores['acceleration']:.2f} m/s², {scores['turn_acceleration']:.2f} rad/s²",
    ]
