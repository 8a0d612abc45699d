"""Forecasts summed from the score grid."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .kernels import average_grids


class Forecast(NamedTuple):
    """For each match: win, draw and loss; each side's expected goals; the grid of scores."""

    outcomes: Floats
    goals: Floats
    scores: Floats


def forecast(family: int, eta: Floats, shares: Floats, max_goals: int) -> Forecast:
    """Average over the predictors ``eta[match, node]``. The grid ends in "`max_goals` or more"."""
    n = len(eta)
    outcomes, goals = np.zeros((n, 3)), np.zeros((n, 2))
    scores = np.zeros((n, max_goals + 1, max_goals + 1))
    average_grids(family, np.ascontiguousarray(eta), shares, outcomes, goals, scores)
    total = outcomes.sum(axis=1, keepdims=True)  # short of 1 by the grid's far tail
    return Forecast(outcomes / total, goals / total, scores / total[..., None])


def batches(n_matches: int, numbers_per_match: int) -> list[slice]:
    """At least one run of matches, each small enough to hold in about 10 MB."""
    size = max(1, 1_000_000 // numbers_per_match)
    return [slice(start, start + size) for start in range(0, max(n_matches, 1), size)]
