"""A problem and its penalty as tuples of arrays, since kernels can take no other objects.

The solvers make this view for themselves, with `flatten`, and nothing outside them sees it.
"""

from typing import NamedTuple, cast

import numpy as np

from ..arrays import Floats, Ints
from ..families import PairedFamily
from ..families.likelihood import Likelihood
from ..families.paired.cumulative import Cumulative
from ..problem.penalty import Penalty
from ..problem.smooth import SmoothProblem

_LONGEST_RUN = 256  # its values stay in the processor's cache between their two uses
_LONG_RUN = 16  # from this mean length on, it pays that a run's rows have the same columns


class Rows(NamedTuple):
    """The rows' entries for η, in *runs* of one level, which picks the entries for the thresholds.

    Or there are no rows, and the loss is ``constant + linear @ β + β @ hessian @ β / 2``.
    """

    column: Ints = np.zeros((0, 0), np.uint32)  # (n, width)
    value: Floats = np.zeros((0, 0))  # (n, width)
    weight: Floats = np.zeros(0)
    start: Ints = np.zeros(1, np.uint64)  # of each run, and then n
    level: Ints = np.zeros(0, np.int64)  # of each run
    # `value` as (width, n), if the rows of each run have the same columns, as in a survey.
    alike: Floats = np.zeros((0, 0))
    constant: float = 0.0
    linear: Floats = np.zeros(0)
    hessian: Floats = np.zeros((0, 0))


class Ridge(NamedTuple):
    """The quadratic terms: ½ strength β² for each coefficient, the sums to zero, and the prior.

    Each link adds ½ (Σ link_value β[link_column])², over its entries from `link_start` on.
    """

    strength: Floats
    sum_zero: Ints  # as in `Penalty`
    sum_precision: Floats
    link_start: Ints
    link_column: Ints
    link_value: Floats


class Flat(NamedTuple):
    """All that the kernels need but λ. Their "coefficients" are the variables of the problem."""

    rows: Rows
    likelihood: Likelihood
    penalty: Penalty
    ridge: Ridge
    unit: Floats  # this and the next two are those of the `SmoothProblem`
    tolerance: float
    rounding: float
    least_curvature: float  # added to Hessians, for a coefficient with neither rows nor ridge


def has_kernels(problem: SmoothProblem) -> bool:
    """Whether the kernels can take the problem's own rows."""
    return problem.family.has_kernels and not problem.is_curved


def flatten(
    problem: SmoothProblem, penalty: Penalty, beta: Floats, like: Flat | None = None
) -> Flat:
    """The view of a problem whose prior has no spread left to learn.

    Without `has_kernels`, it holds near `beta` only, and a view `like` it saves time.
    """
    if has_kernels(problem):
        rows, likelihood = _rows(problem), cast(PairedFamily, problem.family).compiled
        likelihood = likelihood._replace(slot=problem.variable[likelihood.slot])
        value = rows.value
    elif like:
        return like._replace(rows=_quadratic(problem, beta))
    else:  # any family will do for no rows
        rows, likelihood = _quadratic(problem, beta), Cumulative(2).compiled
        value = problem.value
    # The least curvature must not swamp that of a tiny covariate.
    squares, tolerance = np.einsum("ic,ic->c", value, value) / len(value), problem.tolerance
    return Flat(
        rows,
        likelihood,
        penalty,
        _ridge(problem, penalty),
        problem.unit,
        tolerance,
        problem.rounding + 1e-14 * prior_means(problem)[0],
        1e-3 * tolerance * float(squares[squares > 0].min(initial=1.0)),
    )


def _rows(problem: SmoothProblem) -> Rows:
    width = np.count_nonzero(problem.predictor == 0)  # the thresholds' entries come last
    column, level = problem.column[:, :width], problem.observed[:, 0].astype(np.uint16)
    # A few entries nearly always tell a row's items. Small integers sort in linear time.
    pattern = (column[:, :3] @ np.array([1, 7, 57], np.uint32)[:width] % 251).astype(np.uint16)
    key = 251 * level + pattern
    most_runs = len(key) / _LONG_RUN
    may_be_alike = np.count_nonzero(np.bincount(key)) <= most_runs
    order = (key if may_be_alike else level).argsort(kind="stable")
    column, level = column.take(order, axis=0), level[order]
    value = problem.value[:, :width].take(order, axis=0)
    alike: Floats = np.zeros((0, 0))
    is_new = level[1:] != level[:-1]
    if may_be_alike:
        differs = is_new.copy()
        differs[np.flatnonzero(column[1:] != column[:-1]) // width] = True
        if np.count_nonzero(differs) <= most_runs:
            is_new, alike = differs, value.T.copy()
    is_new[_LONGEST_RUN - 1 :: _LONGEST_RUN] = True
    start = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
    levels = level[start[:-1]].astype(np.int64)
    return Rows(column, value, problem.weight[order], start.astype(np.uint64), levels, alike)


def _quadratic(problem: SmoothProblem, beta: Floats) -> Rows:
    eta, tangent = problem.predictors(beta)
    (loss, slope, curvature), problem = problem.derivatives(eta, tangent), problem.along(tangent)
    hessian = np.zeros((problem.size, problem.size))
    hessian[:-1, :-1] = problem.information(curvature, np.zeros(0))
    hessian.flat[:: problem.size + 1] += problem.stiffened(slope).ridge - problem.ridge
    gradient, image = problem.gather(slope), hessian @ beta
    constant = float(problem.weight @ loss - (gradient - image / 2) @ beta)
    at_zero, of_means = prior_means(problem)
    return Rows(constant=constant + at_zero, linear=gradient - image + of_means, hessian=hessian)


def prior_means(problem: SmoothProblem) -> tuple[float, Floats]:
    """The constant and the linear term that the links' means add, which a `Ridge` leaves out."""
    prior = problem.prior
    linear = -prior.gather(prior.mean / prior.scale, problem.size)
    linear[-1] = 0.0
    return float(prior.mean @ (prior.mean / prior.scale)) / 2, linear


def _ridge(problem: SmoothProblem, penalty: Penalty) -> Ridge:
    links = problem.prior.matrix(problem.size)
    deviation = np.sqrt(problem.prior.scale).repeat(np.diff(links.indptr))
    start, column = links.indptr.astype(np.int64), links.indices.astype(np.int64)
    sums = penalty.sum_zero, penalty.sum_precision
    return Ridge(problem.ridge, *sums, start, column, links.data / deviation)
