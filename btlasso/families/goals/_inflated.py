"""Bivariate Poisson scores, mixed with extra draws whose goals are Poisson.

The predictors are log λ1, log λ2 and log λ3, then the log odds of an extra draw, and the log of
each side's mean goals in one.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...compiling import kernel
from ..base import Derivatives
from ..links import logit_tail
from . import Extra, GoalFamily, forecast_rates
from .bivariate import SHARED_RATE, share_goals
from .poisson import fill_independent, poisson_loss


@dataclass(frozen=True)
class Inflated(GoalFamily):
    """The diagonal-inflated model of Karlis and Ntzoufras."""

    name = "bivariate"
    title = "Bivariate Poisson with extra draws"
    extras = (
        SHARED_RATE,
        Extra("Inflation", mean=-4.0, deviation=1.5, start=-4.0),
        Extra("DrawGoals", deviation=1.0),
    )

    def _mixture(self, eta: Floats) -> tuple[Floats, Floats]:
        rates = np.zeros((*eta.shape[:-1], 2, 3))
        rates[..., 0, :] = forecast_rates(eta[..., :3])
        rates[..., 1, 2] = forecast_rates(eta[..., 4])  # in an extra draw, every goal is shared
        return rates, (1 + np.tanh(eta[..., 3:4] / 2) * [-1, 1]) / 2

    def _fill(self, observed: Floats, eta: Floats, out: Derivatives) -> None:
        fill_independent(observed, eta, *out)
        share_goals(observed, eta, *out)
        _mix_in_draws(observed, eta, *out)


@kernel
def _mix_in_draws(
    observed: Floats, eta: Floats, loss: Floats, slope: Floats, curvature: Floats
) -> None:
    """Turn the bivariate P into (1 − p) (P + odds × the score's chance as an extra draw)."""
    for i in range(len(loss)):
        goals = observed[i, 0]
        if goals == observed[i, 1]:
            extra, rate = poisson_loss(goals, eta[i, 4])
            extra -= eta[i, 3]
            # The chances, given the score, that it was an extra draw and that it was not.
            gain, share, variance = logit_tail(extra - loss[i])
            _, rest, _ = logit_tail(loss[i] - extra)
            loss[i] -= gain
            gap = (slope[i, 0], slope[i, 1], slope[i, 2], 1.0, goals - rate)
            for a in range(5):
                slope[i, a] = (rest if a < 3 else -share) * gap[a]
                for b in range(5):
                    curvature[i, a, b] = rest * curvature[i, a, b] - variance * gap[a] * gap[b]
            curvature[i, 4, 4] += share * rate
        of_no_extra, chance, information = logit_tail(-eta[i, 3])
        loss[i] += of_no_extra
        slope[i, 3] += chance
        curvature[i, 3, 3] += information
