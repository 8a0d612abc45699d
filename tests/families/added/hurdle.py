"""A draw has the chance σ(a) whoever plays, and any other game is won with the chance σ(η)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from btlasso.compiling import inner
from btlasso.families import PairedFamily
from btlasso.families.likelihood import Row
from btlasso.families.links import logit_tail


@dataclass(frozen=True)
class Hurdle(PairedFamily):
    name = "hurdle"
    title = "Hurdle model"
    n_predictors = 2
    n_thresholds = 1

    def start(self, level, weight):
        return np.zeros(1), np.arange(1)

    def probabilities(self, thresholds, eta):
        draw, win = np.broadcast_arrays(expit(thresholds[..., 0]), expit(eta))
        return np.stack([(1 - draw) * win, draw, (1 - draw) * (1 - win)], axis=-1)

    @staticmethod
    @inner
    def row(is_probit, level, shared, eta):
        side, drawn = 1.0 - level, 1.0 if level == 1 else -1.0
        loss, score, curvature = logit_tail(side * eta) if side else (0.0, 0.0, 0.0)
        of_draw = logit_tail(drawn * shared[0])
        slope = -side * score, -drawn * of_draw[1], 0.0
        return Row(loss + of_draw[0], slope, (curvature, 0.0, 0.0), (of_draw[2], 0.0, 0.0))
