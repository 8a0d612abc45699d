"""Newton's method for a smooth problem, with its Hessian in the form that suits its size."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ..arrays import Floats
from ..errors import ConvergenceError
from ..problem.smooth import SmoothProblem, Tangent
from .dense import DenseHessian
from .exact_steps import exact_step
from .itemwise import ItemwiseHessian
from .probes import ProbedHessian
from .skyline import SkylineHessian

Hessian: TypeAlias = DenseHessian | ItemwiseHessian | SkylineHessian

LARGEST_DENSE = 700
# A dense round costs size³, and an itemwise one so much for each of the rows' entries and in all.
_ENTRY_COST, _FIXED_COST = 1e3, 6e6
# The walks of a few items cannot be treated one by one. A skyline takes them, unless the problem is
# tiny or has many other variables.
_FEW_ITEMS, _TINY, _WIDEST_BORDER, _LARGEST_DENSE_OF_FEW = 6, 100, 200, 2000
_MOST_STEPS = 500
_ROUNDING = 1e-14
_PRECISION = 1e-7  # of the coefficients, as the last step and the fall of the gradient suggest
# The quadratic model says little about a predictor that moves further than this.
_LONGEST_MOVE = 5.0


class Point(NamedTuple):
    """The objective at some variables. `slope` and `curvature` are the rows', at unit weight."""

    beta: Floats
    eta: Floats
    slope: Floats
    curvature: Floats
    loss: float  # minus the weighted log-likelihood
    tangent: Tangent = Tangent()


def is_dense(problem: SmoothProblem) -> bool:
    """Whether to use a dense Hessian: where it is quick, unless there are walks of many items."""
    if not problem.is_knot.any():
        itemwise = _ENTRY_COST * problem.column.size + _FIXED_COST
        worth = 1 if problem.sums is None else 2  # it gives judges' weights more exactly
        return problem.size <= LARGEST_DENSE and problem.size**3 <= worth * itemwise
    largest = _TINY if has_few_walks(problem) else _LARGEST_DENSE_OF_FEW
    return problem.item.max() < _FEW_ITEMS and problem.size <= largest


def has_few_walks(problem: SmoothProblem) -> bool:
    """Whether a few items drift beside few other variables, so that a skyline will do."""
    n_others = problem.size - np.count_nonzero(problem.is_knot)
    return bool(problem.item.max() < _FEW_ITEMS and n_others < min(_WIDEST_BORDER, problem.size))


def hessian(
    problem: SmoothProblem, curvature: Floats, precision: Floats, previous: Hessian | None = None
) -> Hessian:
    """The problem's Hessian, ready to solve with."""
    if is_dense(problem):
        return DenseHessian(problem, curvature, precision)
    if has_few_walks(problem):
        earlier = previous if isinstance(previous, SkylineHessian) else None
        return SkylineHessian(problem, curvature, precision, earlier)
    return (ProbedHessian if problem.has_partners else ItemwiseHessian)(
        problem, curvature, precision, previous if isinstance(previous, ItemwiseHessian) else None
    )


def evaluate(problem: SmoothProblem, beta: Floats, eta: Floats | None = None) -> Point:
    """The rows' derivatives at `beta`, whose predictors may be known already."""
    tangent = Tangent()
    if eta is None or problem.is_curved:
        eta, tangent = problem.predictors(beta)
    loss, slope, curvature = problem.derivatives(eta, tangent)
    # `sum` adds in pairs. On millions of equal losses, a dot product's error would hide a step.
    loss *= problem.weight
    return Point(beta, eta, slope, curvature, float(loss.sum()), tangent)


def objective(problem: SmoothProblem, point: Point, precision: Floats) -> float:
    """The loss plus the ridge and the prior."""
    twice = problem.ridge @ point.beta**2
    if len(precision):
        twice += precision @ problem.prior.gaps(point.beta) ** 2
    return point.loss + float(twice) / 2


def optimality(problem: SmoothProblem, gradient: Floats) -> float:
    """The largest entry of the gradient, per unit."""
    return float(np.abs(gradient / problem.unit).max())


def shortening(move: Floats) -> float:
    """The share of a move of the predictors that is safe to take."""
    return _LONGEST_MOVE / max(move.max(), -move.min(), _LONGEST_MOVE)


