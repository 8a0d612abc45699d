"""The coordinates that NUTS moves in, chosen so that its trajectories do not diverge.

Football shows little covariance, so the likelihood is flat in a low shared rate and then rises as
a wall. The wall's position depends on every team's ρ, whose spread σ is barely known. So one
coordinate is the *level*, the log of the mean shared rate, with its long left tail drawn in, and
the ρs are in units of σ. Attack and defence are well measured and stay as they are.
"""

import numpy as np

from ..arrays import Floats
from .density import Density

# How much longer a step is in the level's left tail than at the wall.
_STRETCH = 6.0


class Coordinates:
    """A smooth one-to-one map from positions to coefficients and log σs, and the density on it."""

    def __init__(self, density: Density) -> None:
        self.density, layout = density, density.layout
        self.size = layout.size
        self.teams = layout.blocks.get("TeamShared", slice(0, 0))
        shared = layout.blocks.get("Shared", self.teams)
        # Adding `lift` to the coefficients adds one to every log shared rate.
        self.lift = np.zeros(self.size)
        self.lift[shared] = 1 if "Shared" in layout.blocks else 0.5
        self.has_level = bool(self.lift.any())
        self.axis = self.lift / (np.linalg.norm(self.lift) or 1)
        self.n_scaled = len(self.lift[self.teams]) - bool(self.lift[self.teams].any())
        self.slots = np.unique(density.columns[:, layout.feeds == 2], axis=0).T

    def start(self, beta: Floats, sigmas: Floats) -> Floats:
        """A position near a mode, with the shared rate low and the same for all teams."""
        beta = beta - self.axis * (self.axis @ beta)
        beta[self.teams] = 0
        return np.concatenate([beta, np.log(sigmas)])

    def parameters(self, position: Floats) -> tuple[Floats, Floats]:
        """The coefficients and the σs at a position."""
        beta = self._unfold(position)[0] if self.has_level else position[: self.size]
        return beta, np.exp(position[self.size :])

    def log_density(self, position: Floats) -> tuple[float, Floats]:
        """The log posterior of a position, Jacobian included, and its gradient."""
        with np.errstate(all="ignore"):  # the sampler rejects what overflows
            if not self.has_level:
                value, *gradients = self._joint(position[: self.size], position[self.size :])
                return value, np.concatenate(gradients)
            beta, rest, shares, low = self._unfold(position)
            value, gradient, sigma_gradient = self._joint(beta, position[self.size :])
            along = gradient @ self.lift
            for slot in self.slots:
                gradient -= np.bincount(slot, along * shares, self.size)
            sigma_gradient[-1] += gradient[self.teams] @ rest[self.teams] + self.n_scaled
            gradient[self.teams] *= np.exp(position[-1])
            stretch = 1 + _STRETCH * low
            gradient += self.axis * (along * stretch - _STRETCH * low * (1 - low) / stretch)
            value += np.log(stretch) + self.n_scaled * position[-1]
            return value, np.concatenate([gradient, sigma_gradient])

    def _joint(self, beta: Floats, log_sigmas: Floats) -> tuple[float, Floats, Floats]:
        point = self.density.at(np.array(beta), self.density.precisions(log_sigmas))
        value, sigma_gradient = self.density.with_sigmas(point, log_sigmas)
        return value, point.gradient, sigma_gradient

    def _unfold(self, position: Floats) -> tuple[Floats, Floats, Floats, float]:
        """The coefficients, their part off the axis, each pairing's share of the level, and h′.

        At w along the axis, the level is w − 2 − `_STRETCH` h(−w), where h(x) = log(1 + e^x).
        """
        along = self.axis @ position[: self.size]
        rest = position[: self.size] - along * self.axis
        rest[self.teams] *= np.exp(position[-1])
        log_rates = rest[self.slots].sum(axis=0)
        highest = log_rates.max()
        rates = np.exp(log_rates - highest)
        total, hinge = rates.sum(), np.logaddexp(0, -along)
        rise = along - 2 - _STRETCH * hinge - highest - np.log(total / len(rates))
        return rest + rise * self.lift, rest, rates / total, -np.expm1(-hinge)
