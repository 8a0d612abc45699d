"""Wins and losses: P(win) = F(η). A draw counts as half a win for each side."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...compiling import inner
from ..likelihood import Row, Shared
from ..links import LATENT, logit_tail, probit_tail
from . import PairedFamily
from .cumulative import Cumulative


@dataclass(frozen=True)
class Binary(PairedFamily):
    """The Bradley-Terry model, or under the probit link Thurstone's."""

    name = "binary"
    n_predictors = 1
    splits_draws = True

    @property
    def title(self) -> str:
        return f"Binary {LATENT[self.link].model} model"

    def start(self, level: Ints, weight: Floats) -> tuple[Floats, Ints]:
        return np.zeros(0), np.arange(0)

    def probabilities(self, thresholds: Floats, eta: Floats) -> Floats:
        return Cumulative(2, self.link).probabilities(thresholds, eta)

    @staticmethod
    @inner
    def row(is_probit: bool, level: int, shared: Shared, eta: float) -> Row:
        """The loss of a win, of a loss, or for a draw the mean of both."""
        side = -1.0 if level == 2 else 1.0
        loss, score, curvature = probit_tail(side * eta) if is_probit else logit_tail(side * eta)
        if level == 1:
            lost = probit_tail(-eta) if is_probit else logit_tail(-eta)
            loss, score = (loss + lost[0]) / 2, (score - lost[1]) / 2
            curvature = (curvature + lost[2]) / 2
        return Row(loss, (-side * score, 0.0, 0.0), (curvature, 0.0, 0.0), (0.0, 0.0, 0.0))

    @staticmethod
    def convex_losses(level: int, n_levels: int, eta: Any, a: Any, b: Any) -> Any:
        import cvxpy as cp

        win, loss = cp.logistic(-eta), cp.logistic(eta)
        return (win, (win + loss) / 2, loss)[level]
