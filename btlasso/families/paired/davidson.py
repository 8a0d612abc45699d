"""Win, draw and loss in proportion to e^(η/2), ν and e^(−η/2). The predictors are η and log ν."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...compiling import inner
from ...errors import ModelError, Option
from ..elementary import exp, log
from ..likelihood import Row, Shared
from ..links import FAR
from . import PairedFamily, mirrored_shares


@dataclass(frozen=True)
class Davidson(PairedFamily):
    """Davidson's model of draws."""

    name = "davidson"
    title = "Davidson Bradley-Terry model"
    n_predictors = 2
    n_thresholds = 1

    def __post_init__(self) -> None:
        if self.link != "logit":
            raise ModelError(
                "Davidson's model has no form with ",
                Option("link", self.link),
                "; to model draws under that link, pass ",
                Option("family", "cumulative"),
            )

    def start(self, level: Ints, weight: Floats) -> tuple[Floats, Ints]:
        wins, draws, _ = mirrored_shares(level, weight, 3) + 1e-6
        return np.log([draws / wins]), np.arange(1)

    def widened(self, thresholds: Floats, habit: Floats) -> tuple[Floats, Floats, Floats]:
        return thresholds + habit, np.ones(habit.shape), np.ones(habit.shape)

    def probabilities(self, thresholds: Floats, eta: Floats) -> Floats:
        eta = np.clip(eta, -FAR, FAR)[..., None]
        odds = np.exp(eta * [0.5, 0, -0.5] + thresholds * [0, 1, 0])
        return odds / odds.sum(axis=-1, keepdims=True)

    @staticmethod
    @inner
    def row(is_probit: bool, level: int, shared: Shared, eta: float) -> Row:
        """All three odds are taken relative to the largest, so that none overflows."""
        half, log_nu, side = abs(eta) / 2, shared[0], 1.0 - level
        lesser = exp(-abs(half - log_nu))
        likelier, draw = (1.0, lesser) if half > log_nu else (lesser, 1.0)
        upset = likelier * exp(-2 * half)
        total = likelier + draw + upset
        likelier, draw, upset = likelier / total, draw / total, upset / total
        lead, decided = math.copysign(likelier - upset, eta), likelier + upset
        return Row(
            max(half, log_nu) - (log_nu if level == 1 else side * eta / 2) + log(total),
            ((lead - side) / 2, -decided if level == 1 else draw, 0.0),
            (likelier * upset + draw * decided / 4, -draw * lead / 2, 0.0),
            (draw * decided, 0.0, 0.0),
        )

    @staticmethod
    def convex_losses(level: int, n_levels: int, eta: Any, a: Any, b: Any) -> Any:
        import cvxpy as cp

        # Before cvxpy 1.9, adding zeros would leave `a` a scalar.
        odds = [eta / 2, a * np.ones(eta.shape), -eta / 2]
        return cp.log_sum_exp(cp.vstack(odds), axis=0) - odds[level]
