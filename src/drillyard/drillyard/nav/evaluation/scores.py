"""Outcomes as rates, and those as text."""

import numpy as np

from drillyard.core.rates import rate_scores, rate_text, text_table
from drillyard.core.score import Scores
from drillyard.envs.rollouts import Rollouts
from drillyard.envs.task import Outcome

RATES = {"success": Outcome.GOAL, "collision": Outcome.COLLISION, "time_limit": Outcome.TIME_LIMIT}


def outcome_scores(played: Rollouts, ratios: np.ndarray | None = None) -> Scores:
    """`ratios` are path lengths over the shortest. They and the steps are averaged over arrivals."""
    count = len(played.outcomes)
    scores: Scores = {"episodes": count}
    for name, outcome in RATES.items():
        scores |= rate_scores(name, int((played.outcomes == outcome).sum()), count)
    arrived = played.successes
    scores["mean_steps"] = _mean(played.steps[arrived])
    scores["path_ratio"] = None if ratios is None else _mean(ratios[arrived & np.isfinite(ratios)])
    return scores


def describe_scores(scores: Scores) -> str:
    rows = [["", "success", "collision", "time limit", "steps", "path/shortest"], _row("policy", scores)]
    if "baseline" in scores:
        name = "reactive" if scores["sim"] == "embedded" else "reactive, embedded"
        rows.append(_row(name, scores["baseline"]))
    title = f"{scores['episodes']:,} episodes in {scores['world']} ({scores['sim']}), with 95% intervals"
    return f"{title}\n{text_table(rows)}"


def _row(name: str, scores: Scores) -> list[str]:
    rates = [rate_text(scores, rate) for rate in RATES]
    steps = f"{scores['mean_steps']:.0f}" if scores["mean_steps"] else "-"
    ratio = f"{scores['path_ratio']:.2f}" if scores["path_ratio"] else "-"
    return [name, *rates, steps, ratio]


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
