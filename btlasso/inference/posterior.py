"""From an approximation to the Gaussian that intervals and forecasts use."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Ints, sum_by
from .approximation import Approximation
from .correlations import covariance_of_many, shared_variables
from .design_effects import DesignEffects
from .gaussian import (
    Centring,
    FromCovariance,
    FromPrecision,
    Gaussian,
)
from .newton import LARGEST_DENSE, has_few_walks, is_dense
from .sandwich import Sandwich, Units
from .skyline import SkylineHessian
from .spreads import Hyperprior, prior_gradients

LARGEST_EXACT = 5_000
# A log σ² is never taken to be less certain than this, as its effect on β is far from linear then.
_WIDEST_LOG_VARIANCE = 2.0
_N_PARTS = 6  # of a factor's columns, which centring gathers once for each date


def is_exact(fit: Approximation) -> bool:
    """Whether the whole covariance can be had."""
    problem = fit.problem
    if has_few_walks(problem):
        return problem.size <= LARGEST_DENSE
    return is_dense(problem) or (problem.size - 1 <= LARGEST_EXACT and not problem.is_knot.any())


def has_exact_errors(fit: Approximation, units: Units | None) -> bool:
    """Whether `for_intervals` works out the whole covariance."""
    if (units and units.pairs) or not fit.problem.prior.is_learnt.any():  # only it will do
        return is_exact(fit)
    return _is_quickly_exact(fit)


def _is_quickly_exact(fit: Approximation) -> bool:
    return is_exact(fit) and fit.problem.size <= LARGEST_DENSE  # its time grows with the cube


def for_forecasts(fit: Approximation, centred: tuple[Centring, ...]) -> Gaussian:
    """The posterior under the model alone. `centred` is as in `for_intervals`."""
    if not (is_dense(fit.problem) or _is_quickly_exact(fit)):
        return _of_many(fit, None, np.zeros((fit.problem.size, 0)), centred)
    return Gaussian(fit.beta, fit.problem.variable, under_model(fit))


def under_model(fit: Approximation, centred: tuple[Centring, ...] = ()) -> FromPrecision:
    """The whole covariance if the model holds and its spreads are known."""
    precision = fit.problem.information(fit.point.curvature, fit.precision)
    return FromPrecision(precision, fit.problem.ridge[:-1], None, precision[:, :0], centred)


def for_intervals(
    fit: Approximation,
    units: Units | None,
    hyperprior: Hyperprior | None = None,
    centred: tuple[Centring, ...] = (),
) -> Gaussian:
    """The posterior, robust to what `units` share, and wider for the spreads that were learnt.

    `centred` takes out the doubt about common levels, which would blur all items alike.
    """
    problem, point = fit.problem, fit.point
    factor: Floats = np.zeros((problem.size, 0))
    if hyperprior:
        of_log_variance = np.minimum(1 / fit.spreads.information(hyperprior), _WIDEST_LOG_VARIANCE)
        gradients = prior_gradients(problem, point.beta, fit.spreads.variance)
        factor = gradients.T * np.sqrt(of_log_variance)
    if not has_exact_errors(fit, units):
        return _of_many(fit, units, factor, centred)
    model = under_model(fit, tuple(each.mapped(problem.variable) for each in centred))
    if not units:
        return Gaussian(fit.beta, problem.variable, replace(model, factor=factor[:-1]))
    return _robust(fit, units, model, factor[:-1])


def _robust(fit: Approximation, units: Units, model: FromPrecision, factor: Floats) -> Gaussian:
    """The sandwich around the covariance under the `model`, with a further `factor` inside."""
    problem = fit.problem
    sandwich = Sandwich(fit, units, model)
    meat, more = sandwich.variance(problem, fit.precision)
    covariance = replace(model, meat=meat, factor=np.hstack([factor, more]))
    if not (units.groupings or units.pairs):
        return Gaussian(fit.beta, problem.variable, covariance)
    vars(covariance).update(null_space=model.null_space, inverse=model.inverse)  # not found twice
    variances = model.matrix.diagonal(), covariance.matrix.diagonal()
    dof = sandwich.dof(problem, model.matrix[:, :-1], *variances)
    return Gaussian(fit.beta, problem.variable, covariance, dof)


def _of_many(
    fit: Approximation, units: Units | None, gradients: Floats, centred: tuple[Centring, ...]
) -> Gaussian:
    """The covariance of a large problem, scaled by what `units` share."""
    problem = fit.problem
    if isinstance(fit.hessian, SkylineHessian):
        factor = np.hstack([fit.hessian.covariance_factor(), fit.hessian.solve(gradients)])
        found = FromCovariance(csr_array((problem.size,) * 2), factor, np.arange(problem.size))
    else:
        found = covariance_of_many(problem, fit.point.curvature, fit.precision, gradients)
    cell = found.cell
    assert cell is not None
    for centring in centred:  # the items' own parts nearly cancel in a mean
        of_cells = centring.mapped(cell[problem.variable])
        for part in np.array_split(found.factor, _N_PARTS, axis=1):
            of_cells.apply(part)
    dof: Floats | float = np.inf
    if units:
        effect, dof = _design_effects(fit, units, found, cell)
        scale = np.sqrt(effect)
        found.factor[:] *= (sum_by(cell, scale) / np.bincount(cell))[:, None]
        found = replace(found, local=csr_array(found.local * scale * scale[:, None]))
    found = replace(found, factor=found.factor.astype(np.float32))
    return Gaussian(fit.beta, problem.variable, found, dof)


def _design_effects(
    fit: Approximation, units: Units, model: FromCovariance, cell: Ints
) -> tuple[Floats, Floats]:
    """The factor on each variable's variance, and its degrees of freedom."""
    effects = DesignEffects(fit, units)
    _, of_estimate, dof = effects.by_variable()
    shared = shared_variables(fit.problem)
    for j in shared[~effects.is_habit[shared]].tolist():
        covariance = (model.factor @ model.factor[cell[j]])[cell]
        _, (of_estimate[j],), (dof[j],) = effects.of_variable(j, covariance)
    return of_estimate, dof
