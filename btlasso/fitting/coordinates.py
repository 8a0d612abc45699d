"""The coordinates that NUTS moves in, chosen so that its trajectories do not diverge.

Football shows little covariance, so the likelihood is flat in a low shared rate and then rises as
a wall. The wall's position depends on every team's ρ, whose spread σ is barely known. So one
coordinate sets the *level*, the log of the mean shared rate, with its long left tail drawn in and
its wall made a slope, and the ρs are in units of σ. The mean, home, attack and defence are close
to normal but correlated, so their coordinates are whitened by the Laplace approximation.
The spread of the teams' paces may be near zero, so those shrink and widen with it.
"""

import math

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import kernel
from ..design.design import Design
from ..design.goal_terms import PACE, TEAM_SHARED
from ..families.goals.bivariate import SHARED_RATE
from ..inference.approximation import Approximation
from ..inference.dense import DenseHessian
from ..inference.newton import evaluate
from ..inference.spreads import Hyperprior, Spreads
from .shared_rate import SHARED_PREDICTOR

# How far the level's left tail is drawn in.
_STRETCH = 6.0


class Coordinates:
    """A smooth one-to-one map from positions to coefficients and log σs, and the density on it."""

    def __init__(self, design: Design, mode: Approximation) -> None:
        self.problem, hyperprior = design.problem.tied(design.tie), _hyperprior(design, mode)
        self.size, spread = self.problem.size - 1, self.problem.prior.spread
        power = hyperprior.power - np.bincount(spread[spread >= 0])  # each link's density has a 1/σ
        self.on_sigmas = power, hyperprior.rate.copy(), hyperprior.inverse_rate.copy()
        self.links = self.problem.prior.differences(np.eye(self.size + 1, self.size))
        names = design.pooling.names
        self.paces = _Paces(mode, names.index(PACE), self.links) if PACE in names else None
        blocks = {block.name: block for block in design.encoding.blocks}
        on_rates = self.problem.predictor < SHARED_PREDICTOR
        self.scoring = np.setdiff1d(np.arange(self.size), self.problem.column[:, ~on_rates])
        self.centre = mode.point.beta[self.scoring]
        covariance = DenseHessian(mode.problem, mode.point.curvature, mode.precision).covariance
        self.root = np.linalg.cholesky(covariance[np.ix_(self.scoring, self.scoring)])

        self.teams = blocks[TEAM_SHARED].span if TEAM_SHARED in blocks else slice(0, 0)
        shared = blocks[SHARED_RATE.name].span if SHARED_RATE.name in blocks else self.teams
        # Where the ρs' σ lies. Without an intercept, only a huge one brings their rate to zero.
        self.sigma = self.size + (names.index(TEAM_SHARED) if TEAM_SHARED in names else 0)
        self.sigma_is_unbounded = TEAM_SHARED in blocks and SHARED_RATE.name not in blocks
        # Adding `lift` to the coefficients adds one to every log shared rate.
        self.lift = np.zeros(self.size)
        self.lift[shared] = 1 if SHARED_RATE.name in blocks else 0.5
        self.has_level = bool(self.lift.any())
        self.axis = self.lift / (np.linalg.norm(self.lift) or 1)
        self.n_scaled = len(self.lift[self.teams]) - bool(self.lift[self.teams].any())
        on_shared = self.problem.column[:, self.problem.predictor == SHARED_PREDICTOR]
        self.slots = np.unique(on_shared, axis=0).T.astype(np.intp)
        # The mode, but with the shared rate low and the same for all teams.
        self.start = np.concatenate([mode.point.beta[:-1], np.log(mode.spreads.variance) / 2])
        self.start[self.scoring] = self.start[self.teams] = self.start[shared] = 0
        if self.sigma_is_unbounded:
            self.start[self.sigma] = 0

    def parameters(self, position: Floats) -> tuple[Floats, Floats]:
        """The coefficients, with the anchor, and the σs at a position."""
        position = self._stretched(position)
        position = self.paces.scaled(position) if self.paces else position
        beta = self._unfold(position)[0] if self.has_level else position[: self.size]
        return np.append(beta, 0.0), np.exp(position[self.size :])

    def log_density(self, position: Floats) -> tuple[float, Floats]:
        """The log posterior of a position, Jacobian included, and its gradient."""
        with np.errstate(all="ignore"):  # the sampler rejects what overflows
            stretched = self._stretched(position)
            if self.paces:
                value, gradient = self._log_density(self.paces.scaled(stretched))
                value += self.paces.pull_back(stretched, gradient)
            else:
                value, gradient = self._log_density(stretched)
        gradient[self.scoring] = gradient[self.scoring] @ self.root
        if self.sigma_is_unbounded:
            _, slope, curvature = _log_sigma(position[self.sigma])
            gradient[self.sigma] = gradient[self.sigma] * slope + curvature / slope
            value += np.log(slope)
        return value, gradient

    def _stretched(self, position: Floats) -> Floats:
        """The position with the scoring coefficients and all log σs as the model has them."""
        position = position.copy()
        position[self.scoring] = self.centre + self.root @ position[self.scoring]
        if self.sigma_is_unbounded:
            position[self.sigma] = _log_sigma(position[self.sigma])[0]
        return position

    def _log_density(self, position: Floats) -> tuple[float, Floats]:
        if not self.has_level:
            return self._joint(position[: self.size], position[self.size :])
        beta, rest, shares = self._unfold(position)
        value, gradient = self._joint(beta, position[self.size :])
        in_beta = gradient[: self.size]
        along = in_beta @ self.lift
        for slot in self.slots:
            in_beta -= np.bincount(slot, along * shares, self.size)
        gradient[self.sigma] += in_beta[self.teams] @ rest[self.teams] + self.n_scaled
        in_beta[self.teams] *= np.exp(position[self.sigma])
        _, slope, curvature = _level(float(self.axis @ position[: self.size]))
        in_beta += self.axis * (along * slope + curvature / slope)
        return value + np.log(slope) + self.n_scaled * position[self.sigma], gradient

    def _joint(self, beta: Floats, log_sigmas: Floats) -> tuple[float, Floats]:
        """The log posterior of the coefficients and the log σs, and its gradient in both."""
        problem, prior = self.problem, self.problem.prior
        point, in_sigmas = evaluate(problem, np.append(beta, 0.0)), np.zeros(len(log_sigmas))
        gaps, in_gaps = self.links @ beta - prior.mean, np.empty(len(prior.mean))
        of_links = gaps, prior.scale, prior.spread
        value = _log_prior(*of_links, *self.on_sigmas, log_sigmas, in_gaps, in_sigmas)
        in_beta = in_gaps @ self.links - problem.gather(point.slope)[:-1]
        return value - point.loss, np.concatenate([in_beta, in_sigmas])

    def _unfold(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        """The coefficients, their part off the axis, and each pairing's share of the level."""
        along = float(self.axis @ position[: self.size])
        rest = position[: self.size] - along * self.axis
        rest[self.teams] *= np.exp(position[self.sigma])
        log_rates = rest[self.slots].sum(axis=0)
        highest = log_rates.max()
        rates = np.exp(log_rates - highest)
        total = rates.sum()
        rise = _level(along)[0] - highest - np.log(total / len(rates))
        return rest + rise * self.lift, rest, rates / total


class _Paces:
    """Scales the teams' paces as their posterior would be under the position's own spread.

    Given σ, a pace is about N(k y, k v), where y and v are the data's and k = σ²/(σ² + v).
    """

    def __init__(self, mode: Approximation, spread: int, links: Floats) -> None:
        prior, size = mode.problem.prior, links.shape[1]
        attack, defence = prior.pairs[:, prior.spread[prior.pairs[1]] == spread]
        self.gaps, self.mean, self.sigma = links[defence], prior.mean[defence], size + spread
        self.at_mode = self.gaps @ mode.point.beta[:-1] - self.mean
        unit = np.eye(size + len(mode.spreads.variance))
        self.raising = (unit[prior.one[attack]] - unit[prior.one[defence]]) * 0.5**0.5
        self.share = np.clip(mode.spreads.df[spread] / len(defence), 1e-3, 1 - 1e-3)  # k
        self.noise = mode.spreads.variance[spread] * (1 / self.share - 1)  # v

    def _parts(self, position: Floats) -> tuple[float, float, Floats]:
        """k, the factor on the deviations, and the paces' distance from the mode."""
        share = 1 / (1 + self.noise * np.exp(-2 * position[self.sigma]))
        offset = self.gaps @ position[: self.gaps.shape[1]] - self.mean - self.at_mode
        return share, np.sqrt(share / self.share), offset

    def scaled(self, position: Floats) -> Floats:
        _, factor, offset = self._parts(position)
        return position + ((factor - 1) * offset + (factor**2 - 1) * self.at_mode) @ self.raising

    def pull_back(self, position: Floats, gradient: Floats) -> float:
        """Turn a gradient at the scaled position into one here, and return the log Jacobian."""
        (share, factor, offset), in_paces = self._parts(position), self.raising @ gradient
        gradient[: self.gaps.shape[1]] += (factor - 1) * in_paces @ self.gaps
        in_factor = factor * in_paces @ (offset + 2 * factor * self.at_mode)
        gradient[self.sigma] += (1 - share) * (in_factor + len(offset))
        return len(offset) * np.log(factor)


@kernel
def _log_prior(
    gaps: Floats,
    scale: Floats,
    spread: Ints,
    power: Floats,
    rate: Floats,
    inverse_rate: Floats,
    log_sigmas: Floats,
    in_gaps: Floats,
    in_sigmas: Floats,
) -> float:
    """The log density of a `Prior` and its `Hyperprior`. Its gradient goes to the last two arrays.

    In NumPy, these few numbers would take a third of the sampler's time.
    """
    value = 0.0
    for s in range(len(log_sigmas)):
        sigma = math.exp(log_sigmas[s])
        value += power[s] * log_sigmas[s] - rate[s] * sigma - inverse_rate[s] / sigma
        in_sigmas[s] += power[s] - rate[s] * sigma + inverse_rate[s] / sigma
    for link in range(len(gaps)):
        s, gap = spread[link], gaps[link]
        slope = gap / scale[link]
        if s >= 0:
            slope *= math.exp(-2 * log_sigmas[s])
            in_sigmas[s] += slope * gap
        value -= slope * gap / 2
        in_gaps[link] = -slope
    return value


def _hyperprior(design: Design, mode: Approximation) -> Hyperprior:
    """The prior of the σs, times what time decay would hide of them, as `fit` learns them without.

    That factor has the form of a gamma density, with the slope and the information in log σ that
    the rows lose by their decay.
    """
    stated, whole = design.pooling.hyperprior, mode.spreads
    if design.usable.decay is None:
        return stated
    left = Spreads.measure(mode.problem, mode.point.beta, whole.variance, mode.hessian)
    slope = (whole.squares - whole.df) - (left.squares - left.df)
    shape = np.maximum(2 * (whole.signal * whole.df - left.signal * left.df), abs(slope))
    rate = stated.rate + shape / np.sqrt(whole.variance)
    return stated._replace(power=stated.power + shape + slope, rate=rate)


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
