"""Scores a pilot, and DWA in its policy's place on the same episodes."""

import itertools
from collections.abc import Sequence

import numpy as np

from drillyard.core.rates import rate_text, text_table
from drillyard.core.score import Scores
from drillyard.envs.episodes import EpisodeStream, Purpose, StreamPosition
from drillyard.envs.rollouts import EndCounter, OnEnded, Rollouts
from drillyard.nav.drive.steering import PolicySteering, fitted_helm
from drillyard.nav.evaluation.scores import RATES, outcome_scores
from drillyard.nav.evaluation.scoring import shortest_paths
from drillyard.nav.pilot.dwa import DwaSteering
from drillyard.nav.pilot.scenario import PilotScenario, load_pilot_scenario
from drillyard.nav.pilot.settings import PilotTraining
from drillyard.nav.pilot.trial import Course, Log, run_trial
from drillyard.nav.places import barn
from drillyard.nav.robot.frames import as_points
from drillyard.nav.settings import BARN_WORLD, RANDOM_WORLD
from drillyard.policy.policy import Policy

# An episode may take this long, and this many times what its route takes at top speed.
TIME_LIMIT = 100.0  # s
TIME_FACTOR = 3.0


def evaluate(policy: Policy, settings: PilotTraining, count: int, seed: int, on_ended: OnEnded) -> Scores:
    robot = settings.robot_model
    helm = fitted_helm(policy, robot)
    scenario = load_pilot_scenario(settings, seed, Purpose.EVALUATION)
    course = evaluation_course(scenario, count, seed)
    shortest = shortest_paths(scenario.placements, course.episodes, course.goal_radius)
    half_way = EndCounter(_every_second(on_ended))
    dwa = DwaSteering(robot)
    own_trial = run_trial(lambda: PolicySteering(policy, helm), settings, course, settings.sim, [half_way])
    dwa_trial = run_trial(lambda: dwa, settings, course, "embedded", [half_way])
    about = {
        "world": settings.world_name,
        "robot": robot.name,
        "sim": settings.sim,
        "map": bool(course.atlases),
    }
    baseline = trial_scores(*dwa_trial, settings, shortest)
    return trial_scores(*own_trial, settings, shortest) | about | {"baseline": baseline}


def _every_second(on_ended: OnEnded) -> OnEnded:
    """Each episode is played twice, and counts once."""
    halves = itertools.count()
    return lambda ended: on_ended(sum(next(halves) % 2 for _ in range(ended)))


def evaluation_course(scenario: PilotScenario, count: int, seed: int) -> Course:
    """The episodes are in the order of their worlds, since Gazebo starts anew for each."""
    settings = scenario.settings
    stream = EpisodeStream(
        scenario.episode_source(Purpose.EVALUATION), StreamPosition(seed, Purpose.EVALUATION)
    )
    episodes = stream.take(count)
    episodes = episodes[np.argsort(episodes["world"], kind="stable")]
    has_map = settings.routes
    if has_map is None:
        has_map = settings.world_name == RANDOM_WORLD or scenario.worlds[0].grid is not None
    atlases = scenario.atlases if has_map else None
    if settings.world_name == BARN_WORLD:
        return Course(scenario.worlds, episodes, np.full(count, barn.TIME_LIMIT), barn.GOAL_RADIUS, atlases)
    spans = np.array([np.ptp(scenario.worlds[world].bounds, axis=0).sum() for world in episodes["world"]])
    time_limits = TIME_LIMIT + TIME_FACTOR * spans / settings.robot_model.top_speed
    return Course(scenario.worlds, episodes, time_limits, settings.goal_radius, atlases)


def trial_scores(
    played: Rollouts, logs: Sequence[Log], settings: PilotTraining, shortest: np.ndarray
) -> Scores:
    """`shortest` is in metres, for each episode. All but the rates are means over the arrivals."""
    period = settings.step_period
    lengths = np.array([np.abs(np.diff(as_points(log.poses))).sum() for log in logs])
    scores = outcome_scores(played, lengths / shortest)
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
    return f"{title}\n{text_table(rows)}"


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
