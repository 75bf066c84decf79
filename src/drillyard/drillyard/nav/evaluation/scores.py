"""Outcomes as rates, and those as text."""

import numpy as np

from drillyard.core.rates import rate_scores, rate_text, text_table
from drillyard.nav.task.task import Outcome
from drillyard.skills import Scores

RATES = {"success": Outcome.GOAL, "collision": Outcome.COLLISION, "time_limit": Outcome.TIME_LIMIT}


def outcome_scores(outcomes: np.ndarray, steps: np.ndarray, ratios: np.ndarray | None = None) -> Scores:
    """`ratios` are path lengths over the shortest. They and the steps are averaged over arrivals."""
    scores: Scores = {"episodes": len(outcomes)}
    for name, outcome in RATES.items():
        scores |= rate_scores(name, int((outcomes == outcome).sum()), len(outcomes))
    arrived = outcomes == Outcome.GOAL
    ratio = None if ratios is None else _mean(ratios[arrived & np.isfinite(ratios)])
    return scores | {"mean_steps": _mean(steps[arrived]), "path_ratio": ratio}


def describe_scores(scores: Scores) -> str:
    baseline = "reactive" if scores["sim"] == "embedded" else "reactive, embedded"
    rows = [["", "success", "collision", "time limit", "steps", "path/shortest"]]
    for name, part in (("policy", scores), (baseline, scores.get("baseline"))):
        if part:
            steps, ratio = part["mean_steps"], part["path_ratio"]
            rates = [rate_text(part, rate) for rate in RATES]
            rows.append([name, *rates, f"{steps:.0f}" if steps else "-", f"{ratio:.2f}" if ratio else "-"])
    title = f"{scores['episodes']:,} episodes in {scores['world']} ({scores['sim']}), with 95% intervals"
    return f"{title}\n{text_table(rows)}"


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
