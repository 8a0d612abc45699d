"""The coordinates that NUTS moves in, chosen so that its trajectories do not diverge.

Football shows little covariance, so the likelihood is flat in a low shared rate and then rises as
a wall. The wall's position depends on every team's ρ, whose spread σ is barely known. So one
coordinate sets the *level*, the log of the mean shared rate, with its long left tail drawn in and
its wall made a slope, and the ρs are in units of σ. The mean, home, attack and defence are close
to normal but correlated, so their coordinates are whitened by the Laplace approximation.
"""

import numpy as np

from ..arrays import Floats
from .density import Density
from .laplace import fit_hierarchy

# How far the level's left tail is drawn in.
_STRETCH = 6.0


class Coordinates:
    """A smooth one-to-one map from positions to coefficients and log σs, and the density on it."""

    def __init__(self, density: Density) -> None:
        self.density, layout = density, density.layout
        self.size = layout.size
        (mode, covariance), sigmas = fit_hierarchy(density)
        self.scoring = slice(layout.blocks["Defence"].stop)
        self.centre = mode.beta[self.scoring]
        self.root = np.linalg.cholesky(covariance[self.scoring, self.scoring])
        self.teams = layout.blocks.get("TeamShared", slice(0, 0))
        shared = layout.blocks.get("Shared", self.teams)
        # Adding `lift` to the coefficients adds one to every log shared rate.
        self.lift = np.zeros(self.size)
        self.lift[shared] = 1 if "Shared" in layout.blocks else 0.5
        self.has_level = bool(self.lift.any())
        self.axis = self.lift / (np.linalg.norm(self.lift) or 1)
        self.n_scaled = len(self.lift[self.teams]) - bool(self.lift[self.teams].any())
        self.slots = np.unique(density.columns[:, layout.feeds == 2], axis=0).T
        # The mode, but with the shared rate low and the same for all teams.
        self.start = np.concatenate([mode.beta, np.log(sigmas)])
        self.start[self.scoring] = self.start[self.teams] = self.start[shared] = 0
        if layout.sigma_is_unbounded:
            self.start[-1] = 0

    def parameters(self, position: Floats) -> tuple[Floats, Floats]:
        """The coefficients and the σs at a position."""
        position = self._stretched(position)
        beta = self._unfold(position)[0] if self.has_level else position[: self.size]
        return beta, np.exp(position[self.size :])

    def log_density(self, position: Floats) -> tuple[float, Floats]:
        """The log posterior of a position, Jacobian included, and its gradient."""
        value, gradient = self._log_density(self._stretched(position))
        gradient[self.scoring] = gradient[self.scoring] @ self.root
        if self.density.layout.sigma_is_unbounded:
            _, slope, bend = _log_sigma(position[-1])
            gradient[-1] = gradient[-1] * slope + bend / slope
            value += np.log(slope)
        return value, gradient

    def _stretched(self, position: Floats) -> Floats:
        """The position with the scoring coefficients and all log σs as the model has them."""
        position = position.copy()
        position[self.scoring] = self.centre + self.root @ position[self.scoring]
        if self.density.layout.sigma_is_unbounded:
            position[-1] = _log_sigma(position[-1])[0]
        return position

    def _log_density(self, position: Floats) -> tuple[float, Floats]:
        with np.errstate(all="ignore"):  # the sampler rejects what overflows
            if not self.has_level:
                value, *gradients = self._joint(position[: self.size], position[self.size :])
                return value, np.concatenate(gradients)
            beta, rest, shares = self._unfold(position)
            value, gradient, sigma_gradient = self._joint(beta, position[self.size :])
            along = gradient @ self.lift
            for slot in self.slots:
                gradient -= np.bincount(slot, along * shares, self.size)
            sigma_gradient[-1] += gradient[self.teams] @ rest[self.teams] + self.n_scaled
            gradient[self.teams] *= np.exp(position[-1])
            _, slope, bend = _level(float(self.axis @ position[: self.size]))
            gradient += self.axis * (along * slope + bend / slope)
            value += np.log(slope) + self.n_scaled * position[-1]
            return value, np.concatenate([gradient, sigma_gradient])

    def _joint(self, beta: Floats, log_sigmas: Floats) -> tuple[float, Floats, Floats]:
        point = self.density.at(np.array(beta), self.density.precisions(log_sigmas))
        value, sigma_gradient = self.density.with_sigmas(point, log_sigmas)
        return value, point.gradient, sigma_gradient

    def _unfold(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        """The coefficients, their part off the axis, and each pairing's share of the level."""
        along = float(self.axis @ position[: self.size])
        rest = position[: self.size] - along * self.axis
        rest[self.teams] *= np.exp(position[-1])
        log_rates = rest[self.slots].sum(axis=0)
        highest = log_rates.max()
        rates = np.exp(log_rates - highest)
        total = rates.sum()
        rise = _level(along)[0] - highest - np.log(total / len(rates))
        return rest + rise * self.lift, rest, rates / total


def _level(w: float) -> tuple[float, float, float]:
    """The level at w along the axis, and its first two derivatives.

    It is log h(w) − 2 − `_STRETCH` h(−w), where h(x) = log(1 + e^x). On the right the rate grows
    only linearly, so a step that overshoots is rejected without diverging.
    """
    right, left = np.logaddexp(0, w), np.logaddexp(0, -w)
    high, low = np.exp(-left), np.exp(-right)  # h′(w) and h′(−w)
    ratio = high / right
    level = np.log(right) - 2 - _STRETCH * left
    return level, ratio + _STRETCH * low, ratio * (low - ratio) - _STRETCH * high * low


def _log_sigma(u: float) -> tuple[float, float, float]:
    """The log of the ρs' σ, u + h(u)², and its first two derivatives.

    The square draws in the long tail that it has where the data does not bound it.
    """
    right, high = np.logaddexp(0, u), np.exp(-np.logaddexp(0, -u))
    return u + right**2, 1 + 2 * right * high, 2 * high * (high + right * (1 - high))