def guarded_curvature(point: Point, moves: Floats) -> Floats:
    """The rows' curvature, raised after the longest `moves` where the loss is nearly straight.

    A heavy upset has such a loss, and its own curvature would send Newton's step out of sight.
    """
    if np.abs(moves).max() < 0.999 * _LONGEST_MOVE:
        return point.curvature
    curvature = point.curvature.copy()
    towards_even = np.abs(point.slope[:, 0]) / np.maximum(np.abs(point.eta[:, 0]), 1)
    curvature[:, 0, 0] = np.maximum(curvature[:, 0, 0], towards_even)
    return curvature


def backtrack(
    problem: SmoothProblem,
    precision: Floats,
    point: Point,
    gradient: Floats,
    step: Floats,
    tilt: Floats | None = None,
) -> Point:
    """Go along a step as far as the objective falls, with any `tilt` as a linear part of it."""
    before, eta = objective(problem, point, precision), problem.eta(step)
    length, rounding = shortening(eta), 1e-12 * abs(before) + problem.rounding
    # In place, since fresh memory is the main cost on millions of rows.
    if length < 1:
        eta *= length
    eta += point.eta
    while length > 1e-12:
        trial = evaluate(problem, point.beta + length * step, eta)
        promised = 1e-4 * length * float(gradient @ step)
        if tilt is not None:
            promised -= length * float(tilt @ step)
        if -np.inf < objective(problem, trial, precision) <= before + promised + rounding:
            return trial
        length, eta = length / 2, (eta + point.eta) / 2
    return point


def newton_step(
    problem: SmoothProblem, precision: Floats, point: Point, previous: Hessian | None = None
) -> tuple[Point, Hessian]:
    """Where one rough step of a tangent `problem` leads, and the Hessian that it took."""
    gradient = problem.gradient(point.beta, point.slope, precision)
    system = hessian(problem, point.curvature, precision, previous)
    return backtrack(problem, precision, point, gradient, system.solve(-gradient, 0.1)), system


def find_mode(
    problem: SmoothProblem, precision: Floats, start: Floats, short_step: float = 0.0
) -> tuple[Point, Hessian]:
    """Minimise the objective, or stop after a `short_step`. The Hessian is the last step's."""
    point, system, n_close = evaluate(problem, start), None, 0
    of_rows, tightest, before, moved = problem.tolerance, precision.max(initial=0), np.inf, np.inf
    curvature = point.curvature
    for _ in range(_MOST_STEPS):
        problem = problem.along(point.tangent)
        gradient = problem.gradient(point.beta, point.slope, precision)
        residual = optimality(problem, gradient)
        # A link of high precision magnifies the rounding error of its ends in the gradient.
        rounding = 1e-14 * tightest * np.abs(point.beta).max() if tightest else 0.0
        if residual <= max(of_rows, rounding):
            # Along a flat direction, a small gradient can still be a long step from the optimum.
            n_close += 1
            if system and (n_close > 1 or moved * residual <= _PRECISION * before):
                return point, system
        system = hessian(problem.stiffened(point.slope), curvature, precision)
        # The next step is about the square of this one, so a long step need not be accurate.
        step = system.solve(-gradient, min(max(moved**2, 1e-3), 0.1))
        if problem.sums is not None and is_dense(problem) and moved < 1:
            exact = exact_step(problem, point.slope, curvature, precision, gradient)
            step = step if exact is None else exact
        before, moved = residual, np.abs(step * problem.unit).max()
        # Beside a huge weight, even the rounding error of the coefficients leaves a gradient.
        if moved <= _ROUNDING * max(np.abs(point.beta * problem.unit).max(), 1):
            return point, system
        last, point = point.eta, backtrack(problem, precision, point, gradient, step)
        if moved < short_step:
            return point, system
        is_long = moved > 1  # which spares most steps a pass over the rows
        curvature = guarded_curvature(point, point.eta - last) if is_long else point.curvature
    raise ConvergenceError(
        f"Newton's method did not converge: its optimality residual is {residual:.2g} after "
        f"{_MOST_STEPS} steps; try a simpler model, and centred and scaled covariates"
    )
