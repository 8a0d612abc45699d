"""Pooling several forecasts into one, with the weights that would have scored best."""

from dataclasses import dataclass

import numpy as np
import scipy

from ..arrays import Floats, Ints
from ..errors import ConvergenceError
from ..fitting.scores import SMALLEST_PROBABILITY

# Standard deviations of normal priors, centred on equal weights and on a draw offset of zero. They
# decide among members that forecast alike, and keep a short history from giving wild weights.
_WEIGHT_DEVIATION, _OFFSET_DEVIATION = 0.25, 0.1
_SOLVER = {"method": "SLSQP", "options": {"ftol": 1e-14, "maxiter": 1000}}


@dataclass(frozen=True, eq=False)
class Pool:
    """A logarithmic pool: P(outcome) ∝ Π p^weight over the members, times e^offset for a draw."""

    weights: Floats
    draw_offset: float

    @classmethod
    def learn(
        cls, forecasts: Floats, outcome: Ints, counts: Floats, start: "Pool | None" = None
    ) -> "Pool":
        """Minimise the log loss of ``forecasts[row, outcome, member]``, skipping rows with NaN."""
        known = ~np.isnan(forecasts).any(axis=(1, 2))
        features, counts = _features(forecasts[known]), counts[known]
        n = forecasts.shape[2]
        centre = np.append(np.full(n, 1 / n), 0)
        precision = np.append(np.full(n, _WEIGHT_DEVIATION), _OFFSET_DEVIATION) ** -2.0
        observed = counts * (outcome[known] == np.arange(3)[:, None])
        scale = counts.sum() + 1  # so that the tolerance suits any number of matches

        def loss(theta: Floats) -> tuple[float, Floats]:
            logs = scipy.special.log_softmax(features @ theta, axis=0)
            prior_slope = precision * (theta - centre)
            value = prior_slope @ (theta - centre) / 2 - np.vdot(observed, logs)
            slope = prior_slope + np.tensordot(counts * np.exp(logs) - observed, features, 2)
            return value / scale, slope / scale

        theta = centre if start is None else np.append(start.weights, start.draw_offset)
        bounds = [(0, None)] * n + [(None, None)]
        best = scipy.optimize.minimize(loss, theta, jac=True, bounds=bounds, **_SOLVER)
        if not best.success:
            raise ConvergenceError(f"the stack's weights did not converge: {best.message}")
        return cls(best.x[:-1].round(12), float(best.x[-1]))

    def apply(self, forecasts: Floats) -> Floats:
        """Pool ``forecasts[row, outcome, member]``. What no member thinks possible stays so."""
        logs = _features(forecasts) @ np.append(self.weights, self.draw_offset)
        pooled = scipy.special.softmax(logs, axis=0).T * forecasts.any(axis=2)
        return pooled / pooled.sum(axis=1, keepdims=True)


def _features(forecasts: Floats) -> Floats:
    """What the weights and the offset multiply. Outcomes come first, which makes sums quick."""
    features = np.zeros((3, len(forecasts), forecasts.shape[2] + 1))
    features[..., :-1] = np.log(np.maximum(forecasts, SMALLEST_PROBABILITY)).swapaxes(0, 1)
    features[1, :, -1] = 1
    return features
