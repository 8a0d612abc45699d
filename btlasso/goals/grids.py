"""Forecasts summed from the score grid."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .kernels import BIVARIATE, INFLATED, average_grids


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


def goal_distributions(family: int, eta: Floats, weights: Floats, max_goals: int) -> Floats:
    """Each side's chance of 0 to "`max_goals` or more" goals, averaged over matches.

    These margins of the grid are Poisson, which is far quicker to compute.
    """
    rates = np.exp(eta[:, :2]) + np.exp(eta[:, 2:3]) * (family >= BIVARIATE)
    if family == INFLATED:
        extra = 1 / (1 + np.exp(-eta[:, 3]))
        rates = np.concatenate([rates, np.exp(eta[:, [4, 4]])])
        weights = np.concatenate([weights * (1 - extra), weights * extra])
    shares, chance = np.empty((2, max_goals + 1)), np.exp(-rates)
    for goals in range(max_goals):
        shares[:, goals] = weights @ chance
        chance *= rates / (goals + 1)
    shares[:, -1] = np.maximum(1 - shares[:, :-1].sum(axis=1), 0)
    return shares
