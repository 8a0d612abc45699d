"""Tests of whether some coefficients are zero, or all equal."""

import numpy as np
import scipy  # its submodules load on first use

from ..arrays import Bools, Floats
from ..problem.smooth import SmoothProblem
from .approximation import Approximation
from .dense import DenseHessian
from .design_effects import DesignEffects
from .newton import Point, find_mode, hessian
from .sandwich import Sandwich

LARGEST_EXACT = 1500  # variables; in a larger problem, the tested links are taken as independent


def wald(estimate: Floats, covariance: Floats, dof: float) -> float:
    """The p-value of all estimates being zero. Their covariance may be singular."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-9 * values.max()
    if not kept.any():
        return np.nan
    rank = int(kept.sum())
    statistic = float(((estimate @ vectors[:, kept]) ** 2 / values[kept]).sum())
    if dof == np.inf:
        return _f_p_value(statistic / rank, rank, dof)
    left = max(dof - rank + 1, 1)  # as in Hotelling's test, the whole covariance is estimated
    return _f_p_value(statistic / rank * left / (left + rank - 1), rank, left)


def _f_p_value(statistic: float, df: float, dof: float) -> float:
    """The chance of as large a mean of `df` squares. scipy's F law is NaN at an infinite `dof`."""
    if dof == np.inf:
        return float(scipy.special.chdtrc(df, df * statistic))
    return float(scipy.special.fdtrc(df, dof, statistic))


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
    problem: SmoothProblem, tested: Bools, full: Approximation, sandwich: Sandwich | None
) -> float:
    """The p-value of the `tested` links' gaps all being zero, given everything else.

    The fit with those links held tight gives each one's score. Their sum of squares finds a
    spread, and the largest finds a lone outlier. The `full` fit lends its spreads and residuals.
    """
    prior = problem.prior
    precision = prior.precision(full.spreads.variance)
    largest = problem.squares(problem.weight)[prior.one[tested]].max()
    if not largest:
        return np.nan
    precision[tested] = 1e3 * largest / prior.scale[tested]
    point, _ = find_mode(problem, precision, _tightened(problem, tested, full.beta))
    problem = problem.along(point.tangent)
    score = (precision * prior.gaps(point.beta))[tested]
    if problem.size <= LARGEST_EXACT:
        covariance, model, dof = _exact_covariance(problem, tested, precision, point, sandwich)
        variance, scale = covariance.diagonal(), np.ones(len(score))
        if sandwich and sandwich.units.groupings:
            # A score that rests on a few large groups is mostly their noise, so it counts less.
            n_groups = np.minimum(dof, sandwich.units.dof)
            scale = np.sqrt(n_groups / np.maximum(model, 1e-6 * model.max()))
        values = np.linalg.eigvalsh(covariance * scale * scale[:, None])
    else:
        system = hessian(problem, point.curvature, precision)
        variance = (precision - precision**2 * system.link_variances())[tested]
        dof = np.full(len(variance), np.inf)
        if sandwich:
            of_score, _, dof = (
                problem.variables(part[full.problem.variable])[prior.one[tested]]
                for part in DesignEffects(full, sandwich.units).by_variable()
            )
            variance *= np.maximum(of_score, 1)  # a chance low would pass for a lone outlier
        values, scale = variance, np.ones(len(score))
    known = variance > 1e-12 * largest
    if not known.any():
        return np.nan
    score, variance, dof, scale = (part[known] for part in (score, variance, dof, scale))
    most_dof = problem.family.dof  # all scores share the doubt about a learnt deviation
    inverse_dof = np.average(1 / dof, weights=(scale**2 * variance) ** 2)
    dof = np.minimum(dof, most_dof)
    lone = known.sum() * 2 * scipy.special.stdtr(dof, -np.abs(score) / np.sqrt(variance)).min()
    # A weighted sum of chi-squares is close to the one chi-square with the same three moments.
    first, second, third = ((values**power).sum() for power in (1, 2, 3))
    shape = second**3 / third**2
    ratio = 1 + (np.sum((scale * score) ** 2) - first) / np.sqrt(shape * second)
    left = min(shape / inverse_dof if inverse_dof else np.inf, most_dof)
    spread = _f_p_value(max(ratio, 0), shape, left)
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
    sandwich: Sandwich | None,
) -> tuple[Floats, Floats, Floats]:
    """The covariance of the scores, their variances under the model, and their dof.

    The scores come from the rows and from all other links.
    """
    prior, others = problem.prior, precision * ~tested
    inverse = DenseHessian(problem, point.curvature, precision).covariance[:, :-1]
    response = precision[tested, None] * prior.differences(inverse)[tested]
    model = response @ problem.information(point.curvature, others) @ response.T
    if not sandwich and problem.family.has_unit:  # its deviation allows for what was fitted
        return model, model.diagonal(), np.full(len(model), np.inf)
    if not sandwich:
        # A fit with many coefficients overstates its effects, and so understates the rows' noise.
        # By simulation, half of regression's correction for them gives the stated level.
        of_rows = problem.information(point.curvature, np.zeros_like(precision))
        n_fitted, n_rows = np.sum(inverse[:-1] * of_rows), problem.weight.sum()
        model /= max(1 - n_fitted / (2 * n_rows), 0.5)
        return model, model.diagonal(), np.full(len(model), np.inf)
    meat, factor = sandwich.variance(problem, others)
    image = response @ factor
    covariance = response @ meat @ response.T + image @ image.T
    dof = sandwich.dof(problem, response, model.diagonal(), covariance.diagonal())
    return covariance, model.diagonal(), dof
