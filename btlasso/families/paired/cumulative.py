"""Ordered outcomes: P(Y ≤ k) = F(θ_k + η), with symmetric thresholds θ_k = −θ_(levels − k).

A row's predictors are η and the thresholds above and below its level. An outer level ignores the
threshold that it lacks. Two levels meet at zero, so that their only predictor is η.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...compiling import inner
from ...ties import FIXED
from ..elementary import exp, log
from ..likelihood import Row, Shared
from ..links import FAR, LATENT, probit_tail
from . import PairedFamily, mirrored_shares


@dataclass(frozen=True)
class Cumulative(PairedFamily):
    """The cumulative link model, on the data's own levels."""

    name = "cumulative"

    @property
    def title(self) -> str:
        return f"{'Ordinal' if self.n_thresholds else 'Binary'} {LATENT[self.link].model} model"

    @property
    def n_predictors(self) -> int:
        return 3 if self.n_thresholds else 1

    @property
    def n_thresholds(self) -> int:
        return (self.n_levels - 1) // 2

    def _thresholds_by_level(self) -> tuple[Ints, Floats]:
        # Level k, counted from zero, lies between θ_k and θ_(k+1).
        theta = np.arange(self.n_levels, dtype=np.int64)[:, None] + [1, 0]
        mirrored = np.minimum(theta, self.n_levels - theta)
        sign = np.sign(self.n_levels - 2.0 * theta) * (mirrored > 0)
        return np.where(sign != 0, mirrored - 1, 0), sign

    def levels(self, data_levels: tuple[str, ...]) -> tuple[str, ...]:
        return data_levels

    def merge_levels(self, outcome: Ints, n_levels: int) -> Ints:
        return outcome

    def start(self, level: Ints, weight: Floats) -> tuple[Floats, Ints]:
        used, n = mirrored_shares(level, weight, self.n_levels), self.n_thresholds
        # Nothing in the likelihood keeps the two thresholds around an unused level in order, so
        # they are tied to each other, or to zero in the middle of the scale.
        tie = np.arange(n)
        for k in range(1, n):
            if used[k] == 0:
                tie[k] = tie[k - 1]
        if n and used[n] == 0:
            tie[tie == tie[-1]] = FIXED
        below = (np.cumsum(used[:n]) + 1e-6) / (1 + 2e-6)
        return np.array([LATENT[self.link].quantile(share) for share in below.tolist()]), tie

    def probabilities(self, thresholds: Floats, eta: Floats) -> Floats:
        edge = np.full((*thresholds.shape[:-1], 1), np.inf)
        middle = [np.zeros_like(edge)] * (self.n_levels % 2 == 0)
        theta = np.concatenate([-edge, thresholds, *middle, -thresholds[..., ::-1], edge], axis=-1)
        return LATENT[self.link].between(theta[..., 1:], theta[..., :-1], np.expand_dims(eta, -1))

    @staticmethod
    @inner
    def level(is_probit: bool, level: int, n_levels: int, a: float, b: float) -> Shared:
        """The level's bounds, as odds under the logit link, and what their gap adds to a row."""
        a = math.inf if level == n_levels - 1 else a
        b = -math.inf if level == 0 else b
        if is_probit:
            return a, b, 0.0, 0.0
        if not a > b:
            return 0.0, 0.0, 0.0, math.inf
        gap_score = 1 / math.expm1(a - b)  # the slope of log(1 − e^(b − a)) in a
        return math.exp(-a), math.exp(b), gap_score, math.log1p(gap_score)

    @staticmethod
    @inner
    def row(is_probit: bool, level: int, shared: Shared, eta: float) -> Row:
        """−log(F(a + η) − F(b + η)). A change in η is the same change in both a and b."""
        loss, by_a, by_b, eta_a, eta_b, a_b = (
            _probit_interval(shared[0], shared[1], eta)
            if is_probit
            else _logit_interval(shared, eta)
        )
        slope, with_eta = (by_a + by_b, by_a, by_b), (eta_a + eta_b, eta_a, eta_b)
        return Row(loss, slope, with_eta, (eta_a - a_b, a_b, eta_b - a_b))

    @staticmethod
    def convex_losses(level: int, n_levels: int, eta: Any, a: Any, b: Any) -> Any:
        import cvxpy as cp

        if level == 0:
            return cp.logistic(-a - eta)
        if level == n_levels - 1:
            return cp.logistic(b + eta)
        return cp.logistic(-a - eta) + cp.logistic(b + eta) - cp.log(1 - cp.exp(b - a))


# The loss, and its derivatives in a, b, ηa, ηb and ab.
_Interval = tuple[float, float, float, float, float, float]


@inner
def _logit_interval(shared: Shared, eta: float) -> _Interval:
    """Uses σ(a + η) − σ(b + η) = σ(a + η) σ(−b − η) (1 − e^(b − a))."""
    exp_minus_a, exp_b, gap_score, loss = shared
    if abs(eta) > FAR:
        loss += (abs(eta) - FAR) * ((exp_b if eta > 0 else exp_minus_a) > 0)
        eta = math.copysign(FAR, eta)
    odds = exp(eta)
    over, under = exp_minus_a / odds, exp_b * odds
    not_over, not_under = odds / (odds + exp_minus_a), 1 / (1 + under)
    above, below = over * not_over, under * not_under  # the chances beyond a, and short of b
    by_a, by_b = -above - gap_score, below + gap_score
    curvatures = above * not_over, below * not_under, -gap_score * (1 + gap_score)
    return (loss + log((1 + over) * (1 + under)), by_a, by_b, *curvatures)


@inner
def _probit_interval(a: float, b: float, eta: float) -> _Interval:
    """Uses Φ(u) − Φ(l) = Φ(u) (1 − Φ(l) / Φ(u)), mirrored into Φ's precise left tail."""
    mirrored = a + eta > -b - eta
    upper, lower = (-b - eta, -a - eta) if mirrored else (a + eta, b + eta)
    loss, score, curvature = probit_tail(upper)
    by_upper, by_lower, eta_upper, eta_lower = -score, 0.0, curvature, 0.0
    if lower > -math.inf:
        lower_loss, lower_score, lower_curvature = probit_tail(lower)
        # Between close thresholds the losses would cancel, so their slopes give the difference.
        rise = lower_loss - loss if a - b > 1e-4 else (a - b) * (score + lower_score) / 2
        if not (a > b and rise > 0):
            return math.inf, 0.0, 0.0, 0.0, 0.0, 0.0
        odds = 1 / math.expm1(rise)  # of falling below the interval, against within it
        loss += math.log1p(odds)
        by_upper, by_lower = -(1 + odds) * score, odds * lower_score
        eta_upper = (1 + odds) * curvature + odds * by_upper * (lower_score - score)
        eta_lower = (1 + odds) * by_lower * (lower_score - score) - odds * lower_curvature
    if mirrored:
        return loss, -by_lower, -by_upper, eta_lower, eta_upper, by_upper * by_lower
    return loss, by_upper, by_lower, eta_upper, eta_lower, by_upper * by_lower
