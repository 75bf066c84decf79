"""Rates with their uncertainty, and how we print them."""

import math
from collections.abc import Sequence
from typing import Any

Z_95 = 1.959964


def wilson_interval(hits: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a rate, which unlike the usual one holds near 0 and 1.

    >>> [round(limit, 4) for limit in wilson_interval(100, 100)]
    [0.963, 1.0]
    """
    middle = hits + Z_95**2 / 2
    half = Z_95 * math.sqrt(hits * (trials - hits) / trials + Z_95**2 / 4)
    low = (middle - half) / (trials + Z_95**2) if hits else 0.0
    high = (middle + half) / (trials + Z_95**2) if hits < trials else 1.0
    return low, high


def rate_scores(name: str, hits: int, trials: int) -> dict[str, Any]:
    """NAME_rate and NAME_interval, as `eval --json` gives them."""
    return {f"{name}_rate": int(hits) / trials, f"{name}_interval": list(wilson_interval(int(hits), trials))}


def rate_text(scores: dict[str, Any], name: str) -> str:
    """
    >>> rate_text(rate_scores("success", 98, 100), "success")
    '98.0% (93.0-99.4)'
    """
    low, high = scores[f"{name}_interval"]
    return f"{scores[f'{name}_rate']:.1%} ({100 * low:.1f}-{100 * high:.1f})"


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """The rows in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
