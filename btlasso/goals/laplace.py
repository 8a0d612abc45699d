"""The mode of a goal model's density, and the normal approximation around it."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..arrays import Bools, Floats, Ints
from ..errors import ConvergenceError
from .density import Density, Point

_MOST_STEPS = 500
_WARM_STARTS = 40
# Newton's method stops once a full step would gain less than this per unit of weight.
_GAIN_TOLERANCE = 1e-13
_SIGMA_TOLERANCE = 1e-5
# Maximum likelihood has this ridge per unit of mean weight, in place of a reference team.
_NEGLIGIBLE_RIDGE = 1e-6
WEAK_RIDGE = 0.25


class Mode(NamedTuple):
    """A maximum of the density, with the inverse of the information there."""

    point: Point
    covariance: Floats


def find_mode(density: Density, precisions: Floats, start: Floats) -> Mode:
    """Maximise the density by Newton's method with the exact Hessian and backtracking."""
    point = density.at(start, precisions, curved=True)
    tolerance = _GAIN_TOLERANCE * density.weights.sum()
    rounding = 1e-12 * (abs(point.value) + (density.weights @ density.goals).sum())
    for _ in range(_MOST_STEPS):
        factor, concave = _factorise(point.information)
        step = lapack.dpotrs(factor, point.gradient)[0]
        gain = float(step @ point.gradient)
        if concave and gain < tolerance:
            return Mode(point, _invert(factor))
        length = 2 / max(2, np.abs(step).max())  # no rate leaps by more than a few powers of e
        while length > 1e-12:
            trial = density.at(point.beta + length * step, precisions, curved=True)
            if point.value + 1e-4 * length * gain - rounding <= trial.value < np.inf:
                break
            length /= 2
        else:
            break
        point = trial
    raise ConvergenceError(
        "the goal model did not reach its optimum; use a simpler family, or the default prior"
    )


def _start(density: Density) -> Floats:
    beta = density.layout.spread("start")
    goals = (density.weights @ density.goals).mean() / density.weights.sum()
    beta[density.layout.blocks["Mean"]] = np.log(goals + 0.01)
    return beta


def _factorise(information: Floats) -> tuple[Floats, bool]:
    """A Cholesky factor, damped where the density is not concave, and whether it is concave."""
    factor, failed = lapack.dpotrf(information)
    if not failed:
        return factor, True
    damping = 1e-9 * np.abs(information).max()
    while failed and 0 < damping < np.inf:
        factor, failed = lapack.dpotrf(information + damping * np.eye(len(information)))
        damping *= 4
    return factor, False


def _invert(factor: Floats) -> Floats:
    upper = lapack.dpotri(factor)[0]  # zero below the diagonal, as the factor is
    return upper + upper.T - np.diag(upper.diagonal())


def fit_hierarchy(density: Density) -> tuple[Mode, Floats]:
    """The mode at the σs that maximise their approximate marginal posterior, and those σs.

    The joint mode would shrink too hard. Integrating the coefficients out by Laplace's method
    adds −½ log det(information), whose slope in log σ at fixed curvature of the likelihood is the
    block's total variance over σ². The steps in log σ are Fisher scoring.
    """
    blocks = density.layout.team_blocks.values()
    log_sigmas = np.full(len(blocks), np.log(0.35))
    trust, previous = np.ones(len(blocks)), np.zeros(len(blocks))
    starts = [_start(density)]
    for _ in range(_MOST_STEPS):
        precisions = density.precisions(log_sigmas)
        if len(starts) < _WARM_STARTS:
            mode = find_mode(density, precisions, starts[-1])
            starts.append(mode.point.beta)
        else:  # warm starts can circle between two modes for ever, so keep to the higher one
            modes = (find_mode(density, precisions, start) for start in starts[::4])
            mode = max(modes, key=lambda mode: mode.point.value)
        # The share of its prior variance that each effect keeps. Where the likelihood is not
        # concave this can blow up, although the posterior is then no wider than the prior.
        kept = np.minimum(mode.covariance.diagonal() * precisions, 1)
        slope = density.with_sigmas(mode.point, log_sigmas)[1] + [kept[b].sum() for b in blocks]
        curve = np.exp(-log_sigmas) + [2 * np.square(1 - kept[b]).sum() for b in blocks]
        trust = np.where(slope * previous < -1e-8, trust / 2, np.minimum(1, trust * 1.1))
        step = trust * np.clip(slope / curve, -0.5, 0.5)
        if np.abs(step).max() < _SIGMA_TOLERANCE:
            return mode, np.exp(log_sigmas)
        log_sigmas, previous = log_sigmas + step, slope
    raise ConvergenceError("the spread of the team effects did not settle; use a simpler family")


def fit_likelihood(density: Density) -> tuple[Mode, Bools]:
    """The maximum-likelihood fit, and which coefficients the matches leave unbounded.

    If there are any, the fit has a weak prior instead.
    """
    layout = density.layout
    ridges = np.full(layout.size, _NEGLIGIBLE_RIDGE * density.weights.mean())
    ridges[layout.blocks["Mean"]] *= _NEGLIGIBLE_RIDGE  # so that the team effects sum to zero
    mode = find_mode(density, ridges, _start(density))
    # How far each coefficient, and with it each scoring rate, hangs on the ridge.
    hang = mode.covariance @ (ridges * mode.point.beta)
    if np.abs(layout.predictors(hang, density.columns)[:, :2]).max() <= 0.5:
        return mode, np.zeros(layout.size, bool)
    hang[layout.blocks["Defence"].stop :] = 0
    weak = layout.spread("deviation") ** -2.0
    weak[1:] = np.maximum(weak[1:], WEAK_RIDGE)  # the mean, which leads, keeps its wide prior
    return find_mode(density, weak, _start(density)), np.abs(hang) > np.abs(hang).max() / 3


def identified_covariance(density: Density, mode: Mode, component: Ints) -> Floats:
    """The inverse information of a maximum-likelihood fit, given the sums that fix its origin.

    Attack and defence each sum to zero, and in each unconnected group their sums are equal.
    """
    blocks = density.layout.blocks
    sums = np.zeros((component.max() + 2, density.layout.size))
    sums[component, np.r_[blocks["Attack"]]] = 1
    sums[component, np.r_[blocks["Defence"]]] = -1
    sums[-1, blocks["Attack"]] = 1
    # Penalising the sums changes nothing once they are given, and keeps the inverse accurate.
    inverse = _invert(
        _factorise(mode.point.information + density.weights.mean() * sums.T @ sums)[0]
    )
    along = sums @ inverse
    return inverse - along.T @ np.linalg.solve(along @ sums.T, along)


def undetermined(density: Density, covariance: Floats) -> Bools:
    """The coefficients whose variance comes from the negligible ridge, not from the matches."""
    return covariance.diagonal() * _NEGLIGIBLE_RIDGE * density.weights.mean() > 1e-3
