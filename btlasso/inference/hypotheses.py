"""Tests of whether some coefficients are zero, or all equal."""

import numpy as np

from ..arrays import Bools, Floats
from .approximation import Approximation
from .dense import DenseHessian
from .newton import Point, find_mode, hessian
from .problem import SmoothProblem
from .sandwich import Units, design_effects, score_variance
from .student import f_p_value, t_p_value

_LARGEST_DENSE = 1500  # variables; in a larger problem, the tested links are taken as independent


def wald(estimate: Floats, covariance: Floats, dof: float) -> float:
    """The p-value of all estimates being zero. Their covariance may be singular."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-9 * values.max()
    if not kept.any():
        return np.nan
    rank = int(kept.sum())
    statistic = float(((estimate @ vectors[:, kept]) ** 2 / values[kept]).sum())
    return f_p_value(statistic / rank, rank, dof)


def either(*p_values: float) -> float:
    """Bonferroni's p-value for at least one of several effects being real."""
    return float(min(1.0, len(p_values) * np.fmin.reduce(p_values)))


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment, under which no true hypothesis is rejected, with the stated chance."""
    order, n = np.argsort(p_values), np.count_nonzero(~np.isnan(p_values))
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (n - np.arange(len(order))))
    return np.minimum(adjusted, 1)


def gaps_are_zero(
    problem: SmoothProblem, tested: Bools, full: Approximation, units: Units | None, hidden: Floats
) -> float:
    """The p-value of the `tested` links' gaps all being zero, given everything else.

    The fit with those links held tight gives the force on each. Their sum of squares finds a
    spread, and the largest finds a lone outlier. The `full` fit lends its spreads and residuals.
    """
    prior = problem.prior
    precision = prior.precision(full.spreads.variance)
    largest = problem.squares(problem.weight)[prior.one[tested]].max()
    if not largest:
        return np.nan
    precision[tested] = 1e3 * largest / prior.scale[tested]
    point, _ = find_mode(problem, precision, _tightened(problem, tested, full.beta))
    force = (precision * prior.gaps(point.beta))[tested]
    if problem.size <= _LARGEST_DENSE:
        covariance = _exact_covariance(problem, tested, precision, point, full.point, units, hidden)
        variance, values = covariance.diagonal(), np.linalg.eigvalsh(covariance)
    else:
        system = hessian(problem, point.curvature, precision)
        variance = (precision - precision**2 * system.link_variances())[tested]
        if units:
            variance *= design_effects(problem, full.point, units)[prior.one[tested]]
        values = variance
    known = variance > 1e-12 * largest
    if not known.any():
        return np.nan
    dof = units.dof if units else np.inf
    lone = known.sum() * t_p_value(force[known] / np.sqrt(variance[known]), dof).min()
    # A weighted sum of chi-squares is close to the one chi-square with the same three moments.
    first, second, third = ((values**power).sum() for power in (1, 2, 3))
    shape = second**3 / third**2
    ratio = 1 + (force @ force - first) / np.sqrt(shape * second)
    spread = f_p_value(max(ratio, 0), shape, shape * dof)
    return spread if shape < 1.01 else either(spread, lone)


def _tightened(problem: SmoothProblem, tested: Bools, beta: Floats) -> Floats:
    start, prior = problem.variables(beta), problem.prior
    start[prior.one[tested]] = start[prior.other[tested]]
    return start


def _exact_covariance(
    problem: SmoothProblem,
    tested: Bools,
    precision: Floats,
    point: Point,
    residuals: Point,
    units: Units | None,
    hidden: Floats,
) -> Floats:
    """The covariance of the forces, which come from the rows and from all other links."""
    prior, others = problem.prior, precision * ~tested
    inverse = DenseHessian(problem, point.curvature, precision).covariance[:, :-1]
    response = precision[tested, None] * (inverse[prior.one[tested]] - inverse[prior.other[tested]])
    if not units:
        # A fit with many coefficients overstates its effects, and so understates the rows' noise.
        # By simulation, half of regression's correction for them gives the stated level.
        of_rows = problem.information(point.curvature, np.zeros_like(precision))
        n_fitted, n_rows = np.sum(inverse[:-1] * of_rows), problem.weight.sum()
        model = response @ problem.information(point.curvature, others) @ response.T
        return model / max(1 - n_fitted / (2 * n_rows), 0.5)
    meat, factor = score_variance(problem, residuals, units, hidden, others)
    image = response @ factor
    return response @ meat @ response.T + image @ image.T
